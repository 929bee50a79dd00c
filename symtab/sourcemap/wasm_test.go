package sourcemap_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

// vlq spells a number from 0 up as mappings do.
func vlq(number int64) (text string) {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	for number *= 2; number >= 32; number /= 32 {
		text += string(digits[32+number%32])
	}
	return text + string(digits[number])
}

// The map is synthetic: it has llvm-symbolizer's line at exactly each offset of a real trap, and nothing around it.
func TestAWebAssemblyMapGivesLines(t *testing.T) {
	var truth struct {
		Frames []struct {
			Printed string
			Chain   []struct {
				Function string
				Line     int64
			} `json:"inline_chain_innermost_first"`
		}
	}
	fixture.JSON(t, "wasm/truth.json", &truth)
	var segments, lines, named []string
	offset, line := int64(0), int64(1)
	for _, frame := range truth.Frames {
		at, _ := strconv.ParseInt(frame.Printed, 0, 64)
		segments = append(segments, vlq(at-offset)+"A"+vlq(frame.Chain[0].Line-line)+"A", vlq(1))
		offset, line = at+1, frame.Chain[0].Line
		lines, named = append(lines, fmt.Sprint("orbit.cpp:", line)), append(named, fmt.Sprint(frame.Chain[0].Function, " orbit.cpp:", line))
	}
	sourceMap := input.Bytes("orbit.wasm.map", []byte(`{"version":3,"sources":["orbit.cpp"],"mappings":"`+strings.Join(segments, ",")+`"}`))
	for _, c := range []struct{ files, want []string }{
		{[]string{"wasm/trap.txt"}, lines},
		{[]string{"wasm/trap.txt", "wasm/orbit.names.wasm"}, named},
		{[]string{"wasm/truth-trap-with-names.txt"}, named},
	} {
		files := append(fixture.Files(t, c.files...), sourceMap)
		result := drop.Resolve(t, nil, files[0], files[1:]...)
		var got string
		for _, site := range result.AppendSites(nil, result.Samples.Stack[0]) {
			got += fmt.Sprintf("%s %s:%d\n", result.FuncName(site.Func), result.Strings[site.File], site.Line)
		}
		for _, want := range c.want {
			if !strings.Contains(got, want+"\n") {
				t.Errorf("%s: no %q in\n%s", c.files, want, got)
			}
		}
	}
}
