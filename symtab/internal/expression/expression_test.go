package expression

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"testing"

	"github.com/symdrop/symdrop/symtab/machine"
)

// synthetic is a frame whose base is 0x1000. Its memory lies below 0x2000, and each word tells its address.
type synthetic struct{}

func (synthetic) Word(address uint64, _ int) (uint64, bool) { return address, address < 0x2000 }
func (synthetic) Bias() uint64                              { return 0x100 }
func (synthetic) CFA() (uint64, error)                      { return 0, ErrOptimizedOut }
func (synthetic) FrameBase() (uint64, error)                { return 0x1000, nil }
func (synthetic) Indexed(index uint64) uint64               { return 16 * index }
func (synthetic) EntryValue(number uint64) (uint64, error)  { return 100 + number, nil }
func (synthetic) Parameter(uint64) (uint64, error)          { return 0, ErrOptimizedOut }

// The offsets of the synthetic base types.
const int8Type, uint8Type, int64Type, doubleType = 1, 2, 3, 4

func (synthetic) BaseType(offset uint64) (Type, error) {
	return [...]Type{{1, Signed}, {1, Unsigned}, {8, Signed}, {8, Float}}[(offset-1)%4], nil
}

// frameOn knows only register 3, which holds 7, and the floating-point registers 17 and 18.
func frameOn(arch *machine.Arch) Frame {
	f := Frame{Registers: &machine.Registers{Arch: arch}, Memory: synthetic{}, Function: synthetic{}}
	f.Registers.Set(3, 7)
	f.Floats = []machine.RegisterBank{{First: 17, Size: 2, Data: []byte{1, 2, 3, 4}}}
	return f
}

// The first cases are the examples of DWARF 5, appendix D.1.3.
func TestLocations(t *testing.T) {
	seven := []byte{7, 0, 0, 0}
	for name, c := range map[string]struct {
		code []byte
		want []Piece
	}{
		"register":          {[]byte{0x53}, []Piece{{Bits: Whole, Bytes: seven}}},
		"static":            {[]byte{0x03, 0x5c, 0x04, 0, 0}, []Piece{{Bits: Whole, Address: 0x55c}}},
		"register plus 44":  {[]byte{0x73, 44}, []Piece{{Bits: Whole, Address: 51}}},
		"frame base - 50":   {[]byte{0x91, 0x4e}, []Piece{{Bits: Whole, Address: 0x1000 - 50}}},
		"by reference":      {[]byte{0x92, 3, 32, 0x06}, []Piece{{Bits: Whole, Address: 39}}},
		"with a hole":       {[]byte{0x53, 0x93, 4, 0x93, 4, 0x91, 0x74, 0x93, 4}, []Piece{{Bits: 32, Bytes: seven}, {Bits: 32, Err: ErrOptimizedOut}, {Bits: 32, Address: 0x1000 - 12}}},
		"bit piece":         {[]byte{0x53, 0x9d, 1, 31}, []Piece{{Bits: 1, Skip: 31, Bytes: seven}}},
		"entry value":       {[]byte{0xa3, 1, 0x51, 0x9f}, []Piece{{Bits: Whole, Bytes: []byte{101, 0, 0, 0}}}},
		"implicit value":    {[]byte{0x9e, 2, 5, 6}, []Piece{{Bits: Whole, Bytes: []byte{5, 6}}}},
		"floating-point":    {[]byte{0x62}, []Piece{{Bits: Whole, Bytes: []byte{3, 4}}}},
		"empty":             {nil, []Piece{{Bits: Whole, Err: ErrOptimizedOut}}},
		"discarded static":  {[]byte{0x03, 0, 0, 0, 0}, []Piece{{Bits: Whole, Err: ErrOptimizedOut}}},
		"one unknown piece": {[]byte{0x70, 0, 0x93, 1, 0x53, 0x93, 2}, []Piece{{Bits: 8, Err: ErrOptimizedOut}, {Bits: 16, Bytes: seven}}},
		"callee-saved":      {[]byte{0x75, 0}, []Piece{{Bits: Whole, Err: ErrNotInDump}}},
		"stack pointer":     {[]byte{0x74, 0}, []Piece{{Bits: Whole, Err: ErrNotInDump}}},
		"absent memory":     {[]byte{0x0a, 0, 0x30, 0x06}, []Piece{{Bits: Whole, Err: ErrNotInDump}}},
		"thread-local":      {[]byte{0x30, 0x9b}, []Piece{{Bits: Whole, Err: ErrUnsupported}}},
		"endless loop":      {[]byte{0x2f, 0xfd, 0xff}, []Piece{{Bits: Whole, Err: ErrUnsupported}}},
	} {
		if got := frameOn(machine.X86).Locate(c.code); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestOperandsHaveTheWidthOfTheirType(t *testing.T) {
	for name, c := range map[string]struct {
		arch *machine.Arch
		code []byte
		want uint64
	}{
		"an address wraps":      {machine.ARM, []byte{0x73, 0x78}, math.MaxUint32},
		"32 bits have a sign":   {machine.ARM, []byte{0x0c, 0xf8, 0xff, 0xff, 0xff, 0x31, 0x26}, math.MaxUint32 - 3},
		"signed byte widened":   {machine.ARM, []byte{0x08, 0xff, 0xa8, int8Type, 0xa8, int64Type}, math.MaxUint64},
		"unsigned byte widened": {machine.ARM, []byte{0x08, 0xff, 0xa8, uint8Type, 0xa8, int64Type}, 255},
		"unsigned division":     {machine.ARM64, []byte{0xa4, uint8Type, 1, 0xfe, 0xa4, uint8Type, 1, 2, 0x1b}, 127},
		"signed division":       {machine.ARM64, []byte{0xa4, int8Type, 1, 0xfe, 0xa4, int8Type, 1, 2, 0x1b}, 0xff},
		"division of doubles":   {machine.ARM64, []byte{0x73, 0, 0xf7, doubleType, 0x32, 0xf7, doubleType, 0x1b}, math.Float64bits(3.5)},
	} {
		if got, err := frameOn(c.arch).Value(c.code); got != c.want || err != nil {
			t.Errorf("%s: got %#x, %v; want %#x", name, got, err, c.want)
		}
	}
}

func TestUnwindRulesMayNotAskTheFunction(t *testing.T) {
	f := frameOn(machine.X86_64)
	f.Function = nil
	if _, err := f.Value([]byte{0x91, 0}); !errors.Is(err, ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func FuzzLocate(f *testing.F) {
	f.Add([]byte{0x53, 0x93, 4, 0xa3, 1, 0x51, 0xa8, doubleType, 0x12, 0x1b, 0x9f, 0x9d, 3, 1})
	f.Add(bytes.Repeat([]byte{0x93, 1}, 2*maxOperations))
	f.Fuzz(func(t *testing.T, code []byte) {
		for _, arch := range []*machine.Arch{machine.X86, machine.ARM64} {
			if pieces := frameOn(arch).Locate(code); len(pieces) < 1 || len(pieces) > maxOperations+1 {
				t.Errorf("%d pieces", len(pieces))
			}
		}
	})
}
