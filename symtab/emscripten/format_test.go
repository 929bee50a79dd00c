package emscripten

import (
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

// synthetic is spelled as wasm-opt --print-function-map spells names.
const synthetic = "0:abort\n1:Shape::area\\28int\\2c\\20int\\29\n2:main\n"

type alone struct{}

func (alone) Find(string, symtab.ID) []*symtab.Object { return nil }
func (alone) Note(string)                             {}

func nameOf(data []byte, index int) string {
	table, _ := readTable(input.Bytes("app.js.symbols", data), nil, alone{})
	entries := table.Layout().Entries
	if index >= len(entries) {
		return ""
	}
	if found, _ := table.Lookup(entries[index : index+1]); len(found[0].Frames) > 0 {
		return found[0].Frames[0].Name
	}
	return ""
}

func TestNames(t *testing.T) {
	forms := fixture.Saved(synthetic)
	forms["plain"] = []byte(synthetic)
	for form, data := range forms {
		if got := nameOf(data, 1); got != "Shape::area(int, int)" {
			t.Errorf("%s: function 1 is %q", form, got)
		}
	}
}

func TestSniff(t *testing.T) {
	for _, c := range []struct {
		name, text string
		want       bool
	}{
		{"names", synthetic, true},
		{"app.js.symbols", "0:main\n", true},
		{"matches", "1:one\n2:two\n3:three\n4:four\n", false},
		{"times", "0:00 intro\n0:45 verse\n1:30 chorus\n", false},
	} {
		if head, _ := input.Bytes(c.name, []byte(c.text)).Head(); sniff(head) != c.want {
			t.Errorf("%s: got %v", c.name, !c.want)
		}
	}
}

func FuzzMap(f *testing.F) {
	for length := range len(synthetic) + 1 {
		f.Add([]byte(synthetic[:length]))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if name := nameOf(data, 1); len(name) > 3*len(data) {
			t.Errorf("a file of %d bytes gives the name %q", len(data), name)
		}
	})
}
