package symidx

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/decode"
	"github.com/symdrop/symdrop/symtab/internal/rules"
)

// An encoder appends the values that all records and blocks are made of.
type encoder []byte

func (e *encoder) number(n uint64) { *e = binary.AppendUvarint(*e, n) }
func (e *encoder) count(n int)     { e.number(uint64(n)) }

func (e *encoder) text(s string) {
	e.count(len(s))
	*e = append(*e, s...)
}

func (e *encoder) texts(list []string) {
	e.count(len(list))
	for _, s := range list {
		e.text(s)
	}
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// atMost reads a number that may not exceed limit.
func atMost(b *decode.Buffer, limit uint64, what string) uint64 {
	n := b.ULEB()
	if n > limit {
		b.Failf("%s is %d, and at most %d is possible", what, n, limit)
		return 0
	}
	return n
}

// count reads the length of a list whose items take at least itemSize bytes each.
func count(b *decode.Buffer, itemSize int) int {
	return int(atMost(b, uint64(b.Left()/itemSize), "the length of a list"))
}

func text(b *decode.Buffer) []byte { return b.Bytes(b.ULEB()) }

func texts(b *decode.Buffer) []string {
	var list []string
	for range count(b, 1) {
		list = append(list, string(text(b)))
	}
	return list
}

func encodeModule(module *symtab.Object) []byte {
	var e encoder
	e.texts(module.Names)
	e.text(module.Arch)
	e.count(len(module.IDs))
	for _, id := range module.IDs {
		e.text(id.Code)
		e.text(id.Debug)
	}
	e.text(module.Link.Name)
	e.number(uint64(module.Link.CRC))
	e.number(uint64(module.Detail))
	return e
}

func decodeModule(b *decode.Buffer) *symtab.Object {
	module := &symtab.Object{Names: texts(b), Arch: string(text(b))}
	for range count(b, 2) {
		module.IDs = append(module.IDs, symtab.ID{Code: string(text(b)), Debug: string(text(b))})
	}
	module.Link = symtab.DebugLink{Name: string(text(b)), CRC: uint32(atMost(b, math.MaxUint32, "the link's CRC"))}
	module.Detail = symtab.Detail(atMost(b, uint64(symtab.Lines), "the level of detail"))
	return module
}

// contents is what a table keeps in memory: all but the blocks themselves.
type contents struct {
	notes                       []string
	layout                      symtab.Layout
	addressBlocks, symbolBlocks []block
	codeBlocks                  []block
	ruleSets                    []ruleSet
}

// A ruleSet is a rules.Set whose entries lie in blocks.
type ruleSet struct {
	kind   rules.Kind
	arch   string
	shift  uint64
	blocks []block
}

// allBlocks lists the blocks in the order of the file.
func (c *contents) allBlocks() []block {
	blocks := slices.Concat(c.addressBlocks, c.symbolBlocks, c.codeBlocks)
	for _, set := range c.ruleSets {
		blocks = append(blocks, set.blocks...)
	}
	return blocks
}

// A block is a deflated span. first is the address of its first row or symbol.
type block struct {
	span
	first    uint64
	unpacked uint32
}

func (c *contents) encode() []byte {
	var e encoder
	e.texts(c.notes)
	e.layout(c.layout)
	e.blocks(c.addressBlocks)
	e.blocks(c.symbolBlocks)
	e.blocks(c.codeBlocks)
	e.count(len(c.ruleSets))
	for _, set := range c.ruleSets {
		e.number(uint64(set.kind))
		e.text(set.arch)
		e.number(set.shift)
		e.blocks(set.blocks)
	}
	return e
}

func (e *encoder) blocks(blocks []block) {
	e.count(len(blocks))
	previous := uint64(0)
	for _, b := range blocks {
		e.number(b.first - previous)
		e.number(uint64(b.size))
		e.number(uint64(b.unpacked))
		*e = binary.LittleEndian.AppendUint32(*e, b.crc)
		previous = b.first
	}
}

// decodeContents places the blocks back to back from start. Since their offsets are not stored,
// no file can make two of them overlap.
func decodeContents(b *decode.Buffer, version uint32, start, fileSize uint64) contents {
	c := contents{notes: texts(b), layout: decodeLayout(b)}
	c.addressBlocks, start = decodeBlocks(b, start)
	c.symbolBlocks, start = decodeBlocks(b, start)
	if version >= 3 {
		c.codeBlocks, start = decodeBlocks(b, start)
		for range atMost(b, maxRuleSets, "the number of sets of unwind rules") {
			set := ruleSet{kind: rules.Kind(atMost(b, uint64(rules.BreakpadWindows), "a kind of unwind rule")), arch: string(text(b)), shift: b.ULEB()}
			set.blocks, start = decodeBlocks(b, start)
			c.ruleSets = append(c.ruleSets, set)
		}
	}
	if start != fileSize {
		b.Failf("the blocks end at offset %#x, and the file at %#x", start, fileSize)
	}
	return c
}

func decodeBlocks(b *decode.Buffer, offset uint64) (blocks []block, end uint64) {
	// maxInflation is the most that DEFLATE can make of one byte.
	const smallestEntry, maxInflation = 7, 1032
	blocks = make([]block, count(b, smallestEntry))
	first := uint64(0)
	for i := range blocks {
		first += atMost(b, math.MaxUint64-first, "the distance between two blocks")
		size := atMost(b, maxPart, "a block's size")
		unpacked := atMost(b, min(maxPart, size*maxInflation), "a block's unpacked size")
		blocks[i] = block{span{offset, uint32(size), b.U32()}, first, uint32(unpacked)}
		offset += size
	}
	return blocks, offset
}

func (e *encoder) layout(l symtab.Layout) {
	e.number(l.Base)
	e.number(bit(l.Inferred) | bit(l.TakesOffsets)<<1)
	e.count(len(l.Segments))
	for _, s := range l.Segments {
		e.number(s.Address)
		e.number(s.Offset)
		e.number(s.Size)
		e.number(bit(s.Executable))
	}
	e.count(len(l.Entries))
	for _, entry := range l.Entries {
		e.number(entry + 1) // NoEntry wraps to 0, which takes one byte.
	}
}

func decodeLayout(b *decode.Buffer) symtab.Layout {
	base, flags := b.ULEB(), b.ULEB()
	l := symtab.Layout{Base: base, Inferred: flags&1 != 0, TakesOffsets: flags&2 != 0}
	for range count(b, 4) {
		l.Segments = append(l.Segments,
			symtab.Segment{Address: b.ULEB(), Offset: b.ULEB(), Size: b.ULEB(), Executable: b.ULEB() != 0})
	}
	for range count(b, 1) {
		l.Entries = append(l.Entries, b.ULEB()-1)
	}
	return l
}
