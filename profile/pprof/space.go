package pprof

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"path"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/vectors"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// allThreads names the one thread of a profile that does not tell threads apart.
const allThreads = "all threads"

// An addressSpace is the one process of a profile.
type addressSpace struct {
	b  *build.Builder
	id profile.SpaceID
	// sorted holds the mappings that have a file, by their start.
	sorted []profile.Mapping
	// program is what the last "build=" line gave, for which a path may say $build.
	program string
}

func newAddressSpace(b *build.Builder) *addressSpace {
	return &addressSpace{b: b, id: b.Space(profile.Space{})}
}

// kindOf tells what a mapping's addresses count from.
func kindOf(m symtab.Mapping) profile.AddressKind {
	switch extension := strings.ToLower(path.Ext(m.Path)); {
	case strings.HasPrefix(m.Path, "[kernel") || m.Path == vectors.Name:
		return profile.ProcessAddress
	case m.Start == 0 && m.Offset == 0 && (m.End == 0 || m.End == math.MaxUint64):
		// Producers that know only the program's name make up a mapping of everything.
		return profile.LinkAddress
	case m.Offset == 0 && (extension == ".exe" || extension == ".dll"):
		// Windows maps an image whole, and not as it lies in its file.
		return profile.RelativeAddress
	}
	return profile.FileOffset
}

// parseID reads a build ID in hex or as Go spells its own. Go on Windows writes a path and a date there.
func parseID(text string) symtab.ID {
	const breakpadDigits = 32
	if id, err := hex.DecodeString(text); err == nil {
		if len(id) < 8 || len(text) == breakpadDigits {
			// Neither a PE file's id nor a UUID is swapped as an ELF build ID is.
			return symtab.ID{Code: text}
		}
		return symtab.BuildID(id, binary.LittleEndian)
	}
	switch isHex := strings.Trim(text, "0123456789abcdefABCDEF") == ""; {
	case isHex && len(text) > breakpadDigits:
		return symtab.ID{Debug: text}
	case isHex || strings.Count(text, "/") == 3 && !strings.ContainsAny(text, " :.\\"):
		return symtab.ID{Code: text}
	}
	return symtab.ID{}
}

func (a *addressSpace) add(m symtab.Mapping, id symtab.ID, kind profile.AddressKind) profile.Mapping {
	m.Path = strings.TrimSuffix(m.Path, " (deleted)")
	mapping := profile.Mapping{Mapping: m, Kind: kind}
	if (m.Path != "" || !id.IsZero()) && !strings.HasPrefix(m.Path, "//anon") {
		module := profile.Module{Path: m.Path, ID: id, Start: m.Start, End: m.End, Offset: m.Offset}
		switch m.Path {
		case "":
			module.Name = id.String()
		case vectors.Name:
			vectors.Attach(&module)
		}
		mapping.Module = a.b.Module(module)
		a.sorted = append(a.sorted, mapping)
	}
	space := &a.b.P.Spaces[a.id]
	space.Mappings = append(space.Mappings, mapping)
	return mapping
}

// addLine adds a line of /proc/PID/maps if it maps code.
func (a *addressSpace) addLine(line []byte) {
	if program, ok := bytes.CutPrefix(bytes.TrimSpace(line), []byte("build=")); ok {
		a.program = string(program)
		return
	}
	var columns [5][]byte
	for i := range columns {
		columns[i], line, _ = bytes.Cut(bytes.TrimLeft(line, " \t"), []byte(" "))
	}
	first, last, _ := bytes.Cut(columns[0], []byte("-"))
	start, hasStart := input.Hex(first)
	end, hasEnd := input.Hex(last)
	offset, hasOffset := input.Hex(columns[2])
	if hasStart && hasEnd && hasOffset && bytes.IndexByte(columns[1], 'x') >= 0 {
		m := symtab.Mapping{Start: start, End: end, Offset: offset, Perms: string(columns[1]), Path: string(bytes.TrimSpace(line)), Listed: true}
		if rest, ok := strings.CutPrefix(m.Path, "$build"); ok && a.program != "" {
			m.Path = a.program + rest
		}
		a.add(m, symtab.ID{}, kindOf(m))
	}
}

func (a *addressSpace) finish() {
	sort.SliceStable(a.sorted, func(i, j int) bool { return a.sorted[i].Start < a.sorted[j].Start })
}

// frame finds the mapping of an address. With no mappings at all, it is taken to be in the program,
// which is right unless that is position-independent.
func (a *addressSpace) frame(address uint64) profile.Frame {
	if len(a.sorted) == 0 {
		program := a.b.Module(profile.Module{Name: "program", Unnamed: true})
		return profile.Frame{Kind: profile.LinkAddress, Address: address, Module: program}
	}
	after := sort.Search(len(a.sorted), func(i int) bool { return a.sorted[i].Start > address })
	if after > 0 && address < a.sorted[after-1].End {
		return a.sorted[after-1].Frame(a.id, address)
	}
	return profile.Mapping{}.Frame(a.id, address)
}
