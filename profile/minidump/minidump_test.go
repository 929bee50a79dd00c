package minidump_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/readtest"
	"github.com/symdrop/symdrop/profile/minidump"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

const base = 0x40_0000

// guid is 00112233-4455-6677-8899-AABBCCDDEEFF as it is stored.
const guid = "\x33\x22\x11\x00\x55\x44\x77\x66\x88\x99\xaa\xbb\xcc\xdd\xee\xff"

func rsds(age uint32, name string) []byte { return pack([]byte("RSDS"+guid), age, []byte(name+"\x00")) }

func symbols(arch, age string, rules ...string) input.File {
	return input.Bytes("other-name.sym", []byte("MODULE any "+arch+" 00112233445566778899AABBCCDDEEFF"+age+" other-name\n"+
		"FUNC 1000 100 0 inner\nFUNC 1100 100 0 middle\nFUNC 1200 100 0 outer\nFUNC 1300 100 0 handler\n"+strings.Join(rules, "\n")+"\n"))
}

// frames lists a sample's real frames, innermost first, as "FUNCTION HOW-FOUND".
func frames(result *symbolicate.Result, sample int32) (listed []string) {
	for stack := result.Samples.Stack[sample]; stack != 0; stack = result.Stacks[stack].Parent {
		frame := result.Frames[result.Stacks[stack].Frame]
		sites := result.AppendSites(nil, stack)
		name := result.FuncName(sites[len(result.AppendSites(nil, result.Stacks[stack].Parent))].Func)
		listed = append(listed, strings.TrimSpace(fmt.Sprint(name, " ", frame.Found)))
	}
	return listed
}

func read(t *testing.T, f input.File) *profile.Profile {
	t.Helper()
	p, err := minidump.Format.Read(f, nil)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// crashed has a crashed thread whose frames hold one word of locals each, and a thread that waits in outer.
func crashed(cpu uint16, platform uint32, codeView []byte) *synthetic {
	d := newDump(cpu, platform)
	d.module("/opt/é/app", base, 0x2000, codeView)
	d.thread(7, base+0x1210, stackTop+0x1000, 0, 0)
	d.thread(8, base+0x1310, stackTop, 1, base+0x1120, 2, base+0x1220, 3, 0)
	d.add(threadNames, uint32(8), uint64(d.text("wörker 🙂")))
	d.exception(8, 11, 1, 0x45, d.context(base+0x1010, stackTop, 0))
	return d
}

func TestEveryCPUAndSystem(t *testing.T) {
	rules := map[uint16][2]string{
		x86:   {"x86", "STACK WIN 4 1000 400 0 0 0 0 4 0 1 $T0 .raSearch = $eip $T0 ^ = $esp $T0 4 + ="},
		amd64: {"x86_64", "STACK CFI INIT 1000 400 .cfa: $rsp 16 + .ra: .cfa -8 + ^"},
		arm64: {"arm64", "STACK CFI INIT 1000 400 .cfa: sp 16 + .ra: .cfa -8 + ^"},
	}
	rules[oldARM64] = rules[arm64]
	for cpu, rule := range rules {
		for _, c := range []struct {
			platform uint32
			codeView []byte
			age      string
			id       symtab.ID
		}{
			{windows, rsds(0x1a, `C:\out\app.pdb`), "1A", symtab.ID{Code: "5AB380772000", Debug: "00112233445566778899AABBCCDDEEFF1A"}},
			{macOS, rsds(0, "app"), "0", symtab.ID{Code: "00112233445566778899AABBCCDDEEFF", Debug: "00112233445566778899AABBCCDDEEFF0"}},
			{linux, []byte("LEpB" + guid + "\x01\x02\x03\x04"), "0", symtab.ID{Code: "33221100554477668899aabbccddeeff01020304", Debug: "00112233445566778899AABBCCDDEEFF0"}},
			{linux, rsds(0, "app"), "0", symtab.ID{Debug: "00112233445566778899AABBCCDDEEFF0"}},
		} {
			what := fmt.Sprintf("CPU %#x, system %#x: ", cpu, c.platform)
			result := drop.Resolve(t, nil, crashed(cpu, c.platform, c.codeView).file(), symbols(rule[0], c.age, rule[1]))
			tt.Equal(t, what+"id", result.Modules[1].ID, c.id)
			tt.Equal(t, what+"thread", result.Threads[result.Crash.Crashed], profile.Thread{Name: "wörker 🙂", Process: "app", TID: 8})
			tt.Equal(t, what+"frames", frames(result, 1), []string{"inner context", "middle cfi", "outer cfi"})
			tt.Equal(t, what+"other thread", frames(result, 0), []string{"outer context"})
			tt.Equal(t, what+"warnings", result.Warnings, nil)
		}
	}
}

// inner takes 8 bytes of arguments, among which is a pointer to code. outer has pushed 4 bytes that no record tells of.
func TestArgumentsOnAnX86Stack(t *testing.T) {
	d := newDump(x86, windows)
	d.module(`C:\app.exe`, base, 0x2000, rsds(1, "app.pdb"))
	d.thread(1, base+0x1010, stackTop, base+0x1120, base+0x1310, 5, base+0x1220, 6, base+0x1320, 0)
	result := drop.Resolve(t, nil, d.file(), symbols("x86", "1", "STACK WIN 0 1000 100 0 0 8 0 0 0 0 0", "STACK WIN 0 1100 300 0 0 0 0 0 0 0 0"))
	tt.Equal(t, "frames", frames(result, 0), []string{"inner context", "middle cfi", "outer cfi", "handler scan"})
}

// In a library whose file is missing, rbp happens to point below an old return address.
func TestWindowsX64KeepsNoFramePointer(t *testing.T) {
	const library = 0x60_0000
	d := newDump(amd64, windows)
	d.module("app.exe", base, 0x2000, rsds(0, "app.pdb"))
	d.module("system.dll", library, 0x2000, pack([]byte("RSDS"), [20]byte{1}, []byte("system.pdb")))
	stack := d.words(0, 0, library+0x1500, 0, base+0x1120, 1, base+0x1220, 2, 0)
	d.add(threadList, uint32(1), [20]byte{}, uint64(stackTop), d.put(stack), d.context(library+0x1010, stackTop, stackTop+8))
	tt.Equal(t, "frames", frames(drop.Resolve(t, nil, d.file(), amd64Symbols), 0)[1:], []string{"middle scan", "outer cfi"})
}

func TestReasons(t *testing.T) {
	for _, c := range []struct {
		platform, code, flags uint32
		parameters            []uint64
		want                  string
	}{
		{windows, 0xc0000005, 0, []uint64{0, 0xffffffff_80001000}, "EXCEPTION_ACCESS_VIOLATION_READ at address 0x80001000: the memory there cannot be read"},
		{windows, 0xc0000005, 0, []uint64{8, 0}, "EXCEPTION_ACCESS_VIOLATION_EXEC at address 0x0"},
		{windows, 0xc00000fd, 0, nil, "EXCEPTION_STACK_OVERFLOW: the stack overflowed"},
		{windows, 0xc0000409, 0, []uint64{7}, "STATUS_STACK_BUFFER_OVERRUN: it aborted"},
		{windows, 0xe06d7363, 0, nil, "a C++ exception"},
		{windows, 0xe0001234, 0, nil, "crashed with exception 0xe0001234."},
		{windows, 0x517a7ed, 0, nil, "without a crash"},
		{macOS, 1, 2, nil, "EXC_BAD_ACCESS at address 0x45: the memory there does not permit"},
		{macOS, 1, 13, nil, "EXC_BAD_ACCESS: "},
		{macOS, 5, 0x10002, nil, "EXC_SOFTWARE: it aborted"},
		{macOS, 0, 0, []uint64{10, 0x6000000}, "EXC_CRASH: it aborted"},
		{linux, 11, 1, nil, "SIGSEGV at address 0x45: nothing is mapped"},
		{linux, 11, 0xfffffffa, nil, "SIGSEGV: the signal was sent"},
		{linux, 6, 0xfffffffa, nil, "SIGABRT: it aborted"},
		{linux, 13, 0, nil, "crashed with signal 13."},
		{linux, 0xffffffff, 0, nil, "without a crash"},
	} {
		d := newDump(x86, c.platform)
		d.exception(1, c.code, c.flags, 0x45, d.context(0x45, stackTop, 0), c.parameters...)
		tt.Mentions(t, string(drop.Export(t, drop.Resolve(t, nil, d.file()), "text")), c.want)
	}
}

var amd64Symbols = symbols("x86_64", "0", "STACK CFI INIT 1000 400 .cfa: $rsp 16 + .ra: .cfa -8 + ^")

// A hole stands for the gigabytes of a full dump, and counts how much of the file is read.
type hole struct {
	head, tail []byte
	size, read int64
}

func (h *hole) ReadAt(p []byte, offset int64) (int, error) {
	clear(p)
	h.read += int64(len(p))
	copy(p, h.head[min(offset, int64(len(h.head))):])
	if skip := h.size - int64(len(h.tail)) - offset; skip < int64(len(p)) {
		copy(p[max(skip, 0):], h.tail[max(-skip, 0):])
	}
	return len(p), nil
}

func TestFullDumpIsReadByRange(t *testing.T) {
	const heap, memoryAt = 10 << 30, 1 << 16
	d := newDump(amd64, windows)
	d.module("app.exe", base, 0x2000, rsds(0, "app.pdb"))
	d.add(threadList, uint32(1), [20]byte{}, uint64(stackTop), [2]uint32{32, 0}, d.context(base+0x1010, stackTop, 0))
	d.set(memory64List, pack([]uint64{2, memoryAt, 1 << 40, heap, stackTop, 32}))
	content := &hole{head: d.bytes(), tail: d.words(1, base+0x1120, 2, 0), size: memoryAt + heap + 32}
	result := drop.Resolve(t, nil, input.File{Name: "full.dmp", Size: content.size, ReaderAt: content}, amd64Symbols)
	tt.Equal(t, "frames", frames(result, 0), []string{"inner context", "middle cfi"})
	tt.Equal(t, "under a megabyte is read", content.read < 1<<20, true)
}

func TestMapsOfMemory(t *testing.T) {
	const generated = 0x50_0000
	withMaps := newDump(amd64, linux)
	withMaps.module("/my app", base+0x1000, 0x1000, rsds(0, "app"))
	withMaps.set(linuxMaps, []byte("00400000-00401000 r--p 00000000 08:01 7    /my app (deleted)\n00401000-00402000 r-xp 00001000 08:01 7    /my app (deleted)\n"+
		"00500000-00501000 rwxp 00000000 00:00 0\n"))
	withInfo := newDump(amd64, windows)
	withInfo.module("app.exe", base, 0x2000, rsds(0, "app.pdb"))
	region := func(start uint64, protection uint32) []byte {
		return pack(start, start, uint64(0), uint64(0x1000), []uint32{0x1000, protection, 0, 0})
	}
	withInfo.set(memoryInfoList, pack([]uint32{16, 48}, uint64(3), region(base, 2), region(base+0x1000, 0x20), region(generated, 0x40)))
	for _, d := range []*synthetic{withMaps, withInfo} {
		d.thread(1, base+0x1010, stackTop, 1, base+0x1120, 2, generated+8)
		d.thread(2, base+0x1010, stackTop+0x1000, 1, base+0x20)
		result := drop.Resolve(t, nil, d.file(), amd64Symbols)
		caller := result.Stacks[result.Stacks[result.Stacks[result.Samples.Stack[0]].Parent].Parent]
		tt.Equal(t, "frames", frames(result, 0)[:2], []string{"inner context", "middle cfi"})
		tt.Equal(t, "generated code", result.Modules[result.Frames[caller.Frame].Module].Name, "[anonymous code]")
		tt.Mentions(t, frames(result, 1)[1], "callers unknown") // Data is no caller.
	}
}

func TestFalseRecords(t *testing.T) {
	for _, kind := range []uint32{threadList, moduleList, threadNames} {
		d := crashed(amd64, linux, rsds(0, "app"))
		binary.LittleEndian.PutUint32(d.streams[kind], 0xffff_ffff)
		result := drop.Resolve(t, nil, d.file(), amd64Symbols)
		tt.Equal(t, "frames", frames(result, 1), []string{"inner context", "middle cfi", "outer cfi"})
		tt.Mentions(t, result.Warnings, "lists 4294967295")
	}

	d := crashed(amd64, linux, rsds(0, "app"))
	d.module("overlaps", base-0x1000, 0xffff_ffff, nil)
	d.module("wraps", 1<<64-8, 0x1000, nil)
	d.add(memoryList, uint64(1<<64-8), [2]uint32{0xffff_ffff, 40})
	d.set(memory64List, pack([]uint64{2, 1<<64 - 1, 0, 1<<64 - 1, 8, 1<<64 - 1}))
	tt.Equal(t, "overlaps", frames(drop.Resolve(t, nil, d.file(), amd64Symbols), 1), []string{"inner context", "middle cfi", "outer cfi"})

	name := d.text(strings.Repeat("x", 2000))
	for i := range 2000 {
		d.add(moduleList, uint64(i)<<32, uint32(1), [8]byte{}, name, [84]byte{})
	}
	tt.Mentions(t, read(t, d.file()).Warnings, "records overlap")

	loop := symbols("x86_64", "0", "STACK CFI INIT 1000 400 .cfa: $rsp .ra: $rip")
	looped := frames(drop.Resolve(t, nil, crashed(amd64, linux, rsds(0, "app")).file(), loop), 1)
	tt.Equal(t, "a loop ends", len(looped) < 10, true)
}

func TestRefusals(t *testing.T) {
	tooMany := newDump(x86, windows).bytes()
	binary.LittleEndian.PutUint32(tooMany[8:], 1<<30)
	for want, data := range map[string][]byte{
		"has no threads": newDump(x86, windows).bytes(), "number 0x3": newDump(3, macOS).bytes(),
		"1073741824 streams": tooMany, "cut short at 40 of": newDump(x86, windows).bytes()[:40],
	} {
		_, err := minidump.Format.Read(input.Bytes("a.dmp", data), nil)
		tt.Mentions(t, err, want)
	}
}

func TestCuts(t *testing.T) {
	readtest.Cuts(t, minidump.Format, crashed(x86, windows, rsds(1, "app.pdb")).bytes(), nil)
}

func FuzzRead(f *testing.F) {
	withMaps := crashed(arm64, linux, []byte("LEpB"+guid))
	withMaps.set(linuxMaps, []byte("00400000-00402000 r-xp 00000000 08:01 7 /app\n"))
	withMaps.set(crashpadInfo, pack(uint32(1)))
	readtest.Fuzz(f, minidump.Format, crashed(x86, windows, rsds(1, "app.pdb")).bytes(), crashed(amd64, macOS, rsds(0, "app")).bytes(), withMaps.bytes())
}

// The answers are those that come with the dumps. Their Breakpad files record no inlined calls.
func TestRealDumps(t *testing.T) {
	for _, c := range []struct {
		folder, binary, debug, reason string
		innermost                     string
		modules                       []string
	}{
		{
			"windows", "crash.exe", "crash.pdb.xz", "EXCEPTION_ACCESS_VIOLATION_WRITE", "__scrt_common_main_seh():283;invoke_main():78;main(int, char**):35;`anonymous namespace'::start():28",
			[]string{"crash.exe", "crash.exe", "kernel32.dll", "ntdll.dll", "ntdll.dll"},
		},
		{"macos", "crash", "crash.dwarf.xz", "EXC_BAD_ACCESS", "main:32;(anonymous namespace)::start():25;(anonymous namespace)::crash():21", []string{"crash", "libdyld.dylib"}},
		{"linux", "crash", "crash.debug.xz", "SIGSEGV", "main:35;start:27;crash:23", []string{"crash", "libc-2.23.so"}},
	} {
		file := func(name string) input.File { return fixture.Foreign(t, "minidump/"+c.folder+"/"+name) }
		native, converted := drop.Resolve(t, nil, file("mini.dmp"), file(c.binary), file(c.debug)), drop.Resolve(t, nil, file("mini.dmp"), file("crash.sym"))
		tt.Equal(t, "crash", []any{native.Crash.Reason, native.Crash.Address}, []any{c.reason, uint64(0x45)})
		tt.Mentions(t, readtest.Spell(native.Profile, native.Samples.Stack[native.Crash.Crashed]), c.innermost)
		modules, addresses := places(native)
		tt.Equal(t, c.folder, modules[:min(len(c.modules), len(modules))], c.modules)
		_, convertedAddresses := places(converted)
		if c.folder != "macos" { // That Breakpad file has no rules for main.
			tt.Equal(t, c.folder+" with Breakpad's file", convertedAddresses, addresses)
		}
		tt.Equal(t, c.folder+" starts in main", frames(converted, converted.Crash.Crashed)[0], "main context")
	}
}

// main has aligned its stack, so the word above ebp is not its return address.
func TestRealDumpWithNoFrameData(t *testing.T) {
	_, addresses := places(drop.Resolve(t, nil, fixture.Foreign(t, "minidump/windows/mini.dmp"), fixture.Foreign(t, "minidump/windows/crash.exe")))
	tt.Equal(t, "main and its caller", addresses[:2], []uint64{0x2a3d, 0x2d97})
}

// places returns the module and the address of each frame of the crashed thread.
func places(result *symbolicate.Result) (modules []string, addresses []uint64) {
	for stack := result.Samples.Stack[result.Crash.Crashed]; stack != 0; stack = result.Stacks[stack].Parent {
		if frame := result.Frames[result.Stacks[stack].Frame]; frame.Kind != profile.NoAddress {
			modules, addresses = append(modules, result.Modules[frame.Module].Name), append(addresses, frame.Address)
		}
	}
	return modules, addresses
}
