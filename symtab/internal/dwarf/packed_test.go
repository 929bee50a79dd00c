package dwarf_test

import (
	"bytes"
	"fmt"
	"io"
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

// A helpedFile has a host that gives content for any range that it is asked to inflate.
type helpedFile struct {
	countingReader
	content []byte
}

func (f *helpedFile) InflateApart(_, _ int64) io.ReaderAt { return bytes.NewReader(f.content) }

func TestHostInflatesALargeSectionForAsLongAsItCan(t *testing.T) {
	const units, padding = 140, 65500
	var info []byte
	var addrs []uint64
	for i := range uint32(units) {
		start := 0x100 * (i + 1)
		info = append(info, unit(start, functionAt(start, fmt.Sprint("f", i)), pack(filler, uint32(padding), make([]byte, padding)))...)
		addrs = append(addrs, uint64(start))
	}
	for _, given := range []int{len(info), len(info) / 2, 0} {
		section := packed(info)
		file := &helpedFile{countingReader{ReaderAt: section.File.ReaderAt}, info[:given]}
		section.File.ReaderAt = file
		locations, err := tableOf(newFile(section)).Lookup(addrs)
		if err != nil {
			t.Fatal(err)
		}
		for i, location := range locations {
			tabletest.Equal(t, "the function", location.Frames[0].Name, fmt.Sprint("f", i))
		}
		tabletest.Equal(t, "the stored bytes were read", file.bytes.Load() > 0, given < len(info))
	}
}
