// Package kallsyms reads a Linux kernel's symbols from a copy of /proc/kallsyms or from System.map.
// Each line is "ADDRESS TYPE name", and a module's symbols end in "[module]".
package kallsyms

import (
	"bytes"
	"errors"
	"strings"
	"sync"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/rows"
)

// Format is kallsyms and System.map.
var Format = symtab.Format{Name: "kernel symbol list", Sniff: sniff, Read: read}

type row struct {
	address      uint64
	kind         byte
	name, module []byte
}

func parseLine(line []byte) (r row, ok bool) {
	address, rest := rows.Field(line)
	kind, rest := rows.Field(rest)
	r.name, r.module = rows.Field(rest)
	r.address, ok = input.Hex(address)
	if !ok || len(address) < 8 || len(kind) != 1 || len(r.name) == 0 || len(r.module) > 0 && r.module[0] != '[' {
		return r, false
	}
	r.kind = kind[0]
	return r, true
}

func (r row) isCode() bool { return r.kind|0x20 == 't' || r.kind|0x20 == 'w' }

func isSystemMap(f input.File) bool { return strings.HasPrefix(f.Base(), "System.map") }

// sniff must leave a program's nm listing, which looks the same, to its own format.
func sniff(head input.Head) bool {
	isKernel := isSystemMap(head.File) || strings.Contains(head.File.Base(), "kallsyms")
	return rows.Count(head, func(line []byte) bool {
		r, ok := parseLine(line)
		startsLinux := string(r.name) == "_stext" && (r.address == 0 || r.address >= 1<<31)
		isKernel = isKernel || ok && r.isCode() && (startsLinux || r.address>>48 == 0xffff && !bytes.HasPrefix(r.name, []byte("_")))
		return ok
	}) > 0 && isKernel
}

func read(f input.File) ([]*symtab.Object, error) {
	if head, _ := f.Head(); allZero(head) { // Damage shows again when the lines are read.
		return nil, errors.New("every address in it is 0, as the kernel shows them to other users than root; copy it again with `sudo cat /proc/kallsyms`")
	}
	k := &kernel{file: f, indexes: map[uint64]*symtab.Index{}}
	k.survey = sync.OnceValues(k.readSurvey)
	return []*symtab.Object{{
		Names:  []string{f.Base()},
		Detail: symtab.Functions,
		Open:   k.open,
		Attach: k.attach,
	}}, nil
}

// allZero looks at code alone: per-CPU data is rightly listed from 0.
func allZero(head input.Head) bool {
	hasCode := false
	for line := range head.Lines() {
		if r, ok := parseLine(line); ok && r.isCode() {
			if hasCode = true; r.address != 0 {
				return false
			}
		}
	}
	return hasCode
}
