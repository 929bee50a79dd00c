package tamarin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/tamarin"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func frozen(t testing.TB) string {
	data, err := os.ReadFile(filepath.Join(fixture.Root(t), "testdata/frozen/v1.names.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// shown returns what a names file calls the pointers 0x1000 and 0x2000 of each kind.
func shown(data []byte) (names []string, damage error) {
	objects, _ := tamarin.Format.Read(input.Bytes("names", data))
	pointers := []uint64{0x1000, 0x2000}
	for _, kind := range []string{"method", "file", "type"} {
		var placements []symtab.Placement
		placements, damage = objects[0].Attach(symtab.Run{Space: "Tamarin " + kind, Addresses: pointers})
		for _, placement := range placements {
			locations, _ := placement.Table.Lookup(pointers)
			for _, location := range locations {
				for _, frame := range location.Frames {
					names = append(names, frame.DisplayName())
				}
			}
		}
	}
	return names, damage
}

func sniffs(data []byte) bool {
	head, _ := input.Bytes("names", data).Head()
	return tamarin.Format.Sniff(head)
}

func TestFrozenSampleInEverySavedForm(t *testing.T) {
	forms := fixture.Saved(frozen(t))
	forms["clean"], forms["trimmed"] = []byte(frozen(t)), []byte(strings.ReplaceAll(frozen(t), "\t\n", "\n"))
	for form, data := range forms {
		names, err := shown(data)
		if got := fmt.Sprintf("%q", names); got != `["Main/größe" "(anonymous 2000)" "/src/demo/Main.as" "Point"]` || err != nil || !sniffs(data) {
			t.Errorf("%s: got %s, %v", form, got, err)
		}
	}
}

func TestCutInsideALineIsFlagged(t *testing.T) {
	text := frozen(t)
	for size := len("method\t1"); size < len(text); size++ {
		if _, err := shown([]byte(text[:size])); err == nil && text[size-1] != '\n' {
			t.Errorf("cut to %d bytes, it passes for whole", size)
		}
	}
}

func TestBadLineCostsNoOther(t *testing.T) {
	names, err := shown([]byte("method\t1000\ta\nmethod 3000 b\ntype\t2000\tc\n"))
	if len(names) != 2 || err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("got %q, %v", names, err)
	}
}

func TestOtherTablesAreNotTaken(t *testing.T) {
	for _, text := range []string{"type\tcount\nfile\t12\n", string(fixture.Bytes(t, "avm/controlflow-recursive.records.tsv"))} {
		if sniffs([]byte(text)) {
			t.Errorf("%.30q is taken for a names file", text)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(frozen(f)))
	f.Fuzz(func(t *testing.T, data []byte) {
		sniffs(data)
		if names, _ := shown(data); len(names) > 6 {
			t.Errorf("six pointers have the names %q", names)
		}
	})
}

func TestLongNameIsFlagged(t *testing.T) {
	names, damage := shown([]byte("method\t1000\t" + strings.Repeat("x", symtab.MaxName+1) + "\nmethod\t2000\tnext\n"))
	if fmt.Sprint(names, damage) != "[next] line 1: a name is over the limit of 1 MiB" {
		t.Errorf("%.80q, %v", names, damage)
	}
}
