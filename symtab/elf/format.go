// Package elf reads ELF programs, libraries and debug files: their symbols, DWARF and unwind
// tables, and the companion files into which distributions split them.
package elf

import (
	"bytes"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// Format reads ELF files of either word size and byte order.
var Format = symtab.Format{
	Name:  "ELF file",
	Sniff: func(h input.Head) bool { return bytes.HasPrefix(h.Bytes, []byte(magic)) },
	Read:  read,
}

func read(source input.File) ([]*symtab.Object, error) {
	f, err := open(source)
	if err != nil {
		return nil, err
	}
	ids, err := f.ids()
	if err != nil {
		return nil, err
	}
	return []*symtab.Object{{
		Names: f.names(), Arch: f.arch(), IDs: ids, Link: f.debugLink(), Detail: f.detail(),
		Open: f.table, Describe: f.describe,
	}}, nil
}

func open(source input.File) (*file, error) {
	unpacked, err := source.Unpacked()
	if err != nil {
		return nil, err
	}
	return parse(unpacked)
}

// names returns what the module that f describes may be called.
func (f *file) names() []string {
	names := []string{f.Base()}
	for _, suffix := range []string{".debug", ".dbg", ".debuginfo", ".sym", ".symbols", ".unstripped"} {
		if name, ok := strings.CutSuffix(f.Base(), suffix); ok && name != "" {
			names = []string{name, f.Base()}
		}
	}
	if name, ok := strings.CutSuffix(f.Base(), ".dbg.so"); ok { // As Android's tools name them.
		names = append(names, name+".so")
	}
	// The kernel spells a module's dashes as underscores, and a distribution adds the release to vmlinux.
	if strings.HasSuffix(names[0], ".ko") && strings.Contains(names[0], "-") {
		names = append(names, strings.ReplaceAll(names[0], "-", "_"))
	} else if strings.HasPrefix(names[0], "vmlinux-") {
		names = append(names, "vmlinux")
	}
	if soname := f.soname(); soname != "" && !slices.Contains(names, soname) {
		names = append(names, soname)
	}
	return names
}

func (f *file) detail() symtab.Detail {
	switch {
	case len(f.segments) == 0 && f.find((*section).isCode) == nil && f.find(isDebugData) != nil:
		return symtab.Companion
	case f.dwarf().HasLines() && len(f.code()) > 0 || f.isGo():
		return symtab.Lines
	case f.ofKind(sectionSymtab).hasContent() || f.named(miniDebugSection).hasContent():
		return symtab.Functions
	}
	return symtab.Exports
}

func isDebugData(s *section) bool {
	return strings.HasPrefix(s.name, ".debug_") || strings.HasPrefix(s.name, ".zdebug_")
}
