package analyze

import (
	"fmt"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/catalog"
	"github.com/symdrop/symdrop/profile/internal/guard"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/symtab"
)

// An Inspection says what one file is and what it holds.
type Inspection struct {
	catalog.FileReport
	// Parts has one description for a profile, and one for each object of a symbol file.
	Parts []symtab.Description
	// Warnings tell of damage that left the rest readable.
	Warnings []string
}

// Inspect describes the file called name.
func Inspect(files *catalog.Catalog, locator *locate.Locator, name string) (Inspection, error) {
	f := files.File(name)
	if f == nil {
		return Inspection{}, fmt.Errorf("%s is not one of the files", name)
	}
	inspection := Inspection{FileReport: f.FileReport}
	switch f.Kind {
	case catalog.KindUnknown, catalog.KindFailed, catalog.KindSkipped:
		return inspection, fmt.Errorf("%s: %s", f.Name, f.Message)
	case catalog.KindProfile:
		p, err := files.Read(name)
		if err != nil {
			return inspection, err
		}
		inspection.Format, inspection.Parts, inspection.Warnings = p.Format, []symtab.Description{describeProfile(p)}, p.Warnings
	}
	for _, o := range f.Objects {
		description, warnings := describeObject(locator, o)
		inspection.Parts = append(inspection.Parts, description)
		inspection.Warnings = lists.AppendNew(inspection.Warnings, warnings...)
	}
	return inspection, nil
}

func describeObject(locator *locate.Locator, o *catalog.Object) (d symtab.Description, warnings []string) {
	fact := func(name string, value any) {
		if value != "" {
			d.Facts = append(d.Facts, symtab.Fact{Name: name, Value: value})
		}
	}
	if len(o.Names) > 0 {
		fact("module", o.Names[0])
	}
	fact("arch", o.Arch)
	for i, id := range o.IDs {
		if i == 0 {
			fact("id", id.String())
			fact("breakpad id", id.Debug)
		} else {
			fact(fmt.Sprintf("id %d", i+1), id.String())
		}
	}
	fact("debug link", o.Link.Name)
	if o.Script.HasMap {
		fact("holds", "the original files and lines of a script")
	} else if o.Script.IsCode {
		fact("source map", o.Script.MapURL)
	} else if o.Open != nil {
		fact("holds", [...]string{
			symtab.Companion: "debug information that another file refers to",
			symtab.Exports:   "exported names at most (stripped)",
			symtab.Functions: "function names",
			symtab.Lines:     "function names, files and lines",
		}[o.Detail])
	}
	if o.Open != nil && o.Detail > symtab.Companion {
		table := locator.Table(o)
		index, _ := table.Symbols() // Damage is among the table's notes.
		fact("symbols", index.Len())
		fact("base", fmt.Sprintf("%#x", table.Layout().Base))
		for _, note := range table.Notes() {
			warnings = append(warnings, strings.TrimPrefix(note, o.File.Base()+": "))
		}
	}
	if o.Describe != nil {
		own, err := guard.Call(o.Describe)
		if err != nil && len(warnings) == 0 { // The table's notes tell of the same damage.
			warnings = strings.Split(err.Error(), "\n")
		}
		d.Facts, d.Listings = append(d.Facts, own.Facts...), own.Listings
	}
	return d, warnings
}

func describeProfile(p *profile.Profile) symtab.Description {
	samples, total := samplesByThread(p)
	var metrics, threads, modules [][]any
	for i, metric := range p.Metrics {
		metrics = append(metrics, []any{metric.Name, metric.Unit, p.Total(i)})
	}
	for i, thread := range p.Threads {
		threads = append(threads, []any{thread.Name, thread.Process, thread.PID, thread.TID, samples[i]})
	}
	for _, module := range p.Modules[1:] {
		modules = append(modules, []any{module.Name, module.ID.String(), module.Path})
	}
	return symtab.Description{
		Facts: append(slices.Clip(p.Facts),
			symtab.Fact{Name: "samples", Value: total},
			symtab.Fact{Name: "markers", Value: len(p.Markers)}),
		Listings: []symtab.Listing{
			{Name: "metrics", Columns: []string{"name", "unit", "total"}, Rows: slices.Values(metrics)},
			{Name: "threads", Columns: []string{"name", "process", "pid", "tid", "samples"}, Rows: slices.Values(threads)},
			{Name: "modules", Columns: []string{"name", "id", "path"}, Rows: slices.Values(modules)},
		},
	}
}

// samplesByThread goes by the sample count where that is a metric, since one row may stand for many samples or none.
func samplesByThread(p *profile.Profile) (samples []int64, total int64) {
	metric := slices.Index(p.Metrics, build.Count)
	samples = make([]int64, len(p.Threads))
	for row, thread := range p.Samples.Thread {
		count := int64(1)
		if metric >= 0 {
			count = p.Samples.Weights[metric][row]
		}
		samples[thread] += count
		total += count
	}
	return samples, total
}
