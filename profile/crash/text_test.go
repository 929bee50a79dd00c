package crash_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/crash"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

const (
	gccDebug  = "program/debug/gcc/demo.debug"
	asanDebug = "program/debug/asan/demo.debug"
	asanID    = "(BuildId: 1ddb341d6c4aa4cd1e6d6ba4b77c912211cc060a)"
	dSYM      = "macho/stripped/orbit.dSYM/Contents/Resources/DWARF/orbit"
	images    = "Binary Images:\n0x104a58000 - 0x104a5bfff orbit arm64  <" + arm64UUID + "> /var/orbit\n"
	ipsImages = `,"usedImages":[{"base":4372922368,"size":16384,"uuid":"` + arm64UUID + `","name":"orbit"}]}`
	ipsReport = "{\"bug_type\":\"309\"}\n" + `{"lastExceptionBacktrace" : [ {"imageOffset":856,"imageIndex":0} ],"asiBacktraces":["x\n0   orbit  0x0000000104a58358 orbit + 856"]` + ipsImages
)

// The names and lines are those of the corpus's truth files.
var reprints = []struct {
	name, symbols string
	settings      input.Settings
	text, want    string
}{
	{"glibc in a log", gccDebug, nil,
		"May 1 app[7]: \xff died\r\nMay 1 app[7]: /opt/my app/demo(+0x1D5E)[0x55b4e293fd5e]\r\nMay 1 app[7]: libx.so(+0x10) [0x7010]",
		"May 1 app[7]: \xff died\r\nMay 1 app[7]: /opt/my app/demo(+0x1D5E)[0x55b4e293fd5e] in demo::check(int) at src/main.cpp:63 [inlined] [guessed]\r\n" +
			"May 1 app[7]: /opt/my app/demo(+0x1D5E)[0x55b4e293fd5e] in demo::on_leaf_bt(int) at src/main.cpp:65 [guessed]\r\nMay 1 app[7]: libx.so(+0x10) [0x7010]"},
	{"glibc with no load bias", gccDebug, nil, "./demo() [0x1d12]\n", "./demo() [0x1d12] in demo::dump_and_exit() at src/main.cpp:55 [guessed]\n"},
	{"AddressSanitizer", asanDebug, nil,
		"    #0 0x562cc85620ac  (/a/demo+0xe30ac) " + asanID + "\n    #1 0x10  (<unknown module>)\n",
		"    #0 0x562cc85620ac in int demo::peek<int>(int const*) src/main.cpp:67 [inlined] (/a/demo+0xe30ac) " + asanID + "\n" +
			"    #0 0x562cc85620ac in demo::on_leaf_uaf(int) src/main.cpp:68 (/a/demo+0xe30ac) " + asanID + "\n    #1 0x10  (<unknown module>)\n"},
	{"ThreadSanitizer", asanDebug, nil,
		"    #0 <null> <null> (demo+0xe34f8) " + asanID + "\n", "    #0 main src/main.cpp:78 (demo+0xe34f8) " + asanID + "\n"},
	{"another build", gccDebug, nil, "#0 0x1d5d  (/a/demo+0x1d5d) " + asanID + "\n", "#0 0x1d5d  (/a/demo+0x1d5d) " + asanID + "\n"},
	{"a library in a package", "b2g/symbols/liborbit.so", nil,
		"F/DEBUG ( 12): #01 pc 0000027d  /data/base.apk!liborbit.so (offset 0x4000) (orbit::step(unsigned)+12)\n",
		"F/DEBUG ( 12): #01 pc 0000027d  /data/base.apk!liborbit.so (offset 0x4000) (orbit::step(unsigned int)+12) at orbit.cpp:36 [guessed]\n"},
	{"an Apple thread", dSYM, nil,
		"Thread 0 Crashed:\n0   ???  \t0x0000000000000000 0 + 0\n1   orbit  \t0x0000000104a58358 0x104a58000 + 856\n" + images,
		"Thread 0 Crashed:\n0   ???  \t0x0000000000000000 0 + 0\n1   orbit  \t0x0000000104a58358 orbit::step(unsigned int) + 32 (orbit.cpp:36)\n" + images},
	{"an Apple exception", dSYM, nil,
		"Last Exception Backtrace:\n(0x180001000 0x104a58358)\n\nThread 0:\n0   libx  0x0000000180001000 0x180000000 + 4096\n" + images,
		"Last Exception Backtrace:\n(0x180001000 0x104a58358)\n    0x104a58358 orbit::step(unsigned int) + 32 (orbit.cpp:36)\n\nThread 0:\n0   libx  0x0000000180001000 0x180000000 + 4096\n" + images},
	{"an Apple backtrace in a log", dSYM, nil,
		"12:00:01 App[1:2] 3   orbit    0x0000000104a58358 orbit + 856\n",
		"12:00:01 App[1:2] 3   orbit    0x0000000104a58358 orbit::step(unsigned int) + 32 (orbit.cpp:36) [guessed]\n"},
	{"an .ips report", dSYM, nil,
		ipsReport,
		"{\"bug_type\":\"309\"}\n" + `{"lastExceptionBacktrace" : [ {"imageOffset":856,"imageIndex":0,"symbol":"orbit::step(unsigned int)","symbolLocation":32,` +
			`"sourceFile":"orbit.cpp","sourceLine":36} ],"asiBacktraces":["x\n0   orbit  0x0000000104a58358 orbit::step(unsigned int) + 32 (orbit.cpp:36)"]` + ipsImages},
	{"a trap", "wasm/orbit.debug.wasm", nil,
		"    at wasm://wasm/fb103512:wasm-function[4]:0x15e\n    at run (/a.js:5:25)\n",
		"    at wasm://wasm/fb103512:wasm-function[4]:0x15e in orbit::fail(unsigned int) at orbit.cpp:42 [guessed]\n    at run (/a.js:5:25)\n"},
	{"a trap through two modules", "wasm/orbit.debug.wasm", nil,
		" at wasm://wasm/1:wasm-function[4]:0x15e\n at wasm://wasm/2:wasm-function[4]:0x15e\n",
		" at wasm://wasm/1:wasm-function[4]:0x15e\n at wasm://wasm/2:wasm-function[4]:0x15e\n"},
	{"link-time addresses", gccDebug, nil, "0x1d11\n0x10\n", "0x1d11 in demo::dump_and_exit() at src/main.cpp:55 [guessed]\n0x10\n"},
	{"a static program's backtrace", gccDebug, nil, "[0x1d12]\n", "[0x1d12] in demo::dump_and_exit() at src/main.cpp:55 [guessed]\n"},
	{"a load address in the list", dSYM, nil,
		"load address: 0x104a58000\n104a58357\n", "load address: 0x104a58000\n104a58357 in orbit::step(unsigned int) at orbit.cpp:36 [guessed]\n"},
	{"return addresses on one line", gccDebug, input.Settings{"load-address": "55b4e293e000", "return-addresses": "all"},
		"0x10, 0x55b4e293fd12\n", "0x10, 0x55b4e293fd12\n    0x55b4e293fd12 in demo::dump_and_exit() at src/main.cpp:55 [guessed]\n"},
}

func TestReprint(t *testing.T) {
	for _, c := range reprints {
		resolve := func(text string) string {
			return string(drop.Export(t, drop.Resolve(t, c.settings, input.Bytes("-", []byte(text)), fixture.File(t, c.symbols)), ""))
		}
		got := resolve(c.text)
		if got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, c.want)
		}
		if again := resolve(got); again != got && !strings.Contains(got, "\n    0x") {
			t.Errorf("%s: resolving the result again gives\n%s", c.name, again)
		}
	}
}

func TestInterruptedFrameIsNotSteppedBack(t *testing.T) {
	const listing = "0000000000001100 T handler\n00000000000011e0 T before\n00000000000011ec T boom\n0000000000001200 D data\n"
	for middle, want := range map[string]string{
		"/lib/libc.so.6(+0x3c050)[0x7fad46797050]":                   "in boom",
		"linux-vdso.so.1(__kernel_rt_sigreturn+0x0)[0xffff9d1f67dc]": "in boom",
		"/lib/libc.so.6(+0x3c055)[0x7fad46797055]":                   "in before",
	} {
		text := "./app(+0x11b1)[0x561a66b851b1]\n" + middle + "\n./app(+0x11ec)[0x561a66b851ec]\n"
		result := drop.Resolve(t, nil, input.Bytes("-", []byte(text)), input.Bytes("app.nm", []byte(listing)))
		if got := string(drop.Export(t, result, "")); !strings.Contains(got, want) {
			t.Errorf("want %q in\n%s", want, got)
		}
	}
}

func TestTrampolineOfAStaticProgramIsFoundByItsSymbol(t *testing.T) {
	listing := input.Bytes("app.nm", []byte("00401000 00000020 t handler\n00401020 00000010 T before\n00401030 00000008 T crash\n"+
		"00401038 00000018 T main\n00401050 00000008 T next\n00401060 t __restore_rt\n00401070 00000010 T last\n"))
	result := drop.Resolve(t, nil, input.Bytes("bt.txt", []byte("[0x401010]\n[0x401060]\n[0x401030]\n[0x401050]\n")), listing)
	const want = "main;crash;__restore_rt;handler 1\n"
	if got := string(drop.Export(t, result, "folded")); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTwoLinkageNamesFindOneDemangledSymbol(t *testing.T) {
	listing := input.Bytes("app.nm", []byte("00001000 00000020 T Box::Box()\n00001020 00000010 T main\n"))
	trace := input.Bytes("bt.txt", []byte("./app(_ZN3BoxC1Ev+0x5)[0x555555555005]\n./app(_ZN3BoxC2Ev+0x9)[0x555555555009]\n"))
	var got []uint64
	for _, frame := range drop.Resolve(t, nil, trace, listing).Frames[1:] {
		got = append(got, frame.Resolved.FuncStart)
	}
	if !slices.Equal(got, []uint64{0x1000, 0x1000}) {
		t.Errorf("the functions start at %#x", got)
	}
}

func TestStaticBacktraceInALog(t *testing.T) {
	listing := input.Bytes("app.nm", []byte("00401000 00000020 t fail\n00401020 00000010 T run\n00401030 00000020 T main\n"))
	const log = "app[7]: up\napp[7]: died\napp[7]: [0x401010]%s\napp[7]: [0x401030]%s\napp[7]: [0x401040]%s\napp[7]: down\n"
	result := drop.Resolve(t, nil, input.Bytes("app.log", fmt.Appendf(nil, log, "", "", "")), listing)
	want := fmt.Sprintf(log, " in fail [guessed]", " in run [guessed]", " in main [guessed]")
	if got := string(drop.Export(t, result, "text")); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestProcessAddressesAskForTheLoadAddress(t *testing.T) {
	if said := drop.Said(drop.Resolve(t, nil, input.Bytes("list", []byte("0x55b4e293fd5e\n")))); !strings.Contains(said, "load address") {
		t.Errorf("it says %q", said)
	}
}

func TestAMemoryMapPlacesAListOfAddresses(t *testing.T) {
	maps := input.Bytes("maps", []byte("55b4e293e000-55b4e293f000 r--p 00000000 08:01 1 /opt/demo\n55b4e293f000-55b4e2941000 r-xp 00001000 08:01 1 /opt/demo\n"))
	result := drop.Resolve(t, nil, input.Bytes("list", []byte("0x55b4e293fd12\n")), maps, fixture.File(t, gccDebug))
	if got := string(drop.Export(t, result, "text")); !strings.Contains(got, " in demo::dump_and_exit() at ") {
		t.Errorf("got %q", got)
	}
}

func TestAListingDoesNotReplaceLines(t *testing.T) {
	const text = "#0 0x1d5d in inner a.cpp:1 [inlined] (/a/demo+0x1d5d)\n#0 0x1d5d in outer a.cpp:2 (/a/demo+0x1d5d)\n"
	result := drop.Resolve(t, nil, input.Bytes("-", []byte(text)), fixture.File(t, "program/debug/gcc/demo.nm"))
	if got := string(drop.Export(t, result, "")); got != text || len(framesOf(result.Profile)) != 1 {
		t.Errorf("got %d frames in\n%s", len(framesOf(result.Profile)), got)
	}
}

func TestSavedForms(t *testing.T) {
	for _, c := range [][2]string{
		{string(fixture.Bytes(t, "glibc-backtrace/gcc.txt")), gccDebug},
		{string(fixture.Bytes(t, "asan/report.txt")), asanDebug},
		{string(fixture.Bytes(t, "wasm/trap.txt")), "wasm/orbit.debug.wasm"},
		{ipsReport, dSYM},
		{"0x1d11\n0x1d5d\n", gccDebug},
	} {
		folded := func(data []byte) string {
			var stacks []string
			p := drop.Resolve(t, nil, input.Bytes("crash.txt", data), fixture.File(t, c[1]))
			for _, stack := range p.Samples.Stack {
				for _, site := range p.AppendSites(nil, stack) {
					stacks = append(stacks, p.FuncName(site.Func))
				}
				stacks = append(stacks, "\n")
			}
			return strings.Join(stacks, ";")
		}
		want := folded([]byte(c[0]))
		forms := fixture.Saved(c[0])
		forms["CR"] = []byte(strings.ReplaceAll(c[0], "\n", "\r"))
		for form, data := range forms {
			if got := folded(data); got != want {
				t.Errorf("%s: got\n%s\nwant\n%s", form, got, want)
			}
		}
	}
}

func TestSniff(t *testing.T) {
	const frame = "./demo(+0x1d12) [0x55b4e293fd12]\n"
	for _, c := range []struct {
		name, text string
		want       *profile.Format
	}{
		{"app.log", strings.Repeat("all is well\n", 10_000) + frame, &crash.LogFormat},
		{"notes.md", frame, nil},
		{"crash_test.go", frame, nil},
		{"dump.txt", "buffer[0x10]\nvalue at [0x7ffd0000] is 3\n#0  0x0000555555555131 in main () at a.c:3\n", nil},
		{"list", "$ cat list\n0x401000\n0x401020\n", &crash.AddressesFormat},
		{"typed", "$ cd logs\n$ cat list\n0x401000\n", &crash.AddressesFormat},
		{"pasted", "$ cat list\n0x401000\n0x401020\nme@host:~$ ", &crash.AddressesFormat},
		{"static.log", "crashed\nbacktrace:\n[0x401000]\n[0x401020]\n[0x401040]\nAborted\n", &crash.LogFormat},
		{"heap.log", "started\nfreed [0x401000]\nfreed [0x401020]\nfreed [0x401040]\n", nil},
		{"ranges.def", "// 0x2002 - 0x2010 conflict with others\nA(0x2003, b)\nA(0x2004, c)\n", nil},
		{"disassembly.txt", "call 0x1030 <work+0x430>\nmov [rbp+0x410], eax\njmp 0x1080 <work+0x480>\nlea rax, [rip+0x2ee5]\n", nil},
		{"steps.txt", "1# eggs in stock\n2# flour in stock\n#1 mix (well)\n#2 bake (hot)\n 0: off\n 1: on\n at 0x10: start\n", nil},
		{"threads", "threadcreate profile: total 2\n1 @ 0x44cb3 0x45045\n1 @ 0x44cb3 0x45b6c\n", nil},
		{"trace.3", ".TH trace 3\n" + frame, nil},
		{"other.txt", "1. libx.so+0x302f\n2. libx.so+0x3045\n", &crash.LogFormat},
		{"years", "1999\n2024\n", nil},
		{"words", "face\ndecade\n", nil},
		{"perf-1.map", "7f00 10 abc\n", nil},
	} {
		head, _ := input.Bytes(c.name, []byte(c.text)).Head()
		for _, format := range []*profile.Format{&crash.Format, &crash.LogFormat, &crash.AddressesFormat} {
			if format.Sniff(head) != (format == c.want) {
				t.Errorf("%s is a %s: %v", c.name, format.Name, format != c.want)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	for name, text := range map[string]string{
		"line":   "./demo() [0x1d12]\n" + strings.Repeat("x", 17<<20),
		"stack":  strings.Repeat("a() [0x1]\n", 65_537),
		"joined": strings.Repeat("a() [0x1]#012#012", 60_000),
		"inline": strings.Repeat("a() [0x1] in f [inlined]\n", 1030),
	} {
		if _, err := crash.Format.Read(input.Bytes(name, []byte(text)), nil); !errors.Is(err, input.ErrLimit) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range reprints {
		f.Add([]byte(c.text))
		f.Add([]byte(c.want))
	}
	for _, c := range allCases(f) {
		if len(c.text) < 5000 {
			f.Add([]byte(c.text))
			f.Add([]byte(pastings["JSON field"](c.text)))
			f.Add([]byte(strings.Join(strings.Fields(c.text), " ")))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file := input.Bytes("fuzz", data)
		text, _ := io.ReadAll(file.Text())
		// Those are kept from the terminal.
		hasControls := strings.ContainsFunc(string(text), func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) })
		for _, format := range []profile.Format{crash.Format, crash.LogFormat, crash.AddressesFormat} {
			head, _ := file.Head()
			format.Sniff(head)
			p, err := format.Read(file, nil)
			if err != nil && strings.Contains(err.Error(), "does not exist") {
				t.Fatalf("the profile breaks a rule of the model: %v", err)
			} else if err != nil {
				continue
			}
			var same strings.Builder
			if err := crash.Export.Write(&same, p); err != nil || same.String() != string(text) && !hasControls {
				t.Fatalf("with no symbols the text becomes %q, %v", same.String(), err)
			}
			if err := crash.Export.Write(io.Discard, allNamed(p)); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// allNamed returns a copy of p in which symbols have named every frame that has a module.
func allNamed(p *profile.Profile) *profile.Profile {
	named := *p
	named.Frames, named.Modules = slices.Clone(p.Frames), slices.Clone(p.Modules)
	named.Sites = append(slices.Clip(p.Sites), profile.Site{Line: 1})
	for id := range named.Frames {
		named.Frames[id].Site = profile.SiteID(len(p.Sites))
	}
	for id := 1; id < len(named.Modules); id++ {
		named.Modules[id].Report.Files = []string{"symbols"}
	}
	return &named
}
