package main

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
)

// resolve resolves the one profile among paths and reports on its modules. With symbolsAlone,
// symbol files with no profile are no error.
func (in *inputs) resolve(paths []string, symbolsAlone bool) (*symbolicate.Result, error) {
	session, err := in.load(paths)
	if err != nil {
		return nil, err
	}
	var name string
	switch profiles := in.profiles(session, in.merge); {
	case len(profiles) > 1 && in.merge:
		return in.resolveNamed(session, profiles...)
	case len(profiles) > 1:
		orMerge := ""
		if in.cmd.Flags().Lookup("merge") != nil {
			orMerge = "; or sum them with --merge"
		}
		return nil, usageErrorf("there are %d profiles; name just one, and give folders with --symbols%s:\n  %s",
			len(profiles), orMerge, strings.Join(profiles, "\n  "))
	case len(profiles) == 1:
		name = profiles[0]
		in.reportStandIn(session.Files(), name)
	case !symbolsAlone || len(session.Builds()) == 0:
		return nil, errors.New("none of the files is a profile or crash report that can be read. " +
			"Add one, or see what a file is with `symdrop inspect FILE`")
	}
	return in.resolveNamed(session, name)
}

// profiles is session.Profiles. Where several are wanted, the inputs of a pack that the user named count as named too.
func (in *inputs) profiles(session *symbolicate.Session, several bool) []string {
	names, files := session.Profiles(), session.Files()
	if !several {
		return names
	}
	named := slices.DeleteFunc(packFolders(files), func(folder string) bool {
		return !slices.ContainsFunc(in.named, func(given string) bool { return path.Clean(filepath.ToSlash(given)) == path.Clean(folder) })
	})
	for _, f := range files {
		if f.Kind == symbolicate.KindProfile && isUnder(f.Name, named, "input/") {
			names = append(names, f.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (in *inputs) registerMerge() {
	in.cmd.Flags().BoolVar(&in.merge, "merge", false, "sum all the recordings among the files")
}

// modulesWithBaseline returns the modules of p and then those of the baseline that it was saved with.
func modulesWithBaseline(p *profile.Profile) []profile.Module {
	if p.Baseline == nil {
		return p.Modules
	}
	return slices.Concat(p.Modules, p.Baseline.Modules[1:])
}

// addFound adds the files that the profiles of these names lead to: those of their own runs, and of the build trees.
func (in *inputs) addFound(session *symbolicate.Session, names []string) error {
	var modules []profile.Module
	for _, name := range names {
		recorded, err := session.Read(name)
		if err != nil {
			return err
		}
		modules = append(modules, modulesWithBaseline(recorded)...)
	}
	if err := in.addRunFiles(session, names); err != nil {
		return err
	}
	return session.Add(in.buildTreeSources(modules)...)
}

// resolveNamed resolves one profile, or the sum of several.
func (in *inputs) resolveNamed(session *symbolicate.Session, names ...string) (*symbolicate.Result, error) {
	defer in.bar.clear()
	if err := in.addFound(session, names); err != nil {
		return nil, err
	}
	result, err := session.Merge(names...)
	if err != nil {
		return nil, err
	}
	if result, err = result.WithMetric(in.metric); err != nil {
		return nil, usageErrorf("%s: %w", cmp.Or(strings.Join(names, ", "), "--metric"), err)
	}
	if in.locals {
		result = result.WithVariables()
	}
	in.bar.clear()
	in.reportResult(result.Profile)
	in.reportUnusedListings(session.Files(), result.Profile)
	return result, nil
}
