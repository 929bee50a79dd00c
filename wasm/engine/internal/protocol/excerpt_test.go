package protocol

import (
	"errors"
	"slices"
	"testing"

	"github.com/symdrop/symdrop/profile"
)

// inlinedCall is a synthetic profile in which function 1 calls 2, and 3 is inlined in 2.
func inlinedCall() *profile.Profile {
	return &profile.Profile{
		Sites:   []profile.Site{{}, {Func: 1}, {Func: 2}, {Func: 3, Outer: 2}},
		Frames:  []profile.Frame{{}, {Site: 1}, {Site: 3}},
		Stacks:  []profile.Stack{{}, {Frame: 1}, {Parent: 1, Frame: 2}},
		Samples: profile.Samples{Stack: []profile.StackID{1, 2}, Thread: []int32{0, 0}, Weights: [][]int64{{5, 7}}},
	}
}

func TestAnExcerptCanStartWithinAnInlineChain(t *testing.T) {
	whole := inlinedCall()
	p, err := excerpt{Sizes: []int{2, 3, 4}, Samples: []int{1, 2}, Calls: []profile.SiteID{0, 1, 3}}.of(whole)
	if err != nil {
		t.Fatal(err)
	}
	stack := p.Stacks[p.Samples.Stack[0]]
	if site := p.Sites[p.Frames[stack.Frame].Site]; stack.Parent != 0 || site != (profile.Site{Func: 3}) || p.Total(0) != 7 {
		t.Errorf("stack %+v at site %+v weighs %d, want function 3 alone with 7", stack, site, p.Total(0))
	}
	if !slices.Equal(whole.Sites, inlinedCall().Sites) || whole.Total(0) != 12 {
		t.Error("the whole profile has changed")
	}
}

func TestAnExcerptOfAnotherProfileIsRefused(t *testing.T) {
	sizes := []int{2, 3, 4}
	for name, e := range map[string]excerpt{
		"other sizes":     {Sizes: []int{2, 3, 5}, Calls: []profile.SiteID{0, 0}},
		"too few stacks":  {Sizes: sizes, Calls: []profile.SiteID{0}},
		"too few sites":   {Sizes: sizes, Calls: []profile.SiteID{0, 2, 3}},
		"no such site":    {Sizes: sizes, Calls: []profile.SiteID{0, 1, 9}},
		"no such samples": {Sizes: sizes, Samples: []int{1, 3}, Calls: []profile.SiteID{0, 0}},
	} {
		if _, err := e.of(inlinedCall()); !errors.Is(err, errStaleExcerpt) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
