package symidx

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func TestFrozenIndexStillOpens(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(fixture.Root(t), "testdata", "frozen", "v1.symidx"))
	if err != nil {
		t.Fatal(err)
	}
	CheckIndex(t, data, sample(), nil)
	var said notes
	opened(t, input.Bytes("v1.symidx", data), &said)
	if want := "v1.symidx was written from incomplete symbols: demo.dwo is missing"; !slices.Equal(said, notes{want}) {
		t.Errorf("notes = %q, want %q", said, want)
	}
}

func TestFrozenVersion2StillOpens(t *testing.T) {
	// This is the index of the program in traps/icf, in which nm puts both checksum functions at one address.
	_, table := opened(t, fixture.File(t, "../frozen/v2.symidx"), new(notes))
	locations, err := table.Lookup([]uint64{0x1750})
	if err != nil || locations[0].Frames[0].Name != "checksum_header" || !slices.Equal(locations[0].Also, []string{"checksum_payload"}) {
		t.Errorf("the answer is %+v, %v", locations, err)
	}
}

func TestIndexEqualsAnyTable(t *testing.T) {
	// The long strings fill a block within a few rows.
	word := rapid.SampledFrom([]string{"", "a", "b", "\xff\x00", strings.Repeat("x", blockSize/2), strings.Repeat("y", blockSize)})
	frame := rapid.Custom(func(t *rapid.T) symtab.Frame {
		return symtab.Frame{Name: word.Draw(t, "name"), Display: word.Draw(t, "display"), File: word.Draw(t, "file"),
			Line: rapid.Uint32().Draw(t, "line"), Runtime: rapid.Bool().Draw(t, "runtime")}
	})
	fixture.Property(t, func(t *rapid.T) {
		s := &steps{}
		frames := rapid.SampledFrom(rapid.SliceOfN(frame, 1, 3).Draw(t, "frames"))
		for _, start := range slices.Sorted(slices.Values(rapid.SliceOfDistinct(rapid.Uint64(), rapid.ID).Draw(t, "starts"))) {
			at := symtab.Location{Frames: rapid.SliceOfN(frames, 0, 4).Draw(t, "chain"), Label: word.Draw(t, "label")}
			at.Also = append(at.Also, rapid.SliceOfN(word, 0, 2).Draw(t, "also")...)
			if rapid.Bool().Draw(t, "bounded") {
				at.Start, at.Size = rapid.Uint64().Draw(t, "start"), rapid.Uint64().Draw(t, "size")
			}
			s.add(start, at)
			s.symbols = append(s.symbols, symtab.Symbol{Name: at.Label, Start: at.Start, Size: at.Size,
				Kind: symtab.Kind(rapid.IntRange(0, int(symtab.Label)).Draw(t, "kind"))})
		}
		source := Source{Module: &symtab.Object{}, Table: s}
		CheckIndex(t, written(t, source), source, rapid.SliceOf(rapid.Uint64()).Draw(t, "addresses"))
	})
}

func TestIndexSpansBatchesAndIsReproducible(t *testing.T) {
	source := large(batchSize + 100)
	data := written(t, source)
	CheckIndex(t, data, source, nil)
	if !bytes.Equal(data, written(t, source)) {
		t.Error("the same source gave different bytes")
	}
}

// meter records the reads of a file.
type meter struct {
	io.ReaderAt
	sync.Mutex
	reads, bytes, largest int
}

func (m *meter) ReadAt(p []byte, offset int64) (int, error) {
	m.Lock()
	defer m.Unlock()
	m.reads, m.bytes, m.largest = m.reads+1, m.bytes+len(p), max(m.largest, len(p))
	return m.ReaderAt.ReadAt(p, offset)
}

func TestLookupsReadLittle(t *testing.T) {
	const functions = 120_000
	data := written(t, large(functions))
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct{ addresses, reads, bytes int }{{1, 1, blockSize}, {50, targetReads, len(data) / 2}, {5000, targetReads, len(data)}} {
		m := &meter{ReaderAt: bytes.NewReader(data)}
		_, table := opened(t, input.File{Size: int64(len(data)), ReaderAt: m}, new(notes))
		m.reads, m.bytes = 0, 0
		addrs := make([]uint64, c.addresses)
		for i := range addrs {
			addrs[i] = random.Uint64N(16 * functions)
		}
		slices.Sort(addrs)
		for i, at := range must(t, func() ([]symtab.Location, error) { return table.Lookup(addrs) }) {
			if uint64(at.Frames[0].Line) != addrs[i]/16 {
				t.Fatalf("at %#x: %+v", addrs[i], at)
			}
		}
		if m.reads > c.reads || m.bytes > c.bytes || m.largest > maxRead {
			t.Errorf("%d addresses took %d reads of %d bytes, the largest %d; want at most %+v", c.addresses, m.reads, m.bytes, m.largest, c)
		}
	}
}

func TestSourceDamageIsRecorded(t *testing.T) {
	source := sample()
	source.Notes, source.Table.(*steps).damage = nil, errors.New("unit 3 is cut")
	var data bytes.Buffer
	warnings, err := Write(&data, source)
	if err != nil || !slices.Equal(warnings, []string{"unit 3 is cut"}) {
		t.Fatalf("Write = %q, %v", warnings, err)
	}
	var said notes
	opened(t, input.Bytes("x", data.Bytes()), &said)
	if len(said) != 1 || !strings.HasSuffix(said[0], "unit 3 is cut") {
		t.Errorf("notes = %q", said)
	}
}

func TestInlineDepthLimit(t *testing.T) {
	deep := func(depth int) Source {
		s := &steps{}
		s.add(1, symtab.Location{Frames: make([]symtab.Frame, depth)})
		return Source{Module: &symtab.Object{}, Table: s}
	}
	CheckIndex(t, written(t, deep(maxFrames)), deep(maxFrames), nil)
	if _, err := Write(io.Discard, deep(maxFrames+1)); !errors.Is(err, input.ErrLimit) {
		t.Errorf("err = %v, want a limit", err)
	}
}

func TestFileNames(t *testing.T) {
	const buildID, debugID = "0925b4629282c75b2c4073e69c35dd682e38625a", "62B4250982925BC72C4073E69C35DD680"
	for _, c := range []struct {
		module     symtab.Object
		want       string
		id         symtab.ID
		name, arch string
	}{
		{module: *sample().Module, want: debugID + ".symidx", id: symtab.ID{Debug: strings.ToLower(debugID)}},
		{module: *sample().Module, want: debugID + ".symidx", id: symtab.ID{Code: buildID}},
		{module: symtab.Object{IDs: []symtab.ID{symtab.UUID([16]byte{1, 2})}}, want: "010200000000000000000000000000000.symidx",
			id: symtab.ID{Code: "01020000000000000000000000000000"}},
		{module: symtab.Object{IDs: []symtab.ID{{Code: "a/b"}}}, want: "id-a=2Fb.symidx", id: symtab.ID{Code: "a/b"}},
		{module: symtab.Object{Names: []string{"libc++.so"}, Arch: "arm"}, want: "name-libc=2B=2B.so@arm.symidx", name: "libc++.so", arch: "arm"},
		{module: symtab.Object{Names: []string{`../a\b`}}, want: "name-..=2Fa=5Cb.symidx", id: symtab.ID{Debug: debugID}, name: `../a\b`, arch: "arm"},
	} {
		if got := FileName(&c.module); got != c.want {
			t.Errorf("FileName = %q, want %q", got, c.want)
		}
		if got := Candidates(c.id, c.name, c.arch); !slices.Contains(got, c.want) {
			t.Errorf("Candidates = %q, want %q among them", got, c.want)
		}
	}
	if name := FileName(&symtab.Object{Names: []string{strings.Repeat("é", 100)}}); len(name) > 255 {
		t.Errorf("%q is too long for a file system", name)
	}
}
