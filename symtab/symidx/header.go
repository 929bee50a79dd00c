package symidx

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

const (
	// magic holds a high bit and a line feed, so that a transfer as text breaks it at once.
	magic      = "\x89SYMIDX\n"
	version    = 3
	headerSize = 40
	// maxPart limits a record, and a block both packed and unpacked.
	maxPart = 64 << 20

	writeAgain = "write the index again with `symdrop index`"
)

// A span is a range of the file and the CRC-32 of its bytes.
type span struct {
	offset    uint64
	size, crc uint32
}

func spanOf(data []byte) span {
	return span{size: uint32(len(data)), crc: crc32.ChecksumIEEE(data)}
}

func (s span) end() uint64 { return s.offset + uint64(s.size) }

func (s span) check(data []byte, what string) error {
	if crc32.ChecksumIEEE(data) != s.crc {
		return fmt.Errorf("%s at offset %#x fails its checksum: %s", what, s.offset, writeAgain)
	}
	return nil
}

func (s span) read(f input.File, what string) (*decode.Buffer, error) {
	if s.size > maxPart {
		return nil, errTooLarge(what)
	}
	data, err := decode.Range(f, s.offset, uint64(s.size), what)
	if err != nil {
		return nil, err
	}
	return &decode.Buffer{Name: what, Origin: s.offset, Data: data}, s.check(data, what)
}

func errTooLarge(what string) error {
	return fmt.Errorf("%s is %w of %d MiB", what, input.ErrLimit, maxPart>>20)
}

// A header places the two records that follow it.
type header struct {
	version          uint32
	module, contents span
}

func (h header) encode(fileSize uint64) []byte {
	data := binary.LittleEndian.AppendUint32([]byte(magic), version)
	data = binary.LittleEndian.AppendUint64(data, fileSize)
	for _, field := range []uint32{h.module.size, h.module.crc, h.contents.size, h.contents.crc} {
		data = binary.LittleEndian.AppendUint32(data, field)
	}
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func readHeader(f input.File) (header, error) {
	data, err := decode.Range(f, 0, headerSize, "the header")
	if err != nil {
		return header{}, err
	}
	b := decode.Buffer{Data: data}
	if string(b.Bytes(uint64(len(magic)))) != magic {
		return header{}, errors.New("it does not start as a symbol index does: " + writeAgain)
	}
	h := header{version: b.U32()}
	if h.version == 0 || h.version > version {
		return header{}, fmt.Errorf("it has version %d, and this symdrop reads up to version %d: update symdrop, or %s",
			h.version, version, writeAgain)
	}
	fileSize := b.U64()
	h.module = span{offset: headerSize, size: b.U32(), crc: b.U32()}
	h.contents = span{offset: h.module.end(), size: b.U32(), crc: b.U32()}
	if err := (span{crc: b.U32()}).check(data[:headerSize-4], "the header"); err != nil {
		return header{}, err
	}
	if fileSize != uint64(f.Size) {
		return header{}, fmt.Errorf("it has %d bytes and was written with %d: copy it again, or %s",
			f.Size, fileSize, writeAgain)
	}
	return h, nil
}
