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
		p.tabulateEffects()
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
	for ended := false; !ended; {
		if b.Pos >= len(b.Data) {
			return nil
		}
		opcode := b.Data[b.Pos]
		b.Pos++
		effect := &p.effects[opcode]
		now.address += uint64(effect.address)
		now.line += uint32(effect.line)
		switch effect.kind {
		case emitsRow:
		case emitsNothing:
			continue
		case ignoresOperand:
			if _, next := shortULEB(b.Data, b.Pos); next > b.Pos {
				b.Pos = next
			} else {
				b.ULEB()
			}
			continue
		default:
			if ended = p.runOther(b, opcode, &now); !ended {
				continue
			}
		}
		// Of several rows at one address, the last describes the instruction.
		if last := len(rows) - 1; last >= 0 && now.address <= rows[last].address {
			ascends = ascends && now.address == rows[last].address
			rows[last] = now
		} else if len(rows) < cap(rows) {
			rows = append(rows, now)
		} else {
			// append's own small steps would leave four times the rows as garbage.
			rows = append(append(make([]row, 0, 4*len(rows)+64), rows...), now)
		}
	}
	if p.rows = rows; !ascends {
		return nil
	}
	return rows
}

// An effect is what an opcode does. Tabulating it spares the usual opcodes a division and a call.
type effect struct {
	address uint16
	line    int16
	kind    effectKind
}

type effectKind uint8

const (
	other effectKind = iota
	emitsRow
	emitsNothing
	ignoresOperand
)

func (p *lineProgram) tabulateEffects() {
	advance := func(opcode int) effect {
		special, lineRange := opcode-int(p.opcodeBase), int(p.lineRange)
		return effect{uint16(special / lineRange * int(p.instructionSize)), int16(int(p.lineBase) + special%lineRange), emitsRow}
	}
	for opcode := range p.effects {
		var e effect
		switch {
		case opcode >= int(p.opcodeBase):
			e = advance(opcode)
		case opcode == opCopy:
			e.kind = emitsRow
		case opcode == opConstAddPC:
			e = effect{address: advance(255).address, kind: emitsNothing}
		case opcode <= opSetFile || opcode == opFixedAdvancePC:
		case p.operandCounts[opcode-1] == 0:
			e.kind = emitsNothing
		case p.operandCounts[opcode-1] == 1:
			e.kind = ignoresOperand
		}
		p.effects[opcode] = e
	}
}

// runOther reports whether the opcode ends the sequence.
func (p *lineProgram) runOther(b *decode.Buffer, opcode uint8, now *row) bool {
	switch opcode {
	case opExtended:
		return p.runExtended(b, now)
	case opAdvancePC:
		now.address += b.ULEB() * uint64(p.instructionSize)
	case opAdvanceLine:
		now.line += uint32(b.SLEB())
	case opSetFile:
		now.file = uint32(b.ULEB())
	case opFixedAdvancePC:
		now.address += uint64(b.U16())
	default:
		for range p.operandCounts[opcode-1] {
			b.ULEB()
		}
	}
	return false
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
