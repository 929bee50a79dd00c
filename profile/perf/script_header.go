package perf

import (
	"bytes"

	"github.com/symdrop/symdrop/symtab/input"
)

// A header is the line that starts a sample or tells of another record. perf script -F can leave
// out any of its fields:
//
//	comm pid/tid [cpu] misc time: period event: payload ip symbol (module)
type header struct {
	comm, event []byte
	// pid is unknownPID where only one id is printed, which is taken as the thread's.
	pid, tid     int32
	time, period uint64
	// frame is the ip and what follows it, and record is a PERF_RECORD_ line from its name on.
	frame, record []byte

	hasID, hasTime, hasPeriod bool
}

// unknownPID is the process of every thread whose own the text has not told.
const unknownPID = -1

// Where there is no time stamp to count from, perf's column widths tell the numbers apart.
// These include the space before the column.
const (
	addressWidth = 17
	periodWidth  = 10
)

// A word is line[start:end], and width adds the spaces before it.
type word struct{ start, end, width int }

func nextWord(line []byte, from int) word {
	start := from
	for start < len(line) && line[start] <= ' ' {
		start++
	}
	end := start
	for end < len(line) && line[end] > ' ' {
		end++
	}
	return word{start, end, end - from}
}

func (w word) in(line []byte) []byte { return line[w.start:w.end] }

// lastWord splits text before its last word.
func lastWord(text []byte) (before, last []byte) {
	text = bytes.TrimRight(text, " ")
	at := bytes.LastIndexByte(text, ' ') + 1
	return text[:at], text[at:]
}

func decimal(text []byte) (value uint64, ok bool) {
	for _, digit := range text {
		if digit-'0' > 9 {
			return 0, false
		}
		value = value*10 + uint64(digit-'0')
	}
	return value, len(text) > 0 && len(text) < 20
}

func parseID(text []byte) (int32, bool) {
	if string(text) == "-1" {
		return -1, true
	}
	value, ok := decimal(text)
	return int32(value), ok && value < 1<<31
}

// parseTime reads seconds with six or nine decimals and a colon, as nanoseconds.
func parseTime(text []byte) (uint64, bool) {
	if len(text) < len("0.000000:") || text[len(text)-1] != ':' {
		return 0, false
	}
	whole, fraction, _ := bytes.Cut(text[:len(text)-1], []byte("."))
	seconds, wholeOK := decimal(whole)
	nanoseconds, fractionOK := decimal(fraction)
	if len(fraction) == 6 {
		nanoseconds *= 1000
	}
	return seconds*1e9 + nanoseconds, wholeOK && fractionOK && (len(fraction) == 6 || len(fraction) == 9)
}

// parseHeader works from the time stamp outwards, since a thread's name may look like anything.
func parseHeader(line []byte) header {
	h := header{pid: unknownPID}
	for w := nextWord(line, 0); w.start < w.end; w = nextWord(line, w.end) {
		if time, ok := parseTime(w.in(line)); ok {
			h.time, h.hasTime = time, true
			h.parseTask(line[:w.start])
			h.parseEvent(line[w.end:])
			return h
		}
	}
	h.parseUntimed(line)
	return h
}

func (h *header) parseUntimed(line []byte) {
	taskEnd, previousEnd := len(line), 0
	for w := nextWord(line, 0); w.start < w.end; w, previousEnd = nextWord(line, w.end), w.end {
		text := w.in(line)
		_, isNumber := decimal(text)
		isPeriod := isNumber && w.width >= periodWidth && (previousEnd > 0 || w.width == periodWidth)
		if isPeriod || isAddress(line, w) || text[len(text)-1] == ':' || bytes.HasPrefix(text, recordPrefix) {
			taskEnd = previousEnd
			break
		}
	}
	h.parseTask(line[:taskEnd])
	h.parseEvent(line[taskEnd:])
}

func isAddress(line []byte, w word) bool {
	if w.width < addressWidth {
		return false
	}
	_, ok := input.Hex(w.in(line))
	return ok
}

// parseTask reads the thread's name and ids from the right, past the fields that may follow them.
func (h *header) parseTask(text []byte) {
	h.comm = bytes.TrimSpace(text)
	// Behind the ids come at most the CPU, the misc letters, and a date and time of day.
	for range 5 {
		before, last := lastWord(text)
		if h.parseIDs(last) {
			h.comm = bytes.TrimSpace(before)
			return
		}
		if len(last) > 2 && last[0] == '[' && len(bytes.Trim(last, "[-0123456789]")) == 0 {
			h.comm = bytes.TrimSpace(before)
		} else if len(last) == 0 || len(bytes.Trim(last, "KUHGgMESp")) > 0 && len(bytes.Trim(last, "0123456789-:.")) > 0 {
			return
		}
		text = before
	}
}

func (h *header) parseIDs(text []byte) bool {
	first, second, both := bytes.Cut(text, []byte("/"))
	id, ok := parseID(first)
	if !ok {
		return false
	}
	if !both {
		h.tid, h.hasID = id, true
	} else if tid, ok := parseID(second); ok {
		h.pid, h.tid, h.hasID = id, tid, true
	}
	return h.hasID
}

var recordPrefix = []byte("PERF_RECORD_")

// parseEvent reads what follows the time stamp.
func (h *header) parseEvent(text []byte) {
	w := nextWord(text, 0)
	if bytes.HasPrefix(w.in(text), recordPrefix) {
		h.record = text[w.start+len(recordPrefix):]
		return
	}
	if period, ok := decimal(w.in(text)); ok && w.width < addressWidth {
		h.period, h.hasPeriod = period, true
		text = text[w.end:]
		w = nextWord(text, 0)
	}
	if name := w.in(text); len(name) > 1 && name[len(name)-1] == ':' {
		h.event, text = name[:len(name)-1], text[w.end:]
	}
	h.frame = sampledFrame(text)
}

// sampledFrame finds the ip of a sample that has no call chain. A tracepoint's payload and a data
// address come before it, and a branch's target and a physical address after.
func sampledFrame(text []byte) []byte {
	var frame []byte
	text = bytes.TrimRight(text, " ")
	for w := nextWord(text, 0); w.start < w.end; w = nextWord(text, w.end) {
		if frame != nil && string(w.in(text)) == "=>" {
			return frame[:len(frame)-len(text[w.start:])]
		}
		trailsModule := frame != nil && w.end == len(text) && text[w.end-w.width-1] == ')'
		if isAddress(text, w) && !trailsModule {
			frame = text[w.start:]
		}
	}
	// Pasting can squeeze the columns.
	if _, isHex := input.Hex(nextWord(text, 0).in(text)); frame == nil && isHex && text[len(text)-1] == ')' {
		return text
	}
	return frame
}
