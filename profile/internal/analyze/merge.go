package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/symtab/input"
)

// Merge puts the samples of several resolved recordings into one profile. Their timelines follow one another,
// and each keeps its own address spaces. Recordings that measure different things are refused.
func Merge(parts []*profile.Profile) (*profile.Profile, error) {
	for _, p := range parts {
		if p.Crash != nil {
			return nil, fmt.Errorf("%s is a crash, and only recordings can be merged", p.Source.Name)
		}
	}
	m := merger{Builder: build.New(), threads: map[profile.Thread]int32{}}
	columns, err := m.mergeMetrics(parts)
	if err != nil {
		return nil, err
	}
	m.timed = !slices.ContainsFunc(parts, lacksTimes)
	if untimed := slices.IndexFunc(parts, lacksTimes); !m.timed && slices.ContainsFunc(parts, hasTimes) {
		m.Warnf("%s has no times, so the merged profile has no timeline", parts[untimed].Source.Name)
	}
	if bare := slices.IndexFunc(parts, func(p *profile.Profile) bool { return !hasModules(p) }); bare >= 0 && slices.ContainsFunc(parts, hasModules) {
		m.Warnf("%s names no modules, so its functions have rows apart from the others'", parts[bare].Source.Name)
	}
	var formats []string
	for i, p := range parts {
		formats = lists.AppendNew(formats, p.Format)
		m.add(p, columns[i])
	}
	m.P.Source = input.File{Name: "merged", ReaderAt: strings.NewReader("")}
	m.P.Format = fmt.Sprintf("merge of %d recordings (%s)", len(parts), strings.Join(formats, ", "))
	return m.Finish()
}

func hasTimes(p *profile.Profile) bool { return len(p.Samples.Time) > 0 }

func lacksTimes(p *profile.Profile) bool { return !hasTimes(p) && len(p.Samples.Stack) > 0 }

type merger struct {
	*build.Builder
	threads map[profile.Thread]int32
	timed   bool
	// end is where the timeline has come to, in milliseconds.
	end float64
}

// add appends one recording. columns has the position of each of its metrics in the merged profile.
func (m *merger) add(p *profile.Profile, columns []int) {
	for _, warning := range p.Warnings {
		m.Warnf("%s: %s", p.Source.Name, warning)
	}
	if p.Baseline != nil {
		m.Warnf("%s: the baseline that it was saved with is left out", p.Source.Name)
	}
	texts, stacks := m.addStacks(p)
	threads := make([]int32, len(p.Threads))
	for i, thread := range p.Threads {
		if _, known := m.threads[thread]; !known {
			m.threads[thread] = m.Thread(thread)
		}
		threads[i] = m.threads[thread]
	}
	var shift float64
	about := p.Source.Name
	if m.timed && hasTimes(p) {
		first, last := slices.Min(p.Samples.Time), slices.Max(p.Samples.Time)
		about += fmt.Sprintf(", from %.3f s", m.end/1e3)
		shift, m.end = m.end-first, m.end+last-first+cmp.Or(p.Interval, 1)
		for _, marker := range p.Markers {
			m.P.Markers = append(m.P.Markers, profile.Marker{
				Thread: threads[marker.Thread], Name: texts[marker.Name], Start: marker.Start + shift, End: marker.End + shift, Stack: stacks[marker.Stack],
			})
		}
	}
	m.Fact(fmt.Sprintf("recording %d", len(m.P.Facts)+1), about)
	weights := make([]int64, len(m.P.Metrics))
	for i := 0; i < len(p.Samples.Stack) && m.Err == nil; i++ {
		for metric, column := range columns {
			weights[column] = p.Samples.Weights[metric][i]
		}
		if stack, thread := stacks[p.Samples.Stack[i]], threads[p.Samples.Thread[i]]; m.timed {
			m.TimedSample(stack, thread, p.Samples.Time[i]+shift, weights...)
		} else {
			m.Sample(stack, thread, weights...)
		}
	}
}

// addStacks copies the tables that a recording's stacks rest on, and returns the new rows of its strings and stacks.
func (m *merger) addStacks(p *profile.Profile) ([]profile.StringID, []profile.StackID) {
	texts := make([]profile.StringID, len(p.Strings))
	for id, text := range p.Strings {
		texts[id] = m.String(text)
	}
	modules := m.addModules(p)
	spaces := make([]profile.SpaceID, len(p.Spaces))
	for id := 1; id < len(spaces); id++ {
		space := p.Spaces[id]
		space.Mappings = slices.Clone(space.Mappings)
		for i := range space.Mappings {
			space.Mappings[i].Module = modules[space.Mappings[i].Module]
		}
		spaces[id] = m.Space(space)
	}
	funcs := make([]profile.FuncID, len(p.Funcs))
	for id := 1; id < len(funcs); id++ {
		f := p.Funcs[id]
		f.Module, f.Name, f.Linkage, f.File, f.Also = modules[f.Module], texts[f.Name], texts[f.Linkage], texts[f.File], texts[f.Also]
		funcs[id] = m.Func(f)
		keepMarks(&m.P.Funcs[funcs[id]], f)
	}
	sites := make([]profile.SiteID, len(p.Sites))
	for id := 1; id < len(sites); id++ {
		s := p.Sites[id]
		s.Func, s.File, s.Outer = funcs[s.Func], texts[s.File], sites[s.Outer]
		sites[id] = m.Site(s)
	}
	frames := make([]profile.FrameID, len(p.Frames))
	// A frame may take its file from a later one, so those that do are copied last.
	for _, borrows := range []bool{false, true} {
		for id := 1; id < len(frames); id++ {
			if f := p.Frames[id]; (f.FileFrom != 0) == borrows {
				f.Module, f.Space, f.Site, f.FileFrom, f.Category = modules[f.Module], spaces[f.Space], sites[f.Site], frames[f.FileFrom], 0
				f.Symbol, f.Printed, f.Resolved.Label = texts[f.Symbol], texts[f.Printed], texts[f.Resolved.Label]
				frames[id] = m.Frame(f)
			}
		}
	}
	stacks := make([]profile.StackID, len(p.Stacks))
	for id := 1; id < len(stacks); id++ {
		stacks[id] = m.Stack(stacks[p.Stacks[id].Parent], frames[p.Stacks[id].Frame])
	}
	return texts, stacks
}

// keepMarks gives a merged function the marks of doubt of each function that it stands for.
func keepMarks(f *profile.Func, other profile.Func) {
	f.Flags, f.Also = f.Flags|other.Flags&profile.GuessedName, cmp.Or(f.Also, other.Also)
}

// addModules shares a module with an earlier recording only where both got the same files for it.
// With no build ID, one path may have held two builds, of which the files fit only one.
func (m *merger) addModules(p *profile.Profile) []profile.ModuleID {
	earlier := map[string][]profile.ModuleID{}
	for id := 1; id < len(m.P.Modules); id++ {
		earlier[m.P.Modules[id].Name] = append(earlier[m.P.Modules[id].Name], profile.ModuleID(id))
	}
	rows := make([]profile.ModuleID, len(p.Modules))
	for id := 1; id < len(rows); id++ {
		a := p.Modules[id]
		same := slices.IndexFunc(earlier[a.Name], func(other profile.ModuleID) bool {
			b := m.P.Modules[other]
			return a.Path == b.Path && a.Arch == b.Arch && a.ID == b.ID && a.Live == nil && b.Live == nil && a.MaybeOffsets == b.MaybeOffsets &&
				a.Report.Status == b.Report.Status && slices.Equal(a.Report.Files, b.Report.Files)
		})
		if same >= 0 {
			rows[id] = earlier[a.Name][same]
			report := &m.P.Modules[rows[id]].Report
			report.Notes, report.NeedsDebugFile = lists.AppendNotes(slices.Clip(report.Notes), a.Report.Notes...), report.NeedsDebugFile || a.Report.NeedsDebugFile
		} else {
			rows[id], m.P.Modules = profile.ModuleID(len(m.P.Modules)), append(m.P.Modules, a)
		}
	}
	return rows
}
