package elf

import (
	"path"
	"slices"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

const (
	noteGNUBuildID = 3
	noteGoBuildID  = 4
	// maxHeaderData bounds what is read of a note or link, since every file of a tree is asked for its ids.
	maxHeaderData = 64 << 10
	maxNotes      = 64
)

// ids returns the GNU build ID first, since that is what profiles most often record.
func (f *file) ids() ([]symtab.ID, error) {
	var gnu, golang []byte
	for _, area := range f.noteAreas() {
		b := f.buffer(area.offset, min(area.size, maxHeaderData), "a note")
		if b.Err != nil {
			return nil, b.Err
		}
		for b.Left() >= 12 {
			switch owner, kind, content := readNote(&b, area.align); {
			case owner == "GNU\x00" && kind == noteGNUBuildID && gnu == nil:
				gnu = content
			case (owner == "Go\x00\x00" || owner == "Go\x00") && kind == noteGoBuildID:
				golang = content
			}
		}
	}
	if link := f.supplementLink(); gnu == nil && link.isSupplement {
		gnu = link.id
	}
	var ids []symtab.ID
	if len(gnu) > 0 {
		ids = append(ids, symtab.BuildID(gnu, f.order()))
	} else {
		ids = f.textHashes()
	}
	if len(golang) > 0 {
		ids = append(ids, symtab.ID{Code: string(golang)})
	}
	return ids, nil
}

// noteAreas prefers sections, since a debug-only file's segments may point anywhere.
func (f *file) noteAreas() []section {
	var areas []section
	for _, s := range f.sections {
		if s.kind == sectionNote && s.flags&flagCompressed == 0 {
			areas = append(areas, s)
		}
	}
	for _, s := range f.segments {
		if s.kind == segmentNote && len(f.sections) == 0 {
			areas = append(areas, section{offset: s.offset, size: s.fileSize, align: s.align})
		}
	}
	return areas[:min(len(areas), maxNotes)]
}

func readNote(b *decode.Buffer, align uint64) (owner string, kind uint32, content []byte) {
	if align != 8 {
		align = 4
	}
	ownerSize, contentSize, kind := b.U32(), b.U32(), b.U32()
	owner = string(b.Bytes(uint64(ownerSize)))
	skipPadding(b, align)
	content = b.Bytes(uint64(contentSize))
	skipPadding(b, align)
	return owner, kind, content
}

func skipPadding(b *decode.Buffer, align uint64) {
	b.Bytes(min(-uint64(b.Pos)%align, uint64(b.Left())))
}

// textHashes are the ids that profilers make up for a file with no build ID. Breakpad reads whole
// blocks of 16 bytes, even past the end of a short section; others stop at its end.
func (f *file) textHashes() []symtab.ID {
	text := f.named(".text")
	if !text.hasContent() || f.kind == typeRelocatable {
		return nil
	}
	var ids []symtab.ID
	exact := min(text.size, 4096)
	for _, size := range []uint64{min((exact+15)&^15, uint64(f.Size)-text.offset), exact} {
		var hash [16]byte
		for i, octet := range f.buffer(text.offset, size, ".text").Data {
			hash[i%16] ^= octet
		}
		if id := (symtab.ID{Debug: symtab.BuildID(hash[:], f.order()).Debug}); !id.IsZero() {
			ids = append(ids, id)
		}
	}
	return slices.Compact(ids)
}

// small returns a decoder of the start of a section that should be short.
func (f *file) small(s *section) decode.Buffer {
	if !s.hasContent() {
		return decode.Buffer{}
	}
	return f.buffer(s.offset, min(s.size, maxHeaderData), s.name)
}

func (f *file) debugLink() symtab.DebugLink {
	b := f.small(f.named(".gnu_debuglink"))
	name := string(b.CString())
	skipPadding(&b, 4)
	if crc := b.U32(); b.Err == nil && name != "" {
		return symtab.DebugLink{Name: path.Base(name), CRC: crc}
	}
	return symtab.DebugLink{}
}

// A supplementLink names the file into which dwz moved what several files had in common.
type supplementLink struct {
	path string
	id   []byte
	// isSupplement is set in that file itself, where id is its own.
	isSupplement bool
}

func (f *file) supplementLink() supplementLink {
	if b := f.small(f.named(".gnu_debugaltlink")); b.Left() > 0 {
		return supplementLink{path: string(b.CString()), id: b.Bytes(uint64(b.Left()))}
	}
	b := f.small(f.named(".debug_sup"))
	b.U16() // The version.
	return supplementLink{isSupplement: b.U8() != 0, path: string(b.CString()), id: b.Bytes(b.ULEB())}
}

func (f *file) soname() string {
	const tagSoname = 14
	dynamic := f.ofKind(sectionDynamic)
	for b := f.small(dynamic); b.Left() > 0; {
		tag, offset := b.Uint(f.word), b.Uint(f.word)
		if names := f.sectionAt(dynamic.link); tag == tagSoname && names.hasContent() && offset < names.size {
			text := f.buffer(names.offset+offset, min(names.size-offset, 1024), "the soname")
			if name := string(text.CString()); name != "" {
				return path.Base(name)
			}
			break
		}
	}
	return ""
}
