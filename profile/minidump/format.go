// Package minidump reads the crash dumps of Windows, Breakpad and Crashpad. It reads the lists of
// threads and modules; the process's memory stays in the file until a stack is walked.
package minidump

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/dump"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/machine"
)

// Format reads a minidump of an x86, x86-64, arm64 or ARM process, with one sample for each thread.
var Format = profile.Format{Name: "minidump", Sniff: sniff, Read: read}

// signature ends with the low half of the version. The high half differs between writers.
const signature = "MDMP\x93\xa7"

func sniff(head input.Head) bool { return bytes.HasPrefix(head.Bytes, []byte(signature)) }

// A system is a family of operating systems that report crashes alike.
type system uint8

const (
	unknownSystem system = iota
	windows
	apple
	linux
)

type reader struct {
	*build.Builder
	*file
	system system
	arch   *machine.Arch
}

func read(f input.File, _ input.Settings) (*profile.Profile, error) {
	f, unpackErr := f.Unpacked()
	r := reader{Builder: build.New(build.Count)}
	var err error
	if r.file, err = open(f, r.Warnf); err == nil {
		err = r.readSystem()
	}
	if err != nil {
		return nil, cmp.Or(unpackErr, err)
	}
	if unpackErr != nil {
		r.Warnf("%v", unpackErr)
	}
	r.P.Crash, r.P.Output = &profile.Crash{Crashed: -1}, "text"
	mappings := r.readMappings()
	process := r.readProcess()
	space := r.Space(profile.Space{PID: int(process.PID), Mappings: mappings})
	threads := r.readThreads()
	if len(threads) == 0 {
		return nil, r.lacks("threads")
	}
	memory := dump.NewMemory(f, r.readMemory(threads))
	r.embedImages(memory)
	for i, t := range threads {
		process.TID, process.Name = int64(t.id), t.name
		r.Sample(0, r.Thread(process), 1)
		if t.crashed {
			r.P.Crash.Crashed = int32(i)
		}
		if t.registers != nil {
			r.P.Captures = append(r.P.Captures, profile.Capture{Sample: int32(i), Space: space, Mapped: int32(len(mappings)), Registers: t.registers, Memory: memory})
		}
	}
	if missing := len(threads) - len(r.P.Captures); missing > 0 {
		r.Warnf("%d of %d threads have no registers in the dump, and so no stack", missing, len(threads))
	}
	if r.isCut() {
		r.Warnf("%s, so stacks or modules may be missing; copy it again", r.describeCut())
	}
	return r.Finish()
}

// lacks is the error for a dump that is of no use without something.
func (r *reader) lacks(what string) error {
	if r.isCut() {
		return fmt.Errorf("%s, and its %s are lost; copy it again", r.describeCut(), what)
	}
	return errors.New("it has no " + what + ", so it was not written to the end; make the dump again")
}

func (r *reader) readSystem() error {
	info := r.stream(systemStream)
	if len(info) < 24 {
		return r.lacks("details of the system")
	}
	switch cpu := info.u16(0); cpu {
	case 0:
		r.arch = machine.X86
	case 5:
		r.arch = machine.ARM
	case 9:
		r.arch = machine.X86_64
	case 12, 0x8003: // Breakpad chose a number for arm64 before Microsoft did.
		r.arch = machine.ARM64
	default:
		return fmt.Errorf("its processor, number %#x, is not x86, x86-64, arm64 or ARM; use Breakpad's minidump_stackwalk", cpu)
	}
	name := "unknown"
	switch platform := info.u32(20); platform {
	case 1, 2:
		r.system, name = windows, "Windows"
	case 0x8101:
		r.system, name = apple, "macOS"
	case 0x8102:
		r.system, name = apple, "iOS"
	case 0x8201:
		r.system, name = linux, "Linux"
	case 0x8203:
		r.system, name = linux, "Android"
	}
	if major := info.u32(8); major != 0 && r.system != linux {
		name += fmt.Sprintf(" %d.%d.%d", major, info.u32(12), info.u32(16))
	}
	r.Fact("system", name)
	r.Fact("architecture", r.arch.Name)
	return nil
}

// readProcess returns what all the threads have in common.
func (r *reader) readProcess() (process profile.Thread) {
	const hasProcessID = 1
	if misc := r.stream(miscStream); misc.u32(4)&hasProcessID != 0 {
		process.PID = int64(misc.u32(8))
	}
	for line := range bytes.Lines(r.stream(linuxStatusStream)) {
		if number, ok := bytes.CutPrefix(line, []byte("Tgid:")); ok {
			process.PID, _ = build.ParseWeight(bytes.TrimSpace(number))
		}
	}
	if len(r.P.Modules) > 1 { // Writers list the program first.
		process.Process = r.P.Modules[1].Name
	}
	return process
}

// readMemory lists where the file holds the process's memory.
func (r *reader) readMemory(threads []thread) (ranges []dump.Range) {
	add := func(address uint64, at location) {
		if at.offset != 0 { // A full dump leaves the stacks to its 64-bit list.
			r.reach(at)
			ranges = append(ranges, dump.Range{Address: address, Size: at.size, Offset: at.offset})
		}
	}
	for _, t := range threads {
		add(t.stackAddress, t.stack)
	}
	for entry := range r.list(memoryStream, "memory ranges", 16) {
		add(entry.u64(0), entry.location(8))
	}
	// The ranges of a full dump lie one after another.
	list := r.stream(memory64Stream)
	offset := list.u64(8)
	for entry := range r.entries(list, "memory ranges", 16, list.u64(0), 16) {
		add(entry.u64(0), location{offset: offset, size: entry.u64(8)})
		offset += min(entry.u64(8), ^offset)
	}
	return ranges
}
