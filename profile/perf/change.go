package perf

import (
	"fmt"

	"github.com/symdrop/symdrop/symtab"
)

// A change is a record that alters the machine.
type change struct {
	time  uint64
	apply func()
}

// miscVariant marks a mapping of data, a name given by exec, and a fork that perf made up for a
// process that was already running.
const miscVariant = 1 << 13

func (r *dataReader) change(record *records) {
	f, variant := &record.body, record.misc&miscVariant != 0
	time, ok := r.events.timeOf(*f)
	if !ok {
		time = r.clock + 1
	}
	var apply func()
	switch record.kind {
	case recordComm:
		pid, tid, name := f.i32(), f.i32(), f.name()
		apply = func() { r.comm(pid, tid, name, variant) }
	case recordFork:
		pid, parentPID, tid, parentTID := f.i32(), f.i32(), f.i32(), f.i32()
		if variant {
			parentPID = pid // Its own mappings follow, and it has none of its parent's.
		}
		apply = func() { r.fork(pid, tid, parentPID, parentTID) }
	case recordKernelSymbol:
		mapped := readKernelSymbol(f)
		apply = func() { r.mmap(mapped) }
	default:
		mapped := readMapping(record)
		mapped.atStart = time == 0
		apply = func() { r.mmap(mapped) }
	}
	if !f.short && modeOf(record.misc) != guestMode {
		r.changes = append(r.changes, change{time, apply})
	}
}

func readMapping(record *records) *mapping {
	const hasBuildID = 1 << 14
	f, executable := &record.body, record.misc&miscVariant == 0
	pid, _, start, size, offset := f.i32(), f.i32(), f.u64(), f.u64(), f.u64()
	if modeOf(record.misc) == kernelMode {
		pid = kernelPID
	}
	if record.kind == recordMmap {
		return newMapping(pid, start, size, offset, oldPerms(executable), f.name())
	}
	identity, protection, flags := f.part(24), f.u32(), f.u32()
	mapped := newMapping(pid, start, size, offset, perms(protection, flags, executable), f.name())
	if record.misc&hasBuildID != 0 && !f.short {
		mapped.id = symtab.BuildID(identity.data[4:][:min(identity.data[0], maxBuildID)], f.order())
	} else {
		identity.u64() // The device.
		mapped.inode = inode{number: identity.u64(), generation: identity.u64()}
	}
	return mapped
}

// perms spells mmap's protection and flags as /proc/PID/maps does.
func perms(protection, flags uint32, executable bool) string {
	const read, write, execute, shared = 1, 2, 4, 1
	letter := func(set bool, yes, no rune) rune {
		if set {
			return yes
		}
		return no
	}
	return fmt.Sprintf("%c%c%c%c", letter(protection&read != 0, 'r', '-'), letter(protection&write != 0, 'w', '-'),
		letter(executable || protection&execute != 0, 'x', '-'), letter(flags&shared != 0, 's', 'p'))
}

// readKernelSymbol reads the coming or going of code that the kernel generated.
func readKernelSymbol(f *fields) *mapping {
	const unregistered = 1
	start, size, _, flags := f.u64(), f.u32(), f.u16(), f.u16()
	if flags&unregistered != 0 {
		size = 0
	}
	mapped := newMapping(kernelPID, start, uint64(size), 0, "", "")
	mapped.function = f.name()
	return mapped
}
