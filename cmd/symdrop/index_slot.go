package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/symdrop/symdrop/cmd/symdrop/internal/draft"
	"github.com/symdrop/symdrop/symtab/input"
)

// A diskSlot is the path of an index in a folder that other processes may write to. It is a symidx.Slot.
type diskSlot string

func (s diskSlot) Held() (input.File, string, error) {
	version, size, err := s.version()
	return input.File{Name: string(s), Size: size, ReaderAt: s}, version, err
}

// version is the file's size and first bytes, where the header's checksums stand for all the rest.
// A time or an inode number could be the same for two indexes.
func (s diskSlot) version() (version string, size int64, err error) {
	head := make([]byte, 64)
	size, err = readAndMeasure(string(s), head, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return "", 0, nil
	}
	return fmt.Sprintf("%d %x", size, head), size, err
}

// ReadAt keeps no file open between reads, since Windows would not let another process replace it.
func (s diskSlot) ReadAt(p []byte, offset int64) (int, error) {
	size, err := readAndMeasure(string(s), p, offset)
	if err != nil {
		return 0, err
	}
	if left := max(size-offset, 0); left < int64(len(p)) {
		return int(left), io.EOF
	}
	return len(p), nil
}

func (s diskSlot) Swap(version string, index input.File) (bool, error) {
	file, err := draft.Create(string(s))
	if err != nil {
		return false, fmt.Errorf("cannot write %s: %w", s, errors.Unwrap(err))
	}
	defer file.Discard()
	if _, err := io.Copy(file, io.NewSectionReader(index, 0, index.Size)); err != nil {
		return false, err
	}
	return file.CommitIf(func() (bool, error) {
		now, _, err := s.version()
		return now == version, err
	})
}

// readAndMeasure fills p from offset on, or as much of p as there is, and returns the size of the file that it read.
func readAndMeasure(path string, p []byte, offset int64) (size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	if _, err := file.ReadAt(p, offset); err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	return info.Size(), nil
}
