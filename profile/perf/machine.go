package perf

import (
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/ranges"
	"github.com/symdrop/symdrop/symtab"
)

// maxListedMappings bounds Profile.Spaces, in which each forked process repeats its parent's mappings.
const maxListedMappings = 2_000_000

// A machine follows the processes and threads of a recording, which must be told in time order.
// Only those that get a sample become part of the profile.
type machine struct {
	*build.Builder
	arch string
	// buildIDs is by path, for mappings that carry no id themselves.
	buildIDs map[string]symtab.ID
	paths    map[string]*pathHistory

	kernel    *process
	processes map[int32]*process
	threads   map[int32]*thread
	// generations counts the changes to all address spaces.
	generations int32

	sampledProcesses []*process
	sampledThreads   []*thread

	totals eventTotals
	// latestTime is that of the samples so far, and summedWaits counts those that have none.
	latestTime  uint64
	summedWaits int
}

// A process is one address space: an exec starts another.
type process struct {
	pid int32
	// spaceName is empty unless this is the kernel or the like.
	spaceName string
	name      string
	ranges    *ranges.Map[mapping]
	latest    *mapping
	// program is the first mapping of a file's code, which is the executable's.
	program *mapping
	// mapped counts the mappings in the history that ends at latest.
	mapped int32
	// generation changes whenever ranges does, and is the same for no two processes.
	generation int32
	space      profile.SpaceID
}

type thread struct {
	tid     int32
	name    string
	process *process
	// row is 1 + the position in Profile.Threads, or 0 before the first sample.
	row int32
}

func newMachine() *machine {
	m := &machine{
		Builder:   build.New(build.Count),
		buildIDs:  map[string]symtab.ID{},
		paths:     map[string]*pathHistory{},
		processes: map[int32]*process{},
		threads:   map[int32]*thread{},
	}
	m.kernel = m.newProcess(0)
	m.kernel.spaceName = symtab.KernelSpace
	return m
}

func (m *machine) newProcess(pid int32) *process {
	m.generations++
	return &process{pid: pid, generation: m.generations}
}

func (m *machine) process(pid int32) *process {
	p := m.processes[pid]
	if p == nil {
		p = m.newProcess(pid)
		m.processes[pid] = p
	}
	return p
}

// thread returns the thread, and moves it to the current address space of pid.
func (m *machine) thread(pid, tid int32) *thread {
	t := m.threads[tid]
	if t == nil {
		t = &thread{tid: tid}
		m.threads[tid] = t
	}
	t.process = m.process(pid)
	return t
}

func (t *thread) rename(name string) {
	t.name = name
	if t.tid == t.process.pid {
		t.process.name = name
	}
}

func (m *machine) mmap(mapped *mapping) {
	if mapped.End == mapped.Start {
		return
	}
	p := m.kernel
	if mapped.pid != kernelPID {
		p = m.process(mapped.pid)
		if m.identify(mapped); mapped.Path == "" {
			mapped.originals = p.findOriginals(mapped)
		} else if p.program == nil && mapped.executable() {
			p.program = mapped
		}
	}
	mapped.previous, p.latest = p.latest, mapped
	p.ranges = p.ranges.With(mapped.Start, mapped.End, mapped)
	p.mapped++
	m.generations++
	p.generation = m.generations
}

// fork starts a thread, and a copy of the parent's address space if pid is not the parent's.
// Ids are used again after an exit, so it replaces whatever had them.
func (m *machine) fork(pid, tid, parentPID, parentTID int32) {
	if pid != parentPID {
		parent, child := m.process(parentPID), m.newProcess(pid)
		child.ranges, child.latest, child.mapped, child.program = parent.ranges, parent.latest, parent.mapped, parent.program
		m.processes[pid] = child
	}
	var name string
	if parent := m.threads[parentTID]; parent != nil {
		name = parent.name
	}
	delete(m.threads, tid)
	m.thread(pid, tid).rename(name)
}

// comm names a thread. An exec also leaves its process with an empty address space.
func (m *machine) comm(pid, tid int32, name string, isExec bool) {
	if isExec {
		m.processes[pid] = m.newProcess(pid)
	}
	m.thread(pid, tid).rename(name)
}

// setArch takes the kernel's architecture. Modules are not given it, since a process may have another.
func (m *machine) setArch(name string) {
	m.arch = symtab.Arch(name)
	m.Fact("arch", m.arch)
}

func (m *machine) spaceOf(p *process) profile.SpaceID {
	if p.space == 0 {
		p.space = m.Space(profile.Space{Name: p.spaceName, PID: int(max(p.pid, 0))})
		m.sampledProcesses = append(m.sampledProcesses, p)
	}
	return p.space
}

func (m *machine) rowOf(t *thread) int32 {
	if t.row == 0 {
		t.row = m.Thread(profile.Thread{}) + 1
		m.sampledThreads = append(m.sampledThreads, t)
	}
	return t.row - 1
}

// finish gives threads their last names and address spaces their mappings.
func (m *machine) finish() (*profile.Profile, error) {
	for row, t := range m.sampledThreads {
		m.P.Threads[row] = profile.Thread{Name: t.name, Process: t.process.name, PID: int64(max(t.process.pid, 0)), TID: int64(max(t.tid, 0))}
	}
	listed := 0
	for _, p := range m.sampledProcesses {
		if listed > maxListedMappings {
			m.Warnf("the recording has over 2 million mappings; those of later processes were used, but are not listed")
			break
		}
		m.P.Spaces[p.space].Mappings = m.history(p)
		listed += len(m.P.Spaces[p.space].Mappings)
	}
	m.setReplacedApart()
	m.separateEvents()
	m.warnOfSummedWaits()
	return m.Finish()
}

func (m *machine) history(p *process) []profile.Mapping {
	var history []profile.Mapping
	for mapped := p.latest; mapped != nil; mapped = mapped.previous {
		entry := profile.Mapping{Mapping: mapped.Mapping, Kind: profile.ProcessAddress}
		if mapped.Path != "" && mapped.executable() {
			entry.Module = m.moduleOf(mapped)
			if p != m.kernel {
				entry.Kind = profile.FileOffset
			}
		}
		history = append(history, entry)
	}
	slices.Reverse(history)
	return history
}
