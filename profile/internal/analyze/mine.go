package analyze

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/symdrop/symdrop/profile"
)

// otherCode names the one row of the samples that never pass through the user's code.
const otherCode = "(not my code)"

// onlyMine returns a profile whose stacks hold just the calls whose module's name or source path matches.
// The viewer does the same in web/viewer/model/mine.ts.
func onlyMine(p *profile.Profile, pattern *Pattern) (*profile.Profile, error) {
	if pattern == nil {
		return p, nil
	}
	verdicts := map[string]bool{"": false}
	matches := func(text string) bool {
		if _, known := verdicts[text]; !known {
			verdicts[text] = pattern.Matches(text)
		}
		return verdicts[text]
	}
	mine := *p
	mine.Sites, mine.Frames, mine.Stacks = slices.Clone(p.Sites), slices.Clone(p.Frames), slices.Clone(p.Stacks)
	// innermost has, for each site, the first of its inline chain that is the user's.
	innermost := make([]profile.SiteID, len(p.Sites))
	for id := 1; id < len(innermost); id++ {
		site, f := &mine.Sites[id], p.Funcs[p.Sites[id].Func]
		site.Outer, innermost[id] = innermost[site.Outer], innermost[site.Outer]
		if matches(p.Modules[f.Module].Name) || matches(p.Strings[cmp.Or(site.File, f.File)]) {
			innermost[id] = profile.SiteID(id)
		}
	}
	// The same for stacks. Those that end outside the user's code keep their rows, and lose their samples.
	nearest := make([]profile.StackID, len(p.Stacks))
	for id := 1; id < len(nearest); id++ {
		stack := &mine.Stacks[id]
		stack.Parent, nearest[id] = nearest[stack.Parent], nearest[stack.Parent]
		if site := innermost[p.Frames[stack.Frame].Site]; site != 0 {
			mine.Frames[stack.Frame].Site, nearest[id] = site, profile.StackID(id)
		}
	}
	if slices.Max(nearest) == 0 {
		return nil, errNothingIsMine(p, pattern)
	}
	rest := profile.StackID(len(p.Stacks))
	mine.Strings = append(slices.Clip(p.Strings), otherCode)
	mine.Funcs = append(slices.Clip(p.Funcs), profile.Func{Name: profile.StringID(len(p.Strings)), Flags: profile.Pseudo})
	mine.Sites = append(mine.Sites, profile.Site{Func: profile.FuncID(len(p.Funcs))})
	mine.Frames = append(mine.Frames, profile.Frame{Site: profile.SiteID(len(p.Sites))})
	mine.Stacks = append(mine.Stacks, profile.Stack{Frame: profile.FrameID(len(p.Frames))})
	mine.Modules = append(slices.Clip(p.Modules), profile.Module{Name: otherCode})
	mine.Funcs[len(p.Funcs)].Module = profile.ModuleID(len(p.Modules))
	mine.Samples.Stack = make([]profile.StackID, len(p.Samples.Stack))
	for sample, stack := range p.Samples.Stack {
		mine.Samples.Stack[sample] = cmp.Or(nearest[stack], rest)
	}
	return &mine, nil
}

func errNothingIsMine(p *profile.Profile, pattern *Pattern) error {
	var modules, folders []string
	for _, f := range p.Funcs {
		if modules = append(modules, p.Modules[f.Module].Name); f.File != 0 {
			folder, file := path.Split(p.Strings[f.File])
			folders = append(folders, cmp.Or(folder, file))
		}
	}
	return fmt.Errorf("no module or source path matches %s. Modules: %s. Source folders: %s",
		pattern.Text, cmp.Or(someOf(modules, 12), "none"), cmp.Or(someOf(folders, 12), "none"))
}
