package perf

import (
	"hash/fnv"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

// maxKnownFrames bounds the memory spent on text in which few lines repeat.
const maxKnownFrames = 1 << 18

// A knownFrame is a printed frame, and the frames that it last stood for.
type knownFrame struct {
	printedFrame
	kernel bool
	// ids has the frame as an instruction and as a return address, for a process of this generation.
	ids        [2]profile.FrameID
	generation int32
}

// knownFrame returns nil for text that is no frame.
func (r *scriptReader) knownFrame(text []byte) *knownFrame {
	if known, ok := r.known[string(text)]; ok {
		return known
	}
	printed, ok := parseFrame(text)
	if !ok {
		return nil
	}
	if len(r.known) == maxKnownFrames {
		clear(r.known)
	}
	known := &knownFrame{printedFrame: printed, kernel: printed.inKernel()}
	r.known[string(text)] = known
	return known
}

// threadOf finds a header's thread.
func (r *scriptReader) threadOf(h *header) *thread {
	tid, pid := h.tid, h.pid
	if !h.hasID {
		// Only names tell threads apart. A negative id is shown as unknown.
		hash := fnv.New32a()
		hash.Write(h.comm)
		tid = int32(hash.Sum32() | 1<<31)
	}
	if pid == unknownPID {
		if t := r.threads[tid]; t != nil && t.process.pid != unknownPID {
			pid = t.process.pid
		} else if r.processes[tid] != nil {
			pid = tid
		}
	}
	t := r.thread(pid, tid)
	if len(h.comm) > 0 && (t.name != string(h.comm) || t.process.name == "" && tid == pid) {
		t.rename(string(h.comm))
	}
	return t
}

// stack interns the current sample's stack.
func (r *scriptReader) stack() profile.StackID {
	r.frames = r.frames[:0]
	calleeInKernel := false
	for entries := r.sample.entries; len(entries) > 0; {
		// Inlined functions come before the function that holds them, at the same address.
		count := 1
		for count < len(entries) && entries[count-1].inlined && entries[count].address == entries[0].address {
			count++
		}
		inKernel := entries[count-1].kernel
		// The first user frame is where the thread stopped, also under kernel frames.
		isReturn := len(r.frames) > 0 && inKernel == calleeInKernel && (inKernel || !r.steppedBack)
		r.frames = append(r.frames, r.frame(entries[:count], isReturn))
		entries, calleeInKernel = entries[count:], inKernel
	}
	return r.LeafFirst(r.frames)
}

// frame interns the frame of one address, whose entries are innermost first.
func (r *scriptReader) frame(entries []entry, isReturn bool) profile.FrameID {
	outer := entries[len(entries)-1]
	if len(entries) > 1 || outer.file != 0 {
		return r.newFrame(entries, isReturn)
	}
	generation := r.sample.thread.process.generation
	if outer.kernel {
		generation = r.kernel.generation
	}
	if outer.generation != generation {
		outer.ids, outer.generation = [2]profile.FrameID{}, generation
	}
	id := &outer.ids[0]
	if isReturn {
		id = &outer.ids[1]
	}
	if *id == 0 {
		*id = r.newFrame(entries, isReturn)
	}
	return *id
}

func (r *scriptReader) newFrame(entries []entry, isReturn bool) profile.FrameID {
	frame := r.place(entries[len(entries)-1].knownFrame)
	frame.Return = isReturn && frame.Kind != profile.NoAddress
	if outer := entries[len(entries)-1]; frame.Kind != profile.NoAddress && !outer.inlined {
		frame.GivenOffset = outer.givenOffset
	}
	for i := len(entries) - 1; i >= 0; i-- {
		if e := entries[i]; e.symbol != "" {
			frame.Site = r.Site(profile.Site{Func: r.printedFunc(frame.Module, e.symbol), File: e.file, Line: e.line, Outer: frame.Site})
		}
	}
	if frame == (profile.Frame{}) {
		return r.NamedFrame(unknownName, profile.Unknown)
	}
	return r.Frame(frame)
}

func (r *scriptReader) printedFunc(module profile.ModuleID, symbol string) profile.FuncID {
	function := profile.Func{Module: module, Name: r.String(symtab.Demangle(symbol))}
	if printed := r.String(symbol); printed != function.Name {
		function.Linkage = printed
	}
	return r.Func(function)
}

// place settles what a printed address counts from.
func (r *scriptReader) place(f *knownFrame) profile.Frame {
	path := filePath(f.path)
	isOffset := r.offsets && r.sample.hasChain
	r.unplaced = r.unplaced || !f.hasModule && f.symbol == "" && !f.kernel && (isOffset || len(r.code) == 0)
	switch {
	case f.kernel:
		return r.frameIn(r.kernel, r.kernel.ranges.At(f.address), f.address, path)
	case path != "" && f.hasFileOffset:
		return r.offsetFrame(path, f.fileOffset)
	case path != "" && isOffset:
		return r.offsetFrame(path, f.address)
	case isOffset && (f.inlined || !f.hasModule) && f.address < highestFileOffset:
		return profile.Frame{} // An offset in a file that is not named: only the name is of use.
	}
	t := r.sample.thread
	if pid, ok := jitMapPID(f.path); ok {
		r.adopt(pid)
		return r.frameIn(r.process(pid), anonymousAt(r.process(pid), f), f.address, "")
	}
	mapped := t.process.ranges.At(f.address)
	if path != "" && (mapped == nil || mapped.Path != path) || mapped == nil && !f.hasModule && t.process.latest == nil {
		mapped = r.code.latest(path, func(m *mapping) bool { return m.holds(f.address) })
		if mapped != nil {
			r.adopt(mapped.pid)
		}
	}
	if f.path != "" && path == "" {
		mapped = anonymousAt(t.process, f)
	}
	return r.frameIn(t.process, mapped, f.address, path)
}

// anonymousAt returns a mapping for a frame that perf put in anonymous memory. The recorded one is of use
// only if it knows of moved code, and no JIT map has named the frame already.
func anonymousAt(p *process, f *knownFrame) *mapping {
	if mapped := p.ranges.At(f.address); mapped != nil && len(mapped.originals) > 0 && mapped.executable() && f.symbol == "" {
		return mapped
	}
	return &mapping{}
}

func (r *scriptReader) offsetFrame(path string, offset uint64) profile.Frame {
	if mappings := r.code[path]; len(mappings) > 0 && mappings[0].pid == mappings[len(mappings)-1].pid {
		r.adopt(mappings[0].pid)
	}
	p := r.sample.thread.process
	r.spaceOf(p)
	// A path may stand for several builds, and the process's own mapping tells which.
	mapped := r.code.latest(path, func(m *mapping) bool { return m.holdsOffset(offset) && p.ranges.At(offset-m.Offset+m.Start) == m })
	if mapped == nil {
		mapped = r.code.latest(path, func(*mapping) bool { return true })
	}
	frame := profile.Frame{Kind: profile.FileOffset, Address: offset}
	if mapped != nil {
		frame.Module = r.moduleOf(mapped)
	} else {
		frame.Module = r.Module(r.describe(path, symtab.ID{}))
	}
	return frame
}

// adopt puts the current thread into a process, unless the text has told its own.
func (r *scriptReader) adopt(pid int32) {
	if t := r.sample.thread; t.process.pid == unknownPID {
		t.process = r.process(pid)
		t.rename(t.name)
	}
}
