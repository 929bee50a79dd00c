package kallsyms_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/kallsyms"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

// list is synthetic. Its functions are where perf-gcc's perf script text puts them.
const list = `0000000000000000 A fixed_percpu_data
ffffffff81000000 T _stext
ffffffff81000000 T _text
ffffffff81000000 t startup_64
ffffffff8133f470 t do_user_addr_fault
ffffffff8175cb90 T alloc_pages_mpol
ffffffff823fbb20 T _etext
ffffffff82400000 R rodata
ffffffffc0001000 t ext4_read	[ext4]
`

const text uint64 = 0xffffffff81000000

// attach returns what a list makes of some addresses, in a kernel of this size that was loaded at start.
func attach(name, list string, start, size uint64, addresses ...uint64) string {
	objects, err := kallsyms.Format.Read(input.Bytes(name, []byte(list)))
	if err != nil {
		return err.Error()
	}
	var said []string
	run := symtab.Run{Space: symtab.KernelSpace, Note: func(note string) { said = append(said, note) }}
	if start != 0 {
		run.Mappings = []symtab.Mapping{{Start: start, End: start + size, Offset: start, Path: "[kernel.kallsyms]_text"}}
	}
	placements, err := objects[0].Attach(run)
	if err != nil {
		return err.Error()
	}
	locations, _ := placements[0].Table.Lookup(addresses)
	var names []string
	for _, location := range locations {
		if names = append(names, "?"); len(location.Frames) > 0 {
			names[len(names)-1] = location.Frames[0].Name
		}
	}
	return fmt.Sprint(names, placements[0].Certain, said)
}

func TestRelocation(t *testing.T) {
	const size, slide, module = 0x13fbb20, 0x1e00000, 0xffffffffc0001010
	for _, c := range []struct{ got, want string }{
		{attach("kallsyms", list, text, size, text, text+size-1, text+size, module, module+0x2000), "[startup_64 alloc_pages_mpol ? ext4_read ?] true []"},
		{attach("kallsyms", list, text+slide, size, text, text+slide+0x75cbd0, module), "[? alloc_pages_mpol ?] true [It is from another boot."},
		{attach("kallsyms", list, text, ^text, text), "[startup_64] false []"},
		{attach("kallsyms", list, 0, 0, text), "[startup_64] false [It is right only if it is from the same boot"},
		{attach("System.map-6.1", list, 0, 0, text), "not used, since the recording does not say"},
		{attach("kallsyms", list, text, size+16, text), "not used, since it is of another kernel"},
		{attach("kallsyms", "ffffffff81000000 T other\n", text, size), "not used, since it has no symbol _text"},
		{attach("kallsyms", "0000000000000000 T _text\n0000000000000000 t f\n", text, size), "every address in it is 0"},
		{attach("kallsyms", list[:len(list)-10], text, size), "[] true [Line 9 has no line end"},
	} {
		if !strings.HasPrefix(c.got, c.want) {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
}

func TestNamesARecordingAsPeopleSaveIt(t *testing.T) {
	saved := fixture.Saved(list)
	saved["upper-case hex"] = []byte(strings.ReplaceAll(list, "ffffffff", "FFFFFFFF"))
	saved["another boot"] = []byte(strings.ReplaceAll(list, "ffffffff8", "ffffffffa"))
	for change, data := range saved {
		result := drop.Resolve(t, nil, fixture.File(t, "perf-gcc/perf.data"), input.Bytes("symbols.txt", data))
		self := drop.Self(t, result, symbolicate.TopOptions{})
		tabletest.Equal(t, change, fmt.Sprint(self["alloc_pages_mpol"], " ", drop.Report(t, result, "[kernel.kallsyms]").Status), "1 matched")
	}
}

func TestProgramListingsAreNotTaken(t *testing.T) {
	for _, f := range fixture.Files(t, "program/debug", "macho", "b2g", "cog", "go/godemo.go-nm") {
		if head, _ := f.Head(); kallsyms.Format.Sniff(head) {
			t.Errorf("%s is taken", f.Name)
		}
	}
}

func TestCutInsideALineIsFlagged(t *testing.T) {
	for size := 1; size < len(list); size++ {
		if got := attach("kallsyms", list[:size], text, 0x13fbb20); strings.HasSuffix(got, " []") && list[size-1] != '\n' {
			t.Errorf("%q is taken as whole", list[:size])
		}
	}
}

func FuzzList(f *testing.F) {
	f.Add(list, text)
	f.Fuzz(func(_ *testing.T, list string, start uint64) {
		head, _ := input.Bytes("list", []byte(list)).Head()
		kallsyms.Format.Sniff(head)
		attach("kallsyms", list, start, 0x13fbb20, 0, text, 1<<64-1)
	})
}
