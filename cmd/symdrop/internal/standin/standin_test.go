package standin_test

import (
	"bufio"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/cmd/symdrop/internal/standin"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

const (
	gccDebug   = "program/debug/gcc/demo.debug"
	clangDebug = "program/debug/lld/demo.debug"
)

func TestNames(t *testing.T) {
	for program, want := range map[string]string{
		"/bin/addr2line": "addr2line", "aarch64-linux-gnu-addr2line": "addr2line", "ADDR2LINE.EXE": "addr2line",
		"llvm-addr2line-14": "llvm-addr2line", "x/llvm-symbolizer-14": "llvm-symbolizer", "llvm-symbolizer.exe": "llvm-symbolizer",
		"symdrop": "", "addr2line/symdrop": "",
	} {
		if tool, _ := standin.Named(program); tool.Name != want {
			t.Errorf("%s is %q, want %q", program, tool.Name, want)
		}
	}
}

func TestAddr2lineFlags(t *testing.T) {
	needVersions(t)
	path := fixture.Path(t, gccDebug)
	odd := "\n,\nffffffffffffffff\n1ffffffffffffffff\n0\nzzz\n  0X1A42 tail\n1a42\r\nmain\nmain+0x10\nmain + 9\nface+1\n12g4\n1a42"
	for _, flags := range []string{
		"", "-a", "-f", "-i", "-p", "-s", "-aif", "-iCf", "-pfi", "-afCips", "-r -R -f", "--demangle=gnu-v3 -f", "--demangle=none -f",
		"--addresses --functions --inlines --basenames --pretty-print --demangle", "--func --inl --pretty", "-fa -j .text", "-j .nothing",
	} {
		same(t, code(t, path)+odd, append(strings.Fields("addr2line "+flags), "-e", path)...)
	}
	mustHold(t, same(t, "", "addr2line", "1a42", "-iCfe"+path, "0x1970"), "geom::Vec3")
	same(t, "1a42\n", "addr2line", "--exe="+path)
	same(t, "1\n", "addr2line", "-e", "no-such-file")
	same(t, "1\n", "addr2line", "-e", fixture.Path(t, "program/src/geom.h"))
	same(t, "1\n", "addr2line", "-Z")
	flagFile := filepath.Join(t.TempDir(), "flags")
	check(t, os.WriteFile(flagFile, []byte("-f\r\n-e '"+path+"'\n"), 0o666))
	same(t, "1a42\n", "addr2line", "@"+flagFile)
}

func TestLongSymbolizerFlags(t *testing.T) {
	fixture.Long(t)
	needVersions(t)
	path := fixture.Path(t, clangDebug)
	odd := "\n,\n0xffffffffffffffff\nffff\n12620\n030514\n0x314c tail\n0x314c\r\nCODE 0x314c\nDATA 0x314c\nFRAME 0x1\nCODE\n0x314c"
	for _, command := range []string{
		"", "--no-inlines", "--inlining=false -demangle=false", "--inlining -demangle=false --output-style=JSON", "-apsiC",
		"--functions=none -p", "--functions=short", "-f=none --functions", "--no-demangle --demangle --no-inlines --inlines",
		"--output-style=GNU", "--output-style=GNU --no-inlines -p --print-address", "--output-style=JSON -p --no-inlines",
		"--verbose", "--verbose --output-style=GNU", "--basenames --pretty-print", "--relativenames", "--adjust-vma=0x10 -a",
		"--relative-address --default-arch=x86_64", "--print-source-context-lines=3", "--no-such-flag",
		"llvm-addr2line", "llvm-addr2line -aif", "llvm-addr2line -Cfp",
	} {
		if !strings.HasPrefix(command, "llvm") {
			command = "llvm-symbolizer " + command
		}
		same(t, code(t, path)+odd, append(strings.Fields(command), "--obj="+path)...)
	}
	for _, flag := range []string{"-e=", "--exe="} {
		mustHold(t, same(t, "", "llvm-symbolizer", flag+path, "0x314c", "x"), "std::__adjust_heap")
	}
	for _, flag := range []string{"-exe=", "-obj="} { // Earlier versions took these.
		got, _, _ := ours("", "llvm-symbolizer", flag+path, "0x314c")
		sameText(t, flag, got, same(t, "", "llvm-symbolizer", "-e", path, "0x314c"))
	}
	same(t, "", "llvm-symbolizer", "--output-style=JSON", "-e", path, "0x314c", "x")
	t.Setenv("LLVM_SYMBOLIZER_OPTS", "-p --no-demangle")
	mustHold(t, same(t, "0x314c", "llvm-symbolizer", "--exe", path), "(inlined by) _Z")
}

func TestRequestsThatNameTheirModules(t *testing.T) {
	needVersions(t)
	spaced, fat := place(t, clangDebug, t.TempDir(), "my demo"), fixture.Path(t, "macho/fat/orbit")
	var requests strings.Builder
	for _, module := range []string{`"` + spaced + `"`, "'" + spaced + "'", `"` + spaced + `:x86_64"`, "absent", "absent", t.TempDir()} {
		fmt.Fprintf(&requests, "%[1]s 0x314c\nCODE %[1]s  0x314c\nDATA %[1]s 0x314c\nFRAME %[1]s 0x1\n%[1]s\n", module)
	}
	for arch, others := range map[string][]string{"arm64": {""}, "x86_64": {":i386"}} {
		start := regexp.MustCompile(`(\w+) T __Z`).FindSubmatch(fixture.Bytes(t, "macho/"+arch+"/orbit.nm"))[1]
		for _, suffix := range append(others, ":"+arch) {
			fmt.Fprintf(&requests, "%s%s 0x%s\n", fat, suffix, start)
		}
	}
	for address := range strings.Lines(addresses(t, spaced, elf.SHF_ALLOC, 20)) {
		fmt.Fprintf(&requests, "DATA '%s' %s", spaced, address)
	}
	for _, flags := range []string{"-a", "--output-style=JSON", "--default-arch=arm64"} {
		mustHold(t, same(t, requests.String()+`"unclosed 0x1`, "llvm-symbolizer", flags), "orbit.cpp", "demo::")
	}
}

func TestEveryKindOfFile(t *testing.T) {
	needVersions(t)
	for name, commands := range map[string]string{
		gccDebug:                             "llvm-symbolizer --no-demangle",
		"program/bin/gcc/demo":               "llvm-symbolizer,addr2line -fCi",
		"program/debug/gcc/libgeom.so.debug": "llvm-symbolizer,addr2line -fCi",
		"rust/legacy/books.debug":            "llvm-symbolizer --verbose,addr2line -fi",
		"rust/v0/books.debug":                "llvm-symbolizer --verbose,addr2line -fCi",
		"crash-text/programs/tally_mod.ko":   "addr2line -fi,addr2line -fi -j .init.text",
	} {
		for command := range strings.SplitSeq(commands, ",") {
			same(t, code(t, fixture.Path(t, name)), append(strings.Fields(command), "-e", fixture.Path(t, name))...)
		}
	}
}

func TestFormatsBesidesELF(t *testing.T) {
	needVersions(t)
	for name, args := range map[string]string{
		"pe/orbit.exe":          "--relative-address 0x1010 0x1070",
		"wasm/orbit.debug.wasm": "0x10 0x40",
		"macho/fat/orbit":       "--default-arch=arm64 0x100000340 0x1000003a0",
	} {
		command := append([]string{"llvm-symbolizer", "-e", fixture.Path(t, name)}, strings.Fields(args)...)
		mustHold(t, same(t, "", command...), "orbit::step", "orbit.cpp")
		if _, messages, _ := ours("", command...); messages != "" {
			t.Errorf("%s: %s", name, messages)
		}
	}
}

func TestDebugFilesAreFoundByLinkAndBuildID(t *testing.T) {
	needVersions(t)
	for _, folder := range []string{".", ".debug"} {
		binary := place(t, "program/bin/gcc/demo", t.TempDir(), "demo")
		place(t, clangDebug, filepath.Dir(binary), folder, "demo.debug")
		if stale := same(t, code(t, binary), "addr2line", "-fe", binary); strings.Contains(stale, "main.cpp") {
			t.Error("the debug file of another build was used")
		}
		place(t, gccDebug, filepath.Dir(binary), folder, "demo.debug")
		mustHold(t, same(t, code(t, binary), "addr2line", "-fie", binary), "main.cpp")
		mustHold(t, same(t, code(t, binary), "llvm-symbolizer", "--no-demangle", "-e", binary), "main.cpp")
	}
	binary, store := fixture.Path(t, "program/bin/gcc/demo"), t.TempDir()
	_, id, _ := strings.Cut(string(tabletest.Run(t, store, "readelf", "-n", binary)), "Build ID: ")
	id = id[:40]
	debug := place(t, gccDebug, store, ".build-id", id[:2], id[2:]+".debug")
	mustHold(t, same(t, code(t, binary), "llvm-symbolizer", "--no-demangle", "--debug-file-directory="+store, "-e", binary), "main.cpp")
	// BUILDID: and FILE: came after version 14.
	got, _, _ := ours("BUILDID:"+id+" 0x1a42\nCODE FILE:"+debug+" 0x1a42\n", "llvm-symbolizer", "--debug-file-directory", store)
	sameText(t, "BUILDID:", got, same(t, "0x1a42\n0x1a42\n", "llvm-symbolizer", "-e", debug))
}

func TestLongFlavours(t *testing.T) {
	fixture.Long(t)
	needVersions(t)
	const both, llvm, gnu = "addr2line -afi,llvm-symbolizer -a", "llvm-symbolizer --verbose", "addr2line -afi"
	for _, c := range []struct{ compiler, then, commands string }{
		{"g++ -gdwarf-4", "", both},
		{"g++ -gdwarf-2 -gz", "", both},
		{"g++ -gdwarf-4", "cp a b,dwz -m shared.debug a b", gnu},
		{"i686-linux-gnu-g++", "", both},
		{"aarch64-linux-gnu-g++", "", both},
		{"arm-linux-gnueabihf-g++", "", both},
		{"clang++ -gdwarf-4 -fdebug-info-for-profiling", "", llvm},
		{"clang++ -gsplit-dwarf", "", "llvm-symbolizer"},
		{"clang++ -gsplit-dwarf", "mkdir bin,mv a bin,ln -s bin/a a", "llvm-symbolizer"},
		{"clang++ -gsplit-dwarf -gdwarf-4", "llvm-dwp -e a -o a.dwp,rm main.dwo other.dwo", "llvm-symbolizer"},
	} {
		t.Run(c.compiler+" "+c.then, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			check(t, os.CopyFS(dir, os.DirFS(filepath.Join(fixture.Root(t), "testdata", "flavours"))))
			build := c.compiler + " -std=c++17 -O2 -g -ffreestanding -fno-exceptions -fno-stack-protector -nostdlib main.cpp other.cpp -o a"
			for step := range strings.SplitSeq(strings.TrimSuffix(build+","+c.then, ","), ",") {
				tabletest.Run(t, dir, strings.Fields(step)[0], strings.Fields(step)[1:]...)
			}
			path, err := filepath.EvalSymlinks(filepath.Join(dir, "a"))
			check(t, err)
			for command := range strings.SplitSeq(c.commands, ",") {
				mustHold(t, same(t, code(t, path), append(strings.Fields(command), "-e", path)...), "other.cpp")
			}
		})
	}
}

// A request that is not answered before the next is sent stops this test until it times out.
func TestEachLineIsAnsweredBeforeTheNextComes(t *testing.T) {
	path := fixture.Path(t, gccDebug)
	for command, exchanges := range map[string][][2]string{
		"addr2line -fe " + path: {{",", "??\n??:0\n"}, {strings.Repeat("z", 200_000), "??\n??:0\n"}},
		"llvm-symbolizer": {
			{"CODE absent 0x1", "??\n??:0:0\n\n"}, {`FRAME "` + path + `" 0x1a42`, "??\n\n"}, {"DATA absent 0x1", "??\n0 0\n\n"},
			{"BUILDID:12345678 0x1", "??\n??:0:0\n\n"}, {`TYPE "a" 0x1`, "TYPE \"a\" 0x1\n\n"}, {",", ",\n"},
		},
	} {
		stdin, requests := io.Pipe()
		answers, stdout := io.Pipe()
		tool, _ := standin.Named(strings.Fields(command)[0])
		go func() { tool.Run(host(stdin, stdout, io.Discard), strings.SplitN(command, " ", 3)[1:]); stdout.Close() }()
		reader := bufio.NewReader(answers)
		for _, exchange := range exchanges {
			fmt.Fprintln(requests, exchange[0])
			got := make([]byte, len(exchange[1]))
			_, err := io.ReadFull(reader, got)
			check(t, err)
			sameText(t, command, string(got), exchange[1])
		}
		requests.Close()
		if rest, _ := io.ReadAll(reader); len(rest) > 0 {
			t.Errorf("%s also printed %q", command, rest)
		}
	}
}

func TestACutFileIsRefusedOrAnswered(t *testing.T) {
	whole, path := fixture.Bytes(t, "program/debug/gcc/libgeom.so.debug"), filepath.Join(t.TempDir(), "cut")
	for size := 0; size < len(whole); size += len(whole) / 50 {
		// Overwriting, unlike cutting, leaves the section headers at the end.
		damaged := append([]byte{}, whole...)
		copy(damaged[size:], strings.Repeat("\xff", 64))
		for _, content := range [][]byte{whole[:size], damaged} {
			check(t, os.WriteFile(path, content, 0o666))
			if out, _, code := ours("0x1110\n0x1200\n", "llvm-symbolizer", "-e", path); code != 0 || strings.Count(out, "\n\n") != 2 {
				t.Fatalf("at %d: exit %d, %q", size, code, out)
			}
		}
	}
}
