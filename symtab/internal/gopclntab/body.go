package gopclntab

import (
	"errors"
	"sort"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/bodies"
)

// A run says that the code up to end, from the run before, has one value.
type run struct {
	end   uint64
	value int32
}

// valueAt returns -1, the tables' own "none", past the last run.
func valueAt(runs []run, addr uint64) int32 {
	if i := sort.Search(len(runs), func(i int) bool { return runs[i].end > addr }); i < len(runs) {
		return runs[i].value
	}
	return -1
}

// A body is the loaded function.
type body struct {
	current                      function
	name                         string
	files, lines, calls, scratch []run
}

// decodeValues appends a table of pairs: a zigzag change of value, then a length of code.
func (h *header) decodeValues(runs []run, offset uint32, f function) ([]run, error) {
	if offset == 0 {
		return runs, nil
	}
	b := h.buffer(h.values)
	b.MoveTo(uint64(offset))
	for at, value := uint64(0), int32(-1); at < f.size; {
		change := uint32(b.ULEB())
		if change == 0 && at > 0 {
			break
		}
		value += int32(-(change & 1) ^ change>>1)
		length := uint64(uint32(b.ULEB())) * uint64(h.quantum)
		if b.Err != nil || length == 0 {
			break
		}
		at = min(at+length, f.size)
		runs = append(runs, run{f.entry + at, value})
	}
	return runs, b.Err
}

func (r *reader) loadBody(f function, name string) error {
	if !f.hasTree || r.funcData == nil {
		f.inlinedCalls = 0
	}
	r.current, r.name = f, name
	var errs [3]error
	r.files, errs[0] = r.decodeValues(r.files[:0], f.files, f)
	r.lines, errs[1] = r.decodeValues(r.lines[:0], f.lines, f)
	r.calls, errs[2] = r.decodeValues(r.calls[:0], f.inlinedCalls, f)
	return errors.Join(errs[:]...)
}

// inlinedCall reads an entry of a function's inline tree: the callee's name, and the offset
// of an instruction whose position is that of the call.
func (h *header) inlinedCall(funcData []byte, f function, index int32) (name, site uint32, err error) {
	size, nameAt := uint64(16), uint64(4)
	if h.version < go120 {
		size, nameAt = 20, 12
	}
	b := h.buffer(funcData)
	b.MoveTo(uint64(f.tree) + uint64(index)*size + nameAt)
	name, site = b.U32(), b.U32()
	return name, site, b.Err
}

func (r *reader) AppendChain(frames []symtab.Frame, addr uint64) ([]symtab.Frame, error) {
	for range bodies.MaxDepth + 1 {
		frame := symtab.Frame{
			Name: r.name,
			File: r.fileName(r.current.unit, valueAt(r.files, addr)),
			Line: uint32(max(valueAt(r.lines, addr), 0)),
		}
		index := valueAt(r.calls, addr)
		if index < 0 {
			return append(frames, frame), nil
		}
		name, site, err := r.inlinedCall(r.funcData, r.current, index)
		if err != nil {
			return frames, err
		}
		frame.Name, addr = cString(r.names, name), r.current.entry+uint64(site)
		frames = append(frames, frame)
	}
	return frames, bodies.ErrTooDeep
}

func (r *reader) AppendBoundaries(bounds []uint64) []uint64 {
	for _, runs := range [][]run{r.files, r.lines, r.calls} {
		for _, run := range runs {
			bounds = append(bounds, run.end)
		}
	}
	return bounds
}
