package crash

import (
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

// oops is a call trace of Linux, as FUNCTION+OFFSET/SIZE [MODULE]. The program counter is exact, and
// callers are raw return addresses. An entry after "?" was only found on the stack, and is left out.
var oops = form{
	other: oopsLine, place: placeOops, style: appendedStyle, returns: allReturn, distinct: true, repeatsTop: true,
	facts: []fact{
		on("BUG: %s", oopsFault),
		on("Unable to handle kernel %s", oopsFault),
		on("Kernel panic - not syncing: %s", oopsFault),
		on("general protection fault%s[#%d]", func(s *scanner, _ match) { s.nextCrash(); s.fault("general protection fault", "") }),
		on("kernel BUG at %s", func(s *scanner, m match) {
			s.nextCrash()
			s.fault("kernel BUG", "at "+strings.TrimSuffix(m.text[0], "!"))
		}),
		on("WARNING: CPU: %d PID: %d at %w", func(s *scanner, m match) { s.nextCrash(); s.fault("kernel warning", "at "+m.text[0]) }),
		on("PID: %d Comm: %w", func(s *scanner, m match) { s.thread.Thread = profile.Thread{Name: m.text[0], TID: int64(m.number[0])} }),
	},
}

var (
	oopsFrame   = compile("%w+%p/%p%s")
	oopsAddress = []pattern{compile(", address: %x"), compile(" at virtual address %x"), compile(" at %x$")}
)

func oopsFault(s *scanner, m match) {
	if !m.followsLogPrefix() {
		return
	}
	s.nextCrash()
	for i := range oopsAddress {
		if address, ok := oopsAddress[i].find(m.text[0]); ok && !s.report.hasAddress {
			m.text[0] = address.prefix
			s.faultAddress(address.number[0])
		}
	}
	s.fault(m.text[0], "")
}

func oopsLine(s *scanner, oops *form, l line) bool {
	f, ok := parseOops(l.text)
	inTrace := s.isIn(oops) && !s.last().isExact && !s.last().isAside
	if !ok {
		// Registers stand between the program counter and its callers, and marks such as <IRQ> among those.
		text := strings.TrimSpace(l.text)
		if inTrace && strings.HasSuffix(text, ":") || s.isIn(oops) && (strings.HasSuffix(text, "</TASK>") || strings.Contains(text, "---[ end ")) {
			s.open = nil
		}
		return false
	}
	// On arm64, a trace starts with the program counter.
	f.isExact = f.isExact || !s.isIn(oops) && strings.HasSuffix(s.heading, "Call trace:") && !strings.Contains(l.text, " from ")
	f.form, f.number = oops, s.nextNumber(oops)
	s.addLine(f, l)
	return true
}

func parseOops(text string) (frame, bool) {
	if !strings.Contains(text, "/0x") && !strings.Contains(text, "/0X") {
		return frame{}, false
	}
	// A name may hold dots, and follow a segment or a bracket without a blank.
	start := strings.LastIndexAny(text[:max(0, strings.LastIndexByte(text[:max(strings.Index(text, "/0x"), strings.Index(text, "/0X"))], '+'))], blanks+":(") + 1
	m, ok := oopsFrame.find(text[start:])
	if !ok || m.prefix != "" || m.number[0] > m.number[1] {
		return frame{}, false
	}
	f := frame{kind: profile.SymbolOffset, symbol: m.text[0], address: m.number[0], module: profile.Module{Path: "vmlinux"}}
	given, _, _ := strings.Cut(m.text[1], " in ")
	if f.span, f.known = appended(text, text[start+m.textAt[1]+len(given):]); f.known == nil {
		f.known, f.givenOffset = []call{{name: f.symbol}}, build.GivenOffset(f.address)
	}
	if module, ok := strings.CutPrefix(given, " ["); ok {
		module, given, _ = strings.Cut(module, "]")
		name, id, _ := strings.Cut(module, " ")
		f.module = profile.Module{Path: name + ".ko", ID: parseBuildID(id)}
	}
	m.prefix = strings.TrimSuffix(text[:start], "(")
	label := strings.TrimRight(m.prefix, blanks)
	ends := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(label, word) })
	}
	// On x86 a trace may pass through an interrupt's "RIP:". Older kernels repeat theirs, with no colon, at the end.
	f.isFirst = ends("pc :", "PC is at", "EIP is at") || strings.Contains(label, "RIP  [<") || strings.Contains(label, "RIP [<")
	f.isExact = f.isFirst || strings.Contains(label, "IP: ") || ends("IP:") || given == " (P)"
	f.isAside = ends("lr :", "ra :", "LR is at") || given == " (L)"
	isCaller := ends(" from") || m.followsLogPrefix() && !ends("at:", "?") && !strings.Contains(label, " at ")
	return f, (f.isExact || f.isAside || isCaller) && (given == "" || given == ")" || given == " (P)" || given == " (L)")
}

// placeOops leaves out the program counter where the trace below it starts with the same.
func placeOops(s *stack) {
	for i := 1; i < len(s.frames) && s.frames[0].isExact; i++ {
		if f := &s.frames[i]; !f.isAside {
			if f.symbol == s.frames[0].symbol && f.address == s.frames[0].address {
				f.isExact, s.frames[0].isAside = true, true
			}
			return
		}
	}
}
