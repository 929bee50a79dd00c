package crash

import (
	"strings"

	"github.com/symdrop/symdrop/profile"
)

// kernelTrap is the line that Linux on x86 logs when a process dies of a fault. Its one address is exact.
var kernelTrap = form{other: trapLine, otherSigns: signsOf("segfault", "error:"), returns: asPrinted, distinct: true}

var (
	segfault    = compile("[%d]: segfault at %x %w %x %w %x error")
	trap        = compile("[%d] %s ip:%x sp:%x error:")
	trapMapping = compile(" in %s[%x+%x]")
	// From Linux 6.9 the offset of the address in the file comes first.
	trapOffset = compile(" in %s[%x,%x+%x]")
)

var trapSignals = map[string]string{
	"general protection": "SIGSEGV", "general protection fault": "SIGSEGV", "invalid opcode": "SIGILL", "divide error": "SIGFPE",
	"int3": "SIGTRAP", "stack segment": "SIGBUS", "alignment check": "SIGBUS",
}

func trapLine(s *scanner, kernelTrap *form, l line) bool {
	m, isSegfault := segfault.find(l.text)
	f := processFrame(0, m.number[2])
	if isSegfault {
		s.nextCrash()
		s.fault("SIGSEGV", "")
		s.faultAddress(m.number[1])
	} else if other, ok := trap.find(l.text); ok {
		m = other
		kind := strings.TrimPrefix(m.text[0], "trap ")
		f = processFrame(0, m.number[1])
		// A breakpoint has been carried out when it is reported.
		f.isReturn = kind == "int3"
		if s.nextCrash(); trapSignals[kind] != "" {
			s.fault(trapSignals[kind], kind)
		}
		s.fault(kind, "")
	} else {
		return false
	}
	s.thread.Thread = profile.Thread{Name: m.prefix[strings.LastIndexAny(m.prefix, blanks)+1:], TID: int64(m.number[0])}
	f.form = kernelTrap
	f.span, f.known = pointedTo(l.text)
	f.takeMapping(m.rest)
	s.addLine(f, l)
	s.open = nil
	return true
}

// takeMapping reads "in NAME[START+SIZE]". That is the mapping of the module's code, and not of its start.
func (f *frame) takeMapping(text string) {
	home := region{kind: profile.ProcessAddress}
	if m, ok := trapOffset.find(text); ok {
		home.kind, home.Path, home.Start, home.End = profile.FileOffset, m.text[0], m.number[1], m.number[1]+m.number[2]
		home.Offset = m.number[0] - (f.pc - home.Start)
	} else if m, ok := trapMapping.find(text); ok {
		home.Path, home.Start, home.End = m.text[0], m.number[0], m.number[0]+m.number[1]
	}
	// For an address that is not mapped, older kernels name the next mapping.
	if f.pc < home.Start || f.pc >= home.End {
		return
	}
	home.Path = strings.TrimSuffix(home.Path, " (deleted)")
	f.module.Path, f.region, f.kind, f.isGuessed = home.Path, &home, home.kind, home.kind == profile.ProcessAddress
	if home.kind == profile.FileOffset {
		f.address = f.pc - home.Start + home.Offset
	}
}
