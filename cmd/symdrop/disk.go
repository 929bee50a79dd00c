package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/symdrop/symdrop/cmd/symdrop/internal/draft"
	"github.com/symdrop/symdrop/symtab/input"
)

// A diskFile opens its path for each read, since a tree can hold more files than a process may
// keep open. It refuses to mix the bytes of two versions of a file.
type diskFile struct {
	path string
	info fs.FileInfo
}

func (d diskFile) ReadAt(p []byte, offset int64) (int, error) {
	file, err := os.Open(d.path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if now, err := file.Stat(); err != nil || now.Size() != d.info.Size() || !now.ModTime().Equal(d.info.ModTime()) {
		return 0, errors.New("the file changed while it was being read")
	}
	return file.ReadAt(p, offset)
}

// regularFile returns the file at path, following links, if there is one.
func regularFile(path string) (input.File, bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return input.File{}, false
	}
	return fileAt(path, info), true
}

func fileAt(path string, info fs.FileInfo) input.File {
	return input.File{Name: filepath.ToSlash(path), Size: info.Size(), ReaderAt: diskFile{path, info}}
}

// openPath returns the file that the user named, or all files under the folder. "-" is stdin.
func (in *inputs) openPath(path string) (files []input.File, isFolder bool, err error) {
	if path == "-" {
		file, err := spool("stdin", in.cmd.InOrStdin())
		return []input.File{file}, false, err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, false, fmt.Errorf("%s: there is no such file or folder", path)
	case err != nil:
		return nil, false, err
	case info.IsDir():
		files, problems := filesUnder(path, func(string, bool) bool { return true })
		in.reportUnread(problems)
		return files, true, nil
	}
	// Pipes and the files of /proc have no size, and can be read only once.
	if file, ok := regularFile(path); ok && file.Size > 0 {
		return []input.File{file}, false, nil
	}
	stream, err := os.Open(path)
	if err != nil {
		return nil, false, err
	}
	defer stream.Close()
	file, err := spool(filepath.ToSlash(path), stream)
	return []input.File{file}, false, err
}

// spool copies a stream into a nameless temporary file, so that it can be read by ranges.
func spool(name string, stream io.Reader) (input.File, error) {
	const limit = 4 << 30
	file, err := os.CreateTemp("", "symdrop-*")
	if err != nil {
		return input.File{}, err
	}
	_ = os.Remove(file.Name()) // Where an open file cannot be removed, the system cleans up later.
	size, err := io.Copy(file, io.LimitReader(stream, limit+1))
	if size > limit {
		err = fmt.Errorf("%s is %w of 4 GiB for a stream", name, input.ErrLimit)
	}
	return input.File{Name: name, Size: size, ReaderAt: file}, err
}

// writeWhole makes the file at path appear whole or not at all.
func writeWhole(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		// A device or pipe cannot be replaced, only written to.
		device, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(guardTerminal(device)), device.Close())
	}
	file, err := draft.Create(path)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w. Choose another place with -o", path, errors.Unwrap(err))
	}
	defer file.Discard()
	if err := write(file); err != nil {
		return err
	}
	return file.Commit()
}
