package main

// This file finds what perf would on the recording machine, where no id can tell a file right or wrong.

import (
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// systemRoot holds /proc, /sys and /tmp. Tests put a machine of their own there.
var systemRoot = "/"

// localFiles is what one session has learned of this machine's files.
type localFiles struct {
	// guessable has, by recorded path, the recording of each module with no id that lacks names.
	guessable map[string]recording
	// passedOver says, by module name, why a file of this machine was not used.
	passedOver map[string][]string
}

// A recording is a profile and what is known of where and when it was made.
type recording struct {
	*profile.Profile
	// saved is when its file was last written. No sample is later.
	saved time.Time
	// otherHost is the name of the machine that recorded it, if that is not this one.
	otherHost string
	// isExport is set for a profile that symdrop has resolved before. Its file may be much later than its samples.
	isExport bool
}

// clockSlack allows for file systems that keep coarse times.
const clockSlack = 2 * time.Second

// systemText returns the content of a file of /proc or /sys, or "" if there is none.
func systemText(name string) string {
	data, _ := os.ReadFile(filepath.Join(systemRoot, name))
	return string(data)
}

func (in *inputs) recordingOf(p *profile.Profile) recording {
	r := recording{Profile: p, saved: time.Now()}
	r.isExport = slices.ContainsFunc(p.Modules, func(m profile.Module) bool { return m.Report.Status != "" })
	if info := in.statInput(p.Source.Name); info != nil && info.Mode().IsRegular() {
		r.saved = info.ModTime()
	}
	here := strings.TrimSpace(systemText("proc/sys/kernel/hostname"))
	for _, fact := range p.Facts {
		if host, _ := fact.Value.(string); fact.Name == "hostname" && here != "" && host != here {
			r.otherHost = host
		}
	}
	return r
}

// outweighs reports whether r, and not other, decides if a file of this machine may be the one that ran.
// Of several recordings, the earliest is the likeliest to be of another build.
func (r recording) outweighs(other recording) bool {
	return r.otherHost != "" || other.otherHost == "" && !r.isExport && (other.isExport || r.saved.Before(other.saved))
}

// statInput returns the file on disk that an input was read from, or nil: for a member of an archive, that archive.
func (in *inputs) statInput(path string) os.FileInfo {
	if stdin, ok := in.cmd.InOrStdin().(*os.File); ok && path == "-" {
		info, _ := stdin.Stat()
		return info
	}
	info, err := os.Stat(path)
	if parent := filepath.Dir(path); err != nil && parent != path {
		return in.statInput(parent)
	}
	return info
}

// addRunFiles adds the files of this machine that are of the recordings' own runs, each for those recordings alone.
func (in *inputs) addRunFiles(session *symbolicate.Session, names []string) error {
	if in.noSystem {
		return nil
	}
	type content struct {
		name string
		sum  uint32
	}
	var order []content
	files, users, given := map[content]input.File{}, map[content][]string{}, map[string]bool{}
	reports := session.Files()
	packs := packFolders(reports)
	for _, file := range reports {
		if !isUnder(file.Name, packs, "files/") {
			given[input.File{Name: file.Name}.Base()] = true
		}
	}
	for _, name := range names {
		recorded, err := session.Read(name)
		if err != nil {
			return err
		}
		// A pack already has those of its run, and its own time says nothing of when that was.
		if isUnder(name, packs, "input/") {
			continue
		}
		for _, file := range in.runFiles(recorded, maps.Clone(given)) {
			// Recordings share a file, but the kernel's list is cut to the modules of each.
			sum := crc32.NewIEEE()
			if len(names) > 1 {
				_, _ = io.Copy(sum, file.Stream()) // Damage shows when the file is added.
			}
			key := content{file.Name, sum.Sum32()}
			if users[key] == nil {
				order, files[key] = append(order, key), file
			}
			users[key] = append(users[key], name)
		}
	}
	for _, key := range order {
		if err := session.AddFor(files[key], users[key]...); err != nil {
			return err
		}
	}
	return nil
}

// packFolders returns what the names of each pack's files start with.
func packFolders(files []symbolicate.FileReport) (folders []string) {
	for _, f := range files {
		if folder, _ := path.Split(f.Name); f.Format == "pack" {
			folders = append(folders, folder)
		}
	}
	return folders
}

func isUnder(name string, folders []string, subfolder string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(name, folder+subfolder) })
}

// runFiles returns the files of this machine that are of a recording's own run, unless one of that name is given.
func (in *inputs) runFiles(p *profile.Profile, given map[string]bool) (files []input.File) {
	r := in.recordingOf(p)
	// unnamed has the spaces and the modules in which the recording leaves an address without a name.
	unnamedIn, unnamedOf := map[profile.SpaceID]bool{}, make([]bool, len(p.Modules))
	for _, frame := range p.Frames {
		if frame.Kind != profile.NoAddress && (frame.Site == 0 || p.Funcs[p.Sites[frame.Site].Func].Flags&profile.Unknown != 0) {
			unnamedOf[frame.Module] = true
			if frame.Space != 0 {
				unnamedIn[frame.Space] = true
			}
		}
	}
	for _, capture := range p.Captures {
		unnamedIn[capture.Space] = true
	}
	if in.local.guessable == nil {
		in.local = localFiles{guessable: map[string]recording{}, passedOver: map[string][]string{}}
	}
	for id, module := range p.Modules {
		if earlier, seen := in.local.guessable[module.Path]; module.ID.IsZero() && (unnamedOf[id] || len(p.Captures) > 0) &&
			(!seen || r.outweighs(earlier)) {
			in.local.guessable[module.Path] = r
		}
	}
	for id, space := range p.Spaces {
		switch {
		case !unnamedIn[profile.SpaceID(id)]:
		case space.Name == symtab.KernelSpace && !given["kallsyms"]:
			files = append(files, in.local.kernelSymbols(r, space)...)
		case space.Name == "" && space.PID != 0:
			files = append(files, in.local.jitFiles(r, space, given)...)
		}
	}
	return files
}

func (l *localFiles) passOver(module, file, reason string) {
	const mostTold = 3
	note := fmt.Sprintf("This machine's %s is not used, since %s.", file, reason)
	if told := l.passedOver[module]; len(told) < mostTold && !slices.Contains(told, note) {
		l.passedOver[module] = append(told, note)
	}
}

// atRecordedPath returns the files at and beside the path of a module with no id, unless they cannot be what ran.
func (l *localFiles) atRecordedPath(module profile.Module) []input.File {
	r, wanted := l.guessable[module.Path]
	paths := recordedPaths(module)
	if !wanted || len(paths) == 0 {
		return nil
	}
	switch info, err := os.Stat(module.Path); {
	case err != nil || !info.Mode().IsRegular():
	case r.otherHost != "":
		l.passOver(module.Name, module.Path, "the recording is from "+r.otherHost+" and has no id to compare")
	case r.isExport:
		l.passOver(module.Name, module.Path, path.Base(r.Source.Name)+" is an export, which tells neither the file's id nor when it ran")
	case info.ModTime().After(r.saved.Add(clockSlack)):
		l.passOver(module.Name, module.Path, "it is newer than "+path.Base(r.Source.Name)+", which has no id to compare")
	default:
		return existingFiles(paths...)
	}
	return nil
}
