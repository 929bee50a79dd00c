package pprof

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/marks"
	"github.com/symdrop/symdrop/profile/internal/salvage"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// maxMetrics keeps a small file from asking for a column of weights for each of a million types.
const maxMetrics = 256

type reader struct {
	*build.Builder
	tables
	space        *addressSpace
	mappingOf    map[uint64]profile.Mapping
	frameOf      map[uint64]profile.FrameID
	threadOf     map[profile.Thread]int32
	lost         salvage.Lost
	lacksStrings bool
	// spareValues have no sample type, and undefined are lines that name no function of the file.
	spareValues, undefined salvage.Skipped

	ids, values []uint64
	weights     []int64
}

// read makes two passes, because the strings and locations that samples name usually follow them.
func read(file input.File, _ input.Settings) (*profile.Profile, error) {
	r := &reader{
		Builder:   build.New(),
		tables:    tables{functions: map[uint64][3]uint64{}, locations: map[uint64]location{}},
		mappingOf: map[uint64]profile.Mapping{}, frameOf: map[uint64]profile.FrameID{}, threadOf: map[profile.Thread]int32{},
	}
	damage := streamFields(file, r.add)
	switch {
	case errors.Is(damage, input.ErrLimit):
		return nil, damage
	case len(r.sampleTypes) == 0:
		return nil, cmp.Or(damage, errors.New("it has no sample types"))
	case len(r.sampleTypes) > maxMetrics:
		return nil, fmt.Errorf("the number of sample types is %w of %d", input.ErrLimit, maxMetrics)
	}
	r.describe()
	r.addMappings()
	again := streamFields(file, func(f field) bool {
		if f.number == profileSample {
			r.addSample(f.data)
		}
		return r.Err == nil
	})
	for _, index := range r.comments {
		marks.Restore(r.Builder, r.text(index))
	}
	r.spareValues.Warn(r.Builder, "value", "with no sample type")
	r.undefined.Warn(r.Builder, "frame name", "missing from the table of functions")
	return salvage.Finish(r.Builder, cmp.Or(damage, again))
}

func (r *reader) text(index uint64) string {
	if index < uint64(len(r.strings)) {
		return r.strings[index]
	}
	if !r.lacksStrings {
		r.lacksStrings = true
		r.Warnf("its table of strings ends early, so some names are absent; the file may be cut short")
	}
	return ""
}

func (r *reader) describe() {
	// pprof shows the last type unless the file names one.
	r.P.DefaultMetric = len(r.sampleTypes) - 1
	for i, sampleType := range r.sampleTypes {
		name := r.text(sampleType[valueTypeName])
		if name != "" && name == r.text(r.defaultType) {
			r.P.DefaultMetric = i
		}
		r.Metric(profile.Metric{Name: cmp.Or(name, "value"+strconv.Itoa(i+1)), Unit: cmp.Or(r.text(sampleType[valueTypeUnit]), "count")})
	}
	r.P.StartTime = float64(int64(r.time)) / 1e6
	r.P.Interval = max(float64(int64(r.period)), 0) * profile.Nanoseconds(r.text(r.periodType[valueTypeUnit])) / 1e6
	for _, index := range r.comments {
		if comment := r.text(index); comment != "" && comment[0] != '#' {
			r.Fact("comment", comment)
		}
	}
}

func (r *reader) addMappings() {
	r.space = newAddressSpace(r.Builder)
	comments := map[string]bool{}
	for _, index := range r.comments {
		comments[r.text(index)] = true
	}
	for _, m := range r.mappings {
		mapping := symtab.Mapping{Start: m[mappingStart], End: m[mappingLimit], Offset: m[mappingOffset], Path: r.text(m[mappingFile])}
		kind := kindOf(mapping)
		for stated, what := range addressKinds {
			if what != "" && comments[holds(m[fieldID], what)] {
				kind = profile.AddressKind(stated)
			}
		}
		added := r.space.add(mapping, parseID(r.text(m[mappingBuildID])), kind)
		if added.Module != 0 && comments[holds(m[fieldID], maybeOffsets)] {
			r.P.Modules[added.Module].MaybeOffsets = true
		}
		r.mappingOf[m[fieldID]] = added
	}
	r.space.finish()
}

func (r *reader) addSample(data []byte) {
	r.ids, r.values, r.weights = r.ids[:0], r.values[:0], r.weights[:0]
	var thread profile.Thread
	for f := range fields(data) {
		switch f.number {
		case sampleLocation:
			r.ids = f.appendRepeated(r.ids)
		case sampleValue:
			r.values = f.appendRepeated(r.values)
		case sampleLabel:
			r.label(&thread, scalars(f.data))
		}
	}
	var stack profile.StackID
	for _, id := range slices.Backward(r.ids) {
		frame, ok := r.frameOf[id]
		if !ok {
			frame = r.frame(id)
			r.frameOf[id] = frame
		}
		stack = r.Stack(stack, frame)
	}
	if len(r.values) < len(r.sampleTypes) {
		r.Warnf("some samples have fewer values than there are sample types")
	}
	for range len(r.values) - len(r.sampleTypes) {
		r.spareValues.Record("in sample %d", int64(len(r.P.Samples.Stack))+1)
	}
	for _, value := range r.values {
		r.weights = append(r.weights, int64(value))
	}
	r.Sample(stack, r.thread(thread), r.weights...)
}

// label notes the labels by which profilers name threads. The format has no rule for them.
func (r *reader) label(thread *profile.Thread, label [8]uint64) {
	text := r.text(label[labelText])
	number := func() int64 {
		if parsed, err := strconv.ParseInt(cmp.Or(text, "0"), 10, 64); err == nil && parsed != 0 {
			return parsed
		}
		return int64(label[labelNumber])
	}
	switch r.text(label[labelKey]) {
	case "thread", "thread_name", "thread name", "thread_comm":
		thread.Name = text
	case "process", "comm":
		thread.Process = text
	case "tid", "thread_id", "thread id":
		thread.TID = number()
	case "pid":
		thread.PID = number()
	}
}

func (r *reader) thread(t profile.Thread) int32 {
	position, ok := r.threadOf[t]
	if !ok {
		named := t
		if t == (profile.Thread{}) {
			named.Name = allThreads
		}
		position = r.Thread(named)
		r.threadOf[t] = position
	}
	return position
}

// frame takes addresses as they are: the format asks for those of callers to lie in the call.
func (r *reader) frame(id uint64) profile.FrameID {
	l, ok := r.locations[id]
	if !ok {
		return r.lost.Frame(r.Builder)
	}
	mapping, mapped := r.mappingOf[l.mapping]
	frame := profile.Frame{Module: mapping.Module}
	switch {
	case l.address == 0 && l.end > l.first:
	case mapped && mapping.Module != 0 && l.address >= mapping.Start && (l.address < mapping.End || mapping.End == 0):
		frame = mapping.Frame(r.space.id, l.address)
	case l.end > l.first:
		frame = profile.Mapping{}.Frame(r.space.id, l.address)
	default:
		frame = r.space.frame(l.address)
	}
	for _, line := range slices.Backward(r.lines[l.first:l.end]) {
		if _, defined := r.functions[line.function]; !defined && line.function != 0 {
			r.undefined.Record("in location %d", int64(id))
		}
		if function := r.function(line.function, cmp.Or(frame.Module, mapping.Module)); function.Name != 0 && r.Err == nil {
			site := profile.Site{Func: r.Func(function), File: function.File, Line: line.number, Column: line.column, Outer: frame.Site}
			frame.Site = r.Site(site)
		}
	}
	if frame.Kind == profile.NoAddress && frame.Site == 0 {
		return r.lost.Frame(r.Builder)
	}
	return r.Frame(frame)
}

func (r *reader) function(id uint64, module profile.ModuleID) profile.Func {
	indexes := r.functions[id]
	name, linkage := r.text(indexes[0]), r.text(indexes[1])
	f := profile.Func{Module: module, File: r.String(r.text(indexes[2]))}
	if linkage == unknownSystemName {
		f.Flags, linkage = profile.Unknown, ""
	}
	// As in pprof, a name that differs from the system name has been demangled already.
	if name == "" || name == linkage {
		name = symtab.Demangle(linkage)
	}
	f.Name, f.Linkage = r.String(name), r.String(linkage)
	return f
}
