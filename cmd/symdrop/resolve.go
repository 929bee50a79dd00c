package main

import (
	"cmp"
	"errors"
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
	switch profiles := session.Profiles(); {
	case len(profiles) > 1:
		return nil, usageErrorf("there are %d profiles; name just one, and give folders with --symbols:\n  %s",
			len(profiles), strings.Join(profiles, "\n  "))
	case len(profiles) == 1:
		name = profiles[0]
		in.reportStandIn(session.Files(), name)
	case !symbolsAlone || len(session.Builds()) == 0:
		return nil, errors.New("none of the files is a profile or crash report that can be read. " +
			"Add one, or see what a file is with `symdrop inspect FILE`")
	}
	return in.resolveNamed(session, name)
}

// modulesWithBaseline returns the modules of p and then those of the baseline that it was saved with.
func modulesWithBaseline(p *profile.Profile) []profile.Module {
	if p.Baseline == nil {
		return p.Modules
	}
	return slices.Concat(p.Modules, p.Baseline.Modules[1:])
}

func (in *inputs) resolveNamed(session *symbolicate.Session, name string) (*symbolicate.Result, error) {
	defer in.bar.clear()
	recorded, err := session.Read(name)
	if err != nil {
		return nil, err
	}
	if err := session.Add(in.buildTreeSources(modulesWithBaseline(recorded))...); err != nil {
		return nil, err
	}
	result, err := session.Resolve(name)
	if err != nil {
		return nil, err
	}
	if result, err = result.WithMetric(in.metric); err != nil {
		return nil, usageErrorf("%s: %w", cmp.Or(name, "--metric"), err)
	}
	if in.locals {
		result = result.WithVariables()
	}
	in.bar.clear()
	in.reportResult(result.Profile)
	in.reportUnusedListings(session.Files(), result.Profile)
	return result, nil
}
