package build

import (
	"slices"

	"github.com/symdrop/symdrop/profile"
)

// Resume returns a Builder that adds strings, modules, functions and sites to a copy of p.
// The copy has its own frames and spaces, and shares p's stacks and samples, which must not change.
func Resume(p *profile.Profile) *Builder {
	b := New()
	*b.P = *p
	b.P.Warnings = slices.Clone(p.Warnings)
	b.P.Strings, b.P.Funcs, b.P.Sites = slices.Clip(p.Strings), slices.Clone(p.Funcs), slices.Clip(p.Sites)
	b.P.Modules, b.P.Frames, b.P.Spaces = slices.Clone(p.Modules), slices.Clone(p.Frames), slices.Clone(p.Spaces)
	for _, function := range p.Funcs[1:] {
		b.funcKeys = Append(b.funcKeys, keyOfFunc(function))
	}
	b.strings.fill(p.Strings, hashText)
	b.funcs.fill(b.funcKeys, hashFunc)
	b.sites.fill(p.Sites, hashSite)
	return b
}

// Restack is Resume for a stage that makes every frame and stack anew.
// The copy has none yet, and has a column of its own for the samples' stacks.
func Restack(p *profile.Profile) *Builder {
	b := Resume(p)
	b.P.Stacks, b.P.Samples.Stack = make([]profile.Stack, 1), make([]profile.StackID, len(p.Samples.Stack))
	b.P.Frames = make([]profile.Frame, 1)
	for id := 1; id < len(p.Modules); id++ {
		b.modules[keyOfModule(p.Modules[id])] = profile.ModuleID(id)
	}
	return b
}
