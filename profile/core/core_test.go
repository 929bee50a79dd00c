package core_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/core"
	"github.com/symdrop/symdrop/profile/internal/readtest"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/coretest"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

func mentions(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("nothing matches %q in:\n%.3000s", pattern, text)
		}
	}
}

// printed returns the default output, and the warnings.
func printed(t *testing.T, result *symbolicate.Result) string {
	return string(drop.Export(t, result, "")) + strings.Join(result.Warnings, "\n")
}

func TestStoredCoresGiveGDBsFrames(t *testing.T) {
	for _, cpu := range []string{"arm64", "arm"} {
		result := drop.Corpus(t, "cores/"+cpu+".core.zst", "cores/tiny-"+cpu)
		var got, want []string
		for _, m := range regexp.MustCompile(`(\w+) \(.*\) at .*(tiny.c:\d+)`).FindAllSubmatch(fixture.Bytes(t, "cores/"+cpu+".truth.txt"), -1) {
			want = append(want, fmt.Sprintf("%s %s", m[1], m[2]))
		}
		calls, found := callsOf(result.Profile, 0)
		for _, c := range calls {
			got = append(got, c.function+" "+c.line)
		}
		if len(want) != 6 || !slices.Equal(got, want) || slices.Max(found) != profile.FoundByCFI {
			t.Errorf("%s has %v, found as %v; want %v by rules", cpu, got, found, want)
		}
		mentions(t, printed(t, result), `^tiny-arm\w* \(pid \d+\) crashed with SIGSEGV`, `#1 +twice at \S*tiny.c:9 .* \[inlined\] \[guessed\]\n`)
	}
}

func TestAMissingProgramIsAskedFor(t *testing.T) {
	mentions(t, printed(t, drop.Corpus(t, "cores/arm.core.zst")), `#0 +\?\? \(tiny-arm\+0xfe\)\n +\[callers unknown: needs tiny-arm\]`)
}

func TestAFaultTellsItsAddress(t *testing.T) {
	files := coretest.Make(t, coretest.Recipe{Source: "crash.c", Argument: "threads", Flags: "-O0"}).Files(t)
	mentions(t, printed(t, drop.Resolve(t, nil, files[0], files[1:]...)),
		`^program \(pid \d+\) crashed with SIGSEGV at address 0x45: nothing is mapped at that address.\n\nThread \d+ \(crashed\):\n  #0 +store `,
		`3 threads with the same stack`)
}

func TestADebugFileAloneNamesTheCallerOfAbort(t *testing.T) {
	c := coretest.Make(t, coretest.Recipe{Source: "crash.c", Argument: "abort", Flags: "-O0"})
	debug := c.Program + ".debug"
	if err := exec.CommandContext(t.Context(), fixture.Tool(t, "objcopy"), "--only-keep-debug", c.Program, debug).Run(); err != nil {
		t.Fatal(err)
	}
	mentions(t, printed(t, drop.Resolve(t, nil, fixture.Disk(t, c.Path), fixture.Disk(t, debug))),
		`(?s)give_up at \S+crash.c:22 [^\n]*doubtful\]\n.* run at \S+crash.c:90 .* main at \S+crash.c:100 `, `searched for callers.* libc.so.6; add the binary`)
}

func TestAnOverflowIsFoldedAndKeepsItsEnds(t *testing.T) {
	files := coretest.Make(t, coretest.Recipe{Source: "crash.c", Argument: "overflow", Flags: "-O0"}).Files(t)
	text := printed(t, drop.Resolve(t, nil, files[0], files[1:]...))
	// 8 MiB of stack hold just under 524,288 frames of 16 bytes.
	mentions(t, text, `the 2 frames above repeat \d{5} more times`, `\[45\d{4} frames left out\]`, `#52\d{4} run at .*\n  #52\d{4} main at `)
	if lines := strings.Count(text, "\n"); lines > 25 {
		t.Errorf("the text has %d lines", lines)
	}
}

func TestCompressedCoresReadAsPlainOnes(t *testing.T) {
	plain := unpacked(t, "cores/arm64.core.zst")
	program := fixture.File(t, "cores/tiny-arm64")
	want := printed(t, drop.Resolve(t, nil, input.Bytes("core", plain), program))
	for _, tool := range []string{"xz", "zstd", "lz4"} {
		packer := exec.CommandContext(t.Context(), fixture.Tool(t, tool), "-c")
		packer.Stdin = bytes.NewReader(plain)
		packed, err := packer.Output()
		if err != nil {
			t.Fatal(err)
		}
		if file := input.Bytes("core.tiny.0.1", packed); tool == "lz4" {
			mentions(t, drop.Session(t, nil, file).Files()[0].Message, "LZ4 file.*Unpack it")
		} else if got := printed(t, drop.Resolve(t, nil, file, program)); got != want {
			t.Errorf("with %s:\n%s\nwant\n%s", tool, got, want)
		}
	}
}

func unpacked(t testing.TB, name string) []byte {
	data, err := os.ReadFile(fixture.Path(t, name))
	if err == nil {
		data, err = io.ReadAll(input.Bytes(name, data).Stream())
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// A synthetic is an x86-64 core whose one thread is in generated code, with frame pointers that lead to /bin/a.
type synthetic struct {
	signal, fileCount uint64
	stack             []uint64
	// extra has the address, offset and size of further segments.
	extra [][3]uint64
}

const stackAt = 0x8000

func newSynthetic() synthetic {
	return synthetic{signal: 11, fileCount: 1, stack: []uint64{stackAt + 16, 0x5020, 0, 0x1030}}
}

func pack(values ...any) (data []byte) {
	for _, value := range values {
		data, _ = binary.Append(data, binary.LittleEndian, value) // All are of fixed size.
	}
	return data
}

func (s synthetic) bytes() []byte {
	note := func(kind uint32, body []byte) []byte {
		return pack(uint32(5), uint32(len(body)), kind, []byte("CORE\x00\x00\x00\x00"), body)
	}
	status := [42]uint64{1: s.signal << 32, 4: 77, 14 + 4: stackAt, 14 + 16: 0x5010, 14 + 19: stackAt}
	notes := pack(note(1, pack(status)), note(0x46494c45, pack([]uint64{s.fileCount, 0x1000, 0x1000, 0x2000, 0}, []byte("/bin/a\x00\x00"))))
	count := uint64(3 + len(s.extra))
	notesAt := 64 + 56*count
	data := pack([]byte("\x7fELF\x02\x01\x01"), [9]byte{}, []uint16{4, 62, 1, 0}, []uint64{0, 64, 0}, []uint16{0, 0, 64, 56, uint16(count), 0, 0, 0})
	segment := func(kind, flags uint32, address, offset, held, size uint64) {
		data = pack(data, kind, flags, []uint64{offset, address, 0, held, size, 0})
	}
	segment(4, 0, 0, notesAt, uint64(len(notes)), 0)
	segment(1, 7, 0x5000, 0, 0, 0x1000)
	segment(1, 6, stackAt, notesAt+uint64(len(notes)), 8*uint64(len(s.stack)), 0x1000)
	for _, extra := range s.extra {
		segment(1, 6, extra[0], extra[1], extra[2], extra[2])
	}
	return pack(data, notes, s.stack)
}

func TestOddCoresGiveWhatTheyHold(t *testing.T) {
	const sound = `#0 +\?\? \(0x5010 in \[anonymous code\]\)\n +#1 +\?\? \(0x5020 [^\n]*\n +#2 +\?\? \(a\+0x30\)\n +\[callers unknown: needs a\]`
	for name, c := range map[string]struct {
		change func(*synthetic)
		want   string
	}{
		"sound":                {func(*synthetic) {}, `(?s)crashed with SIGSEGV: .*Thread 77 \(crashed\):\s+` + sound},
		"stopped by gdb":       {func(s *synthetic) { s.signal = 19 }, `(?s)without a crash.*Thread 77:\s+` + sound},
		"looping stack":        {func(s *synthetic) { s.stack[0] = stackAt }, `#1 [^\n]*\n +\[callers unknown: `},
		"false count":          {func(s *synthetic) { s.fileCount = 1 << 61 }, `(?s)#1 .*list of mapped files at offset 0x\w+ is damaged`},
		"overlapping segments": {func(s *synthetic) { s.extra = [][3]uint64{{stackAt + 8, 0, 64}, {^uint64(7), 0, 64}} }, sound},
		"segment past the end": {func(s *synthetic) { s.extra = [][3]uint64{{1 << 32, 1 << 40, ^uint64(0)}} }, `(?s)` + sound + `.*is cut off`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSynthetic()
			c.change(&s)
			mentions(t, printed(t, drop.Resolve(t, nil, input.Bytes("core", s.bytes()))), c.want)
		})
	}
}

// A sparse file has zeros after its head, and counts the bytes that are read.
type sparse struct {
	head []byte
	read int
}

func (s *sparse) ReadAt(p []byte, offset int64) (int, error) {
	clear(p[copy(p, s.head[min(offset, int64(len(s.head))):]):])
	s.read += len(p)
	return len(p), nil
}

func TestAHugeCoreIsReadByRange(t *testing.T) {
	const size = 10 << 30
	s := newSynthetic()
	s.extra = [][3]uint64{{1 << 40, 4096, size - 4096}}
	content := &sparse{head: s.bytes()}
	mentions(t, printed(t, drop.Resolve(t, nil, input.File{Name: "core", Size: size, ReaderAt: content})), `#2 +\?\? \(a\+0x30\)`)
	if content.read > 1<<20 {
		t.Errorf("%d bytes were read", content.read)
	}
}

func TestCutAtAnyByte(t *testing.T) {
	readtest.Cuts(t, core.Format, newSynthetic().bytes(), nil)
	whole := unpacked(t, "cores/arm64.core.zst")
	result := drop.Resolve(t, nil, input.Bytes("core", whole[:len(whole)/2]), fixture.File(t, "cores/tiny-arm64"))
	mentions(t, printed(t, result), `#0 +store at`, `beyond the recorded stack`, `cut off after \d+ of its \d+ bytes`)
}

func TestOtherCPUsAreRefused(t *testing.T) {
	data := newSynthetic().bytes()
	data[18] = 243
	_, err := core.Format.Read(input.Bytes("core", data), nil)
	mentions(t, fmt.Sprint(err), "not of x86-64, x86, arm64 or 32-bit ARM")
}

func FuzzCore(f *testing.F) {
	readtest.Fuzz(f, core.Format, newSynthetic().bytes(), unpacked(f, "cores/arm.core.zst"))
}

func TestASmashedStackKeepsTheFramesBeyondIt(t *testing.T) {
	files := coretest.Make(t, coretest.Recipe{Source: "smash.c", Flags: "-O0 -fstack-protector-all", Text: `
		void smash(void) { char room[8]; for (volatile int i = 0; i < 32; i++) room[i] = 'A'; }
		void lost(void) { smash(); }
		void beyond(void) { lost(); }
		int main(void) { beyond(); }`}).Files(t)
	mentions(t, printed(t, drop.Resolve(t, nil, files[0], files[1])), `smash at .*\n.* beyond at .*doubtful\]\n.* main at `)
}

func TestDamageIsNoFaultOfOurs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, cpu := range []string{"arm64", "arm"} {
		whole, program := unpacked(t, "cores/"+cpu+".core.zst"), fixture.File(t, "cores/tiny-"+cpu)
		var used []int
		for at, value := range whole {
			if value != 0 && at >= 20 {
				used = append(used, at)
			}
		}
		for try := range 200 {
			data := slices.Clone(whole)
			for range 1 + try%8 {
				data[used[random.IntN(len(used))]+random.IntN(2)-1] = byte(random.Uint32())
			}
			_, err := drop.Session(t, nil, input.Bytes("core", data), program).Resolve("core")
			if said := fmt.Sprint(err); strings.Contains(said, "runtime error") || strings.Contains(said, "does not exist") {
				t.Fatalf("%s, try %d: %v", cpu, try, err)
			}
		}
	}
}
