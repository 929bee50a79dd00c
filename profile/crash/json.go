package crash

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/jsonout"
)

// JSONExport writes the reason for a crash and the frames of its threads, whether it was read from text or from a dump.
var JSONExport = profile.Export{
	Name:       "json",
	Extensions: []string{".crash.json"},
	MediaType:  "application/json",
	Applies:    func(p *profile.Profile) bool { return p.Crash != nil },
	Write:      writeJSON,
}

// A jsonWriter leaves out whatever is unknown or false.
type jsonWriter struct {
	*jsonout.Writer
	p *profile.Profile
	// printed has the process address that a crash's text gives for a frame, or 0 if it gives several.
	printed map[profile.FrameID]uint64
	// mappings lists each module's places in the process.
	mappings map[profile.ModuleID][]profile.Mapping
	// givenNames has the names that a crash's text gives its threads.
	givenNames func() map[string]bool
}

func writeJSON(to io.Writer, p *profile.Profile) error {
	w := jsonWriter{jsonout.New(to), p, map[profile.FrameID]uint64{}, map[profile.ModuleID][]profile.Mapping{}, nil}
	w.givenNames = sync.OnceValue(func() map[string]bool { return givenNames(p.Crash.Text) })
	for _, span := range p.Crash.Spans {
		if other, seen := w.printed[span.Frame]; seen && other != span.PC {
			span.PC = 0
		}
		w.printed[span.Frame] = span.PC
	}
	for _, space := range p.Spaces {
		for _, m := range space.Mappings {
			w.mappings[m.Module] = append(w.mappings[m.Module], m)
		}
	}
	w.Object(func() {
		if w.text("reason", p.Crash.Reason); p.Crash.HasAddress {
			w.text("address", fmt.Sprintf("%#x", p.Crash.Address))
		}
		w.Key("threads").Array(len(p.Samples.Stack), func(position int) {
			w.Object(func() { w.thread(crashedFirst(position, int(p.Crash.Crashed))) })
		})
	})
	return w.Close()
}

// givenNames reads a text again, since a profile does not tell a thread's name from the heading that stands in for one.
func givenNames(text string) map[string]bool {
	names := map[string]bool{}
	newDocument(text).scanLines(func(s *stack) {
		if !s.thread.isHeading {
			names[s.thread.Name] = true
		}
	})
	return names
}

var threadHeadings = []pattern{
	compile("Thread %d"), compile("thread T%d"), compile("by main thread"), compile("Exception Backtrace"), compile("Specific Backtrace"),
}

// tellsOfThread reports whether a heading says whose stack follows, as Apple's "Thread 2 Crashed" and a sanitizer's
// "freed by thread T1 here" do.
func tellsOfThread(heading string) bool {
	return slices.ContainsFunc(threadHeadings, func(p pattern) bool {
		_, ok := p.find(heading)
		return ok
	})
}

// crashedFirst returns the sample at a position of the output.
func crashedFirst(position, crashed int) int {
	switch {
	case position > crashed:
		return position
	case position == 0:
		return crashed
	}
	return position - 1
}

func (w jsonWriter) text(key, value string) {
	if value != "" {
		w.Key(key).String(value)
	}
}

func (w jsonWriter) number(key string, value int64) {
	if value != 0 {
		w.Key(key).Int(value)
	}
}

func (w jsonWriter) flag(key string, isSet bool) {
	if isSet {
		w.Key(key).Bool(true)
	}
}

func (w jsonWriter) thread(sample int) {
	p := w.p
	thread := p.Threads[p.Samples.Thread[sample]]
	w.number("id", thread.TID)
	if p.Crash.Text == "" || thread.TID != 0 || tellsOfThread(thread.Name) || w.givenNames()[thread.Name] {
		w.text("name", thread.Name)
	}
	w.flag("crashed", sample == int(p.Crash.Crashed))

	type entry struct {
		frame       profile.FrameID
		site        profile.SiteID
		depth, call int
	}
	var entries []entry
	for stack, depth := p.Samples.Stack[sample], 0; stack != 0; stack, depth = p.Stacks[stack].Parent, depth+1 {
		id := p.Stacks[stack].Frame
		frame := p.Frames[id]
		if p.Crash.Text == "" && frame.Found == 0 && frame.Kind == profile.NoAddress {
			// It is no frame, but the unwinder's remark on why there are no more.
			w.text("stopped", strings.Trim(p.FuncName(p.Sites[frame.Site].Func), "[]"))
			continue
		}
		for site, call := frame.Site, 0; site != 0; site, call = p.Sites[site].Outer, call+1 {
			entries = append(entries, entry{id, site, depth, call})
		}
	}
	w.Key("frames").Array(len(entries), func(i int) {
		e := entries[i]
		w.Object(func() {
			w.call(e.frame, p.Sites[e.site])
			w.variables(variablesOf(p.Crash, sample, e.depth, e.call))
		})
	})
}

func (w jsonWriter) call(id profile.FrameID, site profile.Site) {
	p := w.p
	frame, function := p.Frames[id], p.Funcs[site.Func]
	if count := frame.LeftOut(); count > 0 {
		w.number("omitted", int64(count))
		return
	}
	if address, ok := w.address(id); ok {
		w.text("address", fmt.Sprintf("%#x", address))
	}
	w.text("module", p.Modules[frame.Module].Name)
	if function.Flags&profile.Unknown == 0 {
		w.text("function", p.FuncName(site.Func))
	}
	w.text("file", p.Strings[site.File])
	w.number("line", int64(site.Line))
	w.flag("inlined", site.Outer != 0)
	if p.Crash.Text != "" {
		frame.Found = profile.FoundInText
	}
	w.text("found", frame.Found.String())
	w.flag("guessed", function.Flags&profile.GuessedName != 0)
	if function.Also != 0 {
		others := strings.Split(p.Strings[function.Also], "\n")
		w.Key("also").Array(len(others), func(i int) { w.String(others[i]) })
	}
}

// address returns a frame's address in the process or, where the input has no more, its offset in its module.
func (w jsonWriter) address(id profile.FrameID) (uint64, bool) {
	if pc := w.printed[id]; pc != 0 {
		return pc, true
	}
	frame := w.p.Frames[id]
	switch frame.Kind {
	case profile.ProcessAddress:
	case profile.FileOffset, profile.RelativeAddress, profile.LinkAddress:
		for _, m := range w.mappings[frame.Module] {
			if m.Kind == frame.Kind && frame.Address-m.Offset < m.End-m.Start {
				return frame.Address - m.Offset + m.Start, true
			}
		}
	default:
		return 0, false
	}
	return frame.Address, true
}

func (w jsonWriter) variables(variables []profile.Variable) {
	if len(variables) == 0 {
		return
	}
	w.Key("variables").Array(len(variables), func(i int) {
		w.Object(func() {
			w.text("name", variables[i].Name)
			w.text("type", variables[i].Type)
			w.text("value", variables[i].Value)
		})
	})
}
