package main

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
)

// inputs holds the flags that say where symbols come from, and loads files by them.
type inputs struct {
	symbols, settings    []string
	noSystem, debuginfod bool
	verbose, noProgress  bool

	cmd *cobra.Command
	bar progressBar
	// named are the paths that the user gave.
	named []string
}

func (in *inputs) register(cmd *cobra.Command) {
	in.cmd = cmd
	flags := cmd.Flags()
	flags.StringArrayVar(&in.symbols, "symbols", nil, "search `PATH` for symbols only; MODULE=FILE assigns a file to a module (repeatable)")
	flags.BoolVar(&in.noSystem, "no-system", false, "do not try the recorded paths or the system's .build-id tree")
	flags.BoolVar(&in.debuginfod, "debuginfod", false, "fetch missing files from the servers in DEBUGINFOD_URLS")
	flags.StringArrayVar(&in.settings, "set", nil, "give `NAME=VALUE` to a format that needs it: "+strings.Join(settingNames(), ", "))
	flags.BoolVarP(&in.verbose, "verbose", "v", false, "report on every file and module")
	flags.BoolVar(&in.noProgress, "no-progress", false, "show no progress bar")
}

func settingNames() []string {
	var names []string
	for _, setting := range symbolicate.Settings() {
		names = append(names, setting.Name)
	}
	return names
}

// load returns a session with these paths and those of --symbols, and tells of files that it cannot use.
func (in *inputs) load(paths []string) (*symbolicate.Session, error) {
	session, err := in.newSession()
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if err := in.add(session, path, symbolicate.Source{}); err != nil {
			return nil, err
		}
	}
	for _, path := range in.symbols {
		like := symbolicate.Source{SymbolsOnly: true}
		if _, err := os.Stat(path); err != nil && strings.Contains(path, "=") {
			like.Module, path, _ = strings.Cut(path, "=")
		}
		if err := in.add(session, path, like); err != nil {
			return nil, err
		}
	}
	in.bar.clear()
	in.reportFiles(session.Files())
	return session, nil
}

func (in *inputs) newSession() (*symbolicate.Session, error) {
	options := symbolicate.Options{Settings: input.Settings{}}
	for _, setting := range in.settings {
		name, value, ok := strings.Cut(setting, "=")
		if !ok || !slices.Contains(settingNames(), name) {
			return nil, usageErrorf("--set %s: give NAME=VALUE, where NAME is one of %s", setting, strings.Join(settingNames(), ", "))
		}
		options.Settings[name] = value
	}
	if !in.noProgress {
		options.Progress = in.bar.on(in.cmd.ErrOrStderr())
	}
	var err error
	options.Find, err = in.finder()
	return symbolicate.NewSession(options), err
}

func (in *inputs) add(session *symbolicate.Session, path string, like symbolicate.Source) error {
	files, isFolder, err := openPath(path, in.cmd.InOrStdin())
	if err != nil {
		return err
	}
	in.named = append(in.named, path)
	like.InFolder = isFolder
	return session.Add(sourcesLike(like, files)...)
}

func sourcesLike(like symbolicate.Source, files []input.File) []symbolicate.Source {
	sources := make([]symbolicate.Source, len(files))
	for i, file := range files {
		sources[i], sources[i].File = like, file
	}
	return sources
}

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
	case !symbolsAlone || len(session.Builds()) == 0:
		return nil, errors.New("none of the files is a profile or crash report that can be read. " +
			"Add one, or see what a file is with `symdrop inspect FILE`")
	}
	return in.resolveNamed(session, name)
}

func (in *inputs) resolveNamed(session *symbolicate.Session, name string) (*symbolicate.Result, error) {
	defer in.bar.clear()
	result, err := session.Resolve(name)
	if err != nil {
		return nil, err
	}
	if more := buildTreeSources(result.Modules); len(more) > 0 {
		if err := session.Add(more...); err != nil {
			return nil, err
		}
		if result, err = session.Resolve(name); err != nil {
			return nil, err
		}
	}
	in.bar.clear()
	in.reportResult(result.Profile)
	in.reportUnusedListings(session.Files(), result.Profile)
	return result, nil
}

// refuseOverwrite keeps an output from replacing a file that the user named or that was used.
func (in *inputs) refuseOverwrite(output string, p *profile.Profile) error {
	target, err := os.Stat(output)
	if err != nil || !target.Mode().IsRegular() {
		return nil
	}
	paths := append([]string{p.Source.Name}, in.named...)
	for _, module := range p.Modules {
		paths = append(paths, module.Report.Files...)
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, target) {
			return usageErrorf("%s is an input, and inputs are never changed: choose another output", output)
		}
	}
	return nil
}
