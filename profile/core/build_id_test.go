package core_test

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/symdrop/symdrop/profile/core"
	"github.com/symdrop/symdrop/symtab/input"
)

// The synthetic first page is laid out as by Go's linker, whose PT_NOTE covers only its own note.
func TestAGoProgramsBuildIDIsRead(t *testing.T) {
	gnuNote := pack([]uint32{4, 20, 3}, []byte("GNU\x00"), bytes.Repeat([]byte{0xab}, 20))
	for name, c := range map[string]struct {
		own       string
		following []byte
		want      string
	}{
		"both notes":   {"a-b/C_d0", gnuNote, "abababababababababababababababababababab"},
		"only Go's":    {"a-b/C_d0", nil, "a-b/C_d0"},
		"a fixed word": {"redacted", nil, ""},
	} {
		goNote := pack([]uint32{4, 8, 4}, []byte("Go\x00\x00"+c.own))
		const notesAt = 64 + 2*56
		page := pack([]byte("\x7fELF\x02\x01\x01"), [9]byte{}, []uint16{2, 62, 1, 0}, []uint64{0, 64, 0}, []uint16{0, 0, 64, 56, 2, 0, 0, 0},
			[]uint32{4, 4}, []uint64{notesAt, 0x1000 + notesAt, 0, uint64(len(goNote)), uint64(len(goNote)), 4},
			[]uint32{1, 5}, []uint64{0, 0x1000, 0, 0x1000, 0x1000, 0x1000}, goNote, c.following)
		s := newSynthetic()
		s.extra = [][3]uint64{{0x1000, 0, uint64(len(page))}}
		s.extra[0][1] = uint64(len(s.bytes()))
		data := append(s.bytes(), page...)
		binary.LittleEndian.PutUint32(data[64+3*56+4:], 5) // The added segment is code.
		p, err := core.Format.Read(input.Bytes("core", data), nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := p.Modules[1]; got.Name != "a" || got.ID.Code != c.want {
			t.Errorf("with %s, %s has the id %q, want %q", name, got.Name, got.ID.Code, c.want)
		}
	}
}
