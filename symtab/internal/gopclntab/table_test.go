package gopclntab_test

import (
	"debug/elf"
	"debug/gosym"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/gopclntab"
	"github.com/symdrop/symdrop/testdata/fixture"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

func godemo(t *testing.T) (gopclntab.Binary, *elf.File) {
	b := gopclntab.Binary{File: fixture.File(t, "go/godemo")}
	file, err := elf.NewFile(b.File)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range file.Sections {
		segment := symtab.Segment{Address: s.Addr, Offset: s.Offset, Size: s.Size, Executable: s.Flags&elf.SHF_EXECINSTR != 0}
		if s.Addr != 0 && s.Type != elf.SHT_NOBITS {
			b.Sections = append(b.Sections, segment)
		}
		if s.Name == ".gopclntab" {
			b.Table = segment
		}
	}
	return b, file
}

func TestTruth(t *testing.T) {
	b, _ := godemo(t)
	table := gopclntab.Open(b)
	tt.ReadTruth(t, "go/truth-perf.json").CheckFrames(t, table, "/godemo", 0, tt.WithoutABI)
	tt.CheckBoundaries(t, table, 0x400f00, 0x410000)
}

func compareWithGosym(t *testing.T, table symtab.Table, data []byte, text uint64) {
	reference, err := gosym.NewTable(nil, gosym.NewLineTable(data, text))
	if err != nil || len(reference.Funcs) == 0 {
		t.Fatal("debug/gosym finds no function", err)
	}
	for _, f := range reference.Funcs {
		entry := tt.Lookup(t, table, f.Entry)[0]
		for _, addr := range []uint64{f.Entry, f.Entry + entry.Size/2, f.Entry + entry.Size - 1} {
			frames := tt.Lookup(t, table, addr)[0].Frames
			file, line, _ := reference.PCToLine(addr)
			tt.Equal(t, "place", []any{frames[len(frames)-1].Name, frames[0].File, int(frames[0].Line)}, []any{f.Name, file, max(line, 0)})
		}
	}
}

func TestAgreesWithGosym(t *testing.T) {
	b, file := godemo(t)
	data, _ := file.Section(".gopclntab").Data()
	compareWithGosym(t, gopclntab.Open(b), data, file.Section(".text").Addr)
}

func TestTableOfGo115(t *testing.T) {
	root := strings.TrimSpace(string(tt.Run(t, "", "go", "env", "GOROOT")))
	packed, err := os.ReadFile(filepath.Join(root, "src/debug/gosym/testdata/pcln115.gz"))
	if err != nil {
		t.Skip("this Go installation has no test data")
	}
	data, _ := io.ReadAll(input.Bytes("table", packed).Stream())
	compareWithGosym(t, gopclntab.Open(gopclntab.Binary{File: input.Bytes("table", data), Table: symtab.Segment{Size: uint64(len(data))}}), data, 0)
}

// A synthetic program has one function, of 8 bytes at text, whose second half is an inlined call.
type synthetic struct {
	order       binary.ByteOrder
	pointerSize int
	go118       bool
	// site is the offset of the instruction that stands for the call.
	site uint32
	// pointer encodes an address as the file stores it.
	pointer func(uint64) uint64
	// relocated leaves moduledata's pointers to ELF relocations.
	relocated bool
}

const text, tableAddress, moduleAt = 0x1000, 0x5000, 256

func (s synthetic) words(values ...uint64) (data []byte) {
	for _, value := range values {
		if s.pointerSize == 4 {
			data = append(data, tt.Pack(s.order, uint32(value))...)
		} else {
			data = append(data, tt.Pack(s.order, value)...)
		}
	}
	return data
}

func (s synthetic) bytes() []byte {
	const names, files = "main.f\x00main.g\x00", "a.go\x00"
	const values = "\x00" + "\x02\x08\x00" + "\x16\x04\x14\x04\x00" + "\x00\x04\x02\x04\x00" // File 0; lines 10, 20; calls -1, 0.
	magic, startLine, call, funcDataWord := uint32(0xfffffff1), []uint32{9}, []uint32{0, 7, s.site, 19}, 40
	if s.go118 {
		magic, startLine, call, funcDataWord = 0xfffffff0, nil, []uint32{0, 0, 0, 7, s.site}, 38
	}
	namesAt := uint64(8 + 8*s.pointerSize)
	filesAt := namesAt + uint64(len(names)) + 4
	valuesAt := filesAt + uint64(len(files))
	data := tt.Pack(s.order, magic, []byte{0, 0, 1, byte(s.pointerSize)},
		s.words(1, 1, 0, namesAt, filesAt-4, filesAt, valuesAt, valuesAt+uint64(len(values))), []byte(names+"\x00\x00\x00\x00"+files+values),
		[]uint32{0, 12, 16}, []uint32{0, 0, 0, 0, 1, 1, 4, 3, 0}, startLine, []byte{0, 0, 0, 4}, []uint32{0, 0, 9, 0, 0, 0, 0})
	module := make([]uint64, 48)
	module[0], module[1], module[22], module[funcDataWord] = tableAddress, tableAddress+namesAt, text, tableAddress+uint64(len(data))
	data = append(data, tt.Pack(s.order, call)...)
	data = append(data, make([]byte, moduleAt-len(data))...)
	for i, address := range module {
		switch {
		case address != 0 && s.relocated:
			data = append(data, s.words(0x9000+8*uint64(i), 8, address)...)
		case address != 0 && s.pointer != nil:
			module[i] = s.pointer(address)
		}
	}
	if s.relocated {
		return data
	}
	module[17] = 2
	return append(data, s.words(module...)...)
}

// open takes data as two sections, the first of which must be searched for the table.
func open(f input.File) symtab.Table {
	first := min(uint64(f.Size), moduleAt)
	return gopclntab.Open(gopclntab.Binary{File: f, Rest: new(symtab.Index), Sections: []symtab.Segment{
		{Address: tableAddress, Size: first}, {Address: 0x9000, Offset: first, Size: uint64(f.Size) - first},
	}})
}

var flavours = map[string]synthetic{
	"Go 1.20":           {order: binary.LittleEndian, pointerSize: 8},
	"Go 1.18":           {order: binary.LittleEndian, pointerSize: 8, go118: true},
	"32-bit big-endian": {order: binary.BigEndian, pointerSize: 4},
	"chained fix-ups":   {order: binary.LittleEndian, pointerSize: 8, pointer: func(a uint64) uint64 { return a - 0x800 | a<<51 }},
	"relocations":       {order: binary.LittleEndian, pointerSize: 8, relocated: true},
}

func TestFlavours(t *testing.T) {
	for name, s := range flavours {
		table := open(input.Bytes(name, s.bytes()))
		tt.Equal(t, name, []string{tt.Chain(t, table, text+3), tt.Chain(t, table, text+4), tt.Chain(t, table, text+8)},
			[]string{"main.f a.go:10", "main.g a.go:20 < main.f a.go:10", ""})
	}
}

func TestOtherCodeIsNamedByTheRest(t *testing.T) {
	var builder symtab.IndexBuilder
	builder.Add([]byte("c_function"), 0x400800, 0x10, symtab.Private)
	builder.Add([]byte("alias"), 0x401000, 0x10, symtab.Public)
	b, _ := godemo(t)
	b.Rest = builder.Build(symtab.Layout{})
	table := gopclntab.Open(b)
	tt.Equal(t, "symbols", tt.Symbols(t, table)[:3], []string{
		"400800+10 private c_function", "401000+5e public internal/cpu.Initialize", "401060+4f8 public internal/cpu.processOptions",
	})
	tt.Equal(t, "C", tt.Chain(t, table, 0x400800), "c_function")
	tt.CheckBoundaries(t, table, 0x400700, 0x401100)
}

func TestCallThatHoldsItself(t *testing.T) {
	locations, err := open(input.Bytes("cycle", synthetic{order: binary.LittleEndian, pointerSize: 8, site: 4}.bytes())).Lookup([]uint64{text + 4})
	if !errors.Is(err, input.ErrLimit) || !slices.Equal(locations[0].Frames, []symtab.Frame{{Name: "main.f"}}) {
		t.Errorf("got %v and %v", locations, err)
	}
}

var format = symtab.Format{
	Sniff: func(head input.Head) bool { return len(head.Bytes) > 0 },
	Read: func(f input.File) ([]*symtab.Object, error) {
		return []*symtab.Object{{Open: func(symtab.Companions) (symtab.Table, error) { return open(f), nil }}}, nil
	},
}

func TestCuts(t *testing.T) { tt.CheckCuts(t, format, flavours["Go 1.20"].bytes(), 1, false) }

func FuzzTable(f *testing.F) {
	var seeds [][]byte
	for _, s := range flavours {
		seeds = append(seeds, s.bytes())
	}
	tt.Fuzz(f, format, seeds...)
}
