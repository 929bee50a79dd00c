package breakpad

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/bodies"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// numbered holds the names of FILE or INLINE_ORIGIN records, whose numbers may have gaps.
type numbered struct {
	text    strings.Builder
	entries []numberedName
}

type numberedName struct {
	number     uint32
	from, upTo int
}

func (n *numbered) add(f *fields) {
	if number := f.decimal(); !f.bad {
		n.entries = append(n.entries, numberedName{number, n.text.Len(), n.text.Len() + len(f.rest)})
		n.text.Write(f.rest)
	}
}

func (n *numbered) finish() {
	slices.SortStableFunc(n.entries, func(a, b numberedName) int { return cmp.Compare(a.number, b.number) })
}

func (n *numbered) get(number uint32) string {
	i, ok := slices.BinarySearchFunc(n.entries, number, func(e numberedName, n uint32) int { return cmp.Compare(e.number, n) })
	if !ok {
		return ""
	}
	return n.text.String()[n.entries[i].from:n.entries[i].upTo]
}

func (r *reader) Load(symbol symtab.Symbol) error {
	r.name, r.spans = symbol.Name, r.spans[:0]
	i, ok := slices.BinarySearchFunc(r.functions, symbol.Start, func(f function, start uint64) int { return cmp.Compare(f.start, start) })
	if !ok {
		return nil // A PUBLIC record has no lines.
	}
	text, err := decode.Range(r.file, r.functions[i].offset, r.functions[i].length, "a function's records")
	if err != nil {
		return err
	}
	for line := range bytes.Lines(text) {
		if err := r.bodyRecord(bytes.TrimSpace(line)); err != nil {
			return fmt.Errorf("in the function at %#x: %w", symbol.Start, err)
		}
	}
	r.spans.Sort()
	return nil
}

func (r *reader) bodyRecord(line []byte) error {
	f := fields{rest: line}
	if rest, ok := bytes.CutPrefix(line, []byte("INLINE ")); ok {
		f.rest = rest
		if err := r.inlineRecord(&f); err != nil {
			return err
		}
	} else if start := f.hex(); f.bad {
		return nil // A blank line, or a kind of record that is not about lines.
	} else {
		size, number, file := f.hex(), f.line(), f.decimal()
		r.spans = append(r.spans, bodies.Span{Start: start, End: start + size, File: r.files.get(file), Line: number})
	}
	if f.bad {
		return fmt.Errorf("the record %.80q is damaged", line)
	}
	return nil
}

// inlineRecord reads "DEPTH CALL_LINE CALL_FILE ORIGIN [ADDRESS SIZE]...".
func (r *reader) inlineRecord(f *fields) error {
	// The first version of the record had no CALL_FILE, and so an odd number of fields.
	hasFile := bytes.Count(f.rest, []byte(" "))%2 == 1
	depth := f.decimal()
	if depth >= bodies.MaxDepth && !f.bad {
		return bodies.ErrTooDeep
	}
	span := bodies.Span{Depth: int(depth) + 1, Line: f.line()}
	if hasFile {
		span.File = r.files.get(f.decimal())
	}
	span.Name = r.origins.get(f.decimal())
	if !hasFile { // That version's origins began with a file number.
		_, span.Name, _ = strings.Cut(span.Name, " ")
	}
	for len(f.rest) > 0 && !f.bad {
		span.Start = f.hex()
		span.End = span.Start + f.hex()
		r.spans = append(r.spans, span)
	}
	return nil
}

func (r *reader) AppendChain(frames []symtab.Frame, addr uint64) ([]symtab.Frame, error) {
	first := len(frames)
	frames = r.spans.AppendChain(frames, r.name, addr)
	// An inlined call's span holds the place of the call, which is its caller's line, and
	// the function's own span holds the innermost line. So each place moves one frame outward.
	chain := frames[first:]
	file, line := chain[len(chain)-1].File, chain[len(chain)-1].Line
	for i := range chain {
		chain[i].File, file = file, chain[i].File
		chain[i].Line, line = line, chain[i].Line
	}
	return frames, nil
}

func (r *reader) AppendBoundaries(bounds []uint64) []uint64 { return r.spans.AppendBoundaries(bounds) }
