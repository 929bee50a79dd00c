package crash

import (
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

// euStack and coredumpctl both print what elfutils unwinds: raw return addresses, but for the first frame
// and one that a signal interrupted.
var euStack = form{
	frame: parseEuStack, more: moreEuStack, inlines: sharesAddress, place: (*stack).markTrampolines,
	style: namedStyle, returns: callersReturn, distinct: true,
	facts: []fact{
		on("PID %d - ", startsCrash),
		on("PID %d - core", func(s *scanner, _ match) { s.fault("dumped core", "") }),
		on("TID %d:$", taskThread),
		// The module list of -l has each build ID on the line below its module.
		on("%p-%p %s", listedModule),
		on("[%w]$", func(s *scanner, m match) {
			if n := len(s.report.regions); n > 0 && s.report.regions[n-1].kind == profile.RelativeAddress && len(m.text[0]) >= shortestBuildID {
				s.report.regions[n-1].id = parseBuildID(m.text[0])
			}
		}),
	},
}

var coredumpctl = form{
	frame: parseCoredumpctl, place: placeCoredumpctl,
	style: namedStyle, returns: callersReturn, distinct: true,
	facts: []fact{
		on("PID: %d (", startsCrash),
		on("Signal: %d (%w)", func(s *scanner, m match) { s.fault("SIG"+m.text[0], "") }),
		on("Process %d (%s) of user %d", func(s *scanner, _ match) { s.nextCrash(); s.fault("dumped core", "") }),
		on("Module %s with build-id %w", coredumpctlModule),
		on("Module %w from %s, build-id=%w", func(s *scanner, m match) { m.text[1] = m.text[2]; coredumpctlModule(s, m) }),
		on("Stack trace of thread %d:", taskThread),
	},
}

const shortestBuildID = 16

var (
	euStackFrame      = compile("#%d %p%s")
	euStackOffset     = compile("[%w]@%p+%p")
	coredumpctlFrame  = compile("#%d %p %s + %p)$")
	coredumpctlNoFile = compile("#%d %p %s (%w)$")
)

func taskThread(s *scanner, m match) {
	s.numberedThread(m.number[0], m.number[0], "Thread "+strconv.FormatUint(m.number[0], 10))
}

// parseEuStack reads #N  PC NAME - MODULE, where all after PC is optional. With -a, "- 1" marks a return address.
func parseEuStack(text string) (frame, bool) {
	m, ok := euStackFrame.find(text)
	if !ok || !m.followsLogPrefix() {
		return frame{}, false
	}
	head := text[:m.textAt[0]]
	rest := strings.TrimPrefix(m.text[0], " - 1")
	if rest != "" && rest[0] != ' ' {
		rest = m.text[0]
	}
	if digits := len(head) - strings.LastIndexAny(head, "xX") - 1; digits != 8 && digits != 16 || rest != "" && rest[0] != ' ' {
		return frame{}, false
	}
	f, named := processFrame(frameNumber(m.number[0]), m.number[1]), rest
	if at := strings.LastIndex(rest, " - "); at >= 0 {
		named, f.module.Path = rest[:at], rest[at+len(" - "):]
	}
	f.span = spanOf(text, text[m.textAt[0]+len(m.text[0])-len(rest):], len(named))
	f.span.Before += " "
	f.name(strings.TrimSpace(named))
	return f, true
}

// moreEuStack reads the [ID]@START+OFFSET of -b, whose offset is stepped back where it should be, and the FILE:LINE of -s.
func moreEuStack(last *frame, text string) bool {
	m, ok := euStackOffset.find(text)
	if !ok {
		place := text[strings.LastIndexAny(strings.TrimRight(text, blanks), blanks)+1:]
		return !strings.Contains(text, "#") && strings.Contains(text, "    ") && last.locate(place)
	}
	if !hasLine(last.known) || last.known[0].flags != 0 {
		last.kind, last.address, last.isExact = profile.RelativeAddress, last.pc-m.number[0], last.pc == m.number[0]+m.number[1]
	}
	if last.module.ID = parseBuildID(m.text[0]); last.module.Path == "" {
		last.module.Path = m.text[0]
	}
	return true
}

// parseCoredumpctl reads #N  PC NAME (MODULE + OFFSET). Older versions of systemd print no offset.
func parseCoredumpctl(text string) (frame, bool) {
	m, hasOffset := coredumpctlFrame.find(text)
	if at := strings.LastIndex(m.text[0], " ("); hasOffset && at > 0 {
		m.text[0], m.text[1] = m.text[0][:at], m.text[0][at+len(" ("):]
	} else {
		var ok bool
		hasOffset = false
		if m, ok = coredumpctlNoFile.find(text); !ok || strings.HasPrefix(m.text[0], "in ") || strings.ContainsAny(m.text[1], "+<") || m.text[0] == "" {
			return frame{}, false
		}
	}
	f := processFrame(frameNumber(m.number[0]), m.number[1])
	f.span = m.replacing(0, len(m.text[0]))
	if f.name(m.text[0]); m.text[1] == "n/a" {
		return f, true
	}
	if f.module.Path = m.text[1]; hasOffset {
		f.kind, f.address = profile.RelativeAddress, m.number[2]
	}
	return f, true
}

func coredumpctlModule(s *scanner, m match) {
	s.report.describe(build.BaseName(m.text[0]), moduleFacts{id: parseBuildID(m.text[1])})
}

func placeCoredumpctl(s *stack) {
	for i := range s.frames {
		module := &s.frames[i].module
		module.ID = s.report.factsOf(module.Path).id
	}
	s.markTrampolines()
}
