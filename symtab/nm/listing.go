package nm

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"sync"
	"unicode"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// A listing is a whole file. It has at least one part.
type listing struct {
	parts []*part
	// damage is what stopped the reading early.
	damage error
	// skipped counts the lines among the symbols that were not understood.
	skipped, firstSkipped int
	// cutAt is the number of a last line that has no line end, or 0.
	cutAt int
}

// A part holds the symbols of one file and architecture. They are kept as listed until the
// whole part is known, since only its content tells whose naming rules apply.
type part struct {
	origin
	evidence
	symbols []symbol
	names   []byte

	once   sync.Once
	opened *table
	err    error
	doubts []string
}

// A symbol is a line that has an address. Only those that may be code keep a name.
// Go keeps a struct of up to four fields in registers; copying a larger one is slow in WebAssembly.
type symbol struct {
	address uint64
	text    struct{ at, length uint32 }
	// size is 0 when unknown. No function is as large as 4 GiB.
	size   uint32
	letter byte
}

func (s symbol) isCode() bool {
	return s.letter == 'T' || s.letter == 't' || s.letter == 'W' || s.letter == 'w' || s.letter == 'i'
}

func (p *part) name(s symbol) []byte { return p.names[s.text.at:][:s.text.length] }

func readListing(f input.File) *listing {
	all := &listing{}
	var (
		current *part
		label   []byte // The heading or prefix that current was found by.
		l       line
	)
	byOrigin := map[origin]*part{}
	lines := f.Lines()
	for all.damage == nil && lines.Next() {
		text := lines.Bytes()
		if lines.Cut() && len(bytes.TrimSpace(text)) > 0 {
			all.cutAt = lines.Number()
		}
		if !l.parse(text) {
			if title, ok := heading(text); ok {
				current, label = nil, append(label[:0], title...)
			} else if current != nil && len(bytes.TrimSpace(text)) > 0 {
				all.skip(lines.Number())
				current.addUnreadable(text)
			}
			continue
		}
		if l.origin != nil && !bytes.Equal(l.origin, label) {
			current, label = nil, append(label[:0], l.origin...)
		}
		if current == nil {
			current = all.partFor(parseOrigin(label), byOrigin, f.Size)
		}
		if err := current.add(&l); err != nil {
			all.damage = lines.Errorf("%w", err)
		}
	}
	all.damage = errors.Join(all.damage, lines.Err())
	if len(all.parts) == 0 {
		all.parts = []*part{{}}
	}
	return all
}

func (all *listing) skip(number int) {
	if all.skipped++; all.skipped == 1 {
		all.firstSkipped = number
	}
}

func (all *listing) partFor(from origin, known map[origin]*part, fileSize int64) *part {
	if known[from] == nil {
		p := &part{origin: from}
		if len(all.parts) == 0 { // Most listings have one part, and growing it is slow in WebAssembly.
			const typicalLine, most = 48, 256 << 20
			p.names = make([]byte, 0, min(fileSize, most))
			p.symbols = make([]symbol, 0, min(fileSize, most)/typicalLine)
		}
		known[from] = p
		all.parts = append(all.parts, p)
	}
	return known[from]
}

func (all *listing) doubts() []string {
	var doubts []string
	if all.damage != nil {
		doubts = append(doubts, fmt.Sprintf("%v. Only the symbols before that are used, so some names may be wrong; make the listing again.", all.damage))
	}
	if all.cutAt > 0 {
		doubts = append(doubts, fmt.Sprintf("it stops in the middle of line %d, so it may be cut short.", all.cutAt))
	} else if all.skipped > 0 {
		doubts = append(doubts, fmt.Sprintf("skipped %d line(s) that are not symbols, the first being line %d.", all.skipped, all.firstSkipped))
	}
	return doubts
}

func (p *part) add(l *line) error {
	if len(l.name) > symtab.MaxName {
		return fmt.Errorf("a name is %w of 1 MiB", input.ErrLimit)
	}
	if marker := p.observe(l); marker || l.digits == 0 {
		return nil
	}
	switch l.letter {
	case 'A', 'a', 'U', 'N', 'n', 'C', 'c', '-', '_': // The value is not an address in the image.
		return nil
	}
	if l.address == math.MaxUint64 || l.address == math.MaxUint32 && l.digits == narrowest {
		return nil
	}
	s := symbol{address: l.address, size: uint32(min(l.size, math.MaxUint32)), letter: l.letter}
	if s.isCode() {
		if len(p.names)+len(l.name) > math.MaxUint32 {
			return fmt.Errorf("the names are %w of 4 GiB", input.ErrLimit)
		}
		s.text.at, s.text.length = uint32(len(p.names)), uint32(len(l.name))
		p.names = append(p.names, l.name...)
	}
	p.symbols = append(p.symbols, s)
	return nil
}

// addUnreadable takes a damaged line that still shows an address for a function with no name,
// so that its code does not take the name of the one before.
func (p *part) addUnreadable(text []byte) {
	for word := range bytes.FieldsFuncSeq(text, func(c rune) bool { return !unicode.Is(unicode.ASCII_Hex_Digit, c) }) {
		if address, ok := input.Hex(word); ok && len(word) >= narrowest {
			p.symbols = append(p.symbols, symbol{address: address, letter: 't'})
			return
		}
	}
}
