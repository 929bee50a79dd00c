package pe

import (
	"bytes"

	"github.com/symdrop/symdrop/symtab/internal/pdata"
)

// readBounds reads the exception table, which lists every function that uses the stack. x86 has none.
func (c *collector) readBounds() error {
	b := c.readDirectory(exceptionDirectory, "the exception table")
	switch c.arch {
	case "x86_64":
		for b.Left() >= 12 {
			start, end, unwind := uint64(b.U32()), uint64(b.U32()), uint64(b.U32())
			if last := len(c.bounds) - 1; last >= 0 && end > start && c.bounds[last].start+c.bounds[last].size == start &&
				c.continues(unwind, c.bounds[last]) {
				c.bounds[last].size += end - start
			} else if end > start {
				c.bounds = append(c.bounds, bound{start: start, size: end - start})
			}
		}
	case "arm", "arm64":
		for b.Left() >= 8 {
			if start, size := uint64(b.U32()&^1), c.armLength(b.U32()); size > 0 {
				c.bounds = append(c.bounds, bound{start: start, size: size})
			}
		}
	}
	return b.Err
}

// continues reports whether x64 unwind information is chained to that of previous: a function
// that saves more registers halfway has an entry for each part.
func (c *collector) continues(unwind uint64, previous bound) bool {
	b := c.at(unwind, "unwind information")
	flags, _, codes, _ := b.U8(), b.U8(), uint64(b.U8()), b.U8()
	b.Bytes((codes + codes&1) * 2)
	return flags&pdata.ChainedInfo != 0 && uint64(b.U32())-previous.start < previous.size
}

// armLength reads a function's length, from its packed entry or from the record that it points to.
func (m *memory) armLength(entry uint32) uint64 {
	instructions := entry >> 2 & (1<<11 - 1)
	if entry&3 == 0 {
		b := m.at(uint64(entry), "unwind information")
		instructions = b.U32() & (1<<18 - 1)
	}
	if m.arch == "arm" {
		return uint64(instructions) * 2
	}
	return uint64(instructions) * 4
}

// lacksBounds reports whether the file has exported names and nothing that says where they end.
func (m *image) lacksBounds() bool {
	return m.symbolCount == 0 && m.directories[exceptionDirectory].size == 0 && m.directories[exportDirectory].size > 0
}

// endAtPadding ends exports where x86 code is padded up to the next function. Ending one too
// early only leaves code unknown, whereas running on gives its name to local functions.
func (c *collector) endAtPadding() {
	const alignment = 16
	if c.arch != "x86" && c.arch != "x86_64" {
		return
	}
	for _, s := range c.sections {
		if !s.Executable {
			continue
		}
		b := c.at(s.Address, "the code") // The note on a cut file tells why there is none.
		for address := s.Address + alignment; b.Left() >= alignment && address-s.Address <= s.Stored; address += alignment {
			if endsInPadding(b.Bytes(alignment)) {
				c.builder.End(c.base + address)
			}
		}
	}
}

// endsInPadding looks for int3 bytes, or for a ret and then the start of a nop.
func endsInPadding(code []byte) bool {
	if bytes.HasSuffix(code, []byte("\xcc\xcc")) {
		return true
	}
	ret := bytes.LastIndexByte(code, 0xc3)
	for _, padding := range []string{"\xcc", "\x90", "\x66\x90", "\x0f\x1f", "\x66\x0f\x1f", "\x66\x2e\x0f\x1f", "\x66\x66"} {
		if ret >= 0 && bytes.HasPrefix(code[ret+1:], []byte(padding)) {
			return true
		}
	}
	return false
}
