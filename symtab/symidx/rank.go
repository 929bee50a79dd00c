package symidx

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

// A rank orders the indexes of one build. It counts their content, because a file that was cut short or
// lacked its .dwo files states the same Detail as a whole one.
type rank struct {
	stated symtab.Detail
	// lines and names count the frames that have one, over all rows.
	lines, names, rows uint64
	// layout is 0 with no segments, 1 with inferred ones and 2 with a binary's own.
	layout uint64
	notes  int
	// unwinding is 1 for unwind rules, plus 2 for code.
	unwinding uint64
}

func (r rank) detail() symtab.Detail {
	if r.lines == 0 {
		return min(r.stated, symtab.Functions)
	}
	return r.stated
}

func (r rank) above(other rank) bool {
	return cmp.Or(
		cmp.Compare(r.detail(), other.detail()),
		cmp.Compare(r.lines, other.lines), cmp.Compare(r.names, other.names),
		cmp.Compare(r.unwinding, other.unwinding), cmp.Compare(r.layout, other.layout), cmp.Compare(other.notes, r.notes), cmp.Compare(r.rows, other.rows),
	) > 0
}

// outranks reports whether a stored index should stay in place of an offered one. One that does not
// open, or that is another module's, should not.
func outranks(heldFile, offeredFile input.File) bool {
	heldModule, held, err := openWhole(heldFile)
	if err != nil {
		return false
	}
	module, offered, err := openWhole(offeredFile)
	switch {
	case err != nil:
		return true
	case FileName(heldModule) != FileName(module):
		return false
	case len(module.IDs) == 0 && heldModule.Detail == module.Detail && !held.hasSymbolsOf(offered):
		// With no id, a newer build takes the same name, and the older one's names would be wrong for it.
		return false
	}
	toBeat := offered.rank(module.Detail, func(rank) bool { return false })
	beats := func(r rank) bool { return r.above(toBeat) }
	return beats(held.rank(heldModule.Detail, beats))
}

// rank counts the blocks that are sound. Counts only grow, so it can stop once they are enough,
// which spares reading all of a large index to turn down a small one.
func (t *table) rank(stated symtab.Detail, enough func(rank) bool) rank {
	const blocksAtOnce = 256
	r := rank{stated: stated, notes: len(t.notes), unwinding: bit(len(t.ruleSets) > 0) + 2*bit(len(t.codeBlocks) > 0)}
	if len(t.layout.Segments) > 0 {
		r.layout = 2 - bit(t.layout.Inferred)
	}
	rows := rowReader{version: t.version}
	for blocks := range slices.Chunk(t.addressBlocks, blocksAtOnce) {
		if enough(r) {
			break
		}
		_ = t.unpack(blocks, func(n int, b *decode.Buffer) {
			for rows.reset(b, blocks[n].first); rows.more; r.rows++ {
				rows.advance()
				for _, frame := range rows.frames {
					r.lines += bit(frame.line != 0)
					r.names += bit(frame.name != 0 || frame.display != 0)
				}
			}
		})
	}
	return r
}

// hasSymbolsOf reports whether t has the other table's symbols at the same addresses, as one build's
// listing has those of a part of itself. The part's last name may be cut short.
func (t *table) hasSymbolsOf(other *table) bool {
	unmatched := map[uint64][]byte{}
	_ = other.eachSymbol(func(name []byte, start, _ uint64, _ symtab.Kind) {
		if len(name) > 0 { // A line that is cut in its address gives a symbol with no name, anywhere.
			unmatched[start] = bytes.Clone(name)
		}
	})
	// Damage leaves symbols out, and so unmatched.
	_ = t.eachSymbol(func(name []byte, start, _ uint64, _ symtab.Kind) {
		if wanted, ok := unmatched[start]; ok && bytes.HasPrefix(name, wanted) {
			delete(unmatched, start)
		}
	})
	return len(unmatched) == 0
}
