package limits

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab/input"
)

const inlineLimit = 1024

func breakpadCalls(depth int) input.File {
	text := []byte(breakpadHead + "FILE 0 a.c\nINLINE_ORIGIN 0 g\nFUNC 1000 10 0 f\n")
	for level := range depth {
		text = fmt.Appendf(text, "INLINE %d 1 0 0 1000 10\n", level)
	}
	return input.Bytes("demo.sym", text)
}

func pprofCalls(depth int) input.File {
	const function, line, sample = "\x2a\x04\x08\x01\x10\x01", "\x22\x02\x08\x01", "\x12\x04\x08\x02\x10\x01"
	location := "\x08\x02" + strings.Repeat(line, 1+depth)
	return input.Bytes("cpu.pb", append(binary.AppendUvarint([]byte(pprofHead+function+sample+"\x22"), uint64(len(location))), location...))
}

// textCalls returns a maker of a text that prints a line for each inlined call.
func textCalls(name, head, inlined, tail string) func(int) input.File {
	return func(depth int) input.File { return input.Bytes(name, []byte(head+strings.Repeat(inlined, depth)+tail)) }
}

func TestInlineDepth(t *testing.T) {
	for name, calls := range map[string]func(depth int) input.File{
		"DWARF":       nestedCalls,
		"Breakpad":    breakpadCalls,
		"pprof":       pprofCalls,
		"perf script": textCalls("perf.txt", perfHeader, "\t            1000 g (inlined)\n", perfFrame+"\n"),
		"backtrace":   textCalls("backtrace.txt", "", "./demo() [0x1000] in g [inlined]\n", "./demo() [0x1000] in f\n"),
	} {
		capped(t, name, smallCap, func(t *testing.T) {
			if said := use(t, calls(inlineLimit)); strings.Contains(said, "limit") {
				t.Errorf("calls at the limit are refused: %s", said)
			}
			refused(t, calls(inlineLimit+1), "1,024", miB)
			refused(t, calls(20_000), "1,024", 16*miB)
		})
	}
}

func TestCallsAtTheLimitCanBeIndexed(t *testing.T) {
	indexes, _ := sessionOf(t, breakpadCalls(inlineLimit)).Indexes()
	var index bytes.Buffer
	if _, err := indexes[0].Write(&index); err != nil {
		t.Fatal(err)
	}
	locations, err := sessionOf(t, input.Bytes("index", index.Bytes())).Builds()[0].Table().Lookup([]uint64{0x1000})
	if frames := len(locations[0].Frames); frames != 1+inlineLimit || err != nil {
		t.Errorf("the index gives %d frames and %v, want the function and %d calls", frames, err, inlineLimit)
	}
}
