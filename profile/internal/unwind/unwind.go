// Package unwind is the third stage: it turns captured registers and memory into stacks.
// One walker serves every input format and CPU.
package unwind

import (
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab"
)

// Stacks returns p with the callers of its captures unwound, and without the captures. tableOf gives
// the table of a module's files, which has unwind rules if it is a machine.Unwinder. It is called
// once for each module that a stack passes through, and may return nil.
func Stacks(p *profile.Profile, tableOf func(profile.Module) symtab.Table) (*profile.Profile, error) {
	p, _, err := Threads(p, tableOf)
	return p, err
}

// Threads is Stacks that also returns, for a crash, what is known of each sample's thread.
func Threads(p *profile.Profile, tableOf func(profile.Module) symtab.Table) (*profile.Profile, []Thread, error) {
	if len(p.Captures) == 0 {
		return p, nil, nil
	}
	var threads []Thread
	if p.Crash != nil {
		threads = make([]Thread, len(p.Samples.Stack))
	}
	b := build.Restack(p)
	b.P.Captures, b.P.Embedded, b.P.Unwind = nil, nil, nil //nolint:staticcheck // The adapter would keep the captures alive.
	if p.Crash != nil {
		b.P.Crash = new(*p.Crash) // The walk adds to it.
	}
	w := newWalker(b, tableOf)
	var frames []profile.Frame
	captures := p.Captures
	for sample, stack := range p.Samples.Stack {
		frames = appendFrames(frames[:0], p, stack)
		if len(captures) > 0 && int(captures[0].Sample) == sample {
			var why stop
			switch c := &captures[0]; {
			case threads != nil:
				frames, why = w.walkThread(frames[:0], c, &threads[sample])
			case c.Memory == nil:
				frames, why = w.addLeafCaller(frames, c)
			default:
				// The callers take the place of the placeholder at the root.
				frames, why = w.walkSample(frames[:max(len(frames)-1, 0)], c)
			}
			if captures = captures[1:]; why.reason != outermost {
				w.stops.add(stop{reason: why.reason, module: why.module})
			}
			if name := why.frameName(); name != "" {
				frames = append(frames, b.P.Frames[b.NamedFrame(name, profile.Pseudo)])
			}
		}
		b.P.Samples.Stack[sample] = stackOf(b, frames)
	}
	b.P.Markers = slices.Clone(p.Markers)
	for i, marker := range p.Markers {
		b.P.Markers[i].Stack = stackOf(b, appendFrames(frames[:0], p, marker.Stack))
	}
	for _, why := range w.stops.inOrder {
		b.Warnf("%d of %d stacks %s", w.stops.samples[why], len(p.Samples.Stack), why.explanation(p.Crash != nil))
	}
	unwound, err := b.Finish()
	return unwound, threads, err
}

// appendFrames appends the frames of a stack, innermost first.
func appendFrames(frames []profile.Frame, p *profile.Profile, stack profile.StackID) []profile.Frame {
	for ; stack != 0; stack = p.Stacks[stack].Parent {
		frames = append(frames, p.Frames[p.Stacks[stack].Frame])
	}
	return frames
}

func stackOf(b *build.Builder, frames []profile.Frame) (stack profile.StackID) {
	for _, frame := range slices.Backward(frames) {
		stack = b.Stack(stack, b.Frame(frame))
	}
	return stack
}
