package dwarf_test

import (
	"bytes"
	"compress/zlib"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/dwarf"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

// The abbreviations of the synthetic units.
const (
	root       uint8 = iota + 1 // low_pc, high_pc
	function                    // low_pc, high_pc, name
	inlined                     // low_pc, high_pc, abstract_origin
	alias                       // abstract_origin
	filler                      // a variable with a block
	listed                      // a function with ranges
	listedCall                  // an inlined call with ranges
)

const abbrevs = "\x01\x11\x01\x11\x01\x12\x06\x00\x00" +
	"\x02\x2e\x01\x11\x01\x12\x06\x03\x08\x00\x00" +
	"\x03\x1d\x01\x11\x01\x12\x06\x31\x10\x00\x00" +
	"\x04\x2e\x00\x31\x10\x00\x00" +
	"\x05\x34\x00\x1c\x04\x00\x00" +
	"\x06\x2e\x00\x55\x17\x00\x00" +
	"\x07\x1d\x00\x55\x17\x00\x00\x00"

// firstChild is the offset in a synthetic unit of the entry after the root.
const firstChild = uint32(20)

func pack(values ...any) []byte { return tabletest.Pack(binary.LittleEndian, values...) }

// unit returns a synthetic DWARF 4 unit whose code is the 16 bytes at start.
func unit(start uint32, children ...[]byte) []byte {
	body := pack(uint16(4), uint32(0), uint8(4), root, start, uint32(16), slices.Concat(children...))
	return pack(uint32(len(body)), body)
}

func functionAt(start uint32, name string) []byte {
	return pack(function, start, uint32(16), []byte(name+"\x00"))
}

func plain(data []byte) dwarf.Section {
	return dwarf.Section{File: input.Bytes("section", data), Size: uint64(len(data))}
}

func packed(data []byte) dwarf.Section {
	var zipped bytes.Buffer
	w, _ := zlib.NewWriterLevel(&zipped, zlib.NoCompression)
	_, _ = w.Write(data)
	_ = w.Close()
	s := plain(zipped.Bytes())
	s.Compression, s.Unpacked = dwarf.Zlib, uint64(len(data))
	return s
}

func newFile(info dwarf.Section) *dwarf.File {
	f := &dwarf.File{Code: []dwarf.Range{{Start: 0x100, End: 1 << 32}}}
	f.Add(".debug_info", info)
	f.Add(".debug_abbrev", plain([]byte(abbrevs)))
	return f
}

func tableOf(f *dwarf.File) symtab.Table {
	return dwarf.NewTable(f, func() (*symtab.Index, error) { return &symtab.Index{}, nil }, symtab.Layout{})
}

func TestLimits(t *testing.T) {
	nested := func(depth int) *dwarf.File {
		call := pack(inlined, uint32(0x100), uint32(16), firstChild)
		return newFile(plain(unit(0x100, functionAt(0x100, "f"), bytes.Repeat(call, depth))))
	}
	tabletest.Equal(t, "frames", len(tabletest.Lookup(t, tableOf(nested(1024)), 0x100)[0].Frames), 1025)

	bomb := packed(unit(0x100))
	bomb.Unpacked = 1 << 30
	shared := newFile(plain(unit(0x100, bytes.Repeat(pack(listed, uint32(0)), 5000))))
	shared.Add(".debug_ranges", plain(append(bytes.Repeat(pack(uint32(5), uint32(5)), 5000), make([]byte, 8)...)))
	for message, f := range map[string]*dwarf.File{
		"inline depth": nested(1025),
		"1 MiB":        newFile(plain(unit(0x100, functionAt(0x100, strings.Repeat("n", symtab.MaxName+1))))),
		"1032 to 1":    newFile(bomb),
		"on work":      shared,
	} {
		_, err := tableOf(f).Lookup([]uint64{0x100})
		if tabletest.Mentions(t, err, message); !errors.Is(err, input.ErrLimit) {
			t.Errorf("%s: %v is no refusal", message, err)
		}
	}
}

func TestCycleOfOriginsIsReported(t *testing.T) {
	info := unit(0x100, pack(alias, firstChild), functionAt(0x100, "f"), pack(inlined, uint32(0x100), uint32(16), firstChild))
	locations, err := tableOf(newFile(plain(info))).Lookup([]uint64{0x100})
	tabletest.Mentions(t, err, "cycle")
	tabletest.Equal(t, "frames", locations[0].Frames, []symtab.Frame{{}, {Name: "f"}})
}

func TestCallWhoseRangesOverlap(t *testing.T) {
	f := newFile(plain(unit(0x100, functionAt(0x100, "f"), pack(listedCall, uint32(0)))))
	f.Add(".debug_ranges", plain(pack([]uint32{0, 8, 0, 4, 0, 0})))
	tabletest.Equal(t, "frames", tabletest.Lookup(t, tableOf(f), 0x100)[0].Frames, []symtab.Frame{{}, {Name: "f"}})
}

func TestDamageCostsOnlyItsUnit(t *testing.T) {
	info := slices.Concat(unit(0x100, []byte{99}), unit(0x200, functionAt(0x200, "sound")))
	locations, err := tableOf(newFile(plain(info))).Lookup([]uint64{0x100, 0x200})
	tabletest.Mentions(t, err, ".debug_info at offset 0x15: abbreviation 99")
	tabletest.Equal(t, "answers", locations, []symtab.Location{{}, {Frames: []symtab.Frame{{Name: "sound"}}, Start: 0x200, Size: 16}})
}

type countingReader struct {
	io.ReaderAt
	bytes atomic.Int64
}

func (r *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.bytes.Add(int64(len(p)))
	return r.ReaderAt.ReadAt(p, offset)
}

// The last unit refers back to the first, whose pages are dropped and reused by then.
func TestLargeSectionIsStreamed(t *testing.T) {
	const units, padding = 100, 65500
	var info []byte
	for i := range uint32(units) {
		start := 0x100 * (i + 1)
		if i < units-1 {
			info = append(info, unit(start, functionAt(start, fmt.Sprint("f", i)), pack(filler, uint32(padding), make([]byte, padding)))...)
		} else {
			info = append(info, unit(start, functionAt(start, "last"), pack(inlined, start, uint32(16), firstChild))...)
		}
	}
	for _, section := range []dwarf.Section{plain(info), packed(info)} {
		counter := &countingReader{ReaderAt: section.File.ReaderAt}
		section.File.ReaderAt = counter
		table := tableOf(newFile(section))
		tabletest.Equal(t, "first", tabletest.Chain(t, table, 0x100), "f0")
		if read := counter.bytes.Load(); read > int64(len(info)/4) {
			t.Errorf("the first unit took %d of %d bytes", read, len(info))
		}
		tabletest.Equal(t, "last", tabletest.Chain(t, table, 0x100*units), "f0 < last")
		for i := range uint64(units - 1) {
			tabletest.Equal(t, "again", tabletest.Chain(t, table, 0x100*(i+1)), fmt.Sprint("f", i))
		}
	}
}

// sections returns the DWARF sections of a corpus file, as debug/elf unpacks them.
func sections(t testing.TB, name string) map[string][]byte {
	f, err := elf.NewFile(fixture.File(t, name))
	if err != nil {
		t.Fatal(err)
	}
	all := map[string][]byte{}
	for _, s := range f.Sections {
		if short, ok := strings.CutPrefix(s.Name, ".debug_"); ok {
			all[short], _ = s.Data()
		}
	}
	return all
}

func fileOf(sections map[string][]byte) *dwarf.File {
	f := &dwarf.File{Code: []dwarf.Range{{Start: 0x100, End: 1 << 32}}}
	for name, data := range sections {
		f.Add(".debug_"+name, plain(data))
	}
	return f
}

func TestAnswerDoesNotDependOnTheBatch(t *testing.T) {
	f := fileOf(sections(t, "program/debug/gcc/libgeom.so.debug"))
	bounds, err := tableOf(f).Boundaries()
	if err != nil || len(bounds) == 0 {
		t.Fatal(len(bounds), err)
	}
	for i, want := range tabletest.Lookup(t, tableOf(f), bounds...) {
		tabletest.Equal(t, fmt.Sprintf("%#x", bounds[i]), tabletest.Lookup(t, tableOf(f), bounds[i])[0], want)
	}
}

// The sections also serve as their own dwz and split files, so that mutations reach those paths.
func FuzzSections(f *testing.F) {
	for _, name := range []string{"b2g/symbols/liborbit.so", "program/debug/gcc/libgeom.so.debug", "program/debug/lld/libgeom.so.debug"} {
		s := sections(f, name)
		f.Add(s["info"], s["abbrev"], s["line"], append(s["ranges"], s["rnglists"]...), s["addr"], s["str_offsets"], s["aranges"], []byte{})
	}
	skeleton := pack(uint32(19), uint16(5), uint8(4), uint8(4), uint32(0), uint64(1), uint8(1), []byte("a\x00"), uint16(0x100), uint16(16))
	index := pack(uint32(5), uint32(1), uint32(1), uint32(2), uint64(0), uint64(1), uint32(0), uint32(1), uint32(1), uint32(0))
	f.Add(skeleton, []byte("\x01\x4a\x00\x76\x08\x11\x05\x12\x05\x00\x00\x00"), []byte{}, []byte{}, make([]byte, 0x500), []byte{}, []byte{}, index)
	text := bytes.Repeat([]byte("name\x00"), 4000)
	f.Fuzz(func(t *testing.T, info, abbrev, line, ranges, addr, offsets, aranges, index []byte) {
		all := map[string][]byte{
			"info": info, "abbrev": abbrev, "line": line, "ranges": ranges, "rnglists": ranges, "addr": addr,
			"str_offsets": offsets, "aranges": aranges, "cu_index": index, "str": text, "line_str": text,
		}
		file, companion := fileOf(all), fileOf(all)
		file.Supplement = func() *dwarf.File { return companion }
		file.Split = func(_ string, try func(*dwarf.File) bool) { try(companion) }
		table := tableOf(file)
		bounds, _ := table.Boundaries()
		if locations, _ := table.Lookup(bounds); len(locations) != len(bounds) {
			t.Fatalf("%d answers for %d addresses", len(locations), len(bounds))
		}
	})
}
