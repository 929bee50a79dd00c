package minidump

import (
	"io"
	"slices"

	"github.com/symdrop/symdrop/profile/internal/dump"
	"github.com/symdrop/symdrop/symtab/input"
)

// embedImages offers the modules that a full dump of 64-bit Windows holds as files. Such code keeps no frame
// pointers, so without their unwind tables every stack through a system library would have to be scanned.
func (r *reader) embedImages(memory *dump.Memory) {
	const maxImages = 1024
	for _, m := range r.P.Modules {
		if r.system != windows || r.arch.WordSize != 8 || m.ID.Debug == "" || len(r.P.Embedded) == maxImages {
			continue
		}
		if im := readImage(memory, m.Start, m.End-m.Start); im != nil && im.size <= int64(r.size) {
			r.P.Embedded = append(r.P.Embedded, input.File{Name: "in the dump/" + m.ID.Debug + "/" + m.Name, Size: im.size, ReaderAt: im})
		}
	}
}

// An image is a loaded PE module, laid out again as its file was. What the process could write to reads as zeros.
type image struct {
	memory   *dump.Memory
	headers  record
	sections []dump.Range
	size     int64
}

// readImage returns nil unless the dump holds the module's headers and constant sections.
func readImage(memory *dump.Memory, base, size uint64) *image {
	const page, magic64, sectionSize, writable, discardable = 4096, 0x20b, 40, 0x8000_0000, 0x200_0000
	if signature, _ := memory.Word(base, 2); signature != 'M'|'Z'<<8 {
		return nil
	}
	headers := make(record, page)
	headers = headers[:memory.Read(base, headers)]
	at := int(headers.u32(0x3c) % page)
	first := at + 24 + int(headers.u16(at+20))
	end := first + sectionSize*int(headers.u16(at+6))
	if headers.u32(at) != 'P'|'E'<<8 || headers.u16(at+24) != magic64 || first < at+56 || end > len(headers) {
		return nil
	}
	im := &image{memory: memory, headers: headers[:end], size: int64(end)}
	// The symbol table is not loaded. The loader has replaced the image base; with none,
	// addresses are relative, as a PDB's are, and agree with any other file of the module.
	clear(headers[at+12 : at+20])
	clear(headers[at+48 : at+56])
	for section := range slices.Chunk(headers[first:end], sectionSize) {
		address, offset := uint64(section.u32(12)), uint64(section.u32(20))
		stored := uint64(min(section.u32(8), section.u32(16)))
		if section.u32(36)&(writable|discardable) != 0 || stored == 0 {
			clear(section[:8]) // With no name, it is not taken for DWARF.
		} else if _, held := memory.Word(base+address+stored-1, 1); held && address+stored <= size {
			im.sections = append(im.sections, dump.Range{Address: base + address, Size: stored, Offset: offset})
		} else {
			return nil
		}
		im.size = max(im.size, int64(offset+uint64(section.u32(16))))
	}
	return im
}

func (im *image) ReadAt(p []byte, offset int64) (n int, err error) {
	if left := max(im.size-offset, 0); left < int64(len(p)) {
		p, err = p[:left], io.EOF
	}
	clear(p)
	start, end := uint64(offset), uint64(offset)+uint64(len(p))
	for _, s := range im.sections {
		if from, to := max(start, s.Offset), min(end, s.Offset+s.Size); from < to {
			if got := im.memory.Read(s.Address+from-s.Offset, p[from-start:to-start]); got < int(to-from) {
				return int(from-start) + got, io.ErrUnexpectedEOF
			}
		}
	}
	copy(p, im.headers[min(start, uint64(len(im.headers))):])
	return len(p), err
}
