package report

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab/input"
)

// savedView is carried from a report that is read to the viewer that shows it.
type savedView string

type section struct {
	rows, offset int
	data         []byte
}

type decoder struct {
	sections map[string]section
	err      error
}

func (d *decoder) failed() bool { return d.err != nil }

func (d *decoder) has(column string) bool {
	_, found := d.sections[column]
	return found
}

// decode is the reverse of Encode.
func decode(data []byte) (*profile.Profile, error) {
	sections, err := splitSections(data)
	if err != nil {
		return nil, err
	}
	if sections["sample.stack"].rows > build.MaxSamples {
		return nil, fmt.Errorf("the profile is %w of 50 million samples", input.ErrLimit)
	}
	d := &document{Profile: &profile.Profile{}}
	reader := &decoder{sections: sections}
	d.tables(reader)
	if reader.err != nil {
		return nil, reader.err
	}
	if err := errors.Join(d.restoreAbout(), d.live.restore(d.Modules), d.restoreLists(), d.restoreMappings()); err != nil {
		return nil, err
	}
	if err := d.Check(); err != nil {
		return nil, err
	}
	if err := errors.Join(d.checkDepths(), build.FitWeights(d.Profile)); err != nil {
		return nil, err
	}
	if !reader.has("func.also") {
		d.markGuesses()
	}
	setDeprecatedFields(d.Profile)
	return d.Profile, nil
}

// markGuesses serves a report from before functions had marks, in which only a module's status tells of a guess.
func (d *document) markGuesses() {
	for id := range d.Funcs {
		if f := &d.Funcs[id]; d.Modules[f.Module].Report.Status == profile.Guessed && f.Flags&profile.Unknown == 0 {
			f.Flags |= profile.GuessedName
		}
	}
}

func splitSections(data []byte) (map[string]section, error) {
	offset := len(magic) + 4
	if len(data) < offset || !bytes.HasPrefix(data, []byte(magic)) {
		return nil, errors.New("its data is not a profile")
	}
	if found := binary.LittleEndian.Uint32(data[len(magic):]); found < 1 || found > version {
		return nil, fmt.Errorf("its data is of version %d, and this symdrop reads up to version %d: use a newer symdrop", found, version)
	}
	sections := map[string]section{}
	for offset < len(data) {
		if len(data)-offset < headerSize {
			return nil, fmt.Errorf("its data ends inside the header at offset %#x", offset)
		}
		header, rest := data[offset:], data[offset+headerSize:]
		name := string(bytes.TrimRight(header[:nameSize], "\x00"))
		rows, size := binary.LittleEndian.Uint32(header[nameSize:]), int(binary.LittleEndian.Uint32(header[nameSize+4:]))
		if name == "" || size > len(rest) {
			return nil, fmt.Errorf("the column %q at offset %#x is cut short or damaged", name, offset)
		}
		sections[name] = section{rows: int(rows), offset: offset, data: rest[:size]}
		offset += headerSize + size + -size&(alignment-1)
	}
	return sections, nil
}

// readTable allocates the rows only after it has seen that every column holds them all.
func readTable[Row any](d *decoder, table string, columns []column[Row]) ([]Row, error) {
	count := d.sections[table+"."+columns[0].name].rows
	for i := range columns {
		if err := d.checkColumn(table+"."+columns[i].name, count, columns[i].width, columns[i].mayLack); err != nil {
			return nil, err
		}
	}
	if count == 0 {
		return nil, nil
	}
	rows := make([]Row, count)
	for i := range columns {
		if err := d.readColumn(table+"."+columns[i].name, func(data []byte) error { return columns[i].read(data, rows) }); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// checkColumn and readColumn stand apart from readTable, which is compiled once for each type of row.
func (d *decoder) checkColumn(name string, count, width int, mayLack bool) error {
	switch s, ok := d.sections[name]; {
	case !ok && !mayLack:
		return fmt.Errorf("the column %s is missing", name)
	case ok && (s.rows != count || len(s.data) < count*width):
		return fmt.Errorf("the column %s at offset %#x does not hold %d rows", name, s.offset, count)
	}
	return nil
}

// readColumn passes a column's bytes to read, unless the report lacks the column.
func (d *decoder) readColumn(name string, read func(data []byte) error) error {
	s, ok := d.sections[name]
	if !ok {
		return nil
	}
	if err := read(s.data); err != nil {
		return fmt.Errorf("the column %s at offset %#x: %w", name, s.offset, err)
	}
	return nil
}

func (d *document) restoreAbout() error {
	if len(d.about) != 1 {
		return errors.New("the description of the profile is missing")
	}
	a := d.about[0]
	d.StartTime, d.Interval, d.DefaultMetric = a.startTime, a.interval, a.defaultMetric
	d.Source.Name, d.Format = a.name, a.format
	if a.view != "" {
		d.Carried = savedView(a.view)
	}
	d.restoreCrash(a)
	return nil
}

func (d *document) restoreLists() error {
	for row, item := range d.lists {
		if item.module < 0 || int(item.module) >= len(d.Modules) {
			return fmt.Errorf("list item %d refers to a module that does not exist", row)
		}
		module := &d.Modules[item.module]
		switch report := &module.Report; item.list {
		case wantedFiles:
			module.Files = append(module.Files, item.text)
		case usedFiles:
			report.Files = append(report.Files, item.text)
		case notes:
			report.Notes = append(report.Notes, item.text)
		case liveNotes:
			if module.Live != nil {
				module.Live.Notes = append(module.Live.Notes, item.text)
			}
		case rejectedFiles:
			report.Rejected = append(report.Rejected, profile.Rejected{File: item.text, ID: item.id})
		}
	}
	return nil
}

func (d *document) restoreMappings() error {
	for row, m := range d.mappings {
		if m.space < 0 || int(m.space) >= len(d.Spaces) || m.Module < 0 || int(m.Module) >= len(d.Modules) || m.Kind > profile.Key {
			return fmt.Errorf("mapping %d refers to a row that does not exist", row)
		}
		d.Spaces[m.space].Mappings = append(d.Spaces[m.space].Mappings, m.Mapping)
	}
	return nil
}

func (d *document) checkDepths() error {
	if deepest(d.Stacks, func(s profile.Stack) int { return int(s.Parent) }) > build.MaxStackDepth {
		return fmt.Errorf("a stack is %w of 65,536 frames", input.ErrLimit)
	}
	if deepest(d.Sites, func(s profile.Site) int { return int(s.Outer) }) > build.MaxInlineDepth+1 {
		return fmt.Errorf("an inline chain is %w of 1,024 calls", input.ErrLimit)
	}
	return nil
}

func deepest[Row any](rows []Row, parent func(Row) int) int32 {
	var most int32
	depths := make([]int32, len(rows))
	for i := 1; i < len(rows); i++ {
		depths[i] = depths[parent(rows[i])] + 1
		most = max(most, depths[i])
	}
	return most
}
