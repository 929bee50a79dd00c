package procmaps_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/procmaps"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

const maps = `5000-6000 r-xp 00001000 fe:00 12                         /opt/my app (deleted)
7000-8000 rwxp 00000000 00:00 0 
9000-a000 rw-p 00000000 00:00 0                          [heap]
`

func attach(name, text string, run symtab.Run) (placements []symtab.Placement, notes string) {
	objects, _ := procmaps.Format.Read(input.Bytes(name, []byte(text)))
	run.Note = func(note string) { notes += note }
	placements, _ = objects[0].Attach(run)
	return placements, notes
}

func TestAsPeopleSaveIt(t *testing.T) {
	saved := fixture.Saved(maps)
	saved["upper-case hex"] = []byte(strings.ReplaceAll(maps, "a000", "A000"))
	saved["smaps"] = []byte(strings.ReplaceAll(maps, "\n", "\nSize:      4 kB\nRss:      4 kB\nVmFlags: rd ex\n"))
	for change, data := range saved {
		head, _ := input.Bytes("saved", data).Head()
		placements, notes := attach("7.maps", string(data), symtab.Run{PID: 7})
		got := fmt.Sprint(procmaps.Format.Sniff(head), notes)
		for _, p := range placements {
			got += fmt.Sprintf(" %x-%x@%x %s %q", p.Start, p.End, p.Offset, p.Perms, p.Path)
		}
		tabletest.Equal(t, change, got, `true 5000-6000@1000 r-xp "/opt/my app" 7000-8000@0 rwxp "" 9000-a000@0 rw-p ""`)
	}
}

func TestWhichProcessItIsOf(t *testing.T) {
	mappedAt := func(start uint64) []symtab.Mapping {
		return []symtab.Mapping{{Start: start, End: start + 0x1000, Offset: 0x1000, Path: "/opt/my app"}}
	}
	inCode := []uint64{0x5010}
	for i, c := range []struct {
		name string
		run  symtab.Run
		want string
	}{
		{"maps", symtab.Run{Mappings: mappedAt(0x5000)}, "certain"},
		{"7.maps", symtab.Run{PID: 7, Mappings: mappedAt(0x6000), Addresses: inCode}, "unused"},
		{"proc/7/maps", symtab.Run{PID: 7}, "certain"},
		{"maps-7.txt", symtab.Run{PID: 8, Addresses: inCode}, "unused"},
		{"x86-64.maps.txt", symtab.Run{PID: 8, Addresses: inCode}, "guessed"},
		{"maps", symtab.Run{Addresses: []uint64{0x9010}}, "unused"},
		{"maps", symtab.Run{Space: symtab.KernelSpace, Addresses: inCode}, "unused"},
	} {
		got := "unused"
		if placements, notes := attach(c.name, maps, c.run); notes != "" {
			got = "guessed"
		} else if len(placements) > 0 && placements[0].Certain {
			got = "certain"
		}
		tabletest.Equal(t, fmt.Sprint("case ", i), got, c.want)
	}
}

func TestCutLineIsFlagged(t *testing.T) {
	for size := strings.Index(maps, "\n") + 2; size < len(maps); size++ {
		if _, notes := attach("7.maps", maps[:size], symtab.Run{PID: 7}); notes == "" && maps[size-1] != '\n' {
			t.Errorf("%q is taken as whole", maps[:size])
		}
	}
}

func TestOnlyMapsAreTaken(t *testing.T) {
	for _, f := range fixture.Files(t, "factor", "gperftools", "node-jit") {
		head, _ := f.Head()
		tabletest.Equal(t, f.Name, procmaps.Format.Sniff(head), strings.HasSuffix(f.Name, ".maps.txt"))
	}
}

func FuzzMaps(f *testing.F) {
	f.Add(maps + "Rss: 4 kB\n")
	f.Fuzz(func(_ *testing.T, text string) {
		head, _ := input.Bytes("maps", []byte(text)).Head()
		procmaps.Format.Sniff(head)
		attach("maps", text, symtab.Run{Addresses: []uint64{0x5010}})
	})
}
