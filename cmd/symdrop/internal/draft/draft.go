// Package draft makes a file appear whole or not at all: it is written beside its place, and then renamed.
package draft

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// A File is the unfinished content of another. It is removed if a signal ends the program.
type File struct {
	*os.File
	target string
}

// Create starts a draft of the file at path, or of the file that a link there leads to. If that file exists, the draft
// has its permissions from the start. The caller must defer Discard.
func Create(path string) (*File, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := fs.FileMode(0o666)
	earlier, statErr := os.Stat(path)
	if statErr == nil {
		mode = 0o600
	}
	// The target's own name may leave no room for a suffix.
	name := filepath.Join(filepath.Dir(path), "symdrop-"+rand.Text()+".part")
	file, err := createWatched(name, mode)
	if err != nil {
		return nil, err
	}
	if statErr == nil {
		copyOwner(file, earlier)
		_ = file.Chmod(earlier.Mode().Perm()) // Only a file system without permissions refuses.
	}
	return &File{file, path}, nil
}

func createNew(name string, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
}

// Commit closes the draft, if it is still open, and puts it in its target's place.
func (f *File) Commit() error {
	if err := f.Close(); err != nil && !errors.Is(err, os.ErrClosed) {
		return err
	}
	return os.Rename(f.Name(), f.target)
}

// Discard removes the draft, unless it was committed.
func (f *File) Discard() {
	_ = f.Close()
	_ = os.Remove(f.Name())
	stopWatching(f.Name())
}
