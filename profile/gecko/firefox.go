package gecko

import (
	"cmp"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/jsonout"
	"github.com/symdrop/symdrop/profile/internal/marks"
	"github.com/symdrop/symdrop/profile/internal/tally"
)

const (
	writtenVersion = 49
	// writtenRawVersion is the raw version of that time. The viewer does not act on it.
	writtenRawVersion = 24
)

type exporter struct {
	*jsonout.Writer
	p *profile.Profile
	// carried is empty for a profile that another package read.
	carried  *carried
	interval float64

	categories      []category
	defaultCategory int
	schemas         markerSchemas
	// libs holds the modules that threads have used.
	libs rowsOf[library]
	// stackRow is 1 + the current thread's row for each stack, or 0.
	stackRow    []int32
	threadCount int
}

// rowsOf numbers distinct values in the order of their first use.
type rowsOf[T comparable] struct {
	values []T
	rows   map[T]int
}

func (r *rowsOf[T]) row(value T) int {
	row, ok := r.rows[value]
	if !ok {
		if r.rows == nil {
			r.rows = map[T]int{}
		}
		row = len(r.values)
		r.rows[value], r.values = row, append(r.values, value)
	}
	return row
}

func writeFirefox(w io.Writer, p *profile.Profile) error {
	e := &exporter{Writer: jsonout.New(w), p: p, carried: &carried{}, interval: cmp.Or(p.Interval, 1), stackRow: make([]int32, len(p.Stacks))}
	if c, ok := p.Carried.(*carried); ok {
		e.carried = c
	}
	e.chooseCategories()
	e.schemas = readSchemas(e.carried.meta.markerSchemas)
	samples, threads := tally.ByThread(p), e.threads()
	e.Object(func() {
		e.Key("meta").Object(e.writeMeta)
		e.Key("threads").Array(len(threads), func(i int) { e.writeThread(&threads[i], samples[i]) })
		e.Key("libs").Array(len(e.libs.values), func(i int) { e.writeLib(e.libs.values[i]) })
	})
	return e.Close()
}

// chooseCategories keeps the input's. The viewer takes the first grey one as the default.
func (e *exporter) chooseCategories() {
	e.categories = slices.Clone(e.carried.meta.categories)
	e.defaultCategory = slices.IndexFunc(e.categories, func(c category) bool { return c.color == "grey" })
	if e.defaultCategory < 0 {
		e.defaultCategory = len(e.categories)
		e.categories = append(e.categories, category{name: "Other", color: "grey"})
	}
	for i := range e.categories {
		if c := &e.categories[i]; len(c.subcategories) == 0 {
			c.subcategories = []string{"Other"}
		}
	}
}

// threads returns what the reader carried, or else the same made from the model.
func (e *exporter) threads() []carriedThread {
	if len(e.carried.threads) == len(e.p.Threads) {
		return e.carried.threads
	}
	threads := make([]carriedThread, len(e.p.Threads))
	for i, t := range e.p.Threads {
		threads[i].threadFacts = threadFacts{name: t.Name, processName: t.Process, unregistered: math.NaN()}
		if t.PID != 0 {
			threads[i].pid = strconv.FormatInt(t.PID, 10)
		}
		if t.TID != 0 {
			threads[i].tid = strconv.FormatInt(t.TID, 10)
		}
	}
	for _, m := range e.p.Markers {
		row := markerRow{start: m.Start, end: m.End, causeTime: m.Start, name: m.Name, stack: m.Stack, category: -1, payload: -1}
		if m.End > m.Start {
			row.phase = phaseInterval
		}
		threads[m.Thread].markers = append(threads[m.Thread].markers, row)
	}
	return threads
}

// marksKey is our own member of meta, which the viewer ignores.
const marksKey = "symdropMarks"

func (e *exporter) writeMeta() {
	texts := map[string]string{"product": cmp.Or(e.p.Source.Base(), "profile")}
	maps.Copy(texts, e.carried.meta.texts)
	numbers := map[string]float64{
		"preprocessedProfileVersion": writtenVersion, "version": writtenRawVersion,
		"interval": e.interval, "startTime": e.p.StartTime, "processType": 0, "stackwalk": 1,
	}
	for _, key := range slices.Sorted(maps.Keys(numbers)) {
		e.Key(key).Number(numbers[key])
	}
	for _, key := range []string{"product", "abi", "misc", "oscpu", "platform", "toolkit", "CPUName", "appBuildID", "updateChannel", "device"} {
		if text, ok := texts[key]; ok {
			e.Key(key).String(text)
		}
	}
	if text := marks.Encode(e.p, true); text != "" {
		e.Key(marksKey).String(text)
	}
	if notice := marks.Notice(e.p); notice != "" {
		// The viewer lists these sections in its panel of information on the profile.
		e.Key("extra").Array(1, func(int) {
			e.Object(func() {
				e.Key("label").String("symdrop")
				e.Key("entries").Array(1, func(int) {
					e.Object(func() {
						e.Key("label").String("Symbols")
						e.Key("format").String("string")
						e.Key("value").String(notice)
					})
				})
			})
		})
	}
	// Were this false, the viewer would send the libraries' names and addresses to Mozilla's server.
	e.Key("symbolicated").Bool(true)
	if _, unit := e.cpuDeltas(); unit != "" {
		e.Key("sampleUnits").Raw(`{"time":"ms","eventDelay":"ms","threadCPUDelta":"` + unit + `"}`)
	}
	e.Key("categories").Array(len(e.categories), func(i int) {
		c := e.categories[i]
		e.Object(func() {
			e.Key("name").String(c.name)
			e.Key("color").String(c.color)
			e.Key("subcategories").Array(len(c.subcategories), func(i int) { e.String(c.subcategories[i]) })
		})
	})
	e.Key("markerSchema").Array(len(e.schemas.list), func(i int) { e.writeSchema(e.schemas.list[i]) })
}

func (e *exporter) cpuDeltas() (deltas []int64, unit string) {
	for metric, weights := range e.p.Samples.Weights {
		switch e.p.Metrics[metric] {
		case cpuMetric:
			return weights, "ns"
		case cyclesMetric:
			return weights, "variable CPU cycles"
		}
	}
	return nil, ""
}

func (e *exporter) writeLib(l library) {
	m := &e.p.Modules[l.module]
	e.Object(func() {
		path := cmp.Or(m.Path, m.Name)
		e.Key("name").String(m.Name)
		e.Key("path").String(path)
		e.Key("debugName").String(cmp.Or(m.DebugName, m.Name))
		e.Key("debugPath").String(cmp.Or(m.DebugName, path))
		e.Key("arch").String(m.Arch)
		e.Key("breakpadId").String(m.ID.Debug)
		if e.Key("codeId"); m.ID.Code == "" {
			e.Raw("null")
		} else {
			e.String(m.ID.Code)
		}
		switch l.kind {
		case profile.FileOffset:
			e.Key(addressKindKey).String(fileOffsets)
		case profile.LinkAddress:
			e.Key(addressKindKey).String(linkAddresses)
		}
	})
}
