package limits

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"

	"github.com/symdrop/symdrop/symtab/input"
)

// A stream is synthetic content that takes no memory: a head, and then one unit again and again.
type stream struct {
	head, unit string
}

// file returns the first size bytes of s.
func (s stream) file(name string, size int64) input.File {
	content := &generated{head: s.head, units: s.units(64 * kiB)}
	return input.File{Name: name, Size: size, ReaderAt: io.NewSectionReader(content, 0, size)}
}

// units returns whole units of at least size bytes.
func (s stream) units(size int) string {
	return strings.Repeat(s.unit, (size+len(s.unit)-1)/len(s.unit))
}

// bomb returns at least size bytes of s as zstd, which may be any number of frames in a row.
func (s stream) bomb(name string, size int) input.File {
	units := s.units(4 * miB)
	return input.Bytes(name, slices.Concat(packed(s.head), bytes.Repeat(packed(units), size/len(units)+1)))
}

// diluted is bomb with skippable frames between the others, so that it stays within the limit on expansion.
func (s stream) diluted(name string, size int) input.File {
	units := s.units(4 * miB)
	skippable := little(uint32(0x184d2a50), uint32(32*kiB), [32 * kiB]byte{})
	return stream{string(packed(s.head)), string(packed(units)) + skippable}.file(name, int64(size/100))
}

func packed(content string) []byte {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false)) // The options are valid.
	return encoder.EncodeAll([]byte(content), nil)
}

type generated struct{ head, units string }

func (g *generated) ReadAt(p []byte, offset int64) (int, error) {
	n := copy(p, g.head[min(offset, int64(len(g.head))):])
	for n < len(p) {
		n += copy(p[n:], g.units[(offset+int64(n)-int64(len(g.head)))%int64(len(g.units)):])
	}
	return n, nil
}

// A meter counts the bytes that are read of a file.
type meter struct {
	io.ReaderAt
	bytes atomic.Int64
}

func (m *meter) ReadAt(p []byte, offset int64) (int, error) {
	n, err := m.ReaderAt.ReadAt(p, offset)
	m.bytes.Add(int64(n))
	return n, err
}

// little lays fixed-size values out one after another. An int takes eight bytes.
func little(values ...any) string {
	var data []byte
	for _, value := range values {
		if number, ok := value.(int); ok {
			value = int64(number)
		}
		var err error
		if data, err = binary.Append(data, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
	return string(data)
}
