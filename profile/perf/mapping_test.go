package perf_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
)

func TestFilesOfOnePath(t *testing.T) {
	type file struct {
		device, inode, generation int
		suffix                    string
	}
	for name, c := range map[string]struct {
		files []file
		want  string
	}{
		"renamed over":              {[]file{{1, 7, 1, ""}, {1, 8, 2, ""}}, "[a[replaced]+10 a+10]"},
		"inode used again":          {[]file{{1, 7, 1, ""}, {1, 7, 2, ""}, {1, 7, 3, ""}}, "[a[replaced]+10 a[replaced-2]+10 a+10]"},
		"rolled back":               {[]file{{1, 7, 1, ""}, {1, 8, 2, ""}, {1, 7, 1, ""}}, "[a+10 a[replaced]+10 a+10]"},
		"old process listed later":  {[]file{{1, 8, 0, ""}, {1, 7, 0, " (deleted)"}}, "[a+10 a[replaced]+10]"},
		"from /proc, then a kernel": {[]file{{1, 7, 0, ""}, {2, 7, 5, ""}}, "[a+10 a+10]"},
	} {
		r, text := newRecording(), ""
		for i, f := range c.files {
			pid := int32(i + 1)
			r.change(2*i, 10, inUser, pid, pid, 0x1000, 0x1000, 0, f.device, f.inode, f.generation, uint32(5), uint32(2), "/bin/a"+f.suffix)
			r.sample(2*i+1, pid, 0x1010)
			text += fmt.Sprintf("a %[1]d 1.000000: PERF_RECORD_MMAP2 %[1]d/%[1]d: [0x550000001000(0x1000) @ 0 fe:%02d %d %d]: r-xp /bin/a%s\n", pid, f.device, f.inode, f.generation, f.suffix)
			text += fmt.Sprintf("a %d 2.000000: 1 cs:\n", pid) + chain("10 printed (/bin/a)")
		}
		p := readData(t, r.file())
		expect(t, name, stacks(p), c.want)
		printed := readScript(t, text)
		expect(t, name+", as text", stacks(printed), c.want)
		for sample, stack := range stacks(printed) {
			expect(t, name+": perf's name is kept in "+stack, len(names(printed, sample)) > 0, fmt.Sprint(stack == "a+10"))
		}
		for _, module := range p.Modules[1:] {
			if module.ID.IsZero() != (module.Name != "a") {
				t.Errorf("%s: %s has the id %q", name, module.Name, module.ID)
			}
		}
		expect(t, name+": warned", len(p.Warnings) > 0, fmt.Sprint(strings.Contains(c.want, "replaced")))
	}
}

func TestContainersThatWereRunningReplaceNothing(t *testing.T) {
	r := newRecording()
	for pid, path := range []string{"/bin/a", "/bin/a", "/bin/a (deleted)"} {
		r.change(0, 10, inUser, int32(pid+1), int32(pid+1), 0x1000, 0x1000, 0, 1, 7+pid, 0, uint32(5), uint32(2), path)
		r.sample(1, int32(pid+1), 0x1010)
	}
	expectStacks(t, readData(t, r.file()), "a+10", "a+10", "a[replaced]+10")
}

func TestCodeMovedToAnonymousMemory(t *testing.T) {
	const program, library, huge = 0x400000, 0x7f0000000000, 2 << 20
	for name, c := range map[string]struct {
		start, size, offset int
		path, want          string
	}{
		"over the program":        {program, 0x1000, program, "//anon", "a+1010"},
		"wider than the program":  {program - huge, 4 * huge, 0, "/anon_hugepage (deleted)", "a+1010"},
		"libhugetlbfs":            {program, huge, 0, "/dev/hugepages/libhugetlbfs.tmp.Ab12 (deleted)", "a+1010"},
		"huge pages of a library": {library, huge, library, "//anon", "b.so+10"},
		"mremap over a library":   {library, 0x1000, 0x7e0000000000, "//anon", "b.so+10"},
		"an unloaded library":     {library, 0x1000, library, "//anon", "[anonymous code]@7f0000000010"},
	} {
		address := uint64(program + 0x10)
		if c.start >= library {
			address = library + 0x10
		}
		r, text := newRecording(), ""
		mmap := func(start, size, offset int, path string) {
			r.mmap(1, 1, start, size, offset, path)
			text += fmt.Sprintf("a 1 1.000000: PERF_RECORD_MMAP2 1/1: [%#x(%#x) @ %#x 00:00 0 0]: r-xp %s\n", start, size, offset, path)
		}
		mmap(program, 0x3000, 0x1000, "/bin/a")
		mmap(library, 2*huge, 0, "/lib/b.so")
		mmap(c.start, c.size, c.offset, c.path)
		mmap(c.start, c.size, c.offset, c.path) // mprotect tells of it again.
		r.sample(2, 1, address)
		text += "a 1 2.000000: 1 cs:\n" + chain(fmt.Sprintf("%x [unknown] (/tmp/perf-1.map)", address))
		for _, p := range []*profile.Profile{readData(t, r.pipe()), readScript(t, text)} {
			moved := strings.Contains(c.want, "+")
			expect(t, name, []any{stacks(p)[0], p.Frames[1].Guessed, len(p.Warnings) == 1}, fmt.Sprint([]any{c.want, moved, moved}))
		}
	}
}
