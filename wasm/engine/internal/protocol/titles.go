package protocol

import (
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

// titleFact agrees with web/viewer/model/title.ts. As a fact, a title lasts through a saved report.
const titleFact = "known as"

// titled returns a profile with this title, unless that is empty.
func titled(p *profile.Profile, title string) *profile.Profile {
	if title == "" {
		return p
	}
	copied := *p
	copied.Facts = slices.DeleteFunc(slices.Clone(p.Facts), func(f symtab.Fact) bool { return f.Name == titleFact })
	copied.Facts = append(copied.Facts, symtab.Fact{Name: titleFact, Value: title})
	return &copied
}

// command returns the command line that was recorded, or else the name of the profile's first process.
func (s *Server) command(r request) (any, error) {
	p, err := s.session.Read(r.Profile)
	if err != nil {
		return "", nil //nolint:nilerr // The fault is told when the profile is opened.
	}
	for _, fact := range p.Facts {
		if text, isText := fact.Value.(string); isText && fact.Name == "command" {
			// perf's own options come first.
			if _, recorded, found := strings.Cut(text, " -- "); found {
				return recorded, nil
			}
			return text, nil
		}
	}
	if len(p.Threads) == 0 {
		return "", nil
	}
	return p.Threads[0].Process, nil
}
