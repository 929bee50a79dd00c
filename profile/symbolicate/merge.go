package symbolicate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/analyze"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/lists"
	"github.com/symdrop/symdrop/profile/internal/locate"
)

// Merge resolves the recordings in these files, each with the symbols of its own build, and sums them into one
// result. Their timelines follow one another in the order given. With one name it is Resolve.
func (s *Session) Merge(names ...string) (*Result, error) {
	switch names = lists.AppendNew(nil, names...); {
	case len(names) == 1:
		return s.Resolve(names[0])
	case len(names) == 0 || slices.Contains(names, ""):
		return nil, errors.New("name the recordings to merge")
	}
	var parts []*profile.Profile
	samples := 0
	for _, name := range names {
		part, err := s.Resolve(name)
		if err != nil {
			return nil, err
		}
		if samples += len(part.Samples.Stack); samples > build.MaxSamples {
			return nil, fmt.Errorf("with %s, %w", name, build.ErrSamples)
		}
		parts = append(parts, part.Profile)
	}
	merged, err := analyze.Merge(parts)
	if err != nil {
		return nil, err
	}
	// The merged profile passes through the stages as a saved report does, so that the result can answer questions about other addresses.
	result, err := s.runStages(names[0], merged, locate.New(s.files.Snapshot().WithoutRuns(), s.tables))
	if err != nil {
		return nil, err
	}
	result.Profile = analyze.SettleMerge(merged, result.Profile, parts)
	return result, nil
}
