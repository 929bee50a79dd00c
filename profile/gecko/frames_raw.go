package gecko

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/script"
	"github.com/symdrop/symdrop/symtab/input"
)

// unknownName is what a wrapper's table calls an address that nothing named.
const unknownName = "Unknown"

// rawFrames reads frames whose location is a string: an address, a named function, a script or a label.
type rawFrames struct {
	im      *importer
	space   *addressSpace
	strings *texts

	locations, lines, columns, categories, subcategories column
}

func newRawFrames(im *importer, t *tables, space *addressSpace, version int64) *rawFrames {
	columns := t.frames.columns
	r := &rawFrames{im: im, space: space, strings: t.strings, locations: columns["location"], lines: columns["line"], columns: columns["column"]}
	if version >= rawCategoryIndexes {
		r.categories, r.subcategories = columns["category"], columns["subcategory"]
	}
	return r
}

func (r *rawFrames) frame(row int) (frame profile.Frame, ok bool) {
	if !r.strings.has(r.locations.index(row)) {
		return frame, false
	}
	location := r.strings.at(r.locations.index(row))
	name, inTable := r.im.doc.names[string(location)]
	address, isAddress := parseAddress(location)
	if !isAddress && inTable {
		// A viewer's wrapper numbers all frames, and leaves the addresses that it could not name.
		location, name = []byte(name), ""
		address, isAddress = parseAddress(location)
	}
	if !isAddress {
		name = cmp.Or(string(location), unnamed)
	} else {
		frame = r.space.frame(address)
		frame.Printed = r.im.Bytes(location)
		if name == "" && r.im.doc.names != nil {
			name = r.im.doc.names[paddedKey(address)]
		}
	}
	if name != "" {
		frame.Site = r.site(name, row, frame)
	}
	frame.Category = r.im.category(r.categories, r.subcategories, row)
	return frame, true
}

func parseAddress(location []byte) (uint64, bool) {
	if !bytes.HasPrefix(location, []byte("0x")) && !bytes.HasPrefix(location, []byte("0X")) {
		return 0, false
	}
	return input.Hex(location)
}

// site returns 0 for an address whose name says only that it is unknown.
func (r *rawFrames) site(text string, row int, frame profile.Frame) profile.SiteID {
	b := r.im.Builder
	name, library, isNative := cutLibrary(text)
	if frame.Kind != profile.NoAddress {
		if _, isAddress := parseAddress([]byte(name)); isAddress || name == unknownName || name == "??" {
			return 0
		}
		return b.Site(profile.Site{Func: b.Func(profile.Func{Module: frame.Module, Name: b.String(name)})})
	}
	if isNative {
		return b.Site(profile.Site{Func: b.Func(profile.Func{Module: r.module(library), Name: b.String(name)})})
	}
	if f, ok := script.Parse(withoutSourceIndex(text)); ok {
		site := profile.Site{Func: f.Intern(b), File: b.String(f.URL), Line: r.lines.count(row), Column: r.columns.count(row)}
		return b.Site(site)
	}
	if url := withoutSourceIndex(text); url != text && !strings.Contains(url, " ") && strings.Contains(url, ":/") {
		text = url
	}
	return b.Site(profile.Site{Func: b.Func(profile.Func{Name: b.String(text), Flags: profile.Pseudo})})
}

func (r *rawFrames) module(library string) profile.ModuleID {
	id, ok := r.space.named[library]
	if !ok {
		id = r.im.Module(profile.Module{Path: library, NoFile: "The profile has its names, and no addresses."})
		r.space.named[library] = id
	}
	return id
}

// cutLibrary splits "name (in library)", which " + offset" or " (file:line)" may follow.
func cutLibrary(text string) (name, library string, ok bool) {
	at := strings.LastIndex(text, " (in ")
	if at <= 0 {
		return text, "", false
	}
	name, rest := text[:at], text[at+len(" (in "):]
	// A path may hold brackets itself, as "Program Files (x86)" does.
	for i, depth := 0, 1; i < len(rest); i++ {
		switch rest[i] {
		case '(':
			depth++
		case ')':
			depth--
		}
		if after := rest[i+1:]; depth == 0 && (after == "" || strings.HasPrefix(after, " + ") || strings.HasPrefix(after, " (")) {
			return name, rest[:i], i > 0
		}
	}
	return text, "", false
}

// withoutSourceIndex drops the "[4]" that names a row of the process's table of sources.
func withoutSourceIndex(location string) string {
	if rest, ok := strings.CutSuffix(location, "]"); ok {
		if before, ok := strings.CutSuffix(strings.TrimRight(rest, "0123456789"), "["); ok && len(before)+1 < len(rest) {
			return before
		}
	}
	return location
}
