// Package nm reads symbol listings as GNU, LLVM and Apple nm and "go tool nm" print them,
// and the listings of Apple's and LLVM's size.
package nm

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// Format reads an nm listing: one Object for each file and architecture in it.
//
// For a Mach-O listing, Layout.Base is the address of the header symbol, or 0, and
// Layout.Segments runs from there to the end of text. Where the listing does not show that end,
// Segments is empty and the last function and label cover one byte.
var Format = symtab.Format{Name: "nm listing", Sniff: sniff, Read: read}

// A survey is what the start of a file looks like, taken as a listing.
type survey struct {
	symbols, others int
	// jitLike counts the symbols that could also be lines of a JIT map, whose size b or d looks like a type.
	jitLike int
	// parted is set when the listing names the files that it describes, and so may have several parts.
	parted bool
}

func takeSurvey(head input.Head) survey {
	const enough = 200
	var s survey
	var l line
	for text := range head.Lines() {
		if l.parse(text) {
			s.symbols++
			if 'a' <= l.letter && l.letter <= 'f' && l.size == 0 && l.digits > narrowest && l.digits < widest {
				s.jitLike++
			}
			s.parted = s.parted || l.origin != nil
		} else if _, ok := heading(text); ok {
			s.parted = true
		} else {
			s.others++
		}
		if s.symbols+s.others == enough {
			break
		}
	}
	return s
}

// sniff allows for a prompt and a few of nm's own warnings among the symbols.
func sniff(head input.Head) bool {
	if isJITMap, _ := path.Match("perf-[0-9]*.map", head.File.Base()); isJITMap {
		return false
	}
	s := takeSurvey(head)
	return s.symbols > s.jitLike && s.others <= min(s.symbols, 3+s.symbols/10)
}

func read(f input.File) ([]*symtab.Object, error) {
	head, _ := f.Head() // Damage shows again when the lines are read.
	load := sync.OnceValue(func() *listing { return readListing(f) })
	if !takeSurvey(head).parted {
		return []*symtab.Object{newObject(f, origin{}, true, load, 0)}, nil
	}
	parts := load().parts
	severalFiles := slices.ContainsFunc(parts, func(p *part) bool { return p.file != parts[0].file })
	var objects []*symtab.Object
	for i, p := range parts {
		objects = append(objects, newObject(f, p.origin, !severalFiles, load, i))
	}
	return objects, nil
}

// newObject returns the object for part i. alone says that the listing describes no other file.
func newObject(f input.File, from origin, alone bool, load func() *listing, i int) *symtab.Object {
	object := identify(f, from, alone)
	object.Detail = symtab.Functions
	object.Open = func(companions symtab.Companions) (symtab.Table, error) {
		l := load()
		p := l.parts[i]
		table, err := p.table(object.Names)
		if err != nil {
			return nil, errors.Join(l.damage, err)
		}
		for _, doubt := range append(l.doubts(), p.doubts...) {
			companions.Note(f.Base() + ": " + doubt)
		}
		return table, nil
	}
	object.Describe = func() (symtab.Description, error) {
		l := load()
		p := l.parts[i]
		table, err := p.table(object.Names)
		if err != nil {
			return symtab.Description{}, errors.Join(l.damage, err)
		}
		return symtab.Description{Facts: []symtab.Fact{
			{Name: "naming rules", Value: p.kindOfFile()},
			{Name: "has sizes", Value: p.sized},
			{Name: "image base", Value: fmt.Sprintf("%#x", table.layout.Base)},
		}}, l.damage
	}
	return object
}

// identify works out which module a listing stands for, from its file's name and its heading.
func identify(f input.File, from origin, alone bool) *symtab.Object {
	object := &symtab.Object{Arch: symtab.Arch(from.arch)}
	if alone {
		name := stem(f.Base())
		object.Names = append(object.Names, name)
		if plain := withoutMark(name); plain != name {
			object.Names = append(object.Names, plain)
		}
		ext := path.Ext(name)
		if arch := symtab.Arch(strings.TrimPrefix(ext, ".")); slices.Contains([]string{"x86", "x86_64", "arm", "arm64"}, arch) {
			object.Names = append(object.Names, strings.TrimSuffix(name, ext))
			if object.Arch == "" {
				object.Arch = arch
			}
		}
	}
	if name := strings.TrimSuffix(from.file, ".debug"); name != "" && !slices.Contains(object.Names, name) {
		object.Names = append(object.Names, name)
	}
	return object
}

// stem drops the suffixes that people give to listings: .nm, .nm.txt, .nm-SC, .go-nm, .syms and so on.
func stem(name string) string {
	for {
		ext := path.Ext(name)
		switch lower := strings.ToLower(ext); {
		case ext == name:
			return name
		case strings.HasPrefix(lower, ".nm-"), strings.HasPrefix(lower, ".nm_"), strings.HasSuffix(lower, "-nm"),
			slices.Contains([]string{".nm", ".size", ".txt", ".lst", ".sym", ".syms", ".symbols", ".debug"}, lower):
			name = strings.TrimSuffix(name, ext)
		default:
			return name
		}
	}
}

// withoutMark drops the nm from app_nm or nm-app. It may also be part of the module's own name.
func withoutMark(name string) string {
	for _, joint := range []string{"_", "-"} {
		name = strings.TrimSuffix(strings.TrimPrefix(name, "nm"+joint), joint+"nm")
	}
	return name
}
