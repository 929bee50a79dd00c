package factor_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/factor"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

const (
	demoImage = "factor/demo.layout.image.gz"
	demoBase  = 0x7f96712a7000
)

// A description has facts and listings by name, with every value as text.
type description struct {
	facts    map[string]string
	listings map[string][][]string
}

func describe(f input.File) (description, error) {
	d := description{map[string]string{}, map[string][][]string{}}
	objects, err := factor.ImageFormat.Read(f)
	if err != nil {
		return d, err
	}
	described, err := objects[0].Describe()
	for _, fact := range described.Facts {
		d.facts[fact.Name] = fmt.Sprint(fact.Value)
	}
	for _, listing := range described.Listings {
		for row := range listing.Rows {
			cells := make([]string, len(row))
			for i, cell := range row {
				cells[i] = fmt.Sprint(cell)
			}
			d.listings[listing.Name] = append(d.listings[listing.Name], cells)
		}
	}
	return d, err
}

func mustDescribe(t *testing.T, f input.File) description {
	d, err := describe(f)
	if err != nil {
		t.Fatalf("%s: %v", f.Name, err)
	}
	return d
}

func (d description) factsOf(names ...string) string {
	for i, name := range names {
		names[i] = d.facts[name]
	}
	return strings.Join(names, " ")
}

// rows returns the rows of a listing that have a cell equal to text.
func (d description) rows(listing, text string) string {
	return fmt.Sprint(slices.DeleteFunc(slices.Clone(d.listings[listing]), func(row []string) bool { return !slices.Contains(row, text) }))
}

func (d description) blockNames() string {
	var names []string
	for _, row := range d.listings["blocks"] {
		names = append(names, row[0]+" "+row[4])
	}
	return strings.Join(names, ", ")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestDemoImage(t *testing.T) {
	d := mustDescribe(t, fixture.File(t, demoImage))
	equal(t, "header", d.factsOf("cell size", "special objects", "data size", "code size", "objects", "blocks"), "8 85 5497520 7892256 94343 41307")
	equal(t, "words", d.rows("objects by type", "word"), fmt.Sprintf("[[word 24688 %d]]", 24688*80))
	equal(t, "demo:fib", d.rows("blocks", "demo:fib"), "[[0x7647d0 176 optimized 16 demo:fib]]")
	equal(t, "demo:areas", d.rows("GC maps", "demo:areas"), "[[0x7652c0 249 {3} of 4 [] demo:areas] [0x7652c0 402 {3} of 4 [] demo:areas]]")
	mapped := map[string]bool{}
	for _, site := range d.listings["GC maps"] {
		mapped[site[0]] = true
	}
	equal(t, "blocks with maps, and call sites", fmt.Sprint(len(mapped), len(d.listings["GC maps"])), "445 865")

	live := map[string]bool{}
	for _, row := range fixture.Rows(unpack(t, "factor/demo.live-blocks.tsv.gz")) {
		kind, _ := strconv.Atoi(row[2])
		live[fmt.Sprint(row[0], row[1], []string{"unoptimized", "optimized", "cache"}[kind], strings.TrimPrefix(row[3]+":", ":")+row[4])] = true
	}
	kinds, matching := map[string]int{}, 0
	for _, block := range d.listings["blocks"] {
		offset, _ := input.Hex(block[0])
		kind, name := block[2], block[4]
		if name == "[quot]" {
			kinds["plain"]++
		}
		if name == "[quot]" || strings.HasPrefix(name, "[quot in ") {
			kind, name = "quotation", "[quotation]"
		}
		if kinds[kind]++; live[fmt.Sprint(strconv.FormatUint(demoBase+offset+32, 16), block[1], block[2], name)] {
			matching++
		}
	}
	equal(t, "blocks by kind", fmt.Sprint(kinds), "map[inline cache:168 optimized:20378 plain:4186 quotation:16451 unoptimized:4310]")
	equal(t, "blocks that the running VM lists too", matching, 41139)
}

func unpack(t *testing.T, name string) []byte {
	var data bytes.Buffer
	if _, err := data.ReadFrom(fixture.File(t, name).Stream()); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

const tinyBlocks = "0x0 tiny:main, 0xa0 [free], 0xb0 tiny:größe-λ→𝄞, 0xf0 [quot in tiny:main], 0x130 [quot], " +
	"0x160 fixnum=>main, 0x1a0 [PIC tiny:main], 0x1e0 [no owner]"

func TestTinyImages(t *testing.T) {
	const maps = "[[0x0 18 {0, 2} of 3 [-1, 2] tiny:main] [0x0 48 {1} of 3 [1, -1] tiny:main]]"
	for _, c := range [][3]string{
		{"tiny-32", "4 85", maps},
		{"tiny-64", "8 85", maps},
		{"tiny-64-zstd", "8 85", maps},
		{"tiny-64-2015", "8 80", "[[0x0 18 {1} of 2 {} of 1 {0, 2} of 3 [-1, 2] tiny:main] [0x0 48 {0, 1} of 2 {0} of 1 {1} of 3 [1, -1] tiny:main]]"},
	} {
		d := mustDescribe(t, fixture.File(t, "factor/"+c[0]+".image"))
		equal(t, c[0], d.factsOf("cell size", "special objects", "objects", "code size"), c[1]+" 26 528")
		equal(t, c[0]+" types", len(slices.DeleteFunc(d.listings["objects by type"], func(row []string) bool { return row[0] == "free space" })), 12)
		equal(t, c[0]+" float", strings.HasSuffix(d.rows("objects", "float"), " float 16 1.5]]"), true)
		equal(t, c[0]+" blocks", d.blockNames(), tinyBlocks)
		equal(t, c[0]+" frame", d.listings["blocks"][0][3], "32")
		equal(t, c[0]+" maps", d.rows("GC maps", "tiny:main"), c[2])
	}
}

func TestFactorsOwnHeaderFixtures(t *testing.T) {
	for name, width := range map[string]string{"dummy.32.image": "4", "dummy.64.image": "8"} {
		d, err := describe(fixture.Foreign(t, "factor/"+name))
		equal(t, name, d.factsOf("cell size", "header offset", "escape form", "data size", "code size", "special objects"), width+" 0x10 true 16 32 85")
		for i, row := range d.listings["special objects"] {
			equal(t, "a special object", row[1], fmt.Sprintf("%#x", i))
		}
		equal(t, "walking the heaps fails", err != nil, true)
	}
}

func TestEmbeddedImage(t *testing.T) {
	data := slices.Concat([]byte("an executable's own bytes"), fixture.Bytes(t, "factor/tiny-64-2015.image"), []byte("more"))
	data, _ = binary.Append(data, binary.LittleEndian, []uint64{0x0f0e0d0c, 25})
	head, _ := input.Bytes("app", data).Head()
	equal(t, "sniffed", factor.ImageFormat.Sniff(head), true)
	equal(t, "blocks", mustDescribe(t, head.File).blockNames(), tinyBlocks)
}

func TestDamage(t *testing.T) {
	const dataAt, codeAt = 95 * 8, 95*8 + 0x480
	for _, c := range []struct {
		why             string
		at              int
		cell            uint64
		message, blocks string
	}{
		{"another version", 8, 5, "is 5", ""},
		{"a false size", 24, 1 << 40, "over the limit", ""},
		{"an empty block", codeAt + 0xb0, 0, "code heap at offset 0xb0", "0x0 tiny:main, 0xa0 [free]"},
		{"an empty free block", codeAt + 0xa0, 1, "code heap at offset 0xa0", "0x0 tiny:main"},
		{"a bad GC map", codeAt + 0x98, 1 << 62, "GC maps", tinyBlocks},
		{"empty free space", dataAt, 1, "data heap at offset 0x0", "0x1e0 [no owner]"},
	} {
		data := fixture.Bytes(t, "factor/tiny-64.image")
		binary.LittleEndian.PutUint64(data[c.at:], c.cell)
		d, err := describe(input.Bytes("damaged", data))
		if err == nil || !strings.Contains(err.Error(), c.message) || !strings.HasSuffix(d.blockNames(), c.blocks) {
			t.Errorf("%s: got %v and %s", c.why, err, d.blockNames())
		}
		equal(t, c.why+" is past a limit", errors.Is(err, input.ErrLimit), c.message == "over the limit")
	}
}

func TestCutAtAnyByte(t *testing.T) {
	for _, name := range []string{"tiny-32", "tiny-64-2015", "tiny-64-zstd"} {
		data := fixture.Bytes(t, "factor/"+name+".image")
		for size := range data {
			if _, err := describe(input.Bytes("cut", data[:size])); err == nil {
				t.Fatalf("%s cut to %d of %d bytes passes for whole", name, size, len(data))
			}
		}
	}
}

func FuzzImage(f *testing.F) {
	for _, name := range []string{"tiny-32", "tiny-64", "tiny-64-2015", "tiny-64-zstd"} {
		f.Add(fixture.Bytes(f, "factor/"+name+".image"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		d, _ := describe(input.Bytes("fuzz", data))
		if objects, err := factor.ImageFormat.Read(input.Bytes("fuzz", data)); err == nil {
			placements, _ := objects[0].Attach(symtab.Run{Addresses: []uint64{0x1000}, Settings: input.Settings{"code-base": "1000"}, Note: func(string) {}})
			for _, placement := range placements {
				index, _ := placement.Table.Symbols()
				equal(t, "symbols", index.Len(), len(d.listings["blocks"]))
			}
		}
	})
}
