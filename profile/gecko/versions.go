package gecko

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// The versions that this package was written against, and those at which a meaning changed.
const (
	newestRaw       = 36
	newestProcessed = 75
	// Raw categories were bit flags before this.
	rawCategoryIndexes = 11
	// Processed return addresses are stepped back from this on.
	processedSteppedBack = 38
	// From these on, a row of the frame table, and of the function table, has flags in place of nulls.
	processedFrameFlags = 71
	processedFuncFlags  = 75
)

// The bits of a flags column that say what a row is.
const (
	frameIsInlined = 1 << 0
	funcIsJS       = 1 << 0
)

// The bit of a flags column without which a cell is only a filler, for each column that is read.
var (
	frameCellFlags = map[string]uint32{"address": 1 << 1, "lib": 1 << 1, "category": 1 << 2, "subcategory": 1 << 2, "line": 1 << 4, "column": 1 << 5}
	funcCellFlags  = map[string]uint32{"resource": 1 << 2, "source": 1 << 3, "lineNumber": 1 << 4, "columnNumber": 1 << 5}
)

// clearFillers puts null, as older versions have it, in the cells that a row's flags leave out.
func (t *table) clearFillers(cellFlags map[string]uint32) {
	flags := t.columns["flags"]
	if flags == nil {
		return
	}
	for name, bit := range cellFlags {
		cells := t.columns[name]
		for row := range cells {
			if flags.count(row)&bit == 0 {
				cells[row] = math.NaN()
			}
		}
	}
}

// missing returns the full name of the first of these columns that a table lacks, or "".
// A name of the form "a|b" is met by either column.
func (t *table) missing(tableName string, names ...string) string {
	for _, name := range names {
		choices := strings.Split(name, "|")
		if !slices.ContainsFunc(choices, func(choice string) bool { _, ok := t.columns[choice]; return ok }) {
			return tableName + "." + choices[0]
		}
	}
	return ""
}

// checkColumns refuses a profile that would be misread for want of a column. In a version newer than
// any known, an absent column may have moved, so no default can stand in for it.
func (p *process) checkColumns() error {
	kind, version, newest := p.meta.kindAndVersion()
	var absent []string
	switch shared := &p.shared; {
	case version > newest && p.meta.isProcessed:
		absent = p.missingProcessed()
	case version > newest:
		absent = p.missingRaw()
	case p.meta.isProcessed:
		if version >= processedFrameFlags && shared.frames.length > 0 {
			absent = append(absent, shared.frames.missing("shared.frameTable", "flags|inlineDepth"))
		}
		if version >= processedFuncFlags && shared.funcs.length > 0 {
			absent = append(absent, shared.funcs.missing("shared.funcTable", "flags|isJS"))
		}
	}
	first := slices.IndexFunc(absent, func(name string) bool { return name != "" })
	switch {
	case first < 0:
		return nil
	case version <= newest:
		return fmt.Errorf("it has no %s, which %s version %d must have", absent[first], kind, version)
	}
	return fmt.Errorf("it has no %s, and its %s version %d is newer than %d, the last that is known; update symdrop", absent[first], kind, version, newest)
}

func (p *process) missingProcessed() []string {
	shared := &p.shared
	absent := []string{
		shared.stacks.missing("shared.stackTable", "frame", "prefixOffset|prefix"),
		shared.frames.missing("shared.frameTable", "flags|inlineDepth", "func", "address", "lib", "line"),
		shared.funcs.missing("shared.funcTable", "flags|isJS", "name", "source|fileName"),
	}
	if slices.ContainsFunc(shared.funcs.columns["source"], func(source float64) bool { return source >= 0 }) {
		absent = append(absent, shared.sources.missing("shared.sources", "filename"))
	}
	if shared.strings == nil {
		absent = append(absent, "shared.stringArray")
	}
	if len(p.libs) == 0 && slices.ContainsFunc(shared.frames.columns["lib"], func(lib float64) bool { return lib >= 0 }) {
		absent = append(absent, "libs")
	}
	for _, t := range p.threads {
		absent = append(absent, t.samples.missing("samples", "stack", "time|timeDeltas"))
		if t.samples.weightType != "" {
			absent = append(absent, t.samples.missing("samples", "weight"))
		}
	}
	return absent
}

func (p *process) missingRaw() (absent []string) {
	for _, t := range p.threads {
		absent = append(absent, t.samples.missing("samples", "stack", "time"),
			t.stacks.missing("stackTable", "frame", "prefix|prefixOffset"), t.frames.missing("frameTable", "location"))
		if t.strings == nil {
			absent = append(absent, "stringTable")
		}
	}
	for _, child := range p.children {
		absent = append(absent, child.missingRaw()...)
	}
	return absent
}

// kindAndVersion returns "raw" or "processed", the file's version, and the newest known of that kind.
func (m *meta) kindAndVersion() (kind string, version, newest int64) {
	if m.isProcessed {
		return "processed", m.processedVersion, newestProcessed
	}
	return "raw", m.version, newestRaw
}
