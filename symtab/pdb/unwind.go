package pdb

import (
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/decode"
	"github.com/symdrop/symdrop/symtab/internal/postfix"
	"github.com/symdrop/symdrop/symtab/internal/rules"
	"github.com/symdrop/symdrop/symtab/machine"
)

// A table adds the frame data of x86 code. The unwind rules of other CPUs are in the binary.
type table struct {
	symtab.Table
	frames func() *postfix.FrameData
}

// Caller implements machine.Unwinder.
func (t *table) Caller(address uint64, regs *machine.Registers, memory machine.Memory) error {
	return t.frames().Caller(address, regs, memory)
}

// UnwindRules implements rules.Holder.
func (t *table) UnwindRules() []rules.Set {
	return []rules.Set{{Kind: rules.FrameData, Arch: machine.X86.Name, Entries: t.frames().Entries}}
}

// CodeRanges implements rules.Holder.
func (t *table) CodeRanges() []symtab.Segment { return nil }

// readFrameData reads both kinds of record. What is damaged has no rules.
func (r *reader) readFrameData() *postfix.FrameData {
	const fpoPosition, fpoSize, frameDataPosition, frameDataSize = 0, 16, 9, 32
	var d postfix.FrameData
	for b := r.readExtraStream(fpoPosition, "the FPO records"); b.Left() >= fpoSize; {
		const usesEBP, kindShift, kindFPO, kindStandard = 1 << 12, 14, 0, 3
		frame := postfix.Frame{Start: b.U32(), Size: b.U32(), Locals: 4 * b.U32(), Parameters: 4 * uint32(b.U16()), Program: postfix.FPOProgram}
		flags := b.U16()
		switch frame.SavedRegisters = 4 * uint32(flags>>8&7); {
		case flags>>kindShift == kindStandard:
			frame.Program = postfix.StandardProgram
		case flags>>kindShift != kindFPO: // The kernel's trap frames
			continue
		case flags&usesEBP != 0:
			frame.Program = postfix.FPOWithEBPProgram
		}
		d.FPO = append(d.FPO, frame)
	}
	programs, _ := r.fileNames()
	b := r.readExtraStream(frameDataPosition, "the frame data")
	b.Bytes(uint64(b.Left() % frameDataSize)) // An address for relocation may come first.
	for b.Left() > 0 {
		const maxProgram = 4096
		frame := postfix.Frame{Start: b.U32(), Size: b.U32(), Locals: b.U32(), Parameters: b.U32()}
		_, at, _, saved, _ := b.U32(), uint64(b.U32()), b.U16(), b.U16(), b.U32()
		text := programs[min(at, uint64(len(programs))):]
		frame.SavedRegisters = uint32(saved)
		if frame.Program, _, _ = strings.Cut(text[:min(len(text), maxProgram)], "\x00"); frame.Program != "" {
			d.Frames = append(d.Frames, frame)
		}
	}
	d.Sort()
	return &d
}

// readExtraStream reads one of the streams that the end of the debug stream lists by position.
func (d *database) readExtraStream(position uint64, name string) *decode.Buffer {
	b := d.readPart(d.extraStreams, "the list of extra streams")
	b.MoveTo(2 * position)
	if number := b.U16(); b.Err == nil {
		return d.stream(uint32(number)).readAll(name)
	}
	return b
}
