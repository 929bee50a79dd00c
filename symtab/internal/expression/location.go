package expression

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"

	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// ErrSynthetic is for a pointer to something that the compiler kept out of memory, and so has no address.
var ErrSynthetic = errors.New("synthetic pointer")

// Whole is the size of a piece that holds all of its object.
const Whole = math.MaxUint64

// A Piece tells where the next Bits bits of an object are: in Bytes, or else in memory at Address.
type Piece struct {
	Bits uint64
	// Skip counts the bits before the piece in its bytes or memory.
	Skip    uint64
	Bytes   []byte
	Address uint64
	// Err is why the piece is unknown.
	Err error
}

// Locate runs a location description. It returns at least one piece.
func (f Frame) Locate(code []byte) []Piece {
	e := f.evaluator(code)
	var (
		pieces []Piece
		// held is the content of the current piece, if that is not in memory.
		held []byte
	)
	endPiece := func(bits, skip uint64) {
		piece := Piece{Bits: bits, Skip: skip, Bytes: held, Err: e.unknown}
		switch {
		case e.Err != nil:
			piece.Err = cmp.Or(e.unknown, ErrUnsupported)
		case held == nil && e.depth == 0:
			piece.Err = cmp.Or(e.unknown, ErrOptimizedOut)
		case held == nil:
			piece.Address = e.pop().bits
		}
		pieces, held, e.unknown, e.depth = append(pieces, piece), nil, nil, 0
	}
	for e.more() {
		switch op := standard(e.U8()); {
		case opReg0 <= op && op <= opReg31:
			held = e.registerBytes(uint64(op - opReg0))
		case op == opRegx:
			held = e.registerBytes(e.ULEB())
		case op == opStackValue:
			held = e.pop().bytes()
		case op == opImplicitValue:
			held = e.Bytes(e.ULEB())
		case op == opImplicitPointer:
			e.U32()
			e.known(uint64(e.SLEB()), ErrSynthetic)
		case op == opGNUUninit:
			e.known(0, ErrOptimizedOut)
		case op == opPiece:
			endPiece(8*e.ULEB(), 0)
		case op == opBitPiece:
			endPiece(e.ULEB(), e.ULEB())
		default:
			e.step(op)
		}
	}
	if len(pieces) == 0 || e.Err != nil {
		endPiece(Whole, 0)
	}
	return pieces
}

func (o operand) bytes() []byte { return binary.LittleEndian.AppendUint64(nil, o.bits)[:o.Size] }

// Register returns the register that a location names, if the location is just that.
func Register(code []byte) (number uint64, ok bool) {
	b := decode.Buffer{Data: code}
	switch op := b.U8(); {
	case opReg0 <= op && op <= opReg31:
		number, ok = uint64(op-opReg0), true
	case op == opRegx:
		number, ok = b.ULEB(), true
	}
	return number, ok && b.Left() == 0 && b.Err == nil
}
