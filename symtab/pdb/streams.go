package pdb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/decode"
)

const magic = "Microsoft C/C++ MSF 7.00\r\n\x1aDS\x00\x00\x00"

// A PDB is a small file system: numbered streams, each a list of blocks that lie anywhere in the file.
type stream struct {
	file            input.File
	size, blockSize int64
	// blocks holds 32-bit block numbers, enough for size.
	blocks []byte
}

func (s stream) block(i int64) int64 { return int64(binary.LittleEndian.Uint32(s.blocks[4*i:])) }

// ReadAt reads each run of neighbouring blocks at once, since a read is costly in a browser.
func (s stream) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		if offset >= s.size {
			return n, io.EOF
		}
		want := min(int64(len(p)-n), s.size-offset)
		first, skip := offset/s.blockSize, offset%s.blockSize
		run := int64(1)
		for run*s.blockSize-skip < want && s.block(first+run) == s.block(first)+run {
			run++
		}
		part := p[n:][:min(want, run*s.blockSize-skip)]
		if got, err := s.file.ReadAt(part, s.block(first)*s.blockSize+skip); got < len(part) {
			return n + got, fmt.Errorf("block %d cannot be read: %w", s.block(first), err)
		}
		n, offset = n+len(part), offset+int64(len(part))
	}
	return n, nil
}

func (s stream) read(offset, size uint64, name string) *decode.Buffer {
	if offset > uint64(s.size) || size > uint64(s.size)-offset {
		return &decode.Buffer{Err: fmt.Errorf("%s (%d bytes at offset %#x) runs past the end of its stream, which has %d", name, size, offset, s.size)}
	}
	data, err := decode.Range(input.File{Size: s.size, ReaderAt: s}, offset, size, name)
	return &decode.Buffer{Name: name, Origin: offset, Data: data, Err: err}
}

func (s stream) readAll(name string) *decode.Buffer { return s.read(0, uint64(s.size), name) }

func readStreams(f input.File) ([]stream, error) {
	data, err := decode.Range(f, 0, uint64(min(f.Size, 512)), "the header")
	b := &decode.Buffer{Name: "the header", Data: data, Err: err}
	if start := b.Bytes(uint64(len(magic))); b.Err == nil && string(start) != magic {
		return nil, errors.New("it is in the format of Visual C++ 6, which is not supported; convert it with dump_syms")
	}
	blockSize, _, blockCount, directorySize, _ := int64(b.U32()), b.U32(), int64(b.U32()), int64(b.U32()), b.U32()
	if bits.OnesCount64(uint64(blockSize)) != 1 || blockSize < 512 || blockSize > 1<<16 {
		b.Failf("%d is not a block size", blockSize)
	}
	if b.Err != nil {
		return nil, b.Err
	}
	if blockSize*blockCount > f.Size {
		return nil, fmt.Errorf("it is cut short: it has %d of %d bytes", f.Size, blockSize*blockCount)
	}
	// No two streams share a block, so together they are no larger than the file.
	take := func(b *decode.Buffer, size int64) stream {
		count := (size + blockSize - 1) / blockSize
		if blockCount -= count; blockCount < 0 {
			b.Failf("the streams are larger than the file")
		}
		if blocks := b.Bytes(4 * uint64(count)); b.Err == nil {
			return stream{file: f, size: size, blockSize: blockSize, blocks: blocks}
		}
		return stream{}
	}
	// The header lists the blocks that list the blocks of the directory.
	if list := take(b, (directorySize+blockSize-1)/blockSize*4); b.Err == nil {
		b = list.readAll("the list of directory blocks")
	}
	if directory := take(b, directorySize); b.Err == nil {
		b = directory.readAll("the stream directory")
	}
	var streams []stream
	for sizes := (decode.Buffer{Data: b.Bytes(4 * uint64(b.U32()))}); sizes.Left() > 0 && len(streams) < noStream; {
		const deleted = -1
		size := sizes.U32()
		if int32(size) == deleted {
			size = 0
		}
		streams = append(streams, take(b, int64(size)))
	}
	return streams, b.Err
}
