package build

import (
	"errors"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/input"
)

func TestStacksAreStoredOnceAcrossGrowth(t *testing.T) {
	b := New(Count)
	frames := []profile.FrameID{b.NamedFrame("a", 0), b.NamedFrame("b", 0)}
	const depth = 12
	for range 2 {
		for path := range 1 << depth {
			var stack profile.StackID
			for level := range depth {
				stack = b.Stack(stack, frames[path>>level&1])
			}
		}
	}
	if nodesOfABinaryTree := 1<<(depth+1) - 1; len(b.P.Stacks) != nodesOfABinaryTree {
		t.Errorf("%d stacks, want %d", len(b.P.Stacks), nodesOfABinaryTree)
	}
}

func TestLimits(t *testing.T) {
	for name, c := range map[string]struct {
		limit int
		fill  func(b *Builder, count int)
	}{
		"stack depth": {MaxStackDepth, func(b *Builder, count int) {
			frame, stack := b.NamedFrame("f", 0), profile.StackID(0)
			for range count {
				stack = b.Stack(stack, frame)
			}
		}},
		"inline depth": {MaxInlineDepth + 1, func(b *Builder, count int) {
			var site profile.SiteID
			for range count {
				site = b.Site(profile.Site{Outer: site})
			}
		}},
		"samples": {MaxSamples, func(b *Builder, count int) {
			// The pages of this column are never touched, so it costs no memory.
			b.P.Samples.Stack = make([]profile.StackID, count-1, count)
			b.Sample(0, 0)
		}},
	} {
		atLimit, past := New(), New()
		c.fill(atLimit, c.limit)
		c.fill(past, c.limit+1)
		if _, err := past.Finish(); atLimit.Err != nil || !errors.Is(err, input.ErrLimit) {
			t.Errorf("%s: at the limit %v, past it %v", name, atLimit.Err, err)
		}
	}
}

func TestFinishRefusesABrokenModel(t *testing.T) {
	for name, damage := range map[string]func(p *profile.Profile){
		"a cycle of stacks":     func(p *profile.Profile) { p.Stacks[1].Parent = 1 },
		"a cycle of sites":      func(p *profile.Profile) { p.Sites[1].Outer = 1 },
		"a sample of no thread": func(p *profile.Profile) { p.Threads = nil },
		"a short column":        func(p *profile.Profile) { p.Samples.Weights[0] = nil },
	} {
		b := New(Count)
		b.Sample(b.Stack(0, b.NamedFrame("f", 0)), b.Thread(profile.Thread{}), 1)
		if _, err := b.Finish(); err != nil {
			t.Fatal(err)
		}
		damage(b.P)
		if _, err := b.Finish(); err == nil {
			t.Errorf("%s passes", name)
		}
	}
}
