package wasm_test

import (
	"encoding/binary"
	"errors"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/wasm"
	"github.com/symdrop/symdrop/testdata/fixture"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

const codeOffset = 0x53

func TestDWARF(t *testing.T) {
	o := tt.Open(t, wasm.Format, fixture.File(t, "wasm/orbit.debug.wasm"))
	tt.ReadTruth(t, "wasm/truth.json").CheckFrames(t, o, "orbit.wasm", 0, nil)
	tt.Equal(t, "code offset", o.Layout().Segments[0].Offset, codeOffset)
	tt.CheckBoundaries(t, o, 0, 0x200)
	tt.CheckWithSymbolizer(t, o, fixture.Path(t, "wasm/orbit.debug.wasm"))
}

func TestFunctionsByIndex(t *testing.T) {
	for file, detail := range map[string]symtab.Detail{"orbit.debug.wasm": symtab.Lines, "orbit.names.wasm": symtab.Functions, "orbit.wasm": symtab.Exports} {
		o := tt.Open(t, wasm.Format, fixture.File(t, "wasm/"+file))
		entries := o.Layout().Entries
		tt.Equal(t, "kind", []any{o.Names[0], o.Arch, o.Detail}, []any{"orbit.wasm", "wasm32", detail})
		// V8 gives these as the functions' columns.
		tt.Equal(t, "entries", []uint64{entries[0] + codeOffset, entries[3] + codeOffset}, []uint64{85, 296})
		tt.Mentions(t, tt.Chain(t, o, entries[6]), "orbit_run")
		tt.Equal(t, "settle is named", strings.HasPrefix(tt.Chain(t, o, entries[3]), "orbit::settle("), detail > symtab.Exports)
	}
}

// sized puts a length below 128 before its content.
func sized(content string) string { return string([]byte{byte(len(content))}) + content }

const header = "\x00asm\x01\x00\x00\x00"

// synthetic imports one thing of each kind, so its own functions are numbers 1 and 2.
var synthetic = []byte(header +
	"\x02" + sized("\x05"+"\x01m\x01t\x01\x63\x00\x01\x01\x02"+"\x01m\x01m\x02\x03\x01\x02"+"\x01m\x01g\x03\x7f\x00"+"\x01m\x01e\x04\x00\x00"+"\x01m\x01f\x00\x00") +
	"\x07" + sized("\x02"+sized("memory")+"\x02\x01"+sized("b")+"\x00\x02") +
	"\x0a" + sized("\x02"+sized("\x00\x0b")+sized("\x00\x01\x0b")) +
	"\x00" + sized(sized("name")+"\x00"+sized(sized("game"))+"\x01"+sized("\x02\x00"+sized("imported")+"\x01"+sized("own"))) +
	"\x00" + sized(sized("build_id")+sized("\xab\xcd")) +
	"\x00" + sized(sized("external_debug_info")+sized("a.debug.wasm")))

func TestImportsAndCustomSections(t *testing.T) {
	o := tt.Open(t, wasm.Format, input.Bytes("a.wasm", synthetic))
	tt.Equal(t, "entries", o.Layout().Entries, []uint64{symtab.NoEntry, 2, 5})
	tt.Equal(t, "symbols", tt.Symbols(t, o), []string{"2+2 private own", "5+3 public b"})
	tt.Equal(t, "names", o.Names, []string{"a.wasm", "a", "game"})
	tt.Equal(t, "ids", o.IDs, []symtab.ID{{Code: "abcd"}})
	tt.Mentions(t, o.Notes, "a.debug.wasm")
}

func TestRefusals(t *testing.T) {
	use := func(data string) error { return tt.Use(t, wasm.Format, input.Bytes("a.wasm", []byte(data))).Err }
	tt.Mentions(t, use("\x00asm\x0d\x00\x01\x00"), "component")
	tt.Mentions(t, use(header), "no code section")
	if err := use(header + strings.Repeat("\x00\x01\x00", 10_001)); !errors.Is(err, input.ErrLimit) {
		t.Errorf("many sections give %v", err)
	}
}

// A module that is cut between sections is a valid, more stripped one.
func TestCuts(t *testing.T) {
	data := fixture.Bytes(t, "wasm/orbit.debug.wasm")
	sectionEnds := map[int]bool{}
	for at := len(header); at < len(data); sectionEnds[at] = true {
		size, length := binary.Uvarint(data[at+1:])
		at += 1 + length + int(size)
	}
	for size := range data {
		if tt.Use(t, wasm.Format, input.Bytes("cut", data[:size])).Err == nil && !sectionEnds[size] {
			t.Fatalf("cutting to %d bytes is not reported", size)
		}
	}
}

func FuzzRead(f *testing.F) {
	tt.Fuzz(f, wasm.Format, synthetic, fixture.Bytes(f, "wasm/orbit.names.wasm"), fixture.Bytes(f, "wasm/orbit.debug.wasm"))
}
