package dwarf

import (
	"fmt"
	"path"
	"strings"

	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// A lineProgram is one unit's part of .debug_line. Its room is reused from unit to unit.
type lineProgram struct {
	unit *unit
	encoding
	// code is placed at the first opcode.
	code decode.Buffer

	instructionSize, lineRange, opcodeBase uint8
	lineBase                               int8
	operandCounts                          []byte
	effects                                [256]effect
	// Both lists count from 0. Before DWARF 5, directory 0 and file 0 are stand-ins.
	directories, files []pathEntry

	spare []byte
	rows  []row
}

// A pathEntry is a directory or file whose name is read when a frame first needs it.
type pathEntry struct {
	name      value
	directory uint64
	path      string
}

// open reads the header of u's line program, and reports whether there is a sound one.
func (p *lineProgram) open(u *unit) bool {
	p.unit, p.directories, p.files = u, p.directories[:0], p.files[:0]
	if !u.root.has(atStmtList) {
		return false
	}
	lines := &u.sections[secLine]
	start, end, offsetSize, err := lines.record(u.root.get(atStmtList).number)
	if !u.ok(err) || !u.spend(int(end-start)) {
		return false
	}
	p.code = lines.buffer(start, end-start, &p.spare)
	p.encoding = encoding{addrSize: u.addrSize, offsetSize: offsetSize}
	if p.parseHeader(&p.code); !u.ok(p.code.Err) {
		p.files = p.files[:0]
	}
	return p.code.Err == nil
}

func (p *lineProgram) parseHeader(b *decode.Buffer) {
	if p.version = b.U16(); p.version < 2 || p.version > 5 {
		b.Failf("line table version %d is not one of 2 to 5", p.version)
	}
	if p.version >= 5 {
		b.Bytes(2) // The sizes of addresses and segments.
	}
	length := b.Uint(int(p.offsetSize))
	firstOpcode := uint64(b.Pos) + length
	p.instructionSize = b.U8()
	if p.version >= 4 {
		b.U8() // Operations per instruction, which only VLIW machines have several of.
	}
	b.U8() // default_is_stmt
	p.lineBase, p.lineRange, p.opcodeBase = int8(b.U8()), b.U8(), b.U8()
	if p.lineRange == 0 || p.opcodeBase == 0 {
		b.Failf("the line range or opcode base is zero")
	}
	p.operandCounts = b.Bytes(uint64(p.opcodeBase - 1))
	if p.version >= 5 {
		p.directories = p.parseDescribedPaths(b, p.directories)
		p.files = p.parseDescribedPaths(b, p.files)
	} else {
		p.parseFixedPaths(b)
	}
	b.MoveTo(firstOpcode)
}

// parseFixedPaths reads the directories and files of DWARF 2 to 4.
func (p *lineProgram) parseFixedPaths(b *decode.Buffer) {
	p.directories, p.files = append(p.directories, pathEntry{}), append(p.files, pathEntry{})
	for b.Left() > 0 && b.Data[b.Pos] != 0 {
		p.directories = append(p.directories, pathEntry{name: p.readValue(b, formString)})
	}
	b.U8()
	for b.Left() > 0 && b.Data[b.Pos] != 0 {
		p.parseFixedFile(b)
	}
}

func (p *lineProgram) parseFixedFile(b *decode.Buffer) {
	p.files = append(p.files, pathEntry{name: p.readValue(b, formString), directory: b.ULEB()})
	b.ULEB() // The time of the last change.
	b.ULEB() // The size.
}

// parseDescribedPaths reads a list of DWARF 5, which starts by describing its own fields.
func (p *lineProgram) parseDescribedPaths(b *decode.Buffer, into []pathEntry) []pathEntry {
	const contentPath, contentDirectory = 1, 2
	type field struct {
		content uint64
		form    form
	}
	fields := make([]field, 0, 8)
	for range b.U8() {
		fields = append(fields, field{b.ULEB(), form(min(b.ULEB(), 0xffff))})
	}
	count := b.ULEB()
	if count > uint64(b.Left()) {
		b.Failf("%d paths cannot fit in the header", count)
	}
	for ; count > 0 && b.Err == nil && p.unit.spend(len(fields)); count-- {
		var e pathEntry
		for _, f := range fields {
			switch v := p.readValue(b, f.form); f.content {
			case contentPath:
				e.name = v
			case contentDirectory:
				e.directory = v.number
			}
		}
		into = append(into, e)
	}
	return into
}

// path returns the path of the file with this number, or "" if there is none.
func (p *lineProgram) path(number uint64) string {
	if number >= uint64(len(p.files)) {
		if number > 0 && len(p.files) > 0 {
			p.unit.ok(fmt.Errorf(".debug_line at offset %#x: there is no file number %d", p.code.Origin, number))
		}
		return ""
	}
	file := &p.files[number]
	if file.path == "" {
		if name := p.unit.textIn(secLine, file.name); name != "" {
			file.path = joinPath(p.directory(file.directory), name)
			p.unit.spend(len(file.path))
		}
	}
	return file.path
}

// directory returns a directory's path. Number 0 is where the compiler ran, and the others are
// relative to that.
func (p *lineProgram) directory(number uint64) string {
	if number >= uint64(len(p.directories)) {
		return ""
	}
	directory := &p.directories[number]
	if directory.path != "" {
		return directory.path
	}
	directory.path = p.unit.textIn(secLine, directory.name)
	if number > 0 {
		directory.path = joinPath(p.directory(0), directory.path)
	} else if directory.path == "" {
		directory.path = p.unit.text(p.unit.root.get(atCompDir))
	}
	return directory.path
}

// joinPath joins paths of the machine that compiled the code, which may have run Windows.
func joinPath(directory, name string) string {
	switch {
	case name == "":
		return directory
	case isWindowsRoot(name):
		return name
	case name[0] == '/':
		return path.Clean(name)
	case isWindowsRoot(directory) && strings.Contains(directory, `\`):
		return strings.TrimRight(directory, `\/`) + `\` + name
	}
	return path.Join(directory, name)
}

func isWindowsRoot(name string) bool {
	return strings.HasPrefix(name, `\\`) || len(name) > 2 && name[1] == ':' && (name[2] == '\\' || name[2] == '/')
}
