package gecko

import (
	"math"

	"github.com/symdrop/symdrop/profile/internal/jsonscan"
	"github.com/symdrop/symdrop/profile/internal/salvage"
)

const wrapperFormat = "profileJSONWithSymbolicationTable,1"

// A document is a file as it was streamed, before any index in it is followed.
type document struct {
	root process
	// span is where the profile lies in the text, inside any wrapper.
	span [2]int64
	// inContainer is set for a .jslb file, which has no text for span to point into.
	inContainer bool
	// names is a wrapper's table, by the frames' locations.
	names   map[string]string
	wrapped bool
	// payloads holds the JSON of every marker's data, and causes the stack that each names.
	payloads texts
	causes   []cause
	row      []float64
	// strays are values that stand where a process, a thread or a sample belongs.
	strays salvage.Skipped
}

// A process is an address space in a raw profile, and the whole of a processed one.
type process struct {
	meta     meta
	libs     []lib
	threads  []*thread
	children []*process
	shared   tables
}

// tables are what describes stacks. Processed profiles moved them from each thread to the top.
type tables struct {
	strings                                   *texts
	stacks, frames, funcs, resources, sources table
}

type thread struct {
	threadFacts
	tables
	libs                             []lib
	samples, markers                 table
	jsAllocations, nativeAllocations table
	// inline is set when frames are written out in each sample.
	inline *inlineThread
}

// threadFacts are what a thread says of itself. Times are NaN when unknown.
type threadFacts struct {
	name, processName, processType, pid, tid string
	isMain                                   bool
	registered, unregistered                 float64
}

func (d *document) decode(s *jsonscan.Scanner) {
	start := s.Offset()
	d.decodeProcess(s, &d.root)
	if !d.wrapped {
		d.span = [2]int64{start, s.Offset()}
	}
}

func (d *document) decodeProcess(s *jsonscan.Scanner, p *process) {
	for key := range s.Object() {
		switch string(key) {
		case "meta":
			p.meta.decode(s)
		case "libs":
			p.libs = decodeLibs(s)
		case "threads":
			d.decodeThreads(s, p)
		case "processes":
			for range s.Array() {
				d.decodeChild(s, p)
			}
		case "shared":
			for key := range s.Object() {
				p.shared.decode(s, string(key))
			}
		case "profile":
			d.decodeProcess(s, p)
		case "profileJSON":
			d.decodeWrapped(s, p)
		case "symbolicationTable":
			d.names = decodeNames(s)
		}
	}
}

func (d *document) decodeChild(s *jsonscan.Scanner, parent *process) {
	if next := s.Peek(); next == '{' || next == '"' {
		s.CountDescription()
		child := &process{}
		parent.children = append(parent.children, child)
		s.Embedded(func(s *jsonscan.Scanner) { d.decodeProcess(s, child) })
	} else if next != 'n' { // Old versions have null for a process that did not answer.
		d.strays.Record("at byte %d", s.Offset())
	}
}

func (d *document) decodeThreads(s *jsonscan.Scanner, p *process) {
	decodeEntry := func() {
		if s.Peek() == '{' {
			d.decodeThread(s, p.addThread())
		} else {
			d.decodeChild(s, p)
		}
	}
	if s.Peek() == '{' {
		for range s.Object() {
			decodeEntry()
		}
		return
	}
	for range s.Array() {
		decodeEntry()
	}
}

// countRows counts the samples and markers in the tables of a process and its children.
func (p *process) countRows() (samples, markers int) {
	for _, t := range p.threads {
		samples, markers = samples+t.samples.length, markers+len(t.markers.columns["name"])
	}
	for _, child := range p.children {
		moreSamples, moreMarkers := child.countRows()
		samples, markers = samples+moreSamples, markers+moreMarkers
	}
	return samples, markers
}

func (p *process) addThread() *thread {
	t := &thread{threadFacts: threadFacts{registered: math.NaN(), unregistered: math.NaN()}}
	p.threads = append(p.threads, t)
	return t
}

func (d *document) decodeWrapped(s *jsonscan.Scanner, p *process) {
	start := s.Offset()
	s.Embedded(func(s *jsonscan.Scanner) {
		if s.Peek() == '[' {
			s.CountDescription()
			d.decodeInlineSamples(s, p.addThread())
		} else {
			d.decodeProcess(s, p)
		}
	})
	d.wrapped, d.span = true, [2]int64{start, s.Offset()}
}

func decodeNames(s *jsonscan.Scanner) map[string]string {
	names := map[string]string{}
	for key := range s.Object() {
		if name := s.String(); name != "" {
			names[string(key)] = name
		}
	}
	return names
}

func (d *document) decodeThread(s *jsonscan.Scanner, t *thread) {
	s.CountDescription()
	for key := range s.Object() {
		switch name := string(key); name {
		case "samples":
			if s.Peek() == '[' {
				d.decodeInlineSamples(s, t)
			} else {
				t.samples = decodeTable(s, nil)
				d.countStrays(&t.samples)
			}
		case "markers":
			if s.Peek() == '[' {
				d.decodeInlineMarkers(s, t)
			} else {
				t.markers = decodeTable(s, d.decodePayload)
			}
		case "jsAllocations":
			t.jsAllocations = decodeTable(s, nil)
		case "nativeAllocations":
			t.nativeAllocations = decodeTable(s, nil)
		case "libs":
			t.libs = decodeLibs(s)
		default:
			t.threadFacts.decode(s, name)
			t.tables.decode(s, name)
		}
	}
}

// countStrays counts the elements of a raw table's data that are no rows.
func (d *document) countStrays(t *table) {
	for range t.columns["data"] {
		d.strays.Record("at byte %d", t.firstLoose)
	}
}

func (t *threadFacts) decode(s *jsonscan.Scanner, key string) {
	switch key {
	case "name":
		t.name = s.String()
	case "processName":
		t.processName = s.String()
	case "processType":
		t.processType = s.String()
	case "pid":
		t.pid = string(s.Scalar())
	case "tid":
		t.tid = string(s.Scalar())
	case "isMainThread":
		t.isMain = s.Int() == 1
	case "registerTime":
		t.registered = s.Number()
	case "unregisterTime":
		t.unregistered = s.Number()
	}
}

func (t *tables) decode(s *jsonscan.Scanner, key string) {
	switch key {
	case "stringTable", "stringArray":
		t.strings = decodeTexts(s)
	case "stackTable":
		t.stacks = decodeTable(s, nil)
	case "frameTable":
		t.frames = decodeTable(s, nil)
	case "funcTable":
		t.funcs = decodeTable(s, nil)
	case "resourceTable":
		t.resources = decodeTable(s, nil)
	case "sources":
		t.sources = decodeTable(s, nil)
	}
}
