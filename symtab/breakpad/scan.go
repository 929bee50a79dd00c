package breakpad

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/bodies"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// A reader scans the file once for names, and notes where each function's records lie.
// Those are most of the file, and are parsed only for the functions that are hit.
type reader struct {
	// file is replaced by its plain text when the scan starts.
	file    input.File
	windows bool
	note    func(string)

	files, origins numbered
	functions      []function
	// stackOffset is where the first STACK record starts, or 0 if there is none.
	stackOffset uint64

	name  string
	spans bodies.Spans
}

// A function is a FUNC record. The records that belong to it are length bytes at offset.
type function struct {
	start, size    uint64
	offset, length uint64
}

// A scan is the state of the one pass over the file.
type scan struct {
	*reader
	builder *symtab.IndexBuilder
	// publics are added last, since a function that covers one takes its place.
	publics     []public
	publicNames []byte
	// inFunction is set while line records belong to the last of functions.
	inFunction bool
	unwindEnd  uint64
}

type public struct {
	address    uint64
	from, upTo int
}

const maxLine = 16 << 20

// plainText returns f as UTF-8 that can be read by ranges.
func plainText(f input.File) (input.File, error) {
	f, err := f.Unpacked()
	if head, _ := f.Head(); bytes.HasPrefix(head.Bytes, []byte("\xff\xfe")) || bytes.HasPrefix(head.Bytes, []byte("\xfe\xff")) {
		text, readErr := io.ReadAll(f.Text())
		return input.Bytes(f.Name, text), cmp.Or(err, readErr)
	}
	return f, err
}

func (r *reader) Functions(builder *symtab.IndexBuilder) error {
	var unpackErr error
	r.file, unpackErr = plainText(r.file)
	s := scan{reader: r, builder: builder}
	err := s.readLines()
	r.files.finish()
	r.origins.finish()
	slices.SortStableFunc(r.functions, func(a, b function) int { return cmp.Compare(a.start, b.start) })
	s.addPublics()
	return cmp.Or(unpackErr, err)
}

func (s *scan) readLines() error {
	lines := bufio.NewReaderSize(io.NewSectionReader(s.file, 0, s.file.Size), int(min(s.file.Size+1, maxLine)))
	var offset uint64
	var firstErr error
	for number := 1; ; number++ {
		line, err := lines.ReadSlice('\n')
		offset += uint64(len(line))
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			return fmt.Errorf("line %d: it is %w of 16 MiB for a line", number, input.ErrLimit)
		case err != nil && !errors.Is(err, io.EOF):
			return fmt.Errorf("line %d: %w", number, err)
		case len(line) == 0:
			return firstErr
		case err != nil:
			s.note(fmt.Sprintf("%s stops in the middle of line %d, so it may be cut short; fetch it again.", s.file.Base(), number))
		}
		if !isBodyRecord(line) {
			if problem := s.record(bytes.TrimSpace(line), offset-uint64(len(line)), offset); problem != nil && firstErr == nil {
				firstErr = fmt.Errorf("line %d: %w", number, problem)
			}
		}
		if s.inFunction {
			last := &s.functions[len(s.functions)-1]
			last.length = offset - last.offset
		}
	}
}

// isBodyRecord tells most line records at a glance: every keyword starts with a capital letter.
func isBodyRecord(line []byte) bool { return line[0] >= 'a' || line[0]-'0' <= 9 }

// record takes a line that lies from offset at up to next.
func (s *scan) record(line []byte, at, next uint64) error {
	keyword, rest := field(line)
	f := fields{rest: rest}
	switch string(keyword) {
	case "FILE":
		s.files.add(&f)
	case "INLINE_ORIGIN":
		s.origins.add(&f)
	case "FUNC":
		f.skipMultiple()
		start, size, _ := f.hex(), f.hex(), f.hex()
		if s.inFunction = !f.bad && size > 0; s.inFunction {
			s.builder.Add(realName(f.rest), start, size, symtab.Public)
			s.functions = append(s.functions, function{start: start, size: size, offset: next})
		}
	case "PUBLIC":
		f.skipMultiple()
		address, _ := f.hex(), f.hex()
		if s.inFunction = false; !f.bad {
			from := len(s.publicNames)
			s.publicNames = append(s.publicNames, realName(f.rest)...)
			s.publics = append(s.publics, public{address, from, len(s.publicNames)})
		}
	case "STACK":
		s.inFunction, s.stackOffset = false, cmp.Or(s.stackOffset, at)
		s.unwindRecord(rest)
	}
	switch {
	case f.bad:
		return fmt.Errorf("the %s record is damaged", keyword)
	case len(f.rest) > symtab.MaxName:
		return decode.ErrLongName
	}
	return nil
}

// realName drops what dumpers write in place of a name that they lack.
func realName(name []byte) []byte {
	if string(name) == "<name omitted>" || bytes.HasPrefix(name, []byte("<unknown")) {
		return nil
	}
	return name
}

// unwindRecord uses the start of a function's unwind rules to end the PUBLIC before it, which would
// otherwise absorb every local function after it. On Windows one function may have several starts.
func (s *scan) unwindRecord(text []byte) {
	rest, ok := bytes.CutPrefix(text, []byte("CFI INIT "))
	if !ok {
		return
	}
	f := fields{rest: rest}
	if start, size := f.hex(), f.hex(); !f.bad {
		s.unwindEnd = max(s.unwindEnd, start+size)
		if !s.windows {
			s.builder.End(start)
		}
	}
}

func (s *scan) addPublics() {
	s.builder.End(s.unwindEnd)
	for _, p := range s.publics {
		after := sort.Search(len(s.functions), func(i int) bool { return s.functions[i].start > p.address })
		switch {
		case after > 0 && p.address-s.functions[after-1].start < s.functions[after-1].size:
		case p.from == p.upTo:
			s.builder.End(p.address)
		default:
			s.builder.Add(s.publicNames[p.from:p.upTo], p.address, symtab.Unsized, symtab.Public)
		}
	}
}
