package gecko

import (
	"slices"

	"github.com/symdrop/symdrop/profile"
)

// A frameSource explains the rows of a frame table. It reports false for a row that is damaged.
type frameSource interface {
	frame(row int) (profile.Frame, bool)
}

// A role is the part that a frame plays in a stack. One row can play both, and then becomes two frames.
type role int

const (
	asIs role = iota
	asReturn
)

// A stackImporter turns the rows of a stack table into stacks, as far as samples reach them.
type stackImporter struct {
	im     *importer
	source frameSource
	// callerRole is asIs where the producer has stepped return addresses back already.
	callerRole role

	length                          int
	prefixes, prefixOffsets, frames column
	inlineDepths, flags, addresses  column

	stackOf [2][]profile.StackID
	frameOf [2][]profile.FrameID
	// inlinedOf finds the frame in which a row of the frame table is inlined into another frame.
	inlinedOf map[[2]int]profile.FrameID
	pending   []int
	run       []int
}

func newStackImporter(im *importer, t *tables, source frameSource, hasReturns bool) *stackImporter {
	x := &stackImporter{
		im: im, source: source, length: t.stacks.length, inlinedOf: map[[2]int]profile.FrameID{},
		prefixes: t.stacks.columns["prefix"], prefixOffsets: t.stacks.columns["prefixOffset"],
		frames: t.stacks.columns["frame"], inlineDepths: t.frames.columns["inlineDepth"],
		flags: t.frames.columns["flags"], addresses: t.frames.columns["address"],
	}
	if hasReturns {
		x.callerRole = asReturn
	}
	for r := range x.callerRole + 1 {
		x.stackOf[r], x.frameOf[r] = make([]profile.StackID, t.stacks.length), make([]profile.FrameID, t.frames.length)
	}
	return x
}

// sampled returns a stack whose last frame is an instruction pointer.
func (x *stackImporter) sampled(row int) profile.StackID { return x.stack(row, asIs) }

// captured returns a stack that a call took, so that its last frame is a return address too.
func (x *stackImporter) captured(row int) profile.StackID { return x.stack(row, x.callerRole) }

func (x *stackImporter) stack(leaf int, leafRole role) profile.StackID {
	if leaf < 0 {
		return 0
	}
	if leaf >= x.length {
		return x.im.Stack(0, x.im.lostFrame())
	}
	stack := x.stackOf[leafRole][leaf]
	if stack != 0 {
		return stack
	}
	x.pending = x.pending[:0]
	for row := leaf; stack == 0; {
		x.pending = append(x.pending, row)
		outer := x.outermost(row)
		if row = x.prefix(outer); row < 0 {
			break
		}
		if row >= outer {
			stack = x.im.Stack(0, x.im.lostFrame())
		} else {
			stack = x.stackOf[x.callerRole][row]
		}
	}
	for i, row := range slices.Backward(x.pending) {
		r := x.callerRole
		if i == 0 {
			r = leafRole
		}
		stack = x.im.Stack(stack, x.frameAt(row, r))
		x.stackOf[r][row] = stack
	}
	return stack
}

// prefix returns the caller's row, or -1 at a root. In a damaged table it may be no earlier row.
func (x *stackImporter) prefix(row int) int {
	if x.prefixOffsets == nil {
		return x.prefixes.index(row)
	}
	switch offset := x.prefixOffsets.index(row); {
	case offset == 0:
		return -1
	case offset < 0 || offset > row:
		return row
	default:
		return row - offset
	}
}

// outermost returns the row of the real function that holds a row. A symbolicated profile has a row
// for each inlined call, where the model has one frame for the address. x.run gets the inlined rows.
func (x *stackImporter) outermost(row int) int {
	x.run = x.run[:0]
	for x.inlineDepths != nil || x.flags != nil {
		prefix := x.prefix(row)
		if prefix < 0 || prefix >= row || !x.isInlinedInto(x.frames.index(row), x.frames.index(prefix)) {
			break
		}
		x.run = append(x.run, row)
		row = prefix
	}
	return row
}

// isInlinedInto reports whether one row of the frame table is a call that was inlined into another.
func (x *stackImporter) isInlinedInto(inner, outer int) bool {
	if x.flags != nil {
		return x.flags.count(inner)&frameIsInlined != 0 && orElse(x.addresses.number(inner), -1) == orElse(x.addresses.number(outer), -1)
	}
	depth := x.inlineDepths.index(inner)
	return depth > 0 && x.inlineDepths.index(outer) == depth-1
}

func (x *stackImporter) frameAt(row int, r role) profile.FrameID {
	frame := x.frame(x.frames.index(x.outermost(row)), r)
	for _, inlined := range slices.Backward(x.run) {
		if x.im.Err != nil {
			break
		}
		frame = x.inline(frame, x.frames.index(inlined))
	}
	return frame
}

func (x *stackImporter) frame(row int, r role) profile.FrameID {
	if uint(row) >= uint(len(x.frameOf[r])) {
		return x.im.lostFrame()
	}
	id := &x.frameOf[r][row]
	if *id == 0 {
		if frame, ok := x.source.frame(row); ok {
			frame.Return = r == asReturn && frame.Kind != profile.NoAddress
			*id = x.im.Frame(frame)
		} else {
			*id = x.im.lostFrame()
		}
	}
	return *id
}

func (x *stackImporter) inline(outer profile.FrameID, row int) profile.FrameID {
	key := [2]int{int(outer), row}
	id, ok := x.inlinedOf[key]
	if !ok {
		frame := x.im.P.Frames[outer]
		if inner, ok := x.source.frame(row); ok && inner.Site != 0 {
			site := x.im.P.Sites[inner.Site]
			site.Outer = frame.Site
			frame.Site = x.im.Site(site)
		}
		id = x.im.Frame(frame)
		x.inlinedOf[key] = id
	}
	return id
}

func (im *importer) lostFrame() profile.FrameID { return im.lost.Frame(im.Builder) }
