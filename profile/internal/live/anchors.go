package live

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

// A placer moves the symbols of one module from the addresses of its listing to run-time ones.
// The declared slide locates the module, but need not be the distance between the two:
// system libraries are prelinked elsewhere, and some are split into pieces that move apart.
type placer struct {
	*profile.LiveSymbols
	start, limit uint64
}

// A moved symbol has its run-time address as Start.
type moved struct {
	symtab.Symbol
	listed uint64
}

// place returns the table of the moved symbols, or nil if no file has any.
func (p placer) place(tables []symtab.Table, note func(string)) symtab.Table {
	source, symbols := listedSymbols(tables)
	if source == nil {
		return nil
	}
	all := p.move(symbols, note)
	inside := slices.DeleteFunc(slices.Clone(all), func(s moved) bool { return !p.holds(s.Start) })
	if len(inside) < len(all) {
		note(fmt.Sprintf("%d of %d symbols fall outside the module and are left out. Check that the listing is of this build.", len(all)-len(inside), len(all)))
	}
	p.cut(inside)
	var builder symtab.IndexBuilder
	origins := make(map[uint64]uint64, len(inside))
	for _, s := range inside {
		builder.Add([]byte(s.Name), s.Start, s.Size, s.Kind)
		if s.Kind != symtab.Label {
			origins[s.Start] = s.listed
		}
	}
	t := newTable(&builder)
	t.source, t.origins = source, origins
	return t
}

// listedSymbols returns the richest table that has symbols, and those in listing order.
// Where the listing shows no end of text, a size listing gives it, or else nothing does.
func listedSymbols(tables []symtab.Table) (source symtab.Table, symbols []symtab.Symbol) {
	var textSize uint64
	for _, t := range tables {
		index, _ := t.Symbols() // The table reports its own damage.
		if segments := t.Layout().Segments; index.Len() == 0 && len(segments) == 1 {
			textSize = segments[0].Size
		} else if index.Len() > 0 && source == nil {
			source, symbols = t, slices.Collect(index.All())
		}
	}
	if source == nil || len(source.Layout().Segments) > 0 {
		return source, symbols
	}
	end := uint64(math.MaxUint64)
	if textSize > 0 {
		end = source.Layout().Base + textSize
	}
	lastStart := symbols[len(symbols)-1].Start
	var lastFunction uint64
	for _, s := range symbols {
		if s.Kind != symtab.Label {
			lastFunction = s.Start
		}
	}
	for i := range symbols {
		s := &symbols[i]
		if isLast := s.Start == lastStart || s.Start == lastFunction && s.Kind != symtab.Label; isLast && s.Size == 1 && end > s.Start {
			s.Size = end - s.Start
		}
	}
	return source, symbols
}

func (p placer) holds(address uint64) bool { return p.start <= address && address < p.limit }

func isPublic(s symtab.Symbol) bool { return s.Kind == symtab.Public || s.Kind == symtab.Weak }

// slideOf returns the slide that a symbol's anchor shows. An anchor outside the module
// is a namesake in another library.
func (p placer) slideOf(s symtab.Symbol) (slide uint64, usable bool) {
	anchor := p.Anchors[s.Name]
	return (anchor - s.Start) & p.WordMask, isPublic(s) && anchor != 0 && p.holds(anchor)
}

func (p placer) move(symbols []symtab.Symbol, note func(string)) []moved {
	var slides []uint64
	for _, s := range symbols {
		if slide, usable := p.slideOf(s); usable {
			slides = append(slides, slide)
		}
	}
	if slides = slices.Compact(slides); len(slides) == 0 {
		slides = append(slides, p.unanchoredSlide(symbols, note))
	}
	slide, inconsistent := slides[0], len(slides) > 1
	if inconsistent {
		note(fmt.Sprintf("The anchors show an inconsistent slide, %#x and then %#x, so each piece is placed by its own.", slides[0], slides[1]))
	}
	all := make([]moved, 0, len(symbols))
	for _, s := range symbols {
		if own, usable := p.slideOf(s); usable {
			slide = own
		} else if anchor, asked := p.Anchors[s.Name]; inconsistent && isPublic(s) && asked && anchor == 0 {
			continue
		}
		m := moved{Symbol: s, listed: s.Start}
		m.Start = (s.Start + slide) & p.WordMask
		all = append(all, m)
	}
	return all
}

func (p placer) unanchoredSlide(symbols []symtab.Symbol, note func(string)) uint64 {
	if p.Slide != 0 || slices.ContainsFunc(symbols, func(s symtab.Symbol) bool { return p.holds(s.Start) }) {
		return p.Slide
	}
	slide := (p.start - symbols[0].Start) & p.WordMask
	note(fmt.Sprintf("No anchor places the listing, so its first symbol is taken to be the module's start: a slide of %#x.", slide))
	return slide
}

// cut ends each function at the next one, each label at the next symbol, and all at the module's limit.
func (p placer) cut(symbols []moved) {
	slices.SortStableFunc(symbols, func(a, b moved) int { return cmp.Compare(a.Start, b.Start) })
	nextFunction, nextSymbol := p.limit, p.limit
	for end := len(symbols); end > 0; {
		start, hasFunction := symbols[end-1].Start, false
		for ; end > 0 && symbols[end-1].Start == start; end-- {
			s, next := &symbols[end-1], nextSymbol
			if s.Kind != symtab.Label {
				next, hasFunction = nextFunction, true
			}
			s.Size = min(s.Size, next-start)
		}
		if nextSymbol = start; hasFunction {
			nextFunction = start
		}
	}
}
