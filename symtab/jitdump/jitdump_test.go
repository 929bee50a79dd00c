package jitdump_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/jitdump"
	"github.com/symdrop/symdrop/symtab/machine"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

// synthetic returns the parts of a dump as the specification lays them out: the header, and then each record.
func synthetic(order binary.ByteOrder) (parts [][]byte) {
	encode := func(fields ...any) (data []byte) {
		for _, field := range fields {
			if text, ok := field.(string); ok {
				field = []byte(text)
			} else if number, ok := field.(int); ok {
				field = uint64(number)
			}
			data, _ = binary.Append(data, order, field)
		}
		return data
	}
	record := func(kind uint32, fields ...any) {
		body := encode(fields...)
		parts = append(parts, encode(kind, uint32(16+len(body)), len(parts), body))
	}
	load := func(name string, address, index int, code string) {
		record(0, 0, address, address, len(code), index, name+"\x00", code)
	}
	parts = append(parts, encode([]uint32{0x4a695444, 1, 48, 62, 0, 7}, 0, 0, "extended"))
	record(2, 0x1000, 2, 0x1001, []uint32{10, 0}, "a.toy\x00", 0x1003, []uint32{11, 0}, "\xff\x00")
	record(4, 0, 0, 0)
	load("lined", 0x1000, 1, "abcd")
	load("early", 0x2000, 2, "efgh")
	load("late", 0x2002, 3, "ijkl")
	load("empty", 0x3000, 4, "")
	record(1, 0, 0x4000, 0x1000, 0x4000, 4, 1)
	return parts
}

func TestLoadsLinesMovesAndCodeInBothByteOrders(t *testing.T) {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		o := tt.Open(t, jitdump.Format, input.Bytes("jit-7.dump", slices.Concat(synthetic(order)...)))
		for addr, want := range map[uint64]string{
			0x1000: "lined", 0x1002: "lined a.toy:10", 0x1003: "lined a.toy:11", 0x1004: "", 0x4003: "lined a.toy:11",
			0x2001: "early", 0x2002: "", 0x2004: "late", 0x3000: "",
		} {
			tt.Equal(t, fmt.Sprintf("%v at %#x", order, addr), tt.Chain(t, o.Table, addr), want)
		}
		for addr, want := range map[uint64]string{0x4001: "bcd", 0x2000: ""} {
			code := make([]byte, 8)
			tt.Equal(t, "the code", string(code[:o.Table.(machine.Code).ReadCode(addr, code)]), want)
		}
		tt.Equal(t, "the process", o.PID, 7)
		tt.CheckBoundaries(t, o.Table, 0xff0, 0x4010)
	}
}

// V8 names a function by its script, line and column. Optimized code starts there, and work.js has one function to a line.
func TestV8sLinesAreShiftedBackAndItsGarbledPathsRestored(t *testing.T) {
	o := tt.Open(t, jitdump.Format, fixture.File(t, "node-jit/excerpt.dump"))
	symbols, _ := o.Symbols()
	checked := 0
	for symbol := range symbols.All() {
		first := tt.Lookup(t, o.Table, symbol.Start)[0].Frames[0]
		if strings.HasPrefix(symbol.Name, "JS:*") {
			tt.Mentions(t, symbol.Name, fmt.Sprintf(" %s:%d:", first.File, first.Line))
			checked++
		} else if strings.Contains(symbol.Name, "requireBuiltin") {
			tt.Equal(t, "an intact path", first.File, "node:internal/bootstrap/realm")
		}
	}
	tt.Equal(t, "optimized functions", checked, 5)
}

func TestGarbledLinesAreLeftOutWithANote(t *testing.T) {
	data := bytes.ReplaceAll(fixture.Bytes(t, "node-jit/excerpt.dump"), []byte("^fill /opt/demo2/node/work.js"), []byte("^fill /opt/demo2/node/else.js"))
	outcome := tt.Use(t, jitdump.Format, input.Bytes("jit.dump", data))
	tt.Mentions(t, outcome.Notes, "garbled")
	if slices.ContainsFunc(outcome.Answers, func(l symtab.Location) bool {
		return len(l.Frames) > 0 && strings.Contains(l.Frames[0].Name, "^fill") && l.Frames[0].Line != 0
	}) {
		t.Error("lines were given to a path that their record contradicts")
	}
}

// A dump has no end mark, so only a cut between two records goes unseen.
func TestACutInsideARecordIsReported(t *testing.T) {
	var whole []byte
	for _, part := range synthetic(binary.LittleEndian) {
		for size := 1; size < len(part); size++ {
			if cut := tt.Use(t, jitdump.Format, input.Bytes("cut", slices.Concat(whole, part[:size]))); cut.Err == nil {
				tt.Mentions(t, cut.Notes, "cut short")
			}
		}
		whole = append(whole, part...)
	}
}

func TestWithoutACommonClockAReusedAddressHasNoName(t *testing.T) {
	const flagsAt, archTimestamp = 32, 1
	dump := slices.Clone(fixture.Bytes(t, "traps/jit-reuse/jit.dump"))
	dump[flagsAt] = archTimestamp
	result := drop.Resolve(t, nil, fixture.File(t, "traps/jit-reuse/perf.data"), input.Bytes("jit.dump", dump))
	tt.Mentions(t, drop.Said(result), "cannot be compared")
	// Only the place to which the second function moved never held another.
	if moved := drop.SelfOf(t, result, "second"); drop.SelfOf(t, result, "first")+drop.SelfOf(t, result, "third") != 0 || moved == 0 || moved >= 40 {
		t.Errorf("second has %d samples, or another function has some", moved)
	}
}

func TestADumpOfAnotherRunIsRefused(t *testing.T) {
	const pidAt = 20
	recording, dump := fixture.File(t, "traps/jit-reuse/perf.data"), fixture.Bytes(t, "traps/jit-reuse/jit.dump")
	otherProcess, later := slices.Clone(dump), slices.Clone(dump)
	otherProcess[pidAt]++
	for at := 40; at < len(later); at += int(binary.LittleEndian.Uint32(later[at+4:])) {
		later[at+14]++
	}
	for says, data := range map[string][]byte{"is of process": otherProcess, "after the last sample": later} {
		result := drop.Resolve(t, nil, recording, input.Bytes("jit.dump", data))
		tt.Mentions(t, drop.Said(result), says)
		tt.Equal(t, "samples named", drop.SelfOf(t, result, "second"), 0)
	}
}

func FuzzRead(f *testing.F) {
	tt.Fuzz(f, jitdump.Format, slices.Concat(synthetic(binary.BigEndian)...), fixture.Bytes(f, "node-jit/excerpt.dump"))
}
