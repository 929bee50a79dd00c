package tabletest

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os/exec"
	"path"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/testdata/fixture"
)

// Run runs a reference tool or a compiler in dir and returns its output. It skips the test if the tool is absent.
func Run(t testing.TB, dir, tool string, args ...string) []byte {
	t.Helper()
	command := exec.Command(fixture.Tool(t, tool), args...)
	var stderr bytes.Buffer
	command.Dir, command.Stderr = dir, &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", tool, args, err, &stderr)
	}
	return out
}

// CheckWithSymbolizer compares a table with llvm-symbolizer on file, at every byte of every function.
func CheckWithSymbolizer(t testing.TB, table symtab.Table, file string, args ...string) {
	t.Helper()
	index, err := table.Symbols()
	check(t, err)
	var addrs []uint64
	for symbol := range index.All() {
		if len(addrs) == 0 || symbol.Start > addrs[len(addrs)-1] {
			addrs = append(addrs, Range(symbol.Start, symbol.Start+symbol.Size)...)
		}
	}
	args = append(args, "--output-style=JSON", "--obj="+file)
	for _, addr := range addrs {
		args = append(args, fmt.Sprintf("%#x", addr))
	}
	var answers []struct {
		Symbol []struct {
			FileName string
			Line     uint32
		}
	}
	check(t, json.Unmarshal(Run(t, "", "llvm-symbolizer", args...), &answers))
	withLines := 0
	for i, location := range Lookup(t, table, addrs...) {
		var got, want []string
		for _, frame := range location.Frames {
			got = append(got, fmt.Sprint(path.Base(cmp.Or(frame.File, "?")), ":", frame.Line))
		}
		for _, frame := range answers[i].Symbol {
			want = append(want, fmt.Sprint(path.Base(cmp.Or(frame.FileName, "?")), ":", frame.Line))
		}
		if answers[i].Symbol[0].Line != 0 {
			Equal(t, fmt.Sprintf("%#x", addrs[i]), got, want)
			withLines++
		}
	}
	if withLines == 0 {
		t.Fatalf("llvm-symbolizer finds no line in %s", file)
	}
}

// Pack lays fixed-size values out one after another, for building a synthetic file.
func Pack(order binary.ByteOrder, values ...any) (data []byte) {
	for _, value := range values {
		var err error
		if data, err = binary.Append(data, order, value); err != nil {
			panic(err)
		}
	}
	return data
}
