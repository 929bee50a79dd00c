package bundle

import (
	"path"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/pack"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// PickSources returns those of files that the inputs' frames name, and the named paths that fit none. As in the
// viewer, a path takes the files that end most like it. All of a tie go in, and the viewer lets the reader choose.
func PickSources(inputs []Input, files []input.File) (picked []input.File, lacking []string) {
	byBase := map[string][]int{}
	for i, f := range files {
		base := strings.ToLower(path.Base(f.Name))
		byBase[base] = append(byBase[base], i)
	}
	taken := make([]bool, len(files))
	for _, wanted := range sourcePaths(inputs) {
		// Windows tools record paths in whatever case they were given.
		equal := func(a, b string) bool { return a == b }
		if strings.Contains(wanted, `\`) || strings.Index(wanted, ":") == 1 {
			equal = strings.EqualFold
		}
		parts, longest := strings.Split(pack.Plain(wanted), "/"), 1
		var best []int
		for _, i := range byBase[strings.ToLower(parts[len(parts)-1])] {
			own, shared := strings.Split(pack.Plain(files[i].Name), "/"), 0
			for shared < min(len(own), len(parts)) && equal(own[len(own)-1-shared], parts[len(parts)-1-shared]) {
				shared++
			}
			if shared > longest {
				best, longest = nil, shared
			}
			if shared == longest {
				best = append(best, i)
			}
		}
		for _, i := range best {
			taken[i] = true
		}
		if best == nil {
			lacking = append(lacking, wanted)
		}
	}
	for i, f := range files {
		if taken[i] {
			picked = append(picked, f)
		}
	}
	return picked, lacking
}

// FindSources asks the host for each lacking path, as a file of each module that names it, until one is found.
func FindSources(inputs []Input, picked []input.File, lacking []string, find func(profile.Module, string) (input.File, bool)) ([]input.File, []string) {
	type question struct {
		path string
		id   symtab.ID
	}
	asked, found := map[question]bool{}, map[string]bool{}
	for _, in := range inputs {
		for _, p := range in.profiles() {
			for _, site := range p.Sites {
				module := p.Modules[p.Funcs[site.Func].Module]
				q := question{p.Strings[site.File], module.ID}
				if _, isLacking := slices.BinarySearch(lacking, q.path); !isLacking || asked[q] || found[q.path] {
					continue
				}
				file, ok := find(module, q.path)
				if asked[q], found[q.path] = true, ok; ok {
					file.Name = pack.Plain(q.path)
					picked = append(picked, file)
				}
			}
		}
	}
	return picked, slices.DeleteFunc(lacking, func(path string) bool { return found[path] })
}

func sourcePaths(inputs []Input) (paths []string) {
	for _, in := range inputs {
		for _, p := range in.profiles() {
			named := make([]bool, len(p.Strings))
			for _, site := range p.Sites {
				if site.File != 0 && !named[site.File] {
					named[site.File], paths = true, append(paths, p.Strings[site.File])
				}
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
