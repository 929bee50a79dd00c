package symidx

import (
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/rules"
	"github.com/symdrop/symdrop/symtab/machine"
)

type zeros struct{}

func (zeros) Word(uint64, int) (uint64, bool) { return 0, true }

// useAll does with a file all that can be done with an index, and returns what went wrong.
func useAll(t *testing.T, data []byte) error {
	objects, err := Format.Read(input.Bytes("x", data))
	if err != nil {
		return err
	}
	table, err := objects[0].Open(new(notes))
	if err != nil {
		return err
	}
	bounds, boundsErr := table.Boundaries()
	if !slices.IsSorted(bounds) {
		t.Errorf("the boundaries do not ascend: %x", bounds)
	}
	addrs := append(bounds[:min(len(bounds), 100)], math.MaxUint64)
	locations, lookupErr := table.Lookup(addrs)
	symbols, symbolsErr := table.Symbols()
	if len(locations) != len(addrs) || symbols == nil {
		t.Errorf("%d answers for %d addresses, and symbols %v", len(locations), len(addrs), symbols)
	}
	for _, addr := range addrs {
		for _, arch := range []*machine.Arch{machine.X86_64, machine.ARM64, machine.ARM, machine.X86} {
			_ = table.(machine.Unwinder).Caller(addr, &machine.Registers{Arch: arch, Known: math.MaxUint64}, zeros{})
		}
		table.(machine.Code).ReadCode(addr, make([]byte, 8))
	}
	_, describeErr := objects[0].Describe()
	return errors.Join(boundsErr, lookupErr, symbolsErr, describeErr)
}

func TestEveryCutAndEveryChangedByteIsNoticed(t *testing.T) {
	data := written(t, sample())
	if err := useAll(t, data); err != nil {
		t.Fatal(err)
	}
	for i := range data {
		changed := bytes.Clone(data)
		changed[i] ^= 1 << (i % 8)
		for what, damaged := range map[string][]byte{"cut": data[:i], "change": changed} {
			if _, err := Verify(input.Bytes("x", damaged)); err == nil || useAll(t, damaged) == nil {
				t.Errorf("a %s at byte %d went unnoticed", what, i)
			}
		}
	}
}

func TestDamageCostsOnlyItsBlock(t *testing.T) {
	data := written(t, large(3000))
	_, opened := opened(t, input.Bytes("x", data), new(notes))
	blocks := opened.(*table).addressBlocks
	data[blocks[1].offset+10]++
	got, err := opened.Lookup([]uint64{blocks[0].first, blocks[1].first, blocks[2].first})
	if err == nil || !strings.Contains(err.Error(), "fails its checksum") {
		t.Errorf("err = %v", err)
	}
	if len(got[0].Frames) != 1 || len(got[1].Frames) != 0 || len(got[2].Frames) != 1 {
		t.Errorf("answers = %+v", got)
	}
}

func TestLaterVersionSaysToUpdate(t *testing.T) {
	data := written(t, sample())
	data[len(magic)] = 4
	if err := useAll(t, data); err == nil || !strings.Contains(err.Error(), "version 4, and this symdrop reads up to version 3: update") {
		t.Errorf("err = %v", err)
	}
}

// assemble makes a file with sound checksums of any parts, so that its decoders are reached.
func assemble(module, toc []byte, blocks ...[]byte) []byte {
	body := slices.Concat(append([][]byte{module, toc}, blocks...)...)
	return append(header{module: spanOf(module), contents: spanOf(toc)}.encode(uint64(headerSize+len(body))), body...)
}

func TestFalseSizesAreRefusedBeforeAllocating(t *testing.T) {
	module := encodeModule(&symtab.Object{})
	junk := make([]byte, 1<<16)
	bomb := block{span: spanOf(junk), unpacked: maxPart}
	for want, data := range map[string][]byte{
		"the length of a list is 4294967295": assemble([]byte{0xff, 0xff, 0xff, 0xff, 0x0f}, nil),
		"a block's unpacked size is 2000":    assemble(module, (&contents{addressBlocks: []block{{span: spanOf(junk[:1]), unpacked: 2000}}}).encode(), junk[:1]),
		"the blocks end at offset":           assemble(module, (&contents{addressBlocks: []block{bomb}}).encode()),
		"symbols is over the limit of 1 GiB": assemble(module, (&contents{symbolBlocks: slices.Repeat([]block{bomb}, 17)}).encode(), bytes.Repeat(junk, 17)),
	} {
		if err := useAll(t, data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("err = %v, want %q", err, want)
		}
	}
}

// FuzzIndex varies the parts of an index beneath its checksums and compression.
func FuzzIndex(f *testing.F) {
	data := written(f, sample())
	module, opened := opened(f, input.Bytes("x", data), new(notes))
	t := opened.(*table)
	unpacked := func(b block) []byte {
		return must(f, func() ([]byte, error) { return io.ReadAll(flate.NewReader(bytes.NewReader(data[b.offset:b.end()]))) })
	}
	f.Add(encodeModule(module), t.encode(), unpacked(t.addressBlocks[0]), unpacked(t.symbolBlocks[0]))
	var p packer
	f.Fuzz(func(t *testing.T, module, toc, rows, symbols []byte) {
		p.packed = nil
		c := contents{
			addressBlocks: []block{must(t, func() (block, error) { return p.pack(0x401000, rows) })},
			symbolBlocks:  []block{must(t, func() (block, error) { return p.pack(0x401000, symbols) })},
		}
		_ = useAll(t, assemble(module, c.encode(), p.packed...))
		_ = useAll(t, assemble(module, toc, p.packed...))
		_ = useAll(t, assemble(module, toc, rows))
	})
}

// FuzzRulesAndCode varies a block of unwind rules and a block of code. Its seeds are those of the frozen
// indexes, which hold real rules of each CPU and system.
func FuzzRulesAndCode(f *testing.F) {
	paths, _ := filepath.Glob("../../testdata/frozen/v3.*.symidx")
	if len(paths) == 0 {
		f.Fatal("there are no seeds")
	}
	for _, path := range paths {
		_, index := opened(f, input.Bytes(path, must(f, func() ([]byte, error) { return os.ReadFile(path) })), new(notes))
		t := index.(*table)
		for _, set := range t.ruleSets {
			first, code := set.blocks[0], make([]byte, 1<<10)
			f.Add(uint8(set.kind), set.arch, first.first, t.load(first, true).data, code[:t.ReadCode(first.first+set.shift, code)])
		}
	}
	var p packer
	f.Fuzz(func(t *testing.T, kind uint8, archName string, start uint64, entries, code []byte) {
		p.packed = nil
		blocksOf := func(data []byte) []block {
			return []block{must(t, func() (block, error) { return p.pack(start, data) })}
		}
		var c contents
		if len(code) > 0 {
			c.codeBlocks = blocksOf(code)
		}
		c.ruleSets = []ruleSet{{kind: rules.Kind(kind), arch: archName, blocks: blocksOf(entries)}}
		_, index, err := openWhole(input.Bytes("x", assemble(encodeModule(&symtab.Object{}), c.encode(), p.packed...)))
		arch := machine.Named(archName)
		if err != nil || arch == nil {
			t.Skip("the table of contents is refused, or names no CPU")
		}
		if got := make([]byte, len(code)+1); !bytes.Equal(got[:index.ReadCode(start, got)], code) && start+uint64(len(code)) > start {
			t.Errorf("the code %x is read as %x", code, got)
		}
		for entry := range index.UnwindRules()[0].Entries {
			for _, within := range []uint64{0, 1, 4, entry.Size / 2, entry.Size - 4, entry.Size - 1} {
				regs := machine.Registers{Arch: arch, Known: math.MaxUint64}
				regs.Set(arch.SP, 0x10_0000)
				regs.Set(arch.PC, entry.Start+within)
				_ = index.Caller(entry.Start+within, &regs, zeros{})
			}
		}
	})
}
