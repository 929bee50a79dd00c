package pack

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/machine"
	"github.com/symdrop/symdrop/testdata/fixture"
)

// frozen returns the first file of the frozen pack whose path starts so.
func frozen(t testing.TB, prefix string) []byte {
	f := fixture.File(t, "../frozen/v1.pack.zip")
	archive, err := zip.NewReader(f, f.Size)
	if err != nil {
		t.Fatal(err)
	}
	content, _ := archive.File[slices.IndexFunc(archive.File, func(m *zip.File) bool { return strings.HasPrefix(m.Name, prefix) })].Open()
	data, err := io.ReadAll(content)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

type alone struct{}

func (alone) Find(string, symtab.ID) []*symtab.Object { return nil }
func (alone) Note(string)                             {}

func use(data []byte) error {
	objects, err := Format.Read(input.Bytes("x", data))
	for _, o := range objects {
		table, openErr := o.Open(alone{})
		if openErr != nil {
			return openErr
		}
		bounds, boundsErr := table.Boundaries()
		_, lookupErr := table.Lookup(bounds)
		_, symbolsErr := table.Symbols()
		err = errors.Join(err, boundsErr, lookupErr, symbolsErr)
	}
	return err
}

func TestEveryCutIsNoticed(t *testing.T) {
	excerpt, manifest := frozen(t, ExcerptFolder), bytes.TrimSpace(frozen(t, ManifestName))
	for size := range len(excerpt) + 1 {
		if err := use(excerpt[:size]); (err == nil) != (size == len(excerpt)) {
			t.Fatalf("%d of the excerpt's %d bytes give %v", size, len(excerpt), err)
		}
	}
	for size := range len(manifest) + 1 {
		if _, err := ReadManifest(input.Bytes("x", manifest[:size])); (err == nil) != (size == len(manifest)) {
			t.Fatalf("%d of the manifest's %d bytes give %v", size, len(manifest), err)
		}
	}
}

type memory map[uint64]uint64

func (m memory) Word(address uint64, _ int) (uint64, bool) { value, ok := m[address]; return value, ok }
func (memory) Symbol(uint64) string                        { return "" }

func TestVariablesHoldOnlyForTheProcessThatHadThem(t *testing.T) {
	stackWith := func(register uint64) []machine.Frame {
		registers := &machine.Registers{Arch: machine.X86_64}
		registers.Set(3, register)
		return []machine.Frame{{Address: 0x1000, Registers: registers}}
	}
	r := reading{known: []uint64{1 << 3}, reads: []read{{8, 8}}, calls: [][]machine.Variable{{{Name: "n", Value: "1"}}}}
	r.digest = r.digestIn(stackWith(5), memory{8: 1})
	table := &excerpt{extras: extras{variables: map[uint64][]reading{digestOfFrame(stackWith(5)[0]): {r}}}}
	for _, c := range []struct {
		register uint64
		memory   memory
		calls    int
	}{{5, memory{8: 1}, 1}, {5, memory{8: 2}, 0}, {5, memory{}, 0}, {6, memory{8: 1}, 0}} {
		if calls, _ := table.Variables(stackWith(c.register), c.memory); len(calls) != c.calls {
			t.Errorf("%+v has the variables %v", c, calls)
		}
	}
}

func TestPathsStayInsideThePack(t *testing.T) {
	for name, want := range map[string]string{"../../a/b": "a/b", "/usr/lib/c": "usr/lib/c", `C:\x\..\..\y`: "y", "a\xff": "a_"} {
		if got := Plain(name); got != want {
			t.Errorf("Plain(%q) = %q", name, got)
		}
	}
}

// FuzzPack varies a manifest, and an excerpt's record beneath its checksum.
func FuzzPack(f *testing.F) {
	data := frozen(f, ExcerptFolder)
	end := headerSize + binary.LittleEndian.Uint32(data[16:])
	f.Add(frozen(f, ManifestName), data[headerSize:end])
	f.Fuzz(func(_ *testing.T, manifest, record []byte) {
		_, _ = ReadManifest(input.Bytes("x", manifest))
		header := binary.LittleEndian.AppendUint32(bytes.Clone(data[:16]), uint32(len(record)))
		header = binary.LittleEndian.AppendUint32(header, crc32.ChecksumIEEE(slices.Concat(header, record)))
		_ = use(slices.Concat(header, record, data[end:]))
	})
}
