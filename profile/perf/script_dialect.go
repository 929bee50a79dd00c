package perf

import (
	"bytes"

	"github.com/symdrop/symdrop/symtab/input"
)

// A dialect is what the text does not say of itself, as judged from its start.
type dialect struct {
	prefixes prefixes
	// timed is set when samples have time stamps, so that a line without one is no sample.
	timed bool
	// offsets is set when call chains hold file offsets, as perf 6.1 prints them. Other
	// versions print process addresses, as all do for a sample with no chain.
	offsets bool
	// assumed is set when nothing told offsets from process addresses.
	assumed bool
	// steppedBack is set when perf's DWARF unwinder has lowered user callers by one.
	// Lowering them twice still lands in the call, so it is set only on firm evidence.
	steppedBack bool
}

const (
	surveyedLines = 20_000
	// Linkers put a fixed-address x86-64 program at 2 MiB or above, and code is not 1 GiB into its file.
	lowestLoadAddress = 2 << 20
	highestFileOffset = 1 << 30
)

// A survey gathers the evidence for a dialect.
type survey struct {
	code codeIndex
	// lines leaves out records, of which a whole machine has many before its first sample.
	lines int
	// The counts are of frames in files: by a mapping of the file, and by their size alone.
	mappedOffsets, mappedAddresses, low, high, middle int
	timed, dataMappings, inlined, rawStacks           bool
}

func surveyDialect(f input.File) dialect {
	s := survey{code: codeIndex{}}
	prefixes := learnPrefixes(func(yield func([]byte) bool) {
		for lines := f.Lines(); lines.Next() && yield(lines.Bytes()); {
		}
	})
	for lines := f.Lines(); s.lines < surveyedLines && lines.Next(); {
		s.line(prefixes.strip(lines.Bytes()))
	}
	d := dialect{prefixes: prefixes, timed: s.timed, steppedBack: s.rawStacks || s.dataMappings && s.inlined}
	switch {
	case s.mappedOffsets+s.mappedAddresses > 0:
		d.offsets = s.mappedOffsets > s.mappedAddresses
	case s.high+s.low > 0:
		d.offsets = s.high == 0
	default:
		d.assumed = s.middle > 0
	}
	return d
}

func (s *survey) line(line []byte) {
	if bytes.HasPrefix(line, []byte("#")) {
		s.rawStacks = s.rawStacks || bytes.Contains(line, []byte("STACK_USER"))
		return
	}
	h := parseHeader(line)
	s.timed = s.timed || h.hasTime
	if h.record == nil {
		s.lines++
	}
	if rest, ok := bytes.CutPrefix(h.record, []byte("MMAP")); ok {
		if mapped, _, ok := parseMapping(bytes.TrimPrefix(rest, []byte("2"))); ok && mapped.executable() {
			s.code.add(mapped)
		} else if ok {
			s.dataMappings = true
		}
	} else if !h.hasTime && len(line) > 0 && line[0] <= ' ' {
		if frame, ok := parseFrame(line); ok {
			s.frame(frame)
		}
	}
}

func (s *survey) frame(f printedFrame) {
	s.inlined = s.inlined || f.inlined
	if f.hasModule && filePath(f.path) == "" || f.inKernel() {
		return
	}
	path := filePath(f.path)
	asOffset := s.code.latest(path, func(m *mapping) bool { return m.Path != "" && m.holdsOffset(f.address) }) != nil
	asAddress := s.code.latest(path, func(m *mapping) bool { return m.Path != "" && m.holds(f.address) }) != nil
	switch {
	case asOffset && !asAddress:
		s.mappedOffsets++
	case asAddress && !asOffset:
		s.mappedAddresses++
	case path == "" || f.hasFileOffset:
	case f.address < lowestLoadAddress:
		s.low++
	case f.address >= highestFileOffset:
		s.high++
	default:
		s.middle++
	}
}

// inKernel tells by the module's name, or else by the upper half of a 64-bit address space.
// A walk that went astray leaves any value, so one with no module must be a canonical address.
func (f *printedFrame) inKernel() bool {
	return isKernelPath(f.path) || f.address>>48 == 0xffff && f.address < firstContext || f.path != "" && f.address>>56 == 0xff
}

// firstContext and all above it are markers in a call chain, and not addresses.
const firstContext = 1<<64 - 4095

const (
	// sniffedLines is how many lines decide, and preambleLines how many may be a prompt or perf's warnings.
	sniffedLines  = 60
	preambleLines = 12
)

func sniffScript(head input.Head) bool {
	if bytes.IndexByte(head.Text, 0) >= 0 {
		return false
	}
	var seen, fitting, withCode int
	described := false
	prefixes := learnPrefixes(head.Lines())
	for line := range head.Lines() {
		if line = prefixes.strip(line); len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if line[0] == '#' {
			described = described || bytes.HasPrefix(line, []byte("# captured on"))
			continue
		}
		fits, hasCode := sniffLine(line, withCode > 0)
		if !fits && fitting == 0 && prefixes != nil {
			continue // A log may tell of much else before it comes to perf.
		}
		if seen++; fits {
			fitting++
		}
		if hasCode {
			withCode++
		}
		if seen == sniffedLines || seen > preambleLines && fitting == 0 {
			break
		}
	}
	return seen == 0 && described || withCode > 0 && 2*fitting >= seen-min(preambleLines, fitting)
}

// sniffLine reports whether perf script could have printed line, and whether it places code.
func sniffLine(line []byte, afterCode bool) (fits, hasCode bool) {
	if line[0] == '\t' {
		w := nextWord(line, 0)
		ok := isAddress(line, w) && w.width == addressWidth
		return ok, ok
	}
	h := parseHeader(line)
	if h.record != nil {
		return true, true
	}
	frame, hasFrame := parseFrame(h.frame)
	// perf sets a thread's name flush right in its column. An address alone is another format.
	inColumns := len(h.comm) == 0 || len(line) > maxComm && bytes.HasSuffix(line[:maxComm+1], h.comm)
	// perf pads with blanks and prints no 0x. Other wide columns of hex are a listing's or a JIT map's.
	padded := len(h.frame) > 1 && h.frame[0] == '0' && h.frame[1] != ' '
	// With neither a time nor an id, only its column tells an address from a field such as "PID: 1234 (app)".
	placed := h.hasID || firstAddress(line).width > 0
	hasCode = hasFrame && (h.hasTime || placed && !padded && len(bytes.Fields(line)) > 1 && (inColumns || frame.hasModule && h.hasID))
	// A sample printed with no ip is taken too, so that the reader can say what it lacks.
	hasCode = hasCode || h.hasTime && h.hasID && h.event != nil && inColumns
	_, isSource := parseSourceLine(line)
	return hasCode || h.hasTime || afterCode && (hasFrame || isSource), hasCode
}
