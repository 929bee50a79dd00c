package minidump_test

import (
	"encoding/binary"
	"unicode/utf16"

	"github.com/symdrop/symdrop/symtab/input"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

// The numbers of <minidumpapiset.h> and of Breakpad's minidump_format.h.
const (
	x86, amd64, arm64, oldARM64 = 0, 9, 12, 0x8003
	windows, macOS, linux       = 2, 0x8101, 0x8201

	threadList, moduleList, memoryList, exceptionRecord, systemInfo = 3, 4, 5, 6, 7
	memory64List, memoryInfoList, threadNames                       = 9, 16, 24
	linuxMaps, crashpadInfo                                         = 0x47670009, 0x43500001
)

const stackTop = 0x7000_0000

func pack(values ...any) []byte { return tt.Pack(binary.LittleEndian, values...) }

// A synthetic is a minidump in the making. Its directory comes first, and its streams last.
type synthetic struct {
	cpu     uint16
	body    []byte
	kinds   []uint32
	streams map[uint32][]byte
}

const bodyOffset = 32 + 12*10

func newDump(cpu uint16, platform uint32) *synthetic {
	d := &synthetic{cpu: cpu, streams: map[uint32][]byte{}}
	d.set(systemInfo, pack(cpu, [18]byte{}, platform, [32]byte{}))
	return d
}

// put stores data, and returns its size and offset.
func (d *synthetic) put(data []byte) [2]uint32 {
	d.body = append(d.body, data...)
	return [2]uint32{uint32(len(data)), uint32(bodyOffset + len(d.body) - len(data))}
}

func (d *synthetic) text(s string) uint32 {
	units := utf16.Encode([]rune(s))
	return d.put(pack(uint32(2*len(units)), units, uint16(0)))[1]
}

func (d *synthetic) set(kind uint32, data []byte) {
	if _, ok := d.streams[kind]; !ok {
		d.kinds = append(d.kinds, kind)
	}
	d.streams[kind] = data
}

// add appends an entry to a stream that starts with a count.
func (d *synthetic) add(kind uint32, entry ...any) {
	if d.streams[kind] == nil {
		d.set(kind, pack(uint32(0)))
	}
	binary.LittleEndian.PutUint32(d.streams[kind], binary.LittleEndian.Uint32(d.streams[kind])+1)
	d.streams[kind] = append(d.streams[kind], pack(entry...)...)
}

func (d *synthetic) words(values ...uint64) (data []byte) {
	for _, value := range values {
		if data = append(data, pack(value)...); d.cpu == x86 {
			data = data[:len(data)-4]
		}
	}
	return data
}

func (d *synthetic) context(pc, sp, fp uint64) [2]uint32 {
	// The size, flags, and offsets of the flags and the three registers.
	shape := map[uint16][6]int{
		x86: {716, 0x10007, 0, 184, 196, 180}, amd64: {1232, 0x10000b, 48, 248, 152, 160},
		arm64: {912, 0x400007, 0, 264, 256, 240}, oldARM64: {796, 0x6, 0, 264, 256, 240},
	}[d.cpu]
	data := make([]byte, shape[0])
	copy(data[shape[2]:], pack(uint32(shape[1])))
	for i, value := range []uint64{pc, sp, fp} {
		copy(data[shape[3+i]:], d.words(value))
	}
	return d.put(data)
}

func (d *synthetic) thread(id uint32, pc, sp uint64, stack ...uint64) {
	d.add(threadList, id, [20]byte{}, sp, d.put(d.words(stack...)), d.context(pc, sp, 0))
}

func (d *synthetic) module(path string, base uint64, size uint32, codeView []byte) {
	d.add(moduleList, base, size, uint32(0), uint32(0x5ab38077), d.text(path), [52]byte{}, d.put(codeView), [24]byte{})
}

func (d *synthetic) exception(thread, code, flags uint32, address uint64, context [2]uint32, parameters ...uint64) {
	var all [15]uint64
	copy(all[:], parameters)
	d.set(exceptionRecord, pack(thread, uint32(0), code, flags, uint64(0), address, uint64(len(parameters)), all, context))
}

func (d *synthetic) bytes() []byte {
	whole := *d
	header := pack([]byte("MDMP"), []uint32{0xa793, uint32(len(d.kinds)), 32}, [16]byte{})
	for _, kind := range d.kinds {
		header = append(header, pack(kind, whole.put(d.streams[kind]))...)
	}
	return append(append(header, make([]byte, bodyOffset-len(header))...), whole.body...)
}

func (d *synthetic) file() input.File { return input.Bytes("synthetic.dmp", d.bytes()) }
