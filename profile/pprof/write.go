package pprof

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/marks"
)

type writer struct {
	to  io.Writer
	err error
	p   *profile.Profile

	strings   map[string]uint64
	table     []string
	functions map[functionKey]uint64
	mappings  map[mappingKey]*writtenMapping
	mapped    []*writtenMapping
	// located marks the frames that were written. A frame's ID is its location's.
	located []bool
	outer   message
}

// A pprof line has no file of its own, so a function is written once for each file.
type functionKey struct {
	function profile.FuncID
	file     profile.StringID
}

type mappingKey struct {
	module profile.ModuleID
	kind   profile.AddressKind
}

// A writtenMapping starts at 0, so that each address stays as the recording gave it.
type writtenMapping struct {
	mappingKey
	id, limit uint64
}

func write(to io.Writer, p *profile.Profile) error {
	w := &writer{
		to: to, p: p, strings: map[string]uint64{"": 0}, table: []string{""}, located: make([]bool, len(p.Frames)),
		functions: map[functionKey]uint64{}, mappings: map[mappingKey]*writtenMapping{},
	}
	for _, metric := range p.Metrics {
		w.field(profileSampleType, w.valueType(metric))
	}
	header := message(nil).number(profileTime, uint64(max(p.StartTime, 0)*1e6)).number(profileDefaultType, w.text(p.Metrics[p.DefaultMetric].Name))
	if p.Interval > 0 {
		header = header.bytes(profilePeriodType, w.valueType(profile.Metric{Name: "cpu", Unit: "nanoseconds"}))
		header = header.number(profilePeriod, uint64(math.Round(p.Interval*1e6)))
	}
	w.emit(header)
	w.writeSamples()
	for _, m := range w.mapped {
		w.writeMapping(m)
	}
	for _, comment := range []string{marks.Notice(p), marks.Encode(p, true)} {
		if comment != "" {
			w.emit(message(nil).number(profileComment, w.text(comment)))
		}
	}
	for _, text := range w.table {
		w.field(profileString, message(strings.ToValidUTF8(text, "\uFFFD")))
	}
	return w.err
}

func (w *writer) emit(data message) {
	if w.err == nil {
		_, w.err = w.to.Write(data)
	}
}

func (w *writer) field(number uint64, data message) {
	w.outer = w.outer[:0].bytes(number, data)
	w.emit(w.outer)
}

func (w *writer) text(text string) uint64 {
	index, ok := w.strings[text]
	if !ok {
		index = uint64(len(w.table))
		w.strings[text], w.table = index, append(w.table, text)
	}
	return index
}

func (w *writer) valueType(metric profile.Metric) message {
	return message(nil).number(valueTypeName, w.text(metric.Name)).number(valueTypeUnit, w.text(metric.Unit))
}

// writeSamples writes one sample for each thread and stack, since the format has no times.
func (w *writer) writeSamples() {
	samples, metrics := &w.p.Samples, len(w.p.Metrics)
	groupOf := map[uint64]int{}
	var firsts []int
	var sums []int64
	for sample, stack := range samples.Stack {
		key := uint64(samples.Thread[sample])<<32 | uint64(stack)
		group, ok := groupOf[key]
		if !ok {
			group = len(firsts)
			groupOf[key], firsts, sums = group, append(firsts, sample), append(sums, make([]int64, metrics)...)
		}
		for metric, weights := range samples.Weights {
			sums[group*metrics+metric] += weights[sample]
		}
	}
	labels := make([]message, len(w.p.Threads))
	for i, thread := range w.p.Threads {
		labels[i] = w.labels(thread)
	}
	var ids, values, sample message
	for group, first := range firsts {
		ids, values = ids[:0], values[:0]
		for stack := samples.Stack[first]; stack != 0; stack = w.p.Stacks[stack].Parent {
			ids = binary.AppendUvarint(ids, w.location(w.p.Stacks[stack].Frame))
		}
		for _, sum := range sums[group*metrics:][:metrics] {
			values = binary.AppendUvarint(values, uint64(sum))
		}
		sample = append(sample[:0].bytes(sampleLocation, ids).bytes(sampleValue, values), labels[samples.Thread[first]]...)
		w.field(profileSample, sample)
	}
}

func (w *writer) labels(thread profile.Thread) (labels message) {
	add := func(key string, field, value uint64) {
		if value != 0 {
			labels = labels.bytes(sampleLabel, message(nil).number(labelKey, w.text(key)).number(field, value))
		}
	}
	if thread.Name != allThreads {
		add("thread", labelText, w.text(thread.Name))
	}
	add("process", labelText, w.text(thread.Process))
	add("pid", labelNumber, uint64(thread.PID))
	add("tid", labelNumber, uint64(thread.TID))
	return labels
}

func (w *writer) location(id profile.FrameID) uint64 {
	if w.located[id] {
		return uint64(id)
	}
	w.located[id] = true
	frame := &w.p.Frames[id]
	kind, address := w.address(frame)
	location := message(nil).number(fieldID, uint64(id)).number(locationAddress, address)
	if module := cmp.Or(frame.Module, w.p.Funcs[w.p.Sites[frame.Site].Func].Module); module != 0 {
		location = location.number(locationMapping, w.mapping(mappingKey{module, kind}, address))
	}
	for site := range w.p.Chain(id) {
		line := message(nil).number(lineFunction, w.function(site)).number(lineNumber, uint64(site.Line)).number(lineColumn, uint64(site.Column))
		location = location.bytes(locationLine, line)
	}
	w.field(profileLocation, location)
	return uint64(id)
}

// address returns a frame's address, stepped back into the call if it is a return address.
func (w *writer) address(frame *profile.Frame) (profile.AddressKind, uint64) {
	switch frame.Kind {
	case profile.ProcessAddress, profile.FileOffset, profile.RelativeAddress, profile.LinkAddress:
	default:
		return profile.FileOffset, 0
	}
	module, address := &w.p.Modules[frame.Module], frame.Address
	switch {
	case frame.Kind != profile.ProcessAddress && len(module.Report.Files) > 0 && (module.MaybeOffsets || frame.Return && module.Arch == "arm"):
		// Resolving has mended the address, or cleared its Thumb bit.
		return profile.RelativeAddress, frame.Resolved.Address
	case frame.Return && address > 0:
		address--
	}
	return frame.Kind, address
}

func (w *writer) mapping(key mappingKey, address uint64) uint64 {
	m := w.mappings[key]
	if m == nil {
		m = &writtenMapping{mappingKey: key, id: uint64(len(w.mapped) + 1)}
		w.mappings[key], w.mapped = m, append(w.mapped, m)
	}
	m.limit = max(m.limit, address+1)
	return m.id
}

func (w *writer) writeMapping(m *writtenMapping) {
	module := &w.p.Modules[m.module]
	// With has_functions set, pprof keeps our names and looks for no binary.
	w.field(profileMapping, message(nil).number(fieldID, m.id).number(mappingLimit, m.limit).
		number(mappingFile, w.text(cmp.Or(module.Path, module.Name))).
		number(mappingBuildID, w.text(module.ID.String())).number(mappingHasFunctions, 1))
	if m.kind != profile.FileOffset {
		w.emit(message(nil).number(profileComment, w.text(holds(m.id, addressKinds[m.kind]))))
	}
	if module.MaybeOffsets && len(module.Report.Files) == 0 {
		w.emit(message(nil).number(profileComment, w.text(holds(m.id, maybeOffsets))))
	}
}

func (w *writer) function(site profile.Site) uint64 {
	f := w.p.Funcs[site.Func]
	key := functionKey{site.Func, cmp.Or(site.File, f.File)}
	id, ok := w.functions[key]
	if !ok {
		id = uint64(len(w.functions) + 1)
		w.functions[key] = id
		name, systemName := marks.Label(w.p, site.Func), w.p.Strings[f.Linkage]
		switch {
		case f.Flags&profile.Unknown != 0:
			systemName = unknownSystemName
		case systemName == name && strings.ContainsAny(name, "<>()"):
			// pprof would take the name for C++ and strip what is in its brackets.
			systemName = ""
		}
		w.field(profileFunction, message(nil).number(fieldID, id).number(functionName, w.text(name)).
			number(functionSystemName, w.text(systemName)).number(functionFile, w.text(w.p.Strings[key.file])))
	}
	return id
}
