package perf

import (
	"bytes"
	"errors"
	"math"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/salvage"
	"github.com/symdrop/symdrop/symtab/input"
)

// A scriptReader reads perf script text in one pass.
type scriptReader struct {
	*machine
	dialect
	code    codeIndex
	metrics map[string]int
	// known spares parsing a frame's text again: a recording repeats a few lines many times.
	known  map[string]*knownFrame
	sample textSample
	frames []profile.FrameID
	// inChain is set from a frame of a call chain to the next blank line.
	inChain bool
	// anyFrame and anyChain tell what the text has held so far, and unplaced that a frame
	// had neither a name nor a module to look it up in.
	anyFrame, anyChain, unplaced bool

	lost    uint64
	skipped salvage.Skipped
	lines   *input.Lines
	// doubtful is the text of a header that is no sample unless frames follow, and doubtfulAt its line.
	doubtful   []byte
	doubtfulAt int
}

// A textSample is the sample being read.
type textSample struct {
	thread       *thread
	time, period uint64
	metric       int
	// entries are innermost first. Until hasChain is set they hold at most the header's own ip.
	entries []entry
	// open is set from a header on, and certain once the lines cannot be anything but a sample.
	open, certain, hasChain bool
}

// An entry is one printed frame, with the source line under it.
type entry struct {
	*knownFrame
	file    profile.StringID
	line    uint32
	inlined bool
}

func readScript(f input.File, _ input.Settings) (*profile.Profile, error) {
	lines := f.Lines()
	r := &scriptReader{machine: newMachine(), dialect: surveyDialect(f), lines: lines, code: codeIndex{}, metrics: map[string]int{}, known: map[string]*knownFrame{}}
	for r.Err == nil && lines.Next() {
		if line := r.prefixes.strip(lines.Bytes()); lines.Cut() && len(line) > 0 && isPartial(line) {
			r.Warnf("line %d: the text is cut short; the samples before it were kept", lines.Number())
		} else if !r.line(line) {
			r.skipped.Line(lines.Number(), line)
		}
	}
	if r.inChain {
		r.Warnf("the text ends without the blank line that closes a call chain, so it may be cut short")
	}
	r.endSample()
	err := lines.Err()
	switch {
	case r.Err != nil:
		return nil, lines.Errorf("%w", r.Err)
	case errors.Is(err, input.ErrLimit) || err != nil && len(r.P.Samples.Stack) == 0:
		return nil, err
	case len(r.P.Samples.Stack) == 0:
		return nil, errors.New("it holds no samples; check that perf record caught some, and that perf script ran to its end")
	case err != nil:
		r.Warnf("%v; the samples before it were kept", err)
	}
	r.warnOfDoubts()
	r.startAtZero()
	return r.finish()
}

// isPartial judges a last line that has no line end, as pasted text often lacks. Half a line could
// be read as another address or name, so it is trusted only if it reaches its module.
func isPartial(line []byte) bool {
	_, _, hasModule := cutModule(line)
	return !hasModule
}

// line reports whether the line could be read.
func (r *scriptReader) line(line []byte) bool {
	switch {
	case len(line) > 0 && line[0] == '\t' && r.chainFrame(line):
		return true
	case len(bytes.TrimSpace(line)) == 0:
		r.inChain = false
		// Elsewhere the next header ends a sample, so that stray blank lines do no harm.
		if !r.timed && !r.sample.certain || r.sample.thread == nil {
			r.endSample()
		}
		return true
	case line[0] == '#' && !parseHeader(line).hasTime:
		r.comment(line)
		return true
	}
	return r.headerLine(line)
}

func (r *scriptReader) headerLine(line []byte) bool {
	h, s := parseHeader(line), &r.sample
	if !h.hasTime && h.record == nil && s.open {
		if source, ok := parseSourceLine(line); ok && len(s.entries) > 0 {
			last := &s.entries[len(s.entries)-1]
			last.file, last.line, last.inlined = r.Bytes(source.file), source.line, last.inlined || source.inlined
			return true
		}
		// A terminal or an editor may have turned the tab before a frame into spaces.
		if r.timed && line[0] == ' ' && r.chainFrame(line) {
			return true
		}
	}
	switch {
	case h.record != nil:
		r.endSample()
		return r.record(h.record, h.hasTime && h.time == 0)
	case r.timed && !h.hasTime:
		// It may be a damaged header, whose frames must not join the sample before.
		if s.hasChain && !r.inChain {
			r.endSample()
		}
		return false
	}
	r.endSample()
	if r.startSample(&h); !s.certain {
		r.doubtful, r.doubtfulAt = append(r.doubtful[:0], line...), r.lines.Number()
	}
	return true
}

func (r *scriptReader) startSample(h *header) {
	s := &r.sample
	s.open, s.thread, s.time, s.period = true, r.threadOf(h), h.time, 1
	s.certain = h.hasTime || h.frame != nil || h.hasID && h.event != nil
	if h.hasPeriod {
		s.period = h.period
	}
	if (h.event != nil || h.hasPeriod) && (s.certain || h.hasPeriod || len(h.comm) <= maxComm) {
		s.metric = r.metricOf(h)
	}
	if frame := r.knownFrame(h.frame); frame != nil {
		s.entries = append(s.entries, entry{knownFrame: frame})
	}
}

// maxComm is the longest name that Linux gives a thread.
const maxComm = 15

func (r *scriptReader) metricOf(h *header) int {
	metric, ok := r.metrics[string(h.event)]
	if !ok {
		name := "period"
		if h.event != nil {
			name = string(h.event)
		}
		metric = r.eventMetric(name, h.hasPeriod)
		r.metrics[string(h.event)] = metric
	}
	return metric
}

func (r *scriptReader) chainFrame(line []byte) bool {
	s := &r.sample
	frame := r.knownFrame(line)
	if frame == nil {
		return false
	}
	if !s.hasChain {
		// What looked like the header's ip was a data address.
		s.open, s.hasChain, s.entries = true, true, s.entries[:0]
	}
	s.certain, r.inChain, r.anyChain = true, true, true
	if frame.address < firstContext {
		s.entries = append(s.entries, entry{knownFrame: frame, inlined: frame.inlined})
	}
	if len(s.entries) > build.MaxStackDepth+build.MaxInlineDepth {
		r.endSample() // The builder refuses it, before more lines pile up.
	}
	return true
}

func (r *scriptReader) endSample() {
	s := &r.sample
	if s.certain {
		if s.thread == nil {
			s.thread = r.threadOf(&header{pid: unknownPID})
		}
		r.anyFrame = r.anyFrame || len(s.entries) > 0
		stack := r.stack()
		if !r.timed {
			r.Sample(stack, r.rowOf(s.thread), 1)
		} else {
			r.TimedSample(stack, r.rowOf(s.thread), milliseconds(r.trueTime(s.time)), 1)
		}
		r.weigh(s.metric, s.period)
	} else if s.open && len(r.P.Samples.Stack) > 0 { // Above the first sample it is a prompt or the like.
		r.skipped.Line(r.doubtfulAt, r.doubtful)
	}
	*s = textSample{entries: s.entries[:0]}
}

func (r *scriptReader) warnOfDoubts() {
	r.warnLost(r.lost)
	r.skipped.Warn(r.Builder, "line", "in no form that perf script prints")
	if !r.anyFrame {
		r.Warnf("no sample has an address; print them with perf script -F +ip,+sym,+dso")
	}
	if r.unplaced {
		r.Warnf("frames without a module cannot be looked up; print them with perf script -F +dso")
	}
	if r.assumed && r.anyChain {
		r.Warnf("nothing shows whether the call chains hold file offsets or process addresses, so they were taken as addresses; perf script --show-mmap-events settles it")
	}
}

// startAtZero counts times from the earliest, which in texts that were joined need not be the first.
// A sample that lost its header has no time, and is put at the start.
func (r *scriptReader) startAtZero() {
	times, earliest := r.P.Samples.Time, math.Inf(1)
	for _, time := range times {
		if time > 0 {
			earliest = min(earliest, time)
		}
	}
	for i := range times {
		times[i] = max(0, times[i]-earliest)
	}
}
