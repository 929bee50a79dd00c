package cpuprofile

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"sort"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/jsonscan"
	"github.com/symdrop/symdrop/profile/internal/script"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// TraceFormat reads the CPU profiles inside a trace, as Chrome's Performance panel saves it. A "Profile" event
// starts each on its thread, and "ProfileChunk" events of the same process and id bring its nodes and samples.
var TraceFormat = profile.Format{Name: "Chrome trace", Sniff: sniffTrace, Read: readTrace}

// sniffTrace wants a sign of Chrome or V8, since compilers and build tools leave traces of the same form in build folders.
func sniffTrace(head input.Head) bool {
	has := func(sign string) bool { return bytes.Contains(head.Text, []byte(sign)) }
	s := jsonscan.Head(head)
	isTrace := s.Peek() == '[' && has(`"ph"`)
	if s.Peek() == '{' {
		for key := range s.Object() {
			// DevTools puts its metadata first, and that can fill the head.
			if isTrace = string(key) == "traceEvents" || string(key) == "metadata" && has(`"dataOrigin"`); isTrace {
				break
			}
		}
	}
	return isTrace && (has(`"__metadata"`) || has("v8.cpu_profiler") || has("devtools.timeline") || has(`"DevTools"`))
}

// An event is what we need of a trace event. Its keys come in any order.
type event struct {
	name, id string
	pid, tid int64
	time     float64
	// title is the name of a thread or a process.
	title, url, mapURL string
	part               document
}

// A recording is the events of one CPU profile.
type recording struct {
	pid, tid int64
	parts    []event
}

type trace struct {
	recordings []*recording
	byID       map[recordingID]*recording
	// titles has threads by process and thread id, and processes by their id and -1.
	titles  map[[2]int64]string
	mapURLs map[string]string
}

type recordingID struct {
	pid int64
	id  string
}

func readTrace(file input.File, _ input.Settings) (*profile.Profile, error) {
	t := trace{byID: map[recordingID]*recording{}, titles: map[[2]int64]string{}, mapURLs: map[string]string{}}
	s := jsonscan.New(file.Text())
	if s.Peek() == '[' {
		t.decodeEvents(s)
	} else {
		for key := range s.Object() {
			if string(key) == "traceEvents" {
				t.decodeEvents(s)
			}
		}
	}
	b := build.New(build.Count, duration)
	if t.addSamples(b); len(b.P.Samples.Stack) == 0 && b.Err == nil {
		return nil, cmp.Or(s.Err(), errors.New("it holds no JavaScript samples: record with them enabled, "+
			"or with the category disabled-by-default-v8.cpu_profiler"))
	}
	for i, module := range b.P.Modules {
		if url := t.mapURLs[module.Path]; url != "" && module.Arch == symtab.ScriptArch {
			b.P.Modules[i].Files = []string{build.BaseName(script.Path(url))}
		}
	}
	return finish(b, s)
}

func (t *trace) decodeEvents(s *jsonscan.Scanner) {
	for range s.Array() {
		var e event
		if e.decode(s); s.Err() != nil {
			return
		}
		switch e.name {
		case "Profile", "ProfileChunk":
			id := recordingID{e.pid, e.id}
			if t.byID[id] == nil {
				t.byID[id] = &recording{pid: e.pid, tid: e.tid}
				t.recordings = append(t.recordings, t.byID[id])
			}
			// Chunks are written by the profiler's own thread.
			if t.byID[id].parts = append(t.byID[id].parts, e); e.name == "Profile" {
				t.byID[id].tid = e.tid
			}
		case "thread_name":
			t.titles[[2]int64{e.pid, e.tid}] = e.title
		case "process_name":
			t.titles[[2]int64{e.pid, -1}] = e.title
		}
		if e.mapURL != "" && !strings.HasPrefix(e.mapURL, "data:") {
			t.mapURLs[e.url] = e.mapURL
		}
	}
}

// textOf reads a value that other events may give any type.
func textOf(s *jsonscan.Scanner) string {
	if s.Peek() != '"' {
		return ""
	}
	return s.String()
}

func (e *event) decode(s *jsonscan.Scanner) {
	// Most events are of no use, and their arguments may come before their name.
	var args []byte
	for key := range s.Object() {
		switch string(key) {
		case "name":
			e.name = textOf(s)
		case "id":
			e.id = string(s.Raw())
		case "pid":
			e.pid = int64(numberOf(s))
		case "tid":
			e.tid = int64(numberOf(s))
		case "ts":
			e.time = numberOf(s)
		case "args":
			args = append(args, s.Raw()...)
		}
	}
	if s.Err() == nil && len(args) > 0 && slices.Contains([]string{"Profile", "ProfileChunk", "thread_name", "process_name", "ScriptCatchup"}, e.name) {
		inner := jsonscan.Bytes(args)
		if e.decodeArguments(inner); inner.Err() != nil {
			s.Fail(inner.Err())
		}
	}
}

func numberOf(s *jsonscan.Scanner) float64 {
	if s.Peek()-'0' > 9 {
		return 0
	}
	return s.Number()
}

func (e *event) decodeArguments(s *jsonscan.Scanner) {
	for key := range s.Object() {
		switch string(key) {
		case "name":
			e.title = textOf(s)
		case "url":
			e.url = textOf(s)
		case "sourceMapUrl":
			e.mapURL = textOf(s)
		case "data":
			e.decodeArguments(s)
		default:
			e.part.decodeMember(s, key)
		}
	}
}

// join puts the parts of a profile together, in the order of their times.
func (r *recording) join() *document {
	sort.SliceStable(r.parts, func(a, b int) bool { return cmp.Less(r.parts[a].time, r.parts[b].time) })
	whole := &document{startTime: r.parts[0].time}
	for _, e := range r.parts {
		whole.nodes, whole.edges = append(whole.nodes, e.part.nodes...), append(whole.edges, e.part.edges...)
		whole.samples = append(whole.samples, e.part.samples...)
		whole.timeDeltas = appendExactly(whole.timeDeltas, e.part.timeDeltas, len(e.part.samples))
		whole.lines = appendExactly(whole.lines, e.part.lines, len(e.part.samples))
		whole.columns = appendExactly(whole.columns, e.part.columns, len(e.part.samples))
		whole.startTime, whole.endTime = cmp.Or(e.part.startTime, whole.startTime), max(whole.endTime, e.part.endTime)
	}
	return whole
}

// appendExactly appends count values, cutting more or padding it with zeros, so that later chunks stay in step.
func appendExactly(values, more []float64, count int) []float64 {
	values = append(values, more[:min(count, len(more))]...)
	return append(values, make([]float64, max(count-len(more), 0))...)
}

func (t *trace) addSamples(b *build.Builder) {
	var documents []*document
	var origin float64
	for i, r := range t.recordings {
		if documents = append(documents, r.join()); i == 0 || documents[i].startTime < origin {
			origin = documents[i].startTime
		}
	}
	for i, r := range t.recordings {
		if len(documents[i].samples) > 0 {
			name := cmp.Or(t.titles[[2]int64{r.pid, r.tid}], "JavaScript")
			thread := b.Thread(profile.Thread{Name: name, Process: t.titles[[2]int64{r.pid, -1}], PID: r.pid, TID: r.tid})
			newReader(b, documents[i]).addTimedSamples(thread, documents[i].startTime-origin)
		}
	}
}
