package main

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/input"
)

const anonymousCode = "[anonymous code]"

// jitFiles returns the JIT map and the JIT dumps that a recorded process wrote, unless a file of that name is taken
// already. A runtime maps its dump into memory just so that the recording has the path.
func (l *localFiles) jitFiles(r recording, space profile.Space, taken map[string]bool) (files []input.File) {
	paths := []string{filepath.Join(systemRoot, "tmp", fmt.Sprintf("perf-%d.map", space.PID))}
	for _, mapping := range space.Mappings {
		if isDump, _ := path.Match("jit-*.dump", path.Base(mapping.Path)); isDump && isLocalPath(mapping.Path) {
			paths = append(paths, mapping.Path)
		}
	}
	for i, name := range paths {
		info, err := os.Lstat(name)
		if err != nil || taken[filepath.Base(name)] || info.Mode().IsRegular() && info.Size() == 0 {
			continue
		}
		var reason string
		switch {
		case r.otherHost != "":
			reason = "the recording is from " + r.otherHost
		case !info.Mode().IsRegular():
			reason = "it is no plain file"
		case !isOwnOrRoots(info):
			reason = "it belongs to another user"
		// Whether a dump began before the samples did shows in its own time stamps.
		case i > 0 && r.ClockStart != 0 && r.saved.After(bootTime()):
		case !r.isWriter(space.PID, info.ModTime(), i > 0):
			reason = "it was last written outside the recording's time, perhaps by another process with that id"
		}
		if reason != "" {
			l.passOver(anonymousCode, name, reason+". If it is of this run, give it by name")
		} else {
			taken[filepath.Base(name)], files = true, append(files, fileAt(name, info))
		}
	}
	return files
}

// isWriter reports whether the recorded process is the one that wrote a file at that time, since process ids are used
// again. It is if it was being recorded then, or has run ever since. If it mapped the file, an earlier time is its own too.
func (r recording) isWriter(pid int, written time.Time, isMapped bool) bool {
	// perf takes some seconds after its last sample to gather build IDs.
	const closing = 10 * time.Second
	var length time.Duration
	if len(r.Samples.Time) > 0 {
		length = time.Duration((slices.Max(r.Samples.Time) - slices.Min(r.Samples.Time)) * float64(time.Millisecond))
	}
	if written.Before(r.saved.Add(clockSlack)) && (isMapped || written.After(r.saved.Add(-length-closing))) {
		return true
	}
	started, isRunning := startOfProcess(pid)
	return isRunning && started.Before(r.saved) && started.Before(written)
}

func startOfProcess(pid int) (started time.Time, isRunning bool) {
	// The start is field 22, in hundredths of a second since the boot. Field 2 is a name that may hold anything.
	const tick, afterName = 10 * time.Millisecond, 22 - 3
	stat := systemText(fmt.Sprintf("proc/%d/stat", pid))
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) <= afterName {
		return started, false
	}
	ticks, err := strconv.ParseInt(fields[afterName], 10, 64)
	return bootTime().Add(time.Duration(ticks) * tick), err == nil
}
