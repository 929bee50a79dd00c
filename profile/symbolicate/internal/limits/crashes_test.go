package limits

import (
	"debug/elf"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

const stackAt, codeAt = 0x10_0000, 0x1000

// coreHead returns the header of a synthetic x86-64 core, which its segments follow.
func coreHead(segments uint16) string {
	return little(elf.Header64{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Type: uint16(elf.ET_CORE), Machine: uint16(elf.EM_X86_64), Version: 1,
		Phoff: 64, Ehsize: 64, Phentsize: 56, Phnum: segments,
	})
}

// coreOf returns a core whose threads all have the same stack, a chain of frame pointers.
func coreOf(threads, depth int) input.File {
	var chain []uint64
	for i := range uint64(depth) {
		chain = append(chain, stackAt+16*(i+1), codeAt+8)
	}
	const rbp, rip, rsp, contentAt = 18, 30, 33, 64 + 3*56
	stack := little(chain)
	status := little([]uint32{5, 336, uint32(elf.NT_PRSTATUS)}, []byte("CORE\x00\x00\x00\x00"), [42]uint64{rbp: stackAt, rip: codeAt, rsp: stackAt})
	stackSize, notesSize := uint64(len(stack)), uint64(threads*len(status))
	segments := little([]elf.Prog64{
		{Type: uint32(elf.PT_NOTE), Off: contentAt + stackSize, Filesz: notesSize},
		{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_X), Vaddr: codeAt, Memsz: 4 * kiB},
		{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_W), Vaddr: stackAt, Off: contentAt, Filesz: stackSize, Memsz: stackSize},
	})
	return stream{coreHead(3) + segments + stack, status}.file("core", int64(contentAt+stackSize+notesSize))
}

func TestCore(t *testing.T) {
	capped(t, "threads", smallCap, func(t *testing.T) { refused(t, coreOf(10_000_000, 1), "65,536 threads", 64*miB) })
	capped(t, "segments", smallCap, func(t *testing.T) {
		// With 0xffff in the header, the count is in the first section header, which lies at offset 64.
		head := []byte(coreHead(0xffff) + little(elf.Section64{Info: 50_000_000}))
		head[40] = 64
		refused(t, stream{string(head), "\x00"}.file("core", 4*giB), "1,048,576", miB)
	})
	capped(t, "unpacked", smallCap, func(t *testing.T) { refused(t, stream{coreHead(1), "\x00"}.bomb("core", 2*giB), "1 GiB", 8*miB) })
}

func TestLongFramesOfACore(t *testing.T) {
	fixture.Long(t)
	capped(t, "600 million", bombCap, func(t *testing.T) {
		const threads = 10_000
		result := drop.Resolve(t, nil, coreOf(threads, 60_000))
		if said := drop.Said(result); !strings.Contains(said, "more frames than are walked") || result.Total(0) != threads {
			t.Errorf("%d threads are kept, and it says %q", result.Total(0), said)
		}
	})
}

// minidumpHead returns the header of a synthetic minidump, which the list of its streams follows.
func minidumpHead(streams uint32) string { return "MDMP" + little([]uint32{0xa793, streams, 32}, 0, 0) }

func TestMinidump(t *testing.T) {
	const threadList, moduleList, systemInfo, amd64, linux = 3, 4, 7, 9, 0x8201
	// withList returns a dump of one thread, unless the list replaces it, and a list of 16 MiB.
	withList := func(kind uint32, entry string) input.File {
		const systemAt, threadsAt, listAt = 68, 68 + 56, 68 + 56 + 52
		count := uint32(16 * miB / len(entry))
		streams := []uint32{kind, 4 + count*uint32(len(entry)), listAt, systemInfo, 56, systemAt, threadList, 52, threadsAt}
		if kind == threadList {
			streams[6] = 0
		}
		head := minidumpHead(3) + little(streams, [14]uint32{0: amd64, 5: linux}, [13]uint32{1}, count)
		return stream{head, entry}.file("a.dmp", 4*giB)
	}
	capped(t, "lists", smallCap, func(t *testing.T) {
		refused(t, stream{minidumpHead(1 << 28), "\x00"}.file("a.dmp", 4*giB), "4,096", miB)
		refused(t, withList(threadList, little([12]uint32{1})), "65,536", 64*miB)
		refused(t, withList(moduleList, little(codeAt, [25]uint32{4 * kiB})), "65,536", 64*miB)
	})
	capped(t, "unpacked", smallCap, func(t *testing.T) { refused(t, stream{minidumpHead(1), "\x00"}.bomb("a.dmp", 2*giB), "1 GiB", 8*miB) })
}

// endlessStacks has one stack in each form of crash text whose frames are not numbered. A number would have to count up.
var endlessStacks = map[string]stream{
	"valgrind":    {"==1== Invalid read of size 4\n==1==    at 0x1000: ??? (in /demo)\n", "==1==    by 0x1000: ??? (in /demo)\n"},
	"glog":        {"*** SIGSEGV (@0x8) received by PID 1 (TID 0x1) from PID 8; stack trace: ***\n", "    @     0x555555555000 (unknown)\n"},
	"Go":          {"panic: failed\n\ngoroutine 1 [running]:\n", "main.f()\n\t./a.go:1 +0x4\n"},
	"HotSpot":     {"Native frames: (C=native code)\n", "C  [demo+0x1000]\n"},
	"oops":        {"[    1.000000] Call Trace:\n", "[    1.000000]  f+0x4/0x30 [demo]\n"},
	"JavaScript":  {"Error: failed\n", "    at f (/a.js:1:1)\n"},
	"WebAssembly": {"Error: failed\n", "    at /a.wasm:wasm-function[1]:0x10\n"},
}

func TestLongStackDepthOfEveryForm(t *testing.T) {
	fixture.Long(t)
	for name, s := range endlessStacks {
		capped(t, name, smallCap, func(t *testing.T) {
			refused(t, input.Bytes("crash.txt", []byte(s.head+strings.Repeat(s.unit, 70_000))), "65,536", 64*miB)
		})
	}
}

func TestFramesOfTheOtherForms(t *testing.T) {
	for name, s := range map[string]stream{
		"gdb":     {"#0  0x0000555555555000 in ?? ()\n", "#1  0x0000555555555000 in ?? () from /demo\n"},
		"lldb":    {"  thread #1\n    frame #0: 0x0000555555555000 demo`f + 4\n", "    frame #1: 0x0000555555555000 demo`f + 4\n"},
		"Rust":    {"stack backtrace:\n   0: 0x555555555000 - <unknown>\n", "   1: 0x555555555000 - <unknown>\n"},
		"ESP-IDF": {"", "Backtrace:" + strings.Repeat(" 0x400d1000:0x3ffb0000", 10) + "\n"},
	} {
		capped(t, name, 2*giB, func(t *testing.T) {
			refused(t, stream{"", s.head + s.unit}.file("crash.txt", 256*miB), "a million frames", 512*miB)
		})
	}
}
