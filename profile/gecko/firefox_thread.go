package gecko

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/marks"
	"github.com/symdrop/symdrop/profile/internal/script"
)

// The kinds of resource.
const (
	resourceLibrary = 1
	resourceURL     = 5
)

// A threadExporter gathers and writes one thread's tables. In their rows, -1 is written as null.
type threadExporter struct {
	*exporter
	thread *carriedThread

	strings   rowsOf[string]
	resources rowsOf[resourceRow]
	funcs     rowsOf[funcRow]
	symbols   rowsOf[symbolRow]
	frames    rowsOf[frameRow]
	stacks    rowsOf[stackRow]
	// framesOf holds a frame's rows, one for each inline depth.
	framesOf map[profile.FrameID][]int
	visited  []profile.StackID
}

type (
	resourceRow struct{ lib, name int }
	symbolRow   struct{ lib, address, name, size int }
	frameRow    struct{ address, depth, function, symbol, line, column, category, subcategory int }
	stackRow    struct{ prefix, frame, category, subcategory int }
	funcRow     struct {
		id                                 profile.FuncID
		name, resource, file, line, column int
	}
)

func (e *exporter) writeThread(thread *carriedThread, samples []int32) {
	t := &threadExporter{exporter: e, thread: thread, framesOf: map[profile.FrameID][]int{}}
	e.Object(func() {
		t.writeFacts()
		e.Key("samples").Object(func() { t.writeSamples(samples) })
		e.Key("markers").Object(t.writeMarkers)
		t.writeTables()
	})
	for _, stack := range t.visited {
		e.stackRow[stack] = 0
	}
}

func (t *threadExporter) writeFacts() {
	thread := t.thread
	t.threadCount++
	t.Key("name").String(cmp.Or(thread.name, "Thread "+strconv.Itoa(t.threadCount)))
	t.Key("isMainThread").Bool(thread.isMain || thread.name == "GeckoMain" || thread.pid != "" && thread.pid == thread.tid)
	t.Key("pid").String(cmp.Or(thread.pid, thread.processName, "0"))
	if tid, err := strconv.ParseInt(thread.tid, 10, 64); err == nil {
		t.Key("tid").Int(tid)
	} else {
		t.Key("tid").String(cmp.Or(thread.tid, "unknown-"+strconv.Itoa(t.threadCount)))
	}
	if thread.processName != "" {
		t.Key("processName").String(thread.processName)
	}
	t.Key("processType").String(cmp.Or(thread.processType, "default"))
	t.Key("pausedRanges").Raw("[]")
	t.Key("processStartupTime").Number(thread.shift)
	t.Key("processShutdownTime").Raw("null")
	t.Key("registerTime").Number(orElse(thread.registered, 0) + thread.shift)
	t.Key("unregisterTime").Number(thread.unregistered + thread.shift)
}

func (t *threadExporter) writeSamples(samples []int32) {
	all, count := &t.p.Samples, len(samples)
	t.Key("length").Int(int64(count))
	t.indexes("stack", count, func(i int) int { return t.stack(all.Stack[samples[i]]) })
	t.Key("time").Array(count, func(i int) {
		if all.Time == nil {
			t.Number(float64(i) * t.interval)
		} else {
			t.Number(all.Time[samples[i]])
		}
	})
	weights, unit := all.Weights[t.p.DefaultMetric], t.p.Metrics[t.p.DefaultMetric].Unit
	// The format keeps sleep in its weights, where a reader finds it again by the lack of CPU time.
	if wall := slices.Index(t.p.Metrics, wallMetric); wall >= 0 && unit == wallMetric.Unit && slices.Contains(t.p.Metrics, cpuMetric) {
		weights = all.Weights[wall]
	}
	weightType, weight := "samples", func(i int) { t.Int(weights[samples[i]]) }
	if nanoseconds := profile.Nanoseconds(unit); nanoseconds > 0 {
		weightType = "tracing-ms"
		weight = func(i int) { t.Number(float64(weights[samples[i]]) * nanoseconds / nanosecondsPerMillisecond) }
	} else if unit == "bytes" {
		weightType = unit
	}
	t.Key("weightType").String(weightType)
	if weightType == "samples" && !slices.ContainsFunc(samples, func(sample int32) bool { return weights[sample] != 1 }) {
		t.Key("weight").Raw("null")
	} else {
		t.Key("weight").Array(count, weight)
	}
	if deltas, _ := t.cpuDeltas(); deltas != nil {
		t.Key("threadCPUDelta").Array(count, func(i int) { t.Int(deltas[samples[i]]) })
	}
}

// stack returns the row of a stack's innermost inlined call, adding the rows up to it.
func (t *threadExporter) stack(id profile.StackID) int {
	first := len(t.visited)
	for ; id != 0 && t.stackRow[id] == 0; id = t.p.Stacks[id].Parent {
		t.visited = append(t.visited, id)
	}
	row := int(t.stackRow[id]) - 1
	for _, id := range slices.Backward(t.visited[first:]) {
		for _, frame := range t.frame(t.p.Stacks[id].Frame) {
			next := stackRow{prefix: row, frame: frame, category: t.defaultCategory}
			if own := t.frames.values[frame]; own.category >= 0 {
				next.category, next.subcategory = own.category, own.subcategory
			} else if row >= 0 {
				next.category, next.subcategory = t.stacks.values[row].category, t.stacks.values[row].subcategory
			}
			row = t.stacks.row(next)
		}
		t.stackRow[id] = int32(row + 1)
	}
	return row
}

func (t *threadExporter) frame(id profile.FrameID) []int {
	rows, ok := t.framesOf[id]
	if ok {
		return rows
	}
	frame := &t.p.Frames[id]
	sites := slices.Collect(t.p.Chain(id))
	slices.Reverse(sites)
	row := frameRow{address: -1, symbol: -1}
	row.category, row.subcategory = t.category(frame.Category)
	kind, address := t.address(frame)
	if kind != profile.NoAddress {
		row.address = address
	}
	for depth, site := range sites {
		function := t.function(frame, site, kind)
		if depth == 0 && kind == profile.RelativeAddress && frame.Resolved.FuncSize > 0 {
			row.symbol = t.symbols.row(symbolRow{
				lib: t.libs.row(library{frame.Module, kind}), name: function.name,
				address: int(frame.Resolved.FuncStart), size: int(frame.Resolved.FuncSize),
			})
		}
		row.depth, row.function, row.line, row.column = depth, t.funcs.row(function), orNull(site.Line), orNull(site.Column)
		rows = append(rows, t.frames.row(row))
	}
	t.framesOf[id] = rows
	return rows
}

func orNull(count uint32) int { return cmp.Or(int(count), -1) }

func (t *threadExporter) category(id uint16) (category, subcategory int) {
	if id == 0 || int(id) >= len(t.carried.categories) || t.carried.categories[id][0] >= len(t.categories) {
		return -1, -1
	}
	category, subcategory = t.carried.categories[id][0], t.carried.categories[id][1]
	if subcategory >= len(t.categories[category].subcategories) {
		subcategory = 0
	}
	return category, subcategory
}

// address returns a frame's address in its library, if it has one that the viewer can hold.
// Without a file that tells the layout, the address keeps the kind that it was recorded with.
func (t *threadExporter) address(frame *profile.Frame) (profile.AddressKind, int) {
	if frame.Module == 0 || !frame.Resolved.HasAddress || frame.Resolved.Address > math.MaxInt32 {
		return profile.NoAddress, 0
	}
	kind, converted := frame.Kind, len(t.p.Modules[frame.Module].Report.Files) > 0
	switch {
	case kind == profile.ProcessAddress:
		return profile.NoAddress, 0
	case converted:
		kind = profile.RelativeAddress
	}
	return kind, int(frame.Resolved.Address)
}

func (t *threadExporter) function(frame *profile.Frame, site profile.Site, kind profile.AddressKind) funcRow {
	f := t.p.Funcs[site.Func]
	name := marks.Label(t.p, site.Func)
	row := funcRow{id: site.Func, resource: -1, file: -1, line: -1, column: -1}
	// A name that is an address is how the format says that nothing is known.
	if f.Flags&profile.Unknown != 0 && (kind != profile.NoAddress || frame.Module == 0 && frame.Resolved.HasAddress) {
		address := frame.Resolved.Address
		if frame.Resolved.FuncSize > 0 {
			address = frame.Resolved.FuncStart
		}
		name = "0x" + strconv.FormatUint(address, 16)
	}
	row.name = t.strings.row(name)
	if file := cmp.Or(site.File, f.File); file != 0 {
		row.file = t.strings.row(t.p.Strings[file])
	}
	if module := cmp.Or(frame.Module, f.Module); module != 0 {
		lib := t.libs.row(library{module, cmp.Or(kind, profile.RelativeAddress)})
		row.resource = t.resources.row(resourceRow{lib, t.strings.row(t.p.Modules[module].Name)})
	} else if f.Flags&profile.Script != 0 && row.file >= 0 {
		row.resource = t.resources.row(resourceRow{-1, row.file})
		if parsed, ok := script.Parse(t.p.Strings[f.Linkage]); ok {
			row.line, row.column = orNull(parsed.Line), orNull(parsed.Column)
		}
	}
	return row
}
