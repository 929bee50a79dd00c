package report

import (
	"fmt"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

// A document is a profile with its nested lists laid out as tables.
// Saved reports must open for ever, so a new column is wrapped in optional and a new table uses optionalTable.
// The version rises only when an older symdrop would misread the data; it skips columns that it does not know.
type document struct {
	*profile.Profile
	about    []about
	lists    []listItem
	mappings []mapping
	// crashes has a copy of Crash, if there is one.
	crashes []profile.Crash
	live    liveRows
}

// about is the one row that describes the whole profile.
type about struct {
	name, format, output string
	// text is the crash text with its frames resolved, which the viewer shows.
	text string
	// view is the viewer's state when the report was saved, which only the viewer reads.
	view                string
	startTime, interval float64
	defaultMetric       int
}

// A listItem is one entry of one of a module's lists. Only a rejected file has an id.
type listItem struct {
	module         profile.ModuleID
	list, text, id string
}

type mapping struct {
	space profile.SpaceID
	profile.Mapping
}

// tables hands each table to c, which writes it or fills it.
func (d *document) tables(c codec) {
	table(c, "about", &d.about,
		text("name", func(a *about) *string { return &a.name }),
		text("format", func(a *about) *string { return &a.format }),
		text("output", func(a *about) *string { return &a.output }),
		text("text", func(a *about) *string { return &a.text }),
		text("view", func(a *about) *string { return &a.view }),
		float("startTime", func(a *about) *float64 { return &a.startTime }),
		float("interval", func(a *about) *float64 { return &a.interval }),
		small("defaultMetric", func(a *about) *int { return &a.defaultMetric }))
	table(c, "fact", &d.Facts, text("name", func(f *symtab.Fact) *string { return &f.Name }), factValue("value"))
	table(c, "warning", &d.Warnings, text("text", itself[string]))
	table(c, "string", &d.Strings, text("text", itself[string]))
	d.moduleTables(c)
	d.spaceTables(c)
	d.codeTables(c)
	d.crashTables(c)
	d.live.tables(c)
	d.sampleTables(c)
}

func (d *document) moduleTables(c codec) {
	type module = profile.Module
	table(c, "module", &d.Modules,
		text("name", func(m *module) *string { return &m.Name }),
		text("path", func(m *module) *string { return &m.Path }),
		text("debugName", func(m *module) *string { return &m.DebugName }),
		text("arch", func(m *module) *string { return &m.Arch }),
		text("codeID", func(m *module) *string { return &m.ID.Code }),
		text("debugID", func(m *module) *string { return &m.ID.Debug }),
		address("start", func(m *module) *uint64 { return &m.Start }),
		address("end", func(m *module) *uint64 { return &m.End }),
		address("offset", func(m *module) *uint64 { return &m.Offset }),
		text("group", func(m *module) *string { return &m.Group }),
		flag("nameless", func(m *module) *bool { return &m.Unnamed }),
		text("noFile", func(m *module) *string { return &m.NoFile }),
		flag("maybeOffsets", func(m *module) *bool { return &m.MaybeOffsets }),
		text("status", func(m *module) *profile.Status { return &m.Report.Status }),
		wide("samples", func(m *module) *int64 { return &m.Report.Samples }),
		wide("unnamed", func(m *module) *int64 { return &m.Report.Unnamed }),
		optional(flag("needsDebugFile", func(m *module) *bool { return &m.Report.NeedsDebugFile })),
		text("hint", func(m *module) *string { return &m.Report.Hint }),
		text("fetch", func(m *module) *string { return &m.Report.Fetch }))
	table(c, "item", &d.lists,
		small("module", func(i *listItem) *profile.ModuleID { return &i.module }),
		text("list", func(i *listItem) *string { return &i.list }),
		text("text", func(i *listItem) *string { return &i.text }),
		text("id", func(i *listItem) *string { return &i.id }))
}

func (d *document) spaceTables(c codec) {
	table(c, "space", &d.Spaces,
		text("name", func(s *profile.Space) *string { return &s.Name }),
		small("pid", func(s *profile.Space) *int { return &s.PID }))
	table(c, "mapping", &d.mappings,
		small("space", func(m *mapping) *profile.SpaceID { return &m.space }),
		small("module", func(m *mapping) *profile.ModuleID { return &m.Module }),
		small("kind", func(m *mapping) *profile.AddressKind { return &m.Kind }),
		wide("start", func(m *mapping) *uint64 { return &m.Start }),
		wide("end", func(m *mapping) *uint64 { return &m.End }),
		wide("offset", func(m *mapping) *uint64 { return &m.Offset }),
		text("path", func(m *mapping) *string { return &m.Path }),
		text("perms", func(m *mapping) *string { return &m.Perms }),
		flag("listed", func(m *mapping) *bool { return &m.Listed }))
}

func (d *document) codeTables(c codec) {
	type frame = profile.Frame
	table(c, "func", &d.Funcs,
		small("module", func(f *profile.Func) *profile.ModuleID { return &f.Module }),
		small("name", func(f *profile.Func) *profile.StringID { return &f.Name }),
		small("linkage", func(f *profile.Func) *profile.StringID { return &f.Linkage }),
		small("file", func(f *profile.Func) *profile.StringID { return &f.File }),
		small("flags", func(f *profile.Func) *profile.FuncFlags { return &f.Flags }),
		optional(small("also", func(f *profile.Func) *profile.StringID { return &f.Also })))
	table(c, "site", &d.Sites,
		small("func", func(s *profile.Site) *profile.FuncID { return &s.Func }),
		small("file", func(s *profile.Site) *profile.StringID { return &s.File }),
		small("line", func(s *profile.Site) *uint32 { return &s.Line }),
		small("column", func(s *profile.Site) *uint32 { return &s.Column }),
		small("outer", func(s *profile.Site) *profile.SiteID { return &s.Outer }))
	table(c, "frame", &d.Frames,
		small("site", func(f *frame) *profile.SiteID { return &f.Site }),
		small("label", func(f *frame) *profile.StringID { return &f.Resolved.Label }),
		wide("address", func(f *frame) *uint64 { return &f.Address }),
		small("kind", func(f *frame) *profile.AddressKind { return &f.Kind }),
		flag("return", func(f *frame) *bool { return &f.Return }),
		optional(flag("guessed", func(f *frame) *bool { return &f.Guessed })),
		optional(small("found", func(f *frame) *profile.Found { return &f.Found })),
		optional(small("givenOffset", func(f *frame) *uint16 { return &f.GivenOffset })),
		small("module", func(f *frame) *profile.ModuleID { return &f.Module }),
		small("space", func(f *frame) *profile.SpaceID { return &f.Space }),
		small("symbol", func(f *frame) *profile.StringID { return &f.Symbol }),
		small("fileFrom", func(f *frame) *profile.FrameID { return &f.FileFrom }),
		flag("hasAddress", func(f *frame) *bool { return &f.Resolved.HasAddress }),
		wide("resolved", func(f *frame) *uint64 { return &f.Resolved.Address }),
		wide("funcStart", func(f *frame) *uint64 { return &f.Resolved.FuncStart }),
		wide("funcSize", func(f *frame) *uint64 { return &f.Resolved.FuncSize }))
	table(c, "stack", &d.Stacks,
		small("parent", func(s *profile.Stack) *profile.StackID { return &s.Parent }),
		small("frame", func(s *profile.Stack) *profile.FrameID { return &s.Frame }))
}

func (d *document) sampleTables(c codec) {
	table(c, "thread", &d.Threads,
		text("name", func(t *profile.Thread) *string { return &t.Name }),
		text("process", func(t *profile.Thread) *string { return &t.Process }),
		wide("pid", func(t *profile.Thread) *int64 { return &t.PID }),
		wide("tid", func(t *profile.Thread) *int64 { return &t.TID }))
	table(c, "marker", &d.Markers,
		small("thread", func(m *profile.Marker) *int32 { return &m.Thread }),
		small("name", func(m *profile.Marker) *profile.StringID { return &m.Name }),
		float("start", func(m *profile.Marker) *float64 { return &m.Start }),
		float("end", func(m *profile.Marker) *float64 { return &m.End }),
		small("stack", func(m *profile.Marker) *profile.StackID { return &m.Stack }))
	table(c, "metric", &d.Metrics,
		text("name", func(m *profile.Metric) *string { return &m.Name }),
		text("unit", func(m *profile.Metric) *string { return &m.Unit }))

	samples := &d.Samples
	table(c, "sample", &samples.Stack, small("stack", itself[profile.StackID]))
	table(c, "sample", &samples.Thread, small("thread", itself[int32]))
	table(c, "sample", &samples.Time, float("time", itself[float64]))
	if samples.Weights == nil {
		samples.Weights = make([][]int64, len(d.Metrics))
	}
	for metric := range samples.Weights {
		table(c, "sample", &samples.Weights[metric], wide(fmt.Sprint("weight", metric), itself[int64]))
	}
}

// A codec is an *encoder or a *decoder. Both keep their first error.
type codec interface{ failed() bool }

// optionalTable is table for one that older reports lack altogether. It then has no rows.
func optionalTable[Row any](c codec, name string, rows *[]Row, columns ...column[Row]) {
	if d, reading := c.(*decoder); !reading || d.has(name+"."+columns[0].name) {
		table(c, name, rows, columns...)
	}
}

func table[Row any](c codec, name string, rows *[]Row, columns ...column[Row]) {
	if c.failed() {
		return
	}
	switch c := c.(type) {
	case *encoder:
		for _, column := range columns {
			column.write(c, name+"."+column.name, *rows)
		}
	case *decoder:
		*rows, c.err = readTable(c, name, columns)
	}
}
