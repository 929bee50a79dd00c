// Package tamarin reads the names file that goes with a sampler buffer of the Tamarin virtual
// machine: one line for each method, file and type pointer.
package tamarin

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// Format reads lines of KIND, POINTER and NAME, with tabs between them. It attaches to the key
// spaces "Tamarin method", "Tamarin file" and "Tamarin type".
var Format = symtab.Format{Name: "Tamarin names file", Sniff: sniff, Read: read}

// The kinds of pointer, each its own namespace.
const (
	methodKind = iota
	fileKind
	typeKind
)

var kinds = [...]string{methodKind: "method", fileKind: "file", typeKind: "type"}

const (
	spacePrefix = "Tamarin "
	// moduleName is the module that the buffer's reader gives to its frames.
	moduleName = "ActionScript"
)

// parseLine also takes a line with no second tab, which editors trim from before an empty name.
func parseLine(text []byte) (kind int, pointer uint64, name []byte, ok bool) {
	word, rest, _ := bytes.Cut(text, []byte{'\t'})
	digits, name, _ := bytes.Cut(rest, []byte{'\t'})
	kind = slices.Index(kinds[:], string(bytes.ToLower(word)))
	pointer, ok = input.Hex(digits)
	return kind, pointer, bytes.TrimRight(name, "\t \r"), ok && kind >= 0
}

func sniff(head input.Head) bool {
	const enough, lowestPointer = 50, 0x1000
	names, others := 0, 0
	for text := range head.Lines() {
		if _, pointer, _, ok := parseLine(text); ok && pointer >= lowestPointer {
			names++
		} else if !ok {
			others++
		}
		if names+others == enough {
			break
		}
	}
	return names > 0 && others <= min(names, 3)
}

func read(f input.File) ([]*symtab.Object, error) {
	load := sync.OnceValues(func() ([len(kinds)]table, error) { return readNames(f) })
	return []*symtab.Object{{
		Attach: func(run symtab.Run) ([]symtab.Placement, error) {
			name, isOurs := strings.CutPrefix(run.Space, spacePrefix)
			kind := slices.Index(kinds[:], name)
			if !isOurs || kind < 0 {
				return nil, nil
			}
			tables, damage := load()
			return tables[kind].place(run.Addresses), damage
		},
		Describe: func() (symtab.Description, error) {
			tables, damage := load()
			var d symtab.Description
			for kind, t := range tables {
				d.Facts = append(d.Facts, symtab.Fact{Name: kinds[kind] + "s", Value: t.Len()})
			}
			return d, damage
		},
	}}, nil
}

// place offers the table by how many of a run's pointers it knows. A names file lists every
// pointer of its own run, so one that does is taken as certain.
func (t table) place(pointers []uint64) []symtab.Placement {
	known := 0
	for _, pointer := range pointers {
		if _, ok := t.At(pointer); ok {
			known++
		}
	}
	if known == 0 {
		return nil
	}
	everywhere := symtab.Mapping{End: math.MaxUint64, Path: moduleName}
	return []symtab.Placement{{Mapping: everywhere, Table: t, Rank: known, Certain: known == len(pointers)}}
}
