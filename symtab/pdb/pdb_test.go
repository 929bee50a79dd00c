package pdb_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/pdb"
	"github.com/symdrop/symdrop/testdata/fixture"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

// orbitStreams returns the streams of the corpus's PDB. Each fits in one block.
func orbitStreams(t testing.TB) (streams [][]byte) {
	data := fixture.Bytes(t, "pe/orbit.pdb")
	word := func(data []byte, i int) int { return int(binary.LittleEndian.Uint32(data[4*i:])) }
	block := func(number int) []byte { return data[4096*number:] }
	directory := block(word(block(word(data, 13)), 0))
	next := 1 + word(directory, 0)
	for i := range word(directory, 0) {
		var stream []byte
		if size := word(directory, 1+i); size > 0 {
			stream, next = slices.Clone(block(word(directory, next))[:size]), next+1
		}
		streams = append(streams, stream)
	}
	return streams
}

// scatter writes streams in small blocks, each stream's from last to first.
func scatter(streams [][]byte) []byte {
	const blockSize = 512
	data := make([]byte, blockSize)
	store := func(stream []byte) (numbers []uint32) {
		for _, block := range slices.Backward(slices.Collect(slices.Chunk(stream, blockSize))) {
			numbers = slices.Insert(numbers, 0, uint32(len(data)/blockSize))
			data = append(append(data, block...), make([]byte, blockSize-len(block))...)
		}
		return numbers
	}
	var sizes, blocks []uint32
	for _, stream := range streams {
		sizes, blocks = append(sizes, uint32(len(stream))), append(blocks, store(stream)...)
	}
	directory := tt.Pack(binary.LittleEndian, uint32(len(streams)), sizes, blocks)
	list := store(tt.Pack(binary.LittleEndian, store(directory)))
	copy(data, tt.Pack(binary.LittleEndian, []byte("Microsoft C/C++ MSF 7.00\r\n\x1aDS\x00\x00\x00"),
		[]uint32{blockSize, 1, uint32(len(data) / blockSize), uint32(len(directory)), 0}, list))
	return data
}

// The streams of the corpus's PDB, as llvm-pdbutil numbers them.
const infoStream, debugStream, objectStream = 1, 3, 11

func open(t *testing.T, streams [][]byte) *tt.Opened {
	t.Helper()
	return tt.Open(t, pdb.Format, input.Bytes("orbit.pdb", scatter(streams)))
}

func TestTruth(t *testing.T) {
	for _, o := range []*tt.Opened{tt.Open(t, pdb.Format, fixture.File(t, "pe/orbit.pdb")), open(t, orbitStreams(t))} {
		tt.ReadTruth(t, "pe/truth.json").CheckFrames(t, o, "orbit.exe", 0x140000000, nil)
		tt.Equal(t, "ids", o.IDs, []symtab.ID{{Debug: "76101ACACBB62A1E4C4C44205044422E1"}})
		tt.Equal(t, "arch", o.Arch, "x86_64")
		tt.CheckBoundaries(t, o, 0xf00, 0x1200)
	}
}

func TestAge(t *testing.T) {
	streams := orbitStreams(t)
	streams[infoStream][8], streams[debugStream][8] = 0x1f, 0x1a
	tt.Equal(t, "the debug stream's", open(t, streams).IDs[0].Debug[32:], "1A")
	streams[debugStream][8] = 0
	tt.Equal(t, "the info stream's", open(t, streams).IDs[0].Debug[32:], "1F")
}

func TestPublicsAlone(t *testing.T) {
	streams := orbitStreams(t)
	const firstObjectStream = 64 + 34
	binary.LittleEndian.PutUint16(streams[debugStream][firstObjectStream:], 0xffff)
	tt.Equal(t, "symbols", tt.Symbols(t, open(t, streams))[4:], []string{
		"10c0+23 public start", "10f0+4b public ??$integrate@I@orbit@@YAII@Z", "1140+4b public ??$integrate@_K@orbit@@YA_KI@Z",
	})
}

func TestRearrangedCodeIsRefused(t *testing.T) {
	streams := orbitStreams(t)
	const extraStreams, addressMap = 11, 3
	debug := streams[debugStream]
	binary.LittleEndian.PutUint16(debug[len(debug)-2*(extraStreams-addressMap):], objectStream)
	o := open(t, streams)
	tt.Equal(t, "answer", tt.Chain(t, o, 0x1000), "")
	tt.Mentions(t, o.Notes, "dump_syms")
}

// Microsoft's compiler gives a length and an offset in one annotation, which clang never does.
func TestAnnotationWithLength(t *testing.T) {
	streams := orbitStreams(t)
	streams[objectStream] = bytes.Replace(streams[objectStream],
		[]byte("\x06\x02\x03\x20\x06\x02\x03\x16\x04\x03"), []byte("\x0c\x02\x10\x06\x03\x0c\x03\x09\x00\x00"), 1)
	o := open(t, streams)
	for addr, want := range map[uint64]uint32{0x10ff: 22, 0x1100: 14, 0x1101: 14, 0x1102: 22, 0x1109: 13, 0x110b: 13, 0x110c: 22} {
		tt.Equal(t, "innermost line", tt.Lookup(t, o, addr)[0].Frames[0].Line, want)
	}
}

func TestParameters(t *testing.T) {
	const source = `namespace n {
enum class E { a };
union U;
struct S { int m(S &&, const S &) const; int m(volatile int *); };
int S::m(S &&, const S &) const { return 1; }
int S::m(volatile int *) { return 2; }
int f(E, U *, const char *const *, wchar_t, ...) { return 3; }
int g(int (*)(char), int S::*, void (S::*)() const, decltype(nullptr)) { return 4; }
}
`
	dir := t.TempDir()
	tt.Equal(t, "error", os.WriteFile(filepath.Join(dir, "a.cpp"), []byte(source), 0o600), nil)
	tt.Run(t, dir, "clang", "--target=i686-pc-windows-msvc", "-g", "-gcodeview", "-gcolumn-info", "-c", "a.cpp", "-o", "a.obj")
	tt.Run(t, dir, "lld-link", "/debug", "/dll", "/noentry", "/nodefaultlib", "/out:a.dll", "a.obj")
	o := tt.Open(t, pdb.Format, fixture.Disk(t, filepath.Join(dir, "a.pdb")))
	index, _ := o.Symbols()
	var got []tt.Place
	for symbol := range index.All() {
		frame := tt.Lookup(t, o, symbol.Start)[0].Frames[0]
		got = append(got, tt.Place{Function: frame.Name, Line: frame.Line})
	}
	tt.Equal(t, "functions", got, []tt.Place{
		{Function: "n::S::m(n::S&&, n::S const&) const", Line: 5},
		{Function: "n::S::m(int volatile*)", Line: 6},
		{Function: "n::f(n::E, n::U*, char const* const*, wchar_t, ...)", Line: 7},
		{Function: "n::g(int (*)(char), int n::S::*, void (n::S::*)() const, std::nullptr_t)", Line: 8},
	})
}

// clang spells the names out, so MSVC's {ctor} and {dtor} are put in the place of two of their length.
func TestInlinedConstructorsHaveTheirClassName(t *testing.T) {
	const source = `volatile int sink;
namespace n {
struct E {};
template <class T> struct S {
  __forceinline void _ctor_() { sink = 1; }
  __forceinline void _dtor_() { sink = 2; }
};
}
void f() { n::S<n::E> s; s._ctor_(); s._dtor_(); }
`
	dir := t.TempDir()
	tt.Equal(t, "error", os.WriteFile(filepath.Join(dir, "a.cpp"), []byte(source), 0o600), nil)
	tt.Run(t, dir, "clang", "--target=x86_64-pc-windows-msvc", "-O1", "-g", "-gcodeview", "-c", "a.cpp", "-o", "a.obj")
	tt.Run(t, dir, "lld-link", "/debug", "/dll", "/noentry", "/nodefaultlib", "/out:a.dll", "a.obj")
	data, err := os.ReadFile(filepath.Join(dir, "a.pdb"))
	tt.Equal(t, "error", err, nil)
	o := tt.Open(t, pdb.Format, input.Bytes("a.pdb", []byte(strings.NewReplacer("_ctor_", "{ctor}", "_dtor_", "{dtor}").Replace(string(data)))))
	const code, storeSize = 0x1000, 10
	tt.Equal(t, "constructor", tt.Lookup(t, o, code)[0].Frames[0].Name, "n::S<n::E>::S<n::E>()")
	tt.Equal(t, "destructor", tt.Lookup(t, o, code+storeSize)[0].Frames[0].Name, "n::S<n::E>::~S<n::E>()")
}

func TestRefusals(t *testing.T) {
	tt.Mentions(t, tt.Use(t, pdb.Format, input.Bytes("vc140.pdb", scatter(orbitStreams(t)[:debugStream]))).Err, "only types")
	tt.Mentions(t, tt.Use(t, pdb.Format, input.Bytes("old.pdb", []byte("Microsoft C/C++ program database 2.00\r\n\x1aJG"))).Err, "Visual C++ 6")
}

func TestCuts(t *testing.T) { tt.CheckCuts(t, pdb.Format, scatter(orbitStreams(t)), 3, false) }

func FuzzRead(f *testing.F) { tt.Fuzz(f, pdb.Format, scatter(orbitStreams(f))) }
