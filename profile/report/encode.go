package report

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/crash"
	"github.com/symdrop/symdrop/symtab/input"
)

// The data begins with the magic and a 32-bit version. Each section is then a zero-padded name,
// a 32-bit count of rows, a 32-bit size, and that many bytes, padded so that the next one is
// aligned for a typed array. Numbers are little-endian.
const (
	magic       = "symdrop-data"
	version     = 2
	nameSize    = 24
	headerSize  = nameSize + 8
	alignment   = 8
	flushedSize = 256 << 10
)

// The lists of a module.
const (
	wantedFiles   = "wanted"
	usedFiles     = "file"
	rejectedFiles = "rejected"
	notes         = "note"
	liveNotes     = "live note"
)

// Encode writes a resolved profile as the columns that the viewer reads.
// If w has a Grow method, as bytes.Buffer does, it is first told the exact size.
func Encode(w io.Writer, p *profile.Profile) error {
	d, err := flatten(p)
	if err != nil {
		return err
	}
	if grower, ok := w.(interface{ Grow(int) }); ok {
		measured := encoder{w: io.Discard, headersOnly: true}
		if measured.document(d); measured.err != nil {
			return measured.err
		}
		grower.Grow(measured.flushed)
	}
	e := encoder{w: w, buffer: make([]byte, 0, flushedSize+headerSize)}
	e.document(d)
	return e.err
}

func flatten(p *profile.Profile) (*document, error) {
	var text strings.Builder
	if crash.Export.Applies(p) {
		if err := crash.Export.Write(&text, p); err != nil {
			return nil, err
		}
	}
	view, _ := p.Carried.(savedView)
	copied := *p
	d := &document{Profile: &copied, about: []about{{
		name: p.Source.Name, format: p.Format, output: p.Output, text: text.String(), view: string(view),
		startTime: p.StartTime, interval: p.Interval, defaultMetric: p.DefaultMetric,
	}}}
	if p.Crash != nil {
		d.crashes = []profile.Crash{*p.Crash}
	}
	d.live = flattenLive(p.Modules)
	for id, module := range p.Modules {
		d.addLists(profile.ModuleID(id), module)
	}
	for id, space := range p.Spaces {
		for _, m := range space.Mappings {
			d.mappings = append(d.mappings, mapping{profile.SpaceID(id), m})
		}
	}
	return d, nil
}

func (d *document) addLists(id profile.ModuleID, module profile.Module) {
	add := func(list string, texts []string) {
		for _, text := range texts {
			d.lists = append(d.lists, listItem{module: id, list: list, text: text})
		}
	}
	add(wantedFiles, module.Files)
	add(usedFiles, module.Report.Files)
	add(notes, module.Report.Notes)
	if module.Live != nil {
		add(liveNotes, module.Live.Notes)
	}
	for _, rejected := range module.Report.Rejected {
		d.lists = append(d.lists, listItem{id, rejectedFiles, rejected.File, rejected.ID})
	}
}

type encoder struct {
	w       io.Writer
	buffer  []byte
	flushed int
	err     error
	// headersOnly counts the content of sections as flushed, without making it.
	headersOnly bool
}

func (e *encoder) document(d *document) {
	e.text(magic)
	e.number(version, 4)
	d.tables(e)
	e.flush()
}

func (e *encoder) failed() bool { return e.err != nil }

// beginSection reports whether the content is wanted.
func (e *encoder) beginSection(name string, rows, size int) bool {
	if size > math.MaxUint32 && e.err == nil {
		e.err = fmt.Errorf("the column %s is %w of 4 GiB", name, input.ErrLimit)
	}
	e.text(strings.Repeat("\x00", -(e.flushed+len(e.buffer))&(alignment-1)))
	e.text(name + strings.Repeat("\x00", nameSize-len(name)))
	e.number(uint64(rows), 4)
	e.number(uint64(size), 4)
	if e.headersOnly {
		e.flushed += size
	}
	return !e.headersOnly
}

func (e *encoder) number(value uint64, width int) {
	e.buffer = binary.LittleEndian.AppendUint64(e.buffer, value)[:len(e.buffer)+width]
	if len(e.buffer) >= flushedSize {
		e.flush()
	}
}

func (e *encoder) text(s string) {
	e.buffer = append(e.buffer, s...)
	if len(e.buffer) >= flushedSize {
		e.flush()
	}
}

func (e *encoder) bytes(data []byte) {
	e.flush()
	for piece := range slices.Chunk(data, flushedSize) {
		e.write(piece)
	}
}

func (e *encoder) flush() {
	e.write(e.buffer)
	e.buffer = e.buffer[:0]
}

func (e *encoder) write(data []byte) {
	if e.err == nil {
		_, e.err = e.w.Write(data)
	}
	e.flushed += len(data)
}
