package symidx

import (
	"errors"
	"io"
	"sync"

	"github.com/symdrop/symdrop/symtab/input"
)

// A Slot is the place in a store for the index with one name. Other processes may write to it at any time.
type Slot interface {
	// Held returns the stored index, and a version that changes when its content does.
	// If there is no index, the file is empty.
	Held() (index input.File, version string, err error)
	// Swap stores index if the slot is still at that version, in one atomic step. Otherwise it reports false.
	Swap(version string, index input.File) (swapped bool, err error)
}

// Offer stores an index unless the slot holds a richer one. However many offers race, the richest is left.
func Offer(slot Slot, index input.File) (stored bool, err error) {
	// A try fails only when another writer gets in between, so this is how many may go first.
	const mostTries = 1000
	var unreadable error
	var unreadableVersion string
	for range mostTries {
		held, version, err := slot.Held()
		if err != nil {
			return false, err
		}
		if unreadable != nil && version == unreadableVersion {
			return false, unreadable
		}
		if held.Size > 0 {
			reader := &watchedReader{ReaderAt: held.ReaderAt}
			held.ReaderAt = reader
			richer := outranks(held, index)
			// A failed read must not pass for damage. It is harmless only if the index was being replaced.
			if unreadable, unreadableVersion = reader.err, version; unreadable != nil {
				continue
			}
			if richer {
				return false, nil
			}
		}
		if stored, err := slot.Swap(version, index); stored || err != nil {
			return stored, err
		}
	}
	return false, errors.New("other writers keep replacing the index: try again")
}

// A watchedReader remembers that a read failed.
type watchedReader struct {
	io.ReaderAt
	mutex sync.Mutex
	err   error
}

func (r *watchedReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.ReaderAt.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.err = err
	}
	return n, err
}
