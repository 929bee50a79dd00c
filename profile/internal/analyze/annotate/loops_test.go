package annotate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/internal/analyze"
	"github.com/symdrop/symdrop/symtab/machine"
)

// The code is synthetic. A word is an instruction: "j3" jumps to the fourth, "c3" may do so, "*" jumps through
// a table, "r" returns, "n" is padding and "." is anything else. The answer has each one's depth, and "h" at a head.
func TestLoopsAreCyclesAndNotJustJumpsBack(t *testing.T) {
	for name, c := range map[string]struct{ code, want string }{
		"nested":                  {". . . c2 c1 r", "0 1h 2h 2 1 0"},
		"one instruction":         {". c1 r", "0 1h 0"},
		"a rare path jumps back":  {"c3 . r . j1", "0 0 0 0 0"},
		"a rare path in a loop":   {". c4 c1 r . j2", "0 1h 1 0 1 1"},
		"the test at the bottom":  {"j3 n . c2 r", "0 0 1 1h 0"},
		"two ways in":             {"c2 . . c1 r", "0 1 1h 1 0"},
		"an interpreter's switch": {". . * . j1 n . j1 r", "0 1h 1 1 1 0 1 1 0"},
		"a tail call":             {". *", "0 0"},
		"in a landing pad":        {"r . c1 r", "0 1h 1 0"},
	} {
		var list []Instruction
		var decoded []machine.Instruction
		for i, word := range strings.Fields(c.code) {
			one := Instruction{Address: analyze.Address(100 + i), Text: strings.Replace(word, "n", "cs nopw", 1)}
			if len(word) > 1 {
				one.Target = analyze.Address(100 + word[1] - '0')
			}
			list, decoded = append(list, one), append(decoded, machine.Instruction{
				Jumps: strings.ContainsAny(word, "jc*"), Indirect: word == "*", Stops: strings.ContainsAny(word, "jr*"),
			})
		}
		markLoops(list, decoded)
		var got []string
		for _, one := range list {
			got = append(got, fmt.Sprint(one.Loop)+map[bool]string{true: "h"}[one.LoopHead])
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}
