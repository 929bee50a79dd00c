package perf

import (
	"math"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab"
)

const (
	// kernelPID owns the mappings of the kernel.
	kernelPID  = -1
	kernelPath = "[kernel.kallsyms]"
)

// A mapping is one mmap event. Its Path is empty for anonymous memory.
type mapping struct {
	symtab.Mapping
	pid int32
	id  symtab.ID
	// inode is known only where id is not. deleted is set if the file had lost its path when it was mapped.
	inode   inode
	deleted bool
	// atStart is set on the events that perf makes from /proc for running processes, which have time 0.
	atStart bool
	version *fileVersion
	// originals are the mappings of files whose code was moved into this anonymous one, and
	// wasMoved is set on such an original once a frame lies in its copy.
	originals []*mapping
	wasMoved  bool
	// function names the one function that fills the mapping, such as a BPF program.
	function string
	// previous is the event before this one in the history of its address space.
	previous *mapping
	// module is 0 until the mapping is first needed.
	module profile.ModuleID
}

func newMapping(pid int32, start, size, offset uint64, perms, path string) *mapping {
	end := start + min(size, math.MaxUint64-start)
	return &mapping{
		pid: pid, deleted: strings.HasSuffix(path, deletedSuffix),
		Mapping: symtab.Mapping{Start: start, End: end, Offset: offset, Perms: perms, Path: filePath(path)},
	}
}

const deletedSuffix = " (deleted)"

// filePath returns the file behind perf's name for a mapping, or "" for anonymous memory.
func filePath(name string) string {
	name = strings.TrimSuffix(name, deletedSuffix)
	for _, prefix := range [...]string{"//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", "[anon:", "[anon_shmem:", "[heap]", "[stack", "[JIT"} {
		if strings.HasPrefix(name, prefix) {
			return ""
		}
	}
	if _, isMap := jitMapPID(name); isMap || strings.Contains(name, "/libhugetlbfs.tmp.") {
		return ""
	}
	return name
}

// jitMapPID reads perf-PID.map, which is how perf names anonymous code.
func jitMapPID(path string) (int32, bool) {
	digits, hasPrefix := strings.CutPrefix(build.BaseName(path), "perf-")
	digits, hasSuffix := strings.CutSuffix(digits, ".map")
	if !hasPrefix || !hasSuffix {
		return 0, false
	}
	pid, err := strconv.ParseInt(digits, 10, 32)
	return int32(pid), err == nil
}

// executable is true also where the recording does not say, and for the kernel, whose
// mappings perf writes with no permissions.
func (m *mapping) executable() bool {
	return m.pid == kernelPID || m.Perms == "" || strings.Contains(m.Perms, "x")
}

func (m *mapping) holds(address uint64) bool { return m.Start <= address && address < m.End }

func (m *mapping) holdsOffset(offset uint64) bool {
	return offset >= m.Offset && offset-m.Offset < m.End-m.Start
}

// isVDSO reports whether path is code that the kernel puts into every process.
func isVDSO(path string) bool {
	return strings.HasPrefix(path, "[vdso") || path == "[vsyscall]" || path == "[uprobes]" || path == "[sigpage]"
}

// isKernelPath reports whether perf script printed this module name for kernel code.
func isKernelPath(path string) bool {
	name := build.BaseName(path)
	return strings.HasPrefix(path, "[kernel.") || strings.HasPrefix(name, "vmlinux") || name == "kcore" ||
		strings.HasSuffix(name, ".ko") || strings.Contains(name, ".ko.")
}

// describe returns the module of a file that perf recorded under path.
func (m *machine) describe(path string, id symtab.ID) profile.Module {
	if strings.HasPrefix(path, kernelPath) {
		path = kernelPath // The mapping's name ends in the symbol that it starts at.
	}
	module := profile.Module{Name: build.BaseName(path), Path: path, ID: id}
	if id.IsZero() {
		module.ID = m.buildIDs[path]
	}
	if isVDSO(path) {
		module.NoFile = "The kernel puts this code into every process, for calls such as clock_gettime. It has no file on disk."
	}
	return module
}

// moduleOf returns the module of a mapped file.
func (m *machine) moduleOf(mapped *mapping) profile.ModuleID {
	if mapped.module == 0 {
		if described := m.describe(mapped.Path, mapped.id); mapped.version != nil {
			mapped.module = m.moduleOfVersion(described, mapped.version)
		} else {
			mapped.module = m.Module(described)
		}
		if module := &m.P.Modules[mapped.module]; module.End == 0 && mapped.executable() {
			module.Start, module.End, module.Offset = mapped.Start, mapped.End, mapped.Offset
		}
	}
	return mapped.module
}

// frameIn returns the frame for an address of p, which mapped holds. Where there is no mapping,
// path may still name the file.
func (m *machine) frameIn(p *process, mapped *mapping, address uint64, path string) profile.Frame {
	frame := profile.Frame{Kind: profile.ProcessAddress, Address: address, Space: m.spaceOf(p)}
	switch {
	case mapped == nil && path != "":
		frame.Module = m.Module(m.describe(path, symtab.ID{}))
	case mapped == nil || !mapped.executable():
		// A frame-pointer walk that went astray ends in data, or nowhere.
	case mapped.function != "":
		frame.Module = m.Module(profile.Module{Name: "[kernel-generated code]", NoFile: "The kernel generated this code, such as a BPF program, and the recording names it."})
		frame.Site = m.Site(profile.Site{Func: m.Func(profile.Func{Module: frame.Module, Name: m.String(mapped.function)})})
	case mapped.Path == "":
		if moved, ok := m.movedFrame(mapped, address); ok {
			return moved
		}
		frame.Module = m.Module(build.AnonymousCode)
	case p == m.kernel:
		frame.Module = m.moduleOf(mapped)
	default:
		return profile.Frame{Kind: profile.FileOffset, Address: address - mapped.Start + mapped.Offset, Module: m.moduleOf(mapped)}
	}
	return frame
}
