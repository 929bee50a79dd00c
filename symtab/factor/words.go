package factor

import (
	"bytes"
	"cmp"
	"fmt"
	"math"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// A wordTable is a file of lines START, END, VOCABULARY and NAME, with tabs between them.
type wordTable struct {
	name  string
	index *symtab.Index
	// start and end bound all the words.
	start, end uint64
	damage     error
}

type wordLine struct {
	start, end       uint64
	vocabulary, name []byte
}

func parseWord(text []byte) (w wordLine, ok bool) {
	tab := []byte{'\t'}
	start, text, _ := bytes.Cut(text, tab)
	end, text, _ := bytes.Cut(text, tab)
	w.vocabulary, text, _ = bytes.Cut(text, tab)
	w.name, _, _ = bytes.Cut(text, tab)
	w.start, ok = input.Hex(start)
	if ok {
		w.end, ok = input.Hex(end)
	}
	return w, ok && w.start <= w.end && len(w.name) > 0
}

// sniffWords wants the ranges to look like code, since many tables start with two numbers.
func sniffWords(head input.Head) bool {
	const enough, lowestCode, largestBlock = 50, 0x10000, 1 << 24
	words, others := 0, 0
	for text := range head.Lines() {
		if w, ok := parseWord(text); ok && w.start >= lowestCode && w.start%alignment == 0 && w.end-w.start < largestBlock {
			words++
		} else {
			others++
		}
		if words+others == enough {
			break
		}
	}
	return words > 0 && others <= min(words, 3)
}

func loadWords(f input.File) *wordTable {
	t := &wordTable{name: f.Base(), start: math.MaxUint64}
	var builder symtab.IndexBuilder
	var name []byte
	lines := f.Lines()
	for lines.Next() {
		w, ok := parseWord(lines.Bytes())
		if !ok {
			// A prompt or a title may stand above the table.
			if t.end > 0 && t.damage == nil && len(bytes.TrimSpace(lines.Bytes())) > 0 {
				t.damage = lines.Errorf("expected a start, an end, a vocabulary and a name with tabs between them; such lines are skipped")
			}
			continue
		}
		if lines.Cut() && t.damage == nil {
			t.damage = lines.Errorf("it has no line end; if the file is cut short, so is its last name")
		}
		if name = append(name[:0], w.vocabulary...); len(name) > 0 {
			name = append(name, ':')
		}
		name = append(name, w.name...)
		if len(name) > symtab.MaxName && t.damage == nil {
			t.damage = lines.Errorf("a name is %w of 1 MiB", input.ErrLimit)
		}
		builder.Add(name, w.start, w.end-w.start, symtab.Public)
		t.start, t.end = min(t.start, w.start), max(t.end, w.end)
	}
	t.start = min(t.start, t.end)
	t.index, t.damage = builder.Build(symtab.Layout{}), cmp.Or(lines.Err(), t.damage)
	return t
}

func (t *wordTable) noteDamage(note func(string)) {
	if t.damage != nil {
		note(fmt.Sprintf("%s: %v.", t.name, t.damage))
	}
}

// region returns the memory in which the words lie, and whether they are of this run at all.
// The heap's address changes with each run, so a mapping that holds them all is good evidence.
func (t *wordTable) region(run symtab.Run) (region symtab.Mapping, mapped, ok bool) {
	region, mapped = codeMapping(run, func(m symtab.Mapping) bool { return m.Start <= t.start && t.end <= m.End })
	if !mapped {
		region = symtab.Mapping{Start: t.start, End: t.end}
	}
	region = symtab.Mapping{Start: region.Start, End: region.End, Path: moduleName}
	return region, mapped, run.Space == "" && isSampled(run, region)
}

func (t *wordTable) attach(run symtab.Run) []symtab.Placement {
	region, mapped, ok := t.region(run)
	if !ok {
		return nil
	}
	t.noteDamage(run.Note)
	var rest symtab.IndexBuilder
	rest.Add([]byte("[factor code]"), region.Start, region.End-region.Start, symtab.Private)
	return []symtab.Placement{
		{Mapping: region, Table: t.index, Rank: wordsRank, Certain: mapped},
		{Mapping: region, Table: rest.Build(symtab.Layout{}), Rank: unlistedRank, Certain: mapped},
	}
}
