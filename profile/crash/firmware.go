package crash

import (
	"fmt"
	"strings"

	"github.com/symdrop/symdrop/profile"
)

// firmware is the fault dump of Zephyr or ESP-IDF. An image runs where it was linked.
var firmware = form{
	other: firmwareLine, returns: asPrinted, distinct: true,
	otherSigns: signsOf("r14/lr:", " ra: ", "Faulting", "mepc:", "MEPC", "Backtrace:"),
	facts: []fact{
		on("***** %s *****", func(s *scanner, m match) {
			if strings.HasSuffix(m.text[0], " FAULT") {
				s.nextCrash()
				s.fault(m.text[0], "")
			}
		}),
		on("MMFAR Address: %p", givesFaultAddress),
		on("BFAR Address: %p", givesFaultAddress),
		on("ZEPHYR FATAL ERROR %d: %s", func(s *scanner, m match) { s.fault(m.text[0], ""); s.report.faultAt = 0 }),
		on("Guru Meditation Error: Core %d panic'ed (%s)", func(s *scanner, m match) { s.nextCrash(); s.fault(m.text[0], "") }),
		on("abort() was called at PC", func(s *scanner, _ match) { s.nextCrash(); s.fault("abort", "") }),
		on("EXCVADDR: %p", givesFaultAddress),
		on("MTVAL : %p", givesFaultAddress),
		on("PC : %p PS :", func(s *scanner, m match) { s.link = &frame{pc: m.number[0]} }),
	},
}

var (
	// Zephyr prints the link register first: for Cortex-M, and for RISC-V.
	zephyrLinks    = []pattern{compile("r14/lr: %p"), compile(": ra: %x$"), compile(": ra: %x =>")}
	zephyrCounters = []pattern{compile("Faulting instruction address%s %p"), compile("mepc: %x")}
	espRegisters   = compile("MEPC : %p RA : %p")
	espEntry       = compile("%p:")
)

const linkDoubt = "the caller is the link register, which is stale if the faulting function had made a call of its own"

func imageFrame(firmware *form, address uint64, span profile.Span) frame {
	return frame{form: firmware, kind: profile.LinkAddress, address: address, pc: address, module: firmwareImage, span: span}
}

var firmwareImage = profile.Module{Path: "firmware", Unnamed: true}

func firmwareLine(s *scanner, firmware *form, l line) bool {
	register := func(patterns []pattern) (frame, bool) {
		for i := range patterns {
			if m, ok := patterns[i].find(l.text); ok {
				span, known := pointedTo(l.text)
				f := imageFrame(firmware, m.number[0], l.cover(span))
				f.known = known
				return f, true
			}
		}
		return frame{}, false
	}
	if link, ok := register(zephyrLinks); ok {
		s.link = &link
	} else if counter, ok := register(zephyrCounters); ok {
		s.addRegisters(counter, s.link)
	} else if m, ok := espRegisters.find(l.text); ok {
		link := imageFrame(firmware, m.number[1], spanBelow(l, "RA"))
		s.addRegisters(imageFrame(firmware, m.number[0], spanBelow(l, "MEPC")), &link)
	} else {
		return espBacktrace(s, firmware, l)
	}
	return true
}

func (s *scanner) addRegisters(counter frame, link *frame) {
	// On entry to an exception, a Cortex-M puts a code from this range in the link register.
	const lowestExceptionReturn = 0xffff_ff00
	if s.link = nil; link == nil || link.form == nil || link.pc == 0 || link.pc >= lowestExceptionReturn && link.pc < 1<<32 {
		s.addStack([]frame{counter})
		return
	}
	link.isReturn = true
	s.addStack([]frame{counter, *link})
	s.latest.doubt = linkDoubt
}

// espBacktrace reads Backtrace: PC:SP PC:SP …, in which ESP-IDF has taken the 3 bytes of a call off every PC.
// It does that to the first too, which made no call, so the register dump's own PC is better.
func espBacktrace(s *scanner, firmware *form, l line) bool {
	const callLength, entryLength = 3, len("0x00000000:0x00000000")
	_, rest, ok := strings.Cut(l.text, "Backtrace:")
	count := 0
	for rest = strings.TrimLeft(rest, blanks); ok && len(rest) >= entryLength && !s.refused; rest = strings.TrimLeft(rest[entryLength:], blanks) {
		m, isEntry := espEntry.find(rest[:entryLength])
		if _, after, hasSP := cutHex(m.rest); !isEntry || m.prefix != "" || !hasSP || after != "" {
			break
		}
		f := imageFrame(firmware, m.number[0], spanBelow(l, fmt.Sprintf("%#08x", m.number[0])))
		if f.number, f.isFirst = count, count == 0; f.isFirst && s.link != nil && s.link.pc == f.pc+callLength {
			f.address = s.link.pc
		}
		s.add(f)
		count, s.link = count+1, nil
	}
	return count > 0
}
