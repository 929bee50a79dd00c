package main

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
)

// inputs holds the flags that say where symbols come from, and loads files by them.
type inputs struct {
	symbols, settings    []string
	noSystem, debuginfod bool
	verbose, noProgress  bool
	// metric and merge are flags of the commands that resolve a profile.
	metric string
	merge  bool
	// locals is a flag of the root command.
	locals bool

	// session is the one that was made last.
	session *symbolicate.Session
	cmd     *cobra.Command
	bar     progressBar
	// server is nil without --debuginfod.
	server fileServer
	local  localFiles
	// named are the paths that the user gave.
	named []string
	// messagePrefix tells the modules of a second profile from those of the first.
	messagePrefix string
}

func (in *inputs) register(cmd *cobra.Command) {
	in.cmd = cmd
	flags := cmd.Flags()
	flags.StringArrayVar(&in.symbols, "symbols", nil, "search `PATH` for symbols only; MODULE=FILE assigns a file to a module (repeatable)")
	flags.BoolVar(&in.noSystem, "no-system", false, "use no file of this machine that is not named: recorded paths, ~/.debug, /proc/kallsyms, JIT maps")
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

// load returns a session with these paths and those of --symbols.
func (in *inputs) load(paths []string) (*symbolicate.Session, error) {
	session, err := in.newSession()
	if err != nil {
		return nil, err
	}
	sources, err := in.allSources(symbolicate.Source{}, paths...)
	if err != nil {
		return nil, err
	}
	return session, in.add(session, sources)
}

// add adds files to a session, and tells of those that it cannot use.
func (in *inputs) add(session *symbolicate.Session, sources []symbolicate.Source) error {
	err := session.Add(sources...)
	in.bar.clear()
	in.reportFiles(session.Files())
	return err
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
	if in.debuginfod && in.server == nil {
		in.server, err = in.newFileServer()
	}
	options.Find, options.FindBinary = in.findSymbols, in.findBinary
	in.local = localFiles{}
	in.session = symbolicate.NewSession(options)
	return in.session, err
}

// sources returns the files at these paths, each marked as like is.
func (in *inputs) sources(like symbolicate.Source, paths ...string) ([]symbolicate.Source, error) {
	var sources []symbolicate.Source
	for _, path := range paths {
		files, isFolder, err := in.openPath(path)
		if err != nil {
			return nil, err
		}
		in.named, like.InFolder = append(in.named, path), isFolder
		sources = append(sources, sourcesLike(like, files)...)
	}
	return sources, nil
}

// allSources is sources with those of --symbols added.
func (in *inputs) allSources(like symbolicate.Source, paths ...string) ([]symbolicate.Source, error) {
	sources, err := in.sources(like, paths...)
	if err != nil {
		return nil, err
	}
	for _, path := range in.symbols {
		like := symbolicate.Source{SymbolsOnly: true}
		if _, err := os.Stat(path); err != nil && strings.Contains(path, "=") {
			like.Module, path, _ = strings.Cut(path, "=")
		}
		more, err := in.sources(like, path)
		if err != nil {
			return nil, err
		}
		sources = append(sources, more...)
	}
	return withoutRepeats(sources), nil
}

// withoutRepeats keeps a file that is given twice, as by itself and in its folder or through a link to that
// folder, from being taken for two profiles or two rival VM images.
func withoutRepeats(sources []symbolicate.Source) []symbolicate.Source {
	type use struct{ path, module string }
	seen, named := map[use]bool{}, map[string]bool{}
	realFolders := map[string]string{}
	place := func(name string) string {
		folder, base := path.Split(name)
		if _, known := realFolders[folder]; !known {
			realFolders[folder] = realPath(cmp.Or(folder, "."))
		}
		return path.Join(realFolders[folder], base)
	}
	for _, source := range sources {
		if !source.InFolder {
			named[place(source.Name)] = true
		}
	}
	return slices.DeleteFunc(sources, func(source symbolicate.Source) bool {
		key := use{place(source.Name), source.Module}
		repeated := seen[key] || source.InFolder && source.Module == "" && named[key.path]
		seen[key] = seen[key] || !repeated
		return repeated
	})
}

func sourcesLike(like symbolicate.Source, files []input.File) []symbolicate.Source {
	sources := make([]symbolicate.Source, len(files))
	for i, file := range files {
		sources[i], sources[i].File = like, file
	}
	return sources
}
