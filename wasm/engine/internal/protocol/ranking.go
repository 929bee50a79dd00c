package protocol

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/symdrop/symdrop/profile/symbolicate"
)

// A pattern is a regular expression that JavaScript has already tried on the answer to "texts".
type pattern struct {
	Text    string   `json:"text"`
	Matches []string `json:"matches"`
}

func (p pattern) compiled() *symbolicate.Pattern {
	if p.Text == "" {
		return nil
	}
	matching := map[string]bool{}
	for _, text := range p.Matches {
		matching[text] = true
	}
	return &symbolicate.Pattern{Text: p.Text, Matches: func(text string) bool { return matching[text] }}
}

func (r request) options() symbolicate.CompareOptions {
	filter := symbolicate.Filter{Thread: r.Thread.compiled(), Process: r.Process.compiled(), Time: r.Time}
	top := symbolicate.TopOptions{By: r.By, NoInline: r.NoInline, Metric: r.Metric, Filter: filter, Mine: r.Mine.compiled()}
	return symbolicate.CompareOptions{TopOptions: top, Normalize: r.Normalize}
}

// texts lists all that the pattern called r.Text could be tried on. It offers each profile a pattern that takes
// note and matches nothing, so the rules of what is tried stay in one place.
func (s *Server) texts(r request) (any, error) {
	sides, err := s.sides(r)
	if err != nil {
		return nil, err
	}
	tried := map[string]bool{}
	note := &symbolicate.Pattern{Matches: func(text string) bool {
		tried[text] = true
		return false
	}}
	options := map[string]symbolicate.TopOptions{
		"thread": {Filter: symbolicate.Filter{Thread: note}}, "process": {Filter: symbolicate.Filter{Process: note}}, "mine": {Mine: note},
	}
	for _, side := range sides {
		if r.Text == "function" {
			symbolicate.Through(side.Profile, side.WithAliases(note.Matches))
		} else {
			_, _ = symbolicate.Top(side.Profile, options[r.Text]) // It fails, since nothing matches.
		}
	}
	return slices.Sorted(maps.Keys(tried)), nil
}

// rank answers "top", "compare" and "regression".
func (s *Server) rank(r request) (any, error) {
	sides, err := s.sides(r)
	switch {
	case err != nil:
		return nil, err
	case r.Op == "top":
		return symbolicate.Top(sides[0].Profile, r.options().TopOptions)
	case len(sides) < 2:
		return nil, fmt.Errorf("there is no base to compare %s with", r.Profile)
	case r.Op == "compare":
		return symbolicate.Compare(sides[1].Profile, sides[0].Profile, r.options())
	}
	percent, err := strconv.ParseFloat(r.Percent, 64)
	function := r.Function.compiled()
	if valid := percent >= 0 && percent <= 1e12; err != nil || !valid || function == nil {
		return nil, errors.New("give a pattern, and a percentage that is not negative")
	}
	return symbolicate.CheckRegression(sides[1].Profile, sides[0].Profile, sides[0].WithAliases(function.Matches), percent, r.options())
}

// sides returns the request's profile, and then its base if it asks for that.
func (s *Server) sides(r request) ([]*symbolicate.Result, error) {
	result, err := s.resolve(r)
	if err != nil || !r.WithBase {
		return []*symbolicate.Result{result}, err
	}
	base, err := s.resolveBase(r)
	return []*symbolicate.Result{result, base}, err
}

// resolveBase resolves the profile among the base's files, in a session of its own. The other files come second,
// since a guess by name among them may be of the wrong build.
func (s *Server) resolveBase(r request) (*symbolicate.Result, error) {
	return remembered(s.results, "\x00base", func(string) (*symbolicate.Result, error) {
		session, sources := symbolicate.NewSession(symbolicate.Options{Settings: s.settings, Progress: s.host.Progress}), slices.Clone(s.baseSources)
		for _, other := range s.sources {
			other.SymbolsOnly, other.Fallback = true, 1
			sources = append(sources, other)
		}
		if err := session.Add(sources...); err != nil {
			return nil, err
		}
		profiles := session.Profiles()
		if len(profiles) == 0 || len(profiles) > 1 && !r.MergeBase {
			return nil, fmt.Errorf("the base must hold one profile, or several that are merged, and holds %d", len(profiles))
		}
		return session.Merge(profiles...)
	})
}

// baseSummary tells what became of the base's modules.
func (s *Server) baseSummary(r request) (any, error) {
	base, err := s.resolveBase(r)
	if err != nil {
		return nil, err
	}
	return summary{Format: base.Format, Warnings: base.Warnings, Modules: base.ModuleReports()}, nil
}
