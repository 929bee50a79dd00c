package kallsyms

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/rows"
)

const (
	kernelPath = "[kernel.kallsyms]"
	pageSize   = 4096
)

// A kernel is one list of symbols.
type kernel struct {
	file   input.File
	survey func() (survey, error)
	// indexes is by slide: how far above the list's addresses a recording's lie.
	indexes map[uint64]*symtab.Index
}

type survey struct {
	// landmarks has the symbols by which perf bounds the kernel.
	landmarks  map[string]uint64
	hasModules bool
	notes      []string
}

func (k *kernel) readSurvey() (s survey, err error) {
	s.landmarks = map[string]uint64{}
	s.notes, err = rows.Read(k.file, func(line []byte) ([]byte, bool) {
		r, ok := parseLine(line)
		switch string(r.name) {
		case "_text", "_stext", "_etext", "_edata":
			if ok && len(r.module) == 0 {
				s.landmarks[string(r.name)] = r.address
			}
		}
		s.hasModules = s.hasModules || ok && len(r.module) > 0
		return r.name, ok
	})
	return s, err
}

// open returns the symbols at their listed addresses.
func (k *kernel) open(companions symtab.Companions) (symtab.Table, error) {
	s, err := k.survey()
	if err != nil {
		return nil, err
	}
	for _, note := range s.notes {
		companions.Note(note)
	}
	return k.index(0)
}

func (k *kernel) attach(run symtab.Run) ([]symtab.Placement, error) {
	if run.Space != symtab.KernelSpace {
		return nil, nil
	}
	s, err := k.survey()
	if err != nil {
		return nil, err
	}
	slide, certain, err := k.locate(s, run)
	if err != nil {
		return nil, err
	}
	index, err := k.index(slide)
	if err != nil {
		return nil, err
	}
	for _, note := range s.notes {
		run.Note(note)
	}
	if slide != 0 && s.hasModules {
		run.Note("It is from another boot. The kernel's own symbols were moved to fit, but those of its modules cannot be.")
	}
	return []symtab.Placement{{Mapping: symtab.Mapping{End: math.MaxUint64, Path: kernelPath}, Table: index, Certain: certain}}, nil
}

// locate finds the slide: the kernel moves at each boot, and its mapping gives the address of one
// symbol. The mapping ends at _etext or, with a later perf, _edata, which tells one build from another.
func (k *kernel) locate(s survey, run symtab.Run) (slide uint64, certain bool, err error) {
	at := slices.IndexFunc(run.Mappings, func(m symtab.Mapping) bool { return strings.HasPrefix(m.Path, kernelPath) && m.Offset|m.Start != 0 })
	if at < 0 {
		const unplaced = "the recording does not say where the kernel was loaded (perf script --show-mmap-events does)"
		if isSystemMap(k.file) {
			return 0, false, fmt.Errorf("not used, since %s", unplaced)
		}
		run.Note("It is right only if it is from the same boot, since " + unplaced + ".")
		return 0, false, nil
	}
	mapping := run.Mappings[at]
	anchor := cmp.Or(strings.TrimPrefix(mapping.Path, kernelPath), "_text")
	listed, ok := s.landmarks[anchor]
	if !ok {
		return 0, false, fmt.Errorf("not used, since it has no symbol %s, by which to find where the kernel was loaded", anchor)
	}
	slide = cmp.Or(mapping.Offset, mapping.Start) - listed
	textEnd, hasEnd := s.landmarks["_etext"]
	certain = mapping.End-slide == textEnd || mapping.End-slide == s.landmarks["_edata"]
	// An old perf ran the mapping up to the first module or the end of memory.
	endsAtSymbol := mapping.End%pageSize != 0 && mapping.End != math.MaxUint64
	if hasEnd && endsAtSymbol && !certain {
		return 0, false, fmt.Errorf("not used, since it is of another kernel: its code has %#x bytes and the recorded one %#x; "+
			"copy /proc/kallsyms from the machine that recorded", textEnd-listed, mapping.End-mapping.Start)
	}
	return slide, certain, nil
}

// index returns the functions, moved by slide. Modules move on their own, so a slide leaves them out.
func (k *kernel) index(slide uint64) (symtab.Table, error) {
	if index := k.indexes[slide]; index != nil {
		return index, nil
	}
	var builder symtab.IndexBuilder
	lastOfModule := map[string]*uint64{}
	_, err := rows.Read(k.file, func(line []byte) ([]byte, bool) {
		r, ok := parseLine(line)
		switch {
		case !ok || r.name[0] == '$' || slide != 0 && len(r.module) > 0:
		case !r.isCode() || isBoundary(r.name):
			builder.End(r.address + slide)
		default:
			builder.Add(r.name, r.address+slide, symtab.Unsized, kindOf(r.kind))
			if len(r.module) == 0 {
				break
			}
			last := lastOfModule[string(r.module)]
			if last == nil {
				last = new(uint64)
				lastOfModule[string(r.module)] = last
			}
			*last = max(*last, r.address+slide)
		}
		return r.name, ok
	})
	if err != nil {
		return nil, err
	}
	// Nothing marks the end of a module's code. Like perf, take the page after its last function.
	for _, last := range lastOfModule {
		builder.End((*last + 2*pageSize - 1) &^ (pageSize - 1))
	}
	k.indexes[slide] = builder.Build(symtab.Layout{})
	return k.indexes[slide], nil
}

// isBoundary tells the linker's marks, which are listed as code, from functions.
func isBoundary(name []byte) bool {
	switch string(name) {
	case "_text", "_stext", "_etext", "_sinittext", "_einittext":
		return true
	}
	return bytes.HasPrefix(name, []byte("__")) && (bytes.HasSuffix(name, []byte("text_start")) || bytes.HasSuffix(name, []byte("text_end")))
}

func kindOf(letter byte) symtab.Kind {
	switch letter {
	case 'T':
		return symtab.Public
	case 't':
		return symtab.Private
	}
	return symtab.Weak
}
