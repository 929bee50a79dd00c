// Package core reads ELF core dumps as Linux, gdb and qemu-user write them. Each thread becomes a
// sample with a capture, and the file is read only where its headers or the unwinder point.
package core

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/dump"
	"github.com/symdrop/symdrop/symtab/input"
)

// Format is an ELF core dump of x86-64, x86, arm64 or 32-bit ARM.
var Format = profile.Format{Name: "core dump", Sniff: sniff, Read: read}

func sniff(h input.Head) bool {
	if len(h.Bytes) < 18 || !bytes.HasPrefix(h.Bytes, []byte(elfMagic)) {
		return false
	}
	kind := string(h.Bytes[16:18])
	return kind == "\x04\x00" || kind == "\x00\x04"
}

// A reader holds one core.
type reader struct {
	*build.Builder
	cpu *cpu
	// file has the core's bytes at their offsets, and memory has the process's at their addresses.
	file, memory view
	// loads are the process's mappings, by address.
	loads []segment
	notes
	mappings []profile.Mapping
}

func read(packed input.File, _ input.Settings) (*profile.Profile, error) {
	f, damage := packed.Unpacked()
	if errors.Is(damage, input.ErrLimit) {
		return nil, damage
	}
	r := &reader{Builder: build.New(profile.Metric{Name: "threads", Unit: "count"})}
	size := uint64(f.Size)
	r.file.Memory = dump.NewMemory(f, []dump.Range{{Size: size}})
	segments, err := r.readHeaders(size)
	if err != nil {
		return nil, err
	}
	var held []dump.Range
	var wholeSize uint64
	for _, s := range segments {
		if s.fileSize > 0 {
			wholeSize = max(wholeSize, s.offset+min(s.fileSize, ^s.offset))
		}
		switch s.kind {
		case segmentLoad:
			r.loads = append(r.loads, s)
			held = append(held, dump.Range{Address: s.address, Size: min(s.fileSize, s.size), Offset: s.offset})
		case segmentNote:
			r.readNotes(s)
		}
	}
	r.memory = view{dump.NewMemory(f, held), r.file.word}
	cut := fmt.Sprintf("the core is cut off after %d of its %d bytes", size, wholeSize)
	switch {
	case len(r.threads) == 0 && size < wholeSize:
		return nil, errors.New(cut + ", before the registers of any thread")
	case len(r.threads) == 0:
		return nil, errors.New("its notes hold the registers of no thread in the form that Linux gives them")
	case size < wholeSize:
		r.Warnf("%s, so stacks and threads may be missing; copy it again, or raise `ulimit -c` or systemd's ProcessSizeMax", cut)
	case damage != nil:
		r.Warnf("the compressed file is damaged at its end, so the core could not be checked; copy it again")
	}
	r.P.Crash, r.P.Output = r.crash(), "text"
	r.findModules()
	r.addThreads()
	return r.Finish()
}

func (r *reader) addThreads() {
	r.Fact("architecture", r.cpu.Name)
	if r.command != "" {
		r.Fact("command", r.command)
	}
	space := r.Space(profile.Space{PID: int(r.pid), Mappings: r.mappings})
	for i := range r.threads {
		t := &r.threads[i]
		t.registers.Signature = r.signature
		r.Sample(0, r.Thread(profile.Thread{Process: r.process, PID: r.pid, TID: t.id}), 1)
		r.P.Captures = append(r.P.Captures, profile.Capture{
			Sample: int32(i), Space: space, Mapped: int32(len(r.mappings)), Registers: &t.registers, Memory: r.memory.Memory, Floats: t.floats,
		})
	}
}
