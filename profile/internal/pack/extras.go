package pack

import (
	"hash/fnv"
	"maps"
	"slices"

	"github.com/symdrop/symdrop/symtab/machine"
)

// extras are the answers of a table that a symbol index does not hold.
type extras struct {
	// held are the addresses for which the index has the table's answers.
	held spans
	// notes are what the table told the user, and damage the errors of its lookups.
	notes, damage []string
	// constants has bytes of read-only data, and statics the variables that hold an address.
	constants map[uint64]byte
	statics   map[uint64]static
	// variables are by the digest of the stack frame that they were read in.
	variables map[uint64][]reading
}

type static struct {
	name  string
	start uint64
}

// A reading is the variables of one stack frame. Debug information is too entangled to excerpt, so the values
// themselves are kept. They hold only for a process whose registers and memory have the same digest.
type reading struct {
	// known has, for the frame and its nearest callers, the bits of the registers that were known.
	known  []uint64
	reads  []read
	digest uint64
	calls  [][]machine.Variable
}

type read struct {
	address uint64
	size    int
}

func newExtras() extras {
	return extras{constants: map[uint64]byte{}, statics: map[uint64]static{}, variables: map[uint64][]reading{}}
}

// digest is the 64-bit FNV-1a hash of some bytes.
func digest(data []byte) uint64 {
	hash := fnv.New64a()
	hash.Write(data)
	return hash.Sum64()
}

// digestOfFrame leaves out the registers that unwinding recovers, since a later symdrop may recover more.
func digestOfFrame(f machine.Frame) uint64 {
	var e encoder
	e.number(f.Address)
	e.number(f.Bias)
	e.number(f.Registers.SP())
	return digest(e)
}

// digestIn covers what the variables are read from, as it is in a process.
func (r reading) digestIn(stack []machine.Frame, memory machine.Memory) uint64 {
	var e encoder
	for i, frame := range stack[:min(len(stack), len(r.known))] {
		for number, value := range frame.Registers.Value {
			if r.known[i]>>number&1 != 0 {
				e.number(value)
			}
		}
	}
	for _, bank := range stack[0].Floats {
		e = append(e, bank.Data...)
	}
	for _, one := range r.reads {
		if value, ok := memory.Word(one.address, one.size); ok {
			e = append(e, 1)
			e.number(value)
		} else {
			e = append(e, 0)
		}
	}
	return digest(e)
}

func (x *extras) encode(e *encoder) {
	e.count(len(x.held))
	previous := uint64(0)
	for _, s := range x.held {
		e.number(s.start - previous)
		e.number(s.end - s.start)
		previous = s.end
	}
	e.texts(x.notes)
	e.texts(x.damage)
	encodeMap(e, x.constants, func(value byte) { e.number(uint64(value)) })
	encodeMap(e, x.statics, func(s static) {
		e.text(s.name)
		e.number(s.start)
	})
	encodeMap(e, x.variables, func(readings []reading) {
		e.count(len(readings))
		for _, r := range readings {
			r.encode(e)
		}
	})
}

func decodeExtras(d *decoder) extras {
	x, end := newExtras(), uint64(0)
	d.each(func() {
		start := end + d.number()
		end = start + d.number()
		x.held = append(x.held, span{start, end})
	})
	x.notes, x.damage = d.texts(), d.texts()
	decodeMap(d, x.constants, func() byte { return byte(d.number()) })
	decodeMap(d, x.statics, func() static { return static{d.text(), d.number()} })
	decodeMap(d, x.variables, func() (readings []reading) {
		d.each(func() { readings = append(readings, decodeReading(d)) })
		return readings
	})
	return x
}

func encodeMap[V any](e *encoder, m map[uint64]V, value func(V)) {
	e.count(len(m))
	previous := uint64(0)
	for _, key := range slices.Sorted(maps.Keys(m)) {
		e.number(key - previous)
		value(m[key])
		previous = key
	}
}

func decodeMap[V any](d *decoder, m map[uint64]V, value func() V) {
	key := uint64(0)
	d.each(func() {
		key += d.number()
		m[key] = value()
	})
}

func (r reading) encode(e *encoder) {
	e.count(len(r.known))
	for _, mask := range r.known {
		e.number(mask)
	}
	e.count(len(r.reads))
	previous := uint64(0)
	for _, one := range r.reads {
		e.number(one.address - previous)
		e.count(one.size)
		previous = one.address
	}
	e.number(r.digest)
	e.count(len(r.calls))
	for _, variables := range r.calls {
		e.count(len(variables))
		for _, v := range variables {
			e.text(v.Name)
			e.text(v.Type)
			e.text(v.Value)
			if v.Argument {
				e.number(1)
			} else {
				e.number(0)
			}
		}
	}
}

func decodeReading(d *decoder) (r reading) {
	d.each(func() { r.known = append(r.known, d.number()) })
	address := uint64(0)
	d.each(func() {
		address += d.number()
		r.reads = append(r.reads, read{address, int(min(max(d.number(), 1), 8))})
	})
	r.digest = d.number()
	d.each(func() {
		var variables []machine.Variable
		d.each(func() {
			variables = append(variables, machine.Variable{Name: d.text(), Type: d.text(), Value: d.text(), Argument: d.number() != 0})
		})
		r.calls = append(r.calls, variables)
	})
	return r
}
