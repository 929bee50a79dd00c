package dwarf

import (
	"iter"

	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// The opcodes that change a row's address, file or line.
const (
	opExtended       = 0
	opCopy           = 1
	opAdvancePC      = 2
	opAdvanceLine    = 3
	opSetFile        = 4
	opConstAddPC     = 8
	opFixedAdvancePC = 9

	opEndSequence = 1
	opSetAddress  = 2
	opDefineFile  = 3
)

// A row gives the file and line from its address up to the next row's.
type row struct {
	address    uint64
	file, line uint32
}

func extent(rows []row) Range { return Range{rows[0].address, rows[len(rows)-1].address} }

// sequences runs the program, and yields the rows of each run of live code. They ascend, the last
// only marks the end, and they are valid until the next.
func (p *lineProgram) sequences(code *codeMap) iter.Seq[[]row] {
	return func(yield func([]row) bool) {
		b := p.code
		for b.Left() > 0 {
			if rows := p.readSequence(&b); len(rows) > 1 && code.isLive(extent(rows)) && !yield(rows) {
				return
			}
		}
		p.unit.ok(b.Err)
	}
}

// readSequence returns nothing for a sequence that has no end or whose addresses fall, as they do
// when they wrap around from a tombstone.
func (p *lineProgram) readSequence(b *decode.Buffer) []row {
	rows, now, ascends := p.rows[:0], row{file: 1, line: 1}, true
	instructionSize, lineRange := uint64(p.instructionSize), uint32(p.lineRange)
	for ended := false; !ended; {
		if b.Pos >= len(b.Data) {
			return nil
		}
		opcode := b.Data[b.Pos]
		b.Pos++
		switch {
		case opcode >= p.opcodeBase:
			special := uint32(opcode - p.opcodeBase)
			now.address += uint64(special/lineRange) * instructionSize
			now.line += uint32(p.lineBase) + special%lineRange
		case opcode == opCopy:
		case opcode == opExtended:
			if ended = p.runExtended(b, &now); !ended {
				continue
			}
		default:
			p.runStandard(b, opcode, &now)
			continue
		}
		// Of several rows at one address, the last describes the instruction.
		if last := len(rows) - 1; last >= 0 && now.address <= rows[last].address {
			ascends = ascends && now.address == rows[last].address
			rows[last] = now
		} else {
			rows = append(rows, now)
		}
	}
	if p.rows = rows; !ascends {
		return nil
	}
	return rows
}

func (p *lineProgram) runStandard(b *decode.Buffer, opcode uint8, now *row) {
	switch opcode {
	case opAdvancePC:
		now.address += b.ULEB() * uint64(p.instructionSize)
	case opAdvanceLine:
		now.line += uint32(b.SLEB())
	case opSetFile:
		now.file = uint32(b.ULEB())
	case opConstAddPC:
		now.address += uint64((255-p.opcodeBase)/p.lineRange) * uint64(p.instructionSize)
	case opFixedAdvancePC:
		now.address += uint64(b.U16())
	default:
		for range p.operandCounts[opcode-1] {
			uleb(b)
		}
	}
}

// runExtended reports whether the opcode ends the sequence.
func (p *lineProgram) runExtended(b *decode.Buffer, now *row) bool {
	length := b.ULEB()
	if length == 0 {
		return false
	}
	switch opcode := b.U8(); opcode {
	case opSetAddress:
		now.address = b.Uint(int(min(length-1, 9)))
	case opDefineFile:
		p.parseFixedFile(b)
	default:
		b.Bytes(length - 1)
		return opcode == opEndSequence && b.Err == nil
	}
	return false
}
