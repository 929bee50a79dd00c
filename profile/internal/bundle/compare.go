package bundle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/lists"
)

// differingModules returns the modules of want in which got differs from it. Module 0 stands for frames in no module.
// rename turns the file names in got into those in want.
func (b *Bundle) differingModules(want, got *profile.Profile, rename *strings.Replacer) (blamed []profile.ModuleID) {
	if len(want.Samples.Stack) != len(got.Samples.Stack) {
		return []profile.ModuleID{0}
	}
	// One wrong step changes all that lies beyond it, so only the first difference in a stack tells whose fault it is.
	wantFrames, gotFrames := describeFrames(want), describeFrames(got)
	compared := map[[2]profile.StackID]bool{}
	for sample, a := range want.Samples.Stack {
		callee := want.Frames[want.Stacks[a].Frame].Module
		for z := got.Samples.Stack[sample]; !compared[[2]profile.StackID{a, z}]; a, z = want.Stacks[a].Parent, got.Stacks[z].Parent {
			compared[[2]profile.StackID{a, z}] = true
			x, y := want.Stacks[a].Frame, got.Stacks[z].Frame
			if wantFrames[x] != gotFrames[y] {
				if want.Frames[x].Address == got.Frames[y].Address && want.Frames[x].Module != 0 {
					callee = want.Frames[x].Module
				}
				blamed = lists.AppendNew(blamed, callee)
				break
			}
			callee = want.Frames[x].Module
		}
	}
	if len(blamed) > 0 {
		return blamed
	}
	if len(want.Frames) != len(got.Frames) || len(want.Modules) != len(got.Modules) {
		return []profile.ModuleID{0}
	}
	for id := range want.Frames { // Markers have frames too.
		if wantFrames[id] != gotFrames[id] {
			blamed = lists.AppendNew(blamed, want.Frames[id].Module)
		}
	}
	for id := range want.Modules {
		if b.describeReport(want.Modules[id].Report, strings.NewReplacer()) != b.describeReport(got.Modules[id].Report, rename) {
			blamed = lists.AppendNew(blamed, profile.ModuleID(id))
		}
	}
	return lists.AppendNew(blamed, differingVariables(want, got)...)
}

func describeFrames(p *profile.Profile) []string {
	texts := make([]string, len(p.Frames))
	var text []byte
	for id, f := range p.Frames {
		at := f.Resolved
		text = fmt.Appendln(text[:0], p.Modules[f.Module].Name, f.Address, f.Return, f.Found, at.Address, at.FuncStart, at.FuncSize, p.Strings[at.Label])
		for site := range p.Chain(profile.FrameID(id)) {
			function := p.Funcs[site.Func]
			text = fmt.Appendln(text, p.Strings[function.Name], p.Strings[function.Linkage], p.Strings[function.File], function.Flags,
				p.Strings[function.Also], p.Strings[site.File], site.Line, site.Column)
		}
		texts[id] = string(text)
	}
	return texts
}

// describeReport leaves out the wording of hints and notes, which may spell a file's name in any way, and the order of
// files, which goes by their paths.
func (b *Bundle) describeReport(r profile.Report, rename *strings.Replacer) string {
	var files []string
	for _, name := range r.Files {
		files = append(files, rename.Replace(name))
	}
	for _, rejected := range r.Rejected {
		files = append(files, "not "+rename.Replace(rejected.File)+" "+rejected.ID)
	}
	slices.Sort(files)
	// An excerpt repeats its table's notes at once, where the table gave each only when a question led to it.
	notes := slices.DeleteFunc(slices.Clone(r.Notes), b.recorder.Said)
	return fmt.Sprintln(r.Status, r.Samples, r.Unnamed, r.NeedsDebugFile, r.Fetch, r.Hint == "", len(notes), files)
}

func differingVariables(want, got *profile.Profile) (blamed []profile.ModuleID) {
	if want.Crash == nil || got.Crash == nil || slices.Equal(want.Crash.Variables, got.Crash.Variables) {
		return nil
	}
	packed := map[profile.Variable]bool{}
	for _, v := range got.Crash.Variables {
		packed[v] = true
	}
	for _, v := range want.Crash.Variables {
		if !packed[v] {
			stack := want.Samples.Stack[v.Sample]
			for range v.Depth {
				stack = want.Stacks[stack].Parent
			}
			blamed = lists.AppendNew(blamed, want.Frames[want.Stacks[stack].Frame].Module)
		}
	}
	if blamed == nil {
		return []profile.ModuleID{0}
	}
	return blamed
}
