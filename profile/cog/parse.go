package cog

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/jsonscan"
	"github.com/symdrop/symdrop/symtab/input"
)

// A recording is the file as it is written. Its keys may come in any order.
type recording struct {
	format, arch      string
	version, wordSize int64
	modules           []module
	anchors           map[string]uint64
	zone              *zone
	samples           []sample
}

type module struct {
	path, nmFile, sizeFile string
	// address and size describe the text section before the slide.
	slide, address, size uint64
}

type sample struct {
	pc    uint64
	count int64
}

type parser struct {
	*jsonscan.Scanner
	total int64
}

// parse keeps the modules and samples that come before any damage. Half a zone or half
// the anchors would give wrong names, so those are kept only whole.
func parse(s *jsonscan.Scanner) (*recording, error) {
	p, r := parser{Scanner: s}, &recording{}
	for key := range s.Object() {
		switch string(key) {
		case "format":
			r.format = s.String()
		case "version":
			r.version = s.Int()
		case "arch":
			r.arch = s.String()
		case "wordSize":
			r.wordSize = s.Int()
		case "modules":
			for range s.Array() {
				if m := p.module(); s.Err() == nil {
					r.modules = append(r.modules, m)
				}
			}
		case "anchors":
			if anchors := p.anchors(); s.Err() == nil {
				r.anchors = anchors
			}
		case "codeZone":
			if r.zone = p.zone(); s.Err() != nil {
				r.zone = nil
			}
		case "samples":
			r.samples = p.appendSamples(r.samples)
		}
	}
	return r, s.Err()
}

// address reads "0x…" or, as a slide may be, "-0x…".
func (p *parser) address() uint64 {
	digits, negative := bytes.CutPrefix(p.Text(), []byte("-"))
	value, ok := input.Hex(digits)
	if !ok || len(digits) < 3 || digits[1]|0x20 != 'x' {
		p.Fail(errors.New(`an address or a size must be a string of up to 16 hex digits, such as "0x1000"`))
	}
	if negative {
		return -value
	}
	return value
}

func (p *parser) isNull() bool { return p.Peek() == 'n' }

func (p *parser) module() module {
	var m module
	var hasAddress, hasSize bool
	for key := range p.Object() {
		switch string(key) {
		case "name":
			m.path = p.String()
		case "nmFile":
			m.nmFile = p.String()
		case "sizeFile":
			m.sizeFile = p.String()
		case "slide":
			m.slide = p.address()
		case "address":
			m.address, hasAddress = p.address(), true
		case "size":
			m.size, hasSize = p.address(), true
		}
	}
	if m.path == "" || !hasAddress || !hasSize {
		p.Fail(errors.New(`a module needs a "name", an "address" and a "size"`))
	}
	return m
}

// anchors reads dlsym's answers. A name that it did not find gets 0.
func (p *parser) anchors() map[string]uint64 {
	anchors := map[string]uint64{}
	for key := range p.Object() {
		if name := string(key); p.isNull() {
			anchors[name] = 0
		} else {
			anchors[name] = p.address()
		}
	}
	return anchors
}

// pair reads [address, count].
func (p *parser) pair() (address uint64, count int64) {
	count = -1
	for i := range p.Array() {
		if i == 0 {
			address = p.address()
		} else if i == 1 && p.Peek()-'0' <= 9 {
			if parsed, err := strconv.ParseInt(string(p.Scalar()), 10, 64); err == nil {
				count = parsed
			}
		}
	}
	if count < 0 {
		p.Fail(errors.New(`expected an address and a whole number, such as ["0x1000", 2]`))
	}
	return address, count
}

func (p *parser) appendSamples(samples []sample) []sample {
	for range p.Array() {
		pc, count := p.pair()
		switch {
		case count > math.MaxInt64-p.total:
			p.Fail(fmt.Errorf("the sum of the counts is %w of 63 bits", input.ErrLimit))
		case len(samples) == build.MaxSamples:
			p.Fail(fmt.Errorf("the profile is %w of 50 million samples", input.ErrLimit))
		case p.Err() == nil:
			p.total += count
			samples = build.Append(samples, sample{pc, count})
		}
	}
	return samples
}
