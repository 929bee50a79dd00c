package edge

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/symidx"
)

// serveProfile symbolicates the one profile among a request's files.
func (h *handler) serveProfile(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	if err := checkParameters(query); err != nil {
		return err
	}
	files, err := h.readFiles(r, "profile")
	if err != nil {
		return err
	}
	var p *profile.Profile
	err = h.withStore(r.Context(), func(store *storeView) (err error) {
		p, err = store.resolve(files, query)
		return err
	})
	if err != nil {
		return err
	}
	export, err := h.export(r.Context(), p, query.Get("format"))
	if err != nil {
		return err
	}
	describeModules(w.Header(), p)
	if err := checkStrict(query, p); err != nil {
		return err
	}
	return writeProfile(w, p, export)
}

// checkParameters refuses a misspelt name, which would otherwise change the answer without a word.
func checkParameters(query url.Values) error {
	known := []string{"format", "metric", "symbols", "set", "strict", "name"}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no parameter %q: choose from %s", name, strings.Join(known, ", "))
		}
	}
	var settings []string
	for _, setting := range symbolicate.Settings() {
		settings = append(settings, setting.Name)
	}
	for _, pair := range query["set"] {
		if name, _, ok := strings.Cut(pair, "="); ok && !slices.Contains(settings, name) {
			return fmt.Errorf("there is no setting %q: choose from %s", name, strings.Join(settings, ", "))
		}
	}
	if format := query.Get("format"); format != "" {
		_, err := symbolicate.Export(nil, format)
		return err
	}
	return nil
}

// addSent adds the files of a request, and refuses it if any is of no use.
func addSent(session *symbolicate.Session, files []input.File, symbolsOnly bool) error {
	var sources []symbolicate.Source
	for _, f := range files {
		sources = append(sources, symbolicate.Source{File: f, SymbolsOnly: symbolsOnly})
	}
	if err := session.Add(sources...); err != nil {
		return err
	}
	for _, f := range session.Files() {
		if f.Message != "" && !f.InFolder {
			return fmt.Errorf("%s: %s", f.Name, f.Message)
		}
	}
	return nil
}

func (v *storeView) resolve(files []input.File, query url.Values) (*profile.Profile, error) {
	settings, err := pairs(query, "set", "NAME=VALUE")
	if err != nil {
		return nil, err
	}
	// A served file that fails while it is added has no id, and so is no module's loss.
	resolving := false
	session := symbolicate.NewSession(symbolicate.Options{Settings: settings, Find: v.findByID, Damaged: func(name string, err error) {
		if resolving {
			v.noteDamage(name, err)
		}
	}})
	if err := addSent(session, files, false); err != nil {
		return nil, err
	}
	profiles := session.Profiles()
	if len(profiles) == 0 {
		return nil, errors.New("the body holds no profile or backtrace: add one, or store symbol files with PUT /symbols")
	}
	if len(profiles) > 1 {
		return nil, fmt.Errorf("the body holds %d profiles: send one of %s", len(profiles), strings.Join(profiles, ", "))
	}
	assigned, err := v.assigned(query)
	if err != nil {
		return nil, err
	}
	if err := session.Add(append(assigned, v.files.sources...)...); err != nil {
		return nil, err
	}
	resolving = true
	resolve := func() (*symbolicate.Result, error) {
		result, err := session.Resolve(profiles[0])
		if err != nil {
			return nil, err
		}
		return result.WithMetric(query.Get("metric"))
	}
	result, err := resolve()
	if err != nil {
		return nil, err
	}
	// Only resolving tells which modules are still missing, and so worth a request to the store.
	if named := v.findByName(result.Modules); len(named) > 0 {
		if err = session.Add(named...); err == nil {
			result, err = resolve()
		}
	}
	if err != nil {
		return nil, err
	}
	return result.Profile, nil
}

func pairs(query url.Values, parameter, shape string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range query[parameter] {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("%s=%s is not of the form %[1]s=%[3]s", parameter, pair, shape)
		}
		values[name] = value
	}
	return values, nil
}

// noteDamage fails the request for a file of the server's. One that came with the request
// only loses names, as it does on the command line.
func (v *storeView) noteDamage(name string, err error) {
	if stored, ok := strings.CutPrefix(name, storePrefix); ok && v.opened[stored] != nil {
		_ = v.damaged(stored, err)
	} else if slices.ContainsFunc(v.files.sources, func(s symbolicate.Source) bool { return s.Name == name }) {
		_ = v.fail(name, damagedFile(name, err))
	}
}

func (v *storeView) findByID(module profile.Module, have symtab.Detail) []input.File {
	if have == symtab.Lines {
		return nil
	}
	if object := v.find(symidx.Candidates(module.ID, "", "")); object != nil {
		return []input.File{object.File}
	}
	return nil
}

// findByName returns the indexes that have no id, for the modules that nothing else has served.
func (v *storeView) findByName(modules []profile.Module) []symbolicate.Source {
	var sources []symbolicate.Source
	for _, module := range modules {
		if module.Report.Status != profile.Missing || module.Report.Unnamed == 0 || module.NoFile != "" || module.Unnamed {
			continue
		}
		object := v.find(symidx.Candidates(symtab.ID{}, module.Name, module.Arch))
		if object != nil && !slices.ContainsFunc(sources, func(s symbolicate.Source) bool { return s.Name == object.File.Name }) {
			sources = append(sources, symbolicate.Source{File: object.File})
		}
	}
	return sources
}

// assigned returns the indexes that the caller names for modules whose ids the profile lacks.
func (v *storeView) assigned(query url.Values) ([]symbolicate.Source, error) {
	ids, err := pairs(query, "symbols", "MODULE=ID")
	var sources []symbolicate.Source
	for _, module := range slices.Sorted(maps.Keys(ids)) {
		id := strings.ReplaceAll(ids[module], "-", "")
		object := v.find(append(symidx.Candidates(symtab.ID{Code: id}, "", ""), symidx.Candidates(symtab.ID{Debug: id}, "", "")...))
		if object == nil {
			return nil, refuse(http.StatusNotFound, "the store has no index with the id %s, which was given for %s", ids[module], module)
		}
		sources = append(sources, symbolicate.Source{File: object.File, Module: module})
	}
	return sources, err
}
