package crash

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

// lldb prints raw return addresses, but for frame 0 and the frame below a signal handler.
var lldb = form{
	frame: parseLLDB, inlines: func(inner, _ *frame) bool { return inner.isInlined() }, place: (*stack).markTrampolines,
	style: namedStyle, returns: callersReturn, distinct: true, repeatsTop: true,
	facts: []fact{
		on("(lldb) target create", startsCrash),
		on("thread #%d%s", lldbThread),
		// image list
		on("%d] %w %p %s", func(s *scanner, m match) {
			digits := strings.ReplaceAll(m.text[0], "-", "")
			facts := moduleFacts{id: parseBuildID(digits), kind: profile.RelativeAddress, base: m.number[1]}
			if len(digits) == 32 && !strings.Contains(m.text[1], ".so") {
				facts.id = parseUUID(digits)
			}
			if strings.Contains(m.text[0], "-") && !facts.id.IsZero() {
				path, _, _ := strings.Cut(m.text[1], " (0x")
				s.report.describe(build.BaseName(path), facts)
			}
		}),
	},
}

var (
	lldbFrame      = compile("frame #%d: %p%s")
	lldbThreadName = compile("name = '%s'")
	lldbStop       = compile("stop reason = %s")
	lldbAddress    = []pattern{compile("address: %p"), compile("address=%p")}
)

// parseLLDB reads frame #N: PC MODULE`NAME + OFFSET, or with symbols MODULE`OUTER [inlined] NAME(ARGUMENTS) at FILE:LINE.
func parseLLDB(text string) (frame, bool) {
	m, ok := lldbFrame.find(text)
	if !ok {
		return frame{}, false
	}
	f := processFrame(frameNumber(m.number[0]), m.number[1])
	module, named, hasName := strings.Cut(m.text[0], "`")
	f.module.Path = strings.TrimSpace(module)
	if f.span = spanOf(text, text[m.textAt[0]+len(m.text[0])-len(named):], len(named)); !hasName {
		f.span.Before += "`"
		return f, true
	}
	outer, inner, isInlined := strings.Cut(strings.TrimSuffix(named, " [opt]"), " [inlined] ")
	if isInlined = isInlined && !strings.HasPrefix(inner, "["); !isInlined {
		inner = strings.Replace(named, " [opt]", "", 1)
	}
	if f.name(inner); f.known == nil {
		return f, outer == ""
	}
	c := &f.known[0]
	name, offset, hasOffset := cutLastDecimal(c.name, " + ")
	if values := strings.IndexByte(name, '='); values >= 0 && c.line != 0 {
		if open := strings.LastIndexByte(name[:values], '('); open > 0 {
			name = name[:open]
		}
	}
	if c.name, c.inlined = name, c.inlined || isInlined; hasOffset {
		f.givenOffset = build.GivenOffset(offset)
	}
	if strings.HasPrefix(name, "___lldb_unnamed_symbol") {
		f.known = nil
	} else if strings.HasSuffix(name, "_mh_execute_header") {
		f.known, f.givenOffset, f.kind, f.address = nil, 0, profile.RelativeAddress, offset
	}
	return f, true
}

// lldbThread reads thread #N, name = 'NAME', stop reason = signal SIGNAL: WHY (fault address: ADDRESS).
func lldbThread(s *scanner, m match) {
	if m.text[0] != "" && !strings.ContainsAny(m.text[0][:1], ",:") {
		return
	}
	name, _ := lldbThreadName.find(m.text[0])
	s.numberedThread(m.number[0], 0, name.text[0])
	stop, _ := lldbStop.find(m.text[0])
	why, _, _ := strings.Cut(strings.TrimPrefix(stop.text[0], "signal "), " (")
	reason, explanation, _ := strings.Cut(why, ": ")
	if reason == "SIGSTOP" || s.report.reason != "" || !strings.HasPrefix(reason, "SIG") && !strings.HasPrefix(reason, "EXC_") {
		return
	}
	s.fault(reason, explanation)
	s.report.crashedThread, s.report.namesCrashedThread = m.number[0], true
	for i := range lldbAddress {
		if address, ok := lldbAddress[i].find(stop.text[0]); ok {
			s.faultAddress(address.number[0])
		}
	}
}
