package dwarf

import (
	"fmt"
	"slices"

	"github.com/symdrop/symdrop/symtab/input"
)

const maxInlineDepth = 1024

// A search matches one unit against the addresses that it covers. Its room is reused from unit to unit.
type search struct {
	code *codeMap
	// addrs ascend, and hits[i] is what is known of addrs[i].
	addrs []uint64
	hits  []hit
	// scopes[0] stands for no scope.
	scopes []scope
	// instances lists the unit's out-of-line copies of functions that were also inlined or cloned.
	instances []instance

	levels []level
	ranges []Range
}

type hit struct {
	// piece is the range of the real function that holds the address.
	piece   Range
	row     row
	scope   uint32
	hasLine bool
}

// A scope is a function or an inlined call that holds some of the addresses.
type scope struct {
	entry reference
	// origin is the abstract function of which this is a copy, if it is one.
	origin value
	// start is the entry point of a real function.
	start, callFile uint64
	callLine        uint32
	// parent is the scope that made the call, and function the outermost.
	parent, function, depth uint32
}

type instance struct {
	origin value
	start  uint64
}

// A level is what the entries in one list of children inherit.
type level struct {
	scope      uint32
	inFunction bool
}

func (s *search) reset() {
	s.hits = append(s.hits[:0], make([]hit, len(s.addrs))...)
	s.scopes, s.instances = append(s.scopes[:0], scope{}), s.instances[:0]
}

// within returns the positions of the ascending addrs that lie in r.
func within(addrs []uint64, r Range) (from, to int) {
	for high := len(addrs); from < high; {
		if middle := int(uint(from+high) >> 1); addrs[middle] < r.Start {
			from = middle + 1
		} else {
			high = middle
		}
	}
	if from == len(addrs) || addrs[from] >= r.End {
		return from, from
	}
	count, _ := slices.BinarySearch(addrs[from:], r.End)
	return from, from + count
}

// matchLines gives each address its row of the line table.
func (s *search) matchLines(p *lineProgram) {
	missing := len(s.addrs)
	for rows := range p.sequences(s.code) {
		from, to := within(s.addrs, extent(rows))
		for i := from; i < to; i++ {
			for rows[1].address <= s.addrs[i] {
				rows = rows[1:]
			}
			if h := &s.hits[i]; !h.hasLine {
				h.row, h.hasLine = rows[0], true
				missing--
			}
		}
		if missing == 0 || !p.unit.spend(to-from) {
			return
		}
	}
}

// matchScopes gives each address its innermost scope in a loaded unit. Unless thorough, it jumps
// over the types outside functions, which are most of the entries and hardly ever hold code.
func (s *search) matchScopes(u *unit, thorough bool) {
	var e entry
	b, at := u.entries(), level{}
	s.levels = s.levels[:0]
	for b.Pos < len(b.Data) {
		jumpable := roleNone
		if !thorough && at.inFunction {
			jumpable = roleData
		} else if !thorough {
			jumpable = roleClass
		}
		if u.skipData(&b, jumpable); b.Pos == len(b.Data) {
			break
		}
		if !u.readEntry(&b, &e) {
			if len(s.levels) <= 1 {
				break
			}
			at, s.levels = s.levels[len(s.levels)-1], s.levels[:len(s.levels)-1]
			continue
		}
		inner, promising := at, e.role > jumpable
		switch e.role {
		case roleFunction:
			inner = level{inFunction: true}
			if e.hasCode() {
				inner.scope = s.matchFunction(u, &e, thorough)
			}
		case roleInlined:
			if at.scope != 0 {
				inner.scope = s.matchInlined(u, &e, at.scope)
			}
			promising = inner.scope != 0
		}
		if e.hasChildren && (promising || thorough || !u.skipChildren(&b, &e)) {
			s.levels, at = append(s.levels, at), inner
		}
	}
	u.ok(b.Err)
}

// matchFunction returns the scope that it makes for e, or 0 if e holds none of the addresses.
// Where the linker folded identical functions, the first has them.
func (s *search) matchFunction(u *unit, e *entry, thorough bool) uint32 {
	if s.ranges = s.code.keepLive(u.ranges(e, s.ranges)); len(s.ranges) == 0 {
		return 0
	}
	// Compilers list the piece with the entry point first.
	start, id, matched := s.ranges[0].Start, uint32(len(s.scopes)), false
	if e.has(atOrigin) && !thorough {
		s.instances = append(s.instances, instance{e.get(atOrigin), start})
	}
	for _, r := range s.ranges {
		from, to := within(s.addrs, r)
		if !u.spend(to - from) {
			break
		}
		for i := from; i < to; i++ {
			if h := &s.hits[i]; h.scope == 0 {
				h.scope, h.piece, matched = id, r, true
			}
		}
	}
	if !matched {
		return 0
	}
	s.scopes = append(s.scopes, scope{entry: reference{u, e.offset}, origin: e.get(atOrigin), start: start, function: id})
	return id
}

// matchInlined is matchFunction for a call that was inlined into parent.
func (s *search) matchInlined(u *unit, e *entry, parent uint32) uint32 {
	outer, id, matched := s.scopes[parent], uint32(len(s.scopes)), false
	if outer.depth == maxInlineDepth {
		u.ok(fmt.Errorf(".debug_info at offset %#x: the inline depth is %w of %d", e.offset, input.ErrLimit, maxInlineDepth))
		return 0
	}
	s.ranges = u.ranges(e, s.ranges)
	for _, r := range s.ranges {
		from, to := within(s.addrs, r)
		if !u.spend(to - from) {
			break
		}
		for i := from; i < to; i++ {
			if h := &s.hits[i]; h.scope != id && s.scopes[h.scope].function == outer.function {
				h.scope, matched = id, true
			}
		}
	}
	if !matched {
		return 0
	}
	s.scopes = append(s.scopes, scope{
		entry: reference{u, e.offset}, origin: e.get(atOrigin),
		callFile: e.get(atCallFile).number, callLine: uint32(e.get(atCallLine).number),
		parent: parent, function: outer.function, depth: outer.depth + 1,
	})
	return id
}

// missesFunction reports whether an address that is not known to be padding has no scope yet.
func (s *search) missesFunction() bool {
	for i, h := range s.hits {
		if h.scope == 0 {
			if _, named := s.code.symbols.At(s.addrs[i]); named || s.code.symbols.Len() == 0 {
				return true
			}
		}
	}
	return false
}
