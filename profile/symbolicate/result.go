package symbolicate

import (
	"iter"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/analyze"
	"github.com/symdrop/symdrop/profile/internal/locate"
	"github.com/symdrop/symdrop/profile/internal/resolve"
	"github.com/symdrop/symdrop/profile/internal/unwind"
)

// A Result is a resolved profile: every frame has a site and every module a report.
// It and the answers of its methods stay as they are when files are added to its Session.
type Result struct {
	*profile.Profile
	origin *origin
}

// origin is what a Result was made from, kept to answer questions about other addresses.
type origin struct {
	session    *Session
	locator    *locate.Locator
	recorded   *profile.Profile
	resolution *resolve.Resolution
	needs      []Need
	// threads has a dump's registers and memory, by sample. They stay out of the profile, and so of every export.
	threads []unwind.Thread
}

// Needs lists the files, known by id or as companions, that would add names, lines or callers. A host
// that cannot fetch from within Options.Find adds those that it can get, and resolves again.
func (r *Result) Needs() []Need { return slices.Clone(r.origin.needs) }

// Sources returns the text of the source files that frames lie in, by their paths in the profile, as far as symbol
// files hold it: source maps often do. It is no part of the profile, so no export or report holds anyone's code.
func (r *Result) Sources() map[string]string { return r.origin.resolution.Sources() }

// ModuleReports lists the modules by start.
func (r *Result) ModuleReports() []ModuleReport { return analyze.ModuleReports(r.Profile) }

// WithMetric returns the result with another default metric, which exports then write and in which
// the modules' reports count. The empty name changes nothing.
func (r *Result) WithMetric(name string) (*Result, error) {
	metric, err := analyze.MetricNamed(r.Profile, name)
	if err != nil || metric == r.DefaultMetric {
		return r, err
	}
	p := *r.Profile
	p.DefaultMetric, p.Modules = metric, slices.Clone(p.Modules)
	analyze.WeighModules(&p, r.origin.recorded)
	return &Result{Profile: &p, origin: r.origin}, nil
}

// At tells what lies at a process address, taken as it is. Processes can differ, so there may be
// several answers; there is none for an address in no module. Where the profile tells no process
// addresses, addr is taken as a link-time address in each module.
func (r *Result) At(addr uint64) ([]Place, error) {
	var probed *profile.Profile
	var err error
	r.origin.session.meetNeeds(r.origin.locator, func() { probed, err = r.origin.resolution.Probe(addr) })
	if err != nil {
		return nil, err
	}
	return analyze.ProbedPlaces(probed, addr), nil
}

// AtOffset is At for a place that is given as an unknown frame is named, as in demo+0x1e24.
// module is a name or a path.
func (r *Result) AtOffset(module string, offset uint64) (places []Place, err error) {
	for id, m := range r.Modules {
		if id == 0 || m.Name != module && m.Path != module {
			continue
		}
		var probed *profile.Profile
		var addr uint64
		r.origin.session.meetNeeds(r.origin.locator, func() { probed, addr, err = r.origin.resolution.ProbeOffset(profile.ModuleID(id), offset) })
		if err != nil {
			return nil, err
		}
		places = append(places, analyze.ProbedPlaces(probed, addr)...)
	}
	return places, nil
}

// Places lists the profile's own addresses that lie in a module, in order. They are the
// process's where the profile tells them.
func (r *Result) Places() []Place { return analyze.Places(r.Profile) }

// Symbols yields the modules by start, each followed by its symbols by address.
// It opens a module's files only when it comes to them.
func (r *Result) Symbols(q Query) iter.Seq[Symbol] {
	return analyze.Symbols(r.Profile, q, func(module profile.ModuleID) (listing resolve.Listing) {
		r.origin.session.meetNeeds(r.origin.locator, func() { listing = r.origin.resolution.List(module) })
		return listing
	})
}

// Top ranks the code of a resolved profile. Unknown frames are rows too.
func Top(p *profile.Profile, options TopOptions) (Ranking, error) { return analyze.Top(p, options) }

// Through returns the weight, in the default metric, of the samples whose stacks hold a function that matches.
func Through(p *profile.Profile, matches func(function string) bool) int64 {
	return analyze.Through(p, matches)
}
