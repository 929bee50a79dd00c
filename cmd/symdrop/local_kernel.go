package main

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

const kernelName = "[kernel.kallsyms]"

// kernelSymbols returns /proc/kallsyms if this is the kernel and the boot that were recorded. Failing that, it returns the
// copy that perf keeps for the kernel's build ID, less the modules: those move on their own, and the copy is of any boot.
func (l *localFiles) kernelSymbols(r recording, space profile.Space) []input.File {
	at := slices.IndexFunc(r.Modules, func(m profile.Module) bool { return m.Name == kernelName })
	if at < 0 {
		return nil
	}
	id := r.Modules[at].ID
	at = slices.IndexFunc(space.Mappings, func(m profile.Mapping) bool { return strings.HasPrefix(m.Path, kernelName) && m.Start|m.Offset != 0 })
	if at < 0 || buildID(id) == "" {
		if bootTime().Unix() > 0 {
			l.passOver(kernelName, "/proc/kallsyms", "the recording lacks the kernel's build ID or its address, which would show that it is this one")
		}
		return nil
	}
	text, reason := runningKernel(r, id, space.Mappings[at])
	if reason == "" {
		loaded := l.modulesStillLoaded(r, space)
		return []input.File{input.Bytes("/proc/kallsyms", keepModules(text, loaded))}
	}
	if bootTime().Unix() > 0 {
		l.passOver(kernelName, "/proc/kallsyms", reason)
	}
	// perf buildid-cache --kcore keeps a copy for each time that it is run.
	copies, _ := filepath.Glob(filepath.Join(perfCache(), "[[]kernel.kcore]", buildID(id), "*", "kallsyms"))
	for _, file := range append(inPerfCache(buildID(id), "kallsyms"), existingFiles(copies...)...) {
		data, _ := io.ReadAll(file.Stream()) // What cannot be read has no _stext.
		if addressIn(string(data), "_stext") != 0 {
			return []input.File{input.Bytes(file.Name, keepModules(string(data), nil))}
		}
	}
	return nil
}

// runningKernel returns the text of /proc/kallsyms, or why it may not be used.
func runningKernel(r recording, id symtab.ID, mapping profile.Mapping) (text, reason string) {
	switch comparable, same := id.Compare(idInNotes(systemText("sys/kernel/notes"))); {
	case !comparable:
		return "", "this kernel does not tell its build ID"
	case !same:
		return "", "the recorded kernel has another build ID"
	case r.otherHost != "":
		return "", "the recording is from " + r.otherHost
	case r.saved.Before(bootTime()):
		return "", "the recording is older than this boot"
	}
	// The mapping is named after a symbol, and has its address as the offset.
	text, anchor := systemText("proc/kallsyms"), cmp.Or(strings.TrimPrefix(mapping.Path, kernelName), "_text")
	switch addressIn(text, anchor) {
	case cmp.Or(mapping.Offset, mapping.Start):
		return text, ""
	case 0:
		return "", "kernel.kptr_restrict hides its addresses from this user: run as root"
	}
	return "", "the kernel lay at another address, so the recording is of another boot"
}

// addressIn returns the address of one of the kernel's own symbols, or 0.
func addressIn(kallsyms, symbol string) uint64 {
	before, _, found := strings.Cut(kallsyms, " "+symbol+"\n")
	digits, _, _ := strings.Cut(before[strings.LastIndexByte(before, '\n')+1:], " ")
	if address, ok := input.Hex(digits); ok && found {
		return address
	}
	return 0
}

// modulesStillLoaded returns the tags, such as "[ext4]", of the recorded modules that are where and what they were.
func (l *localFiles) modulesStillLoaded(r recording, space profile.Space) map[string]bool {
	addresses := map[string]uint64{}
	for line := range strings.Lines(systemText("proc/modules")) {
		if fields := strings.Fields(line); len(fields) > 5 {
			addresses[fields[0]], _ = input.Hex(fields[5])
		}
	}
	loaded := map[string]bool{}
	for _, mapping := range space.Mappings {
		module := r.Modules[mapping.Module]
		name, _, _ := strings.Cut(strings.Trim(path.Base(mapping.Path), "[]"), ".ko")
		name = strings.ReplaceAll(name, "-", "_")
		address, isLoaded := addresses[name]
		if !isLoaded {
			continue
		}
		comparable, same := module.ID.Compare(idInNotes(systemText("sys/module/" + name + "/notes/.note.gnu.build-id")))
		if loaded["["+name+"]"] = address == mapping.Start && (same || !comparable); !loaded["["+name+"]"] {
			l.passOver(module.Name, "/proc/kallsyms", fmt.Sprintf("%s was loaded again after the recording", name))
		}
	}
	return loaded
}

// keepModules returns the kernel's own symbols and those with these tags. BPF programs and
// trampolines are thus left out, since others may have had their addresses.
func keepModules(kallsyms string, tags map[string]bool) []byte {
	kept := make([]byte, 0, len(kallsyms))
	for line := range strings.Lines(kallsyms) {
		if _, tag, isModule := strings.Cut(line, "\t"); !isModule || tags[strings.TrimSpace(tag)] {
			kept = append(kept, line...)
		}
	}
	return kept
}

// idInNotes returns the GNU build ID among this machine's ELF notes.
func idInNotes(notes string) symtab.ID {
	const headerSize, buildIDNote = 12, 3
	for len(notes) >= headerSize {
		word := func(i int) uint64 { return uint64(binary.NativeEndian.Uint32([]byte(notes[4*i : 4*i+4]))) }
		content := headerSize + (word(0)+3)&^3
		if content+word(1) > uint64(len(notes)) {
			break
		}
		if word(2) == buildIDNote && notes[headerSize:content] == "GNU\x00" {
			return symtab.ID{Code: fmt.Sprintf("%x", notes[content:content+word(1)])}
		}
		notes = notes[min(content+(word(1)+3)&^3, uint64(len(notes))):]
	}
	return symtab.ID{}
}

// bootTime is the start of 1970 on a machine that does not run Linux.
func bootTime() time.Time {
	_, rest, _ := strings.Cut(systemText("proc/stat"), "\nbtime ")
	digits, _, _ := strings.Cut(rest, "\n")
	seconds, _ := strconv.ParseInt(digits, 10, 64)
	return time.Unix(seconds, 0)
}
