package edge

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/symidx"
)

// A soleWriter makes a SharedStore of a Store that nothing else writes to.
// The number of its own writes so far serves as the version of every slot.
type soleWriter struct {
	Store
	writing sync.Mutex
	writes  atomic.Int64
}

func (w *soleWriter) version() string { return strconv.FormatInt(w.writes.Load(), 10) }

func (w *soleWriter) Slot(ctx context.Context, name string) symidx.Slot {
	return soleSlot{ctx, w, name}
}

type soleSlot struct {
	ctx   context.Context
	store *soleWriter
	name  string
}

func (s soleSlot) Held() (input.File, string, error) {
	version := s.store.version()
	size, err := s.store.ReadAt(s.ctx, s.name, make([]byte, 1), 0)
	if errors.Is(err, fs.ErrNotExist) {
		size, err = 0, nil
	}
	return input.File{Name: s.name, Size: size, ReaderAt: io.NewSectionReader(s, 0, size)}, version, err
}

func (s soleSlot) ReadAt(p []byte, offset int64) (int, error) {
	if _, err := s.store.ReadAt(s.ctx, s.name, p, offset); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s soleSlot) Swap(version string, index input.File) (bool, error) {
	s.store.writing.Lock()
	defer s.store.writing.Unlock()
	if version != s.store.version() {
		return false, nil
	}
	defer s.store.writes.Add(1)
	err := s.store.Put(s.ctx, s.name, io.NewSectionReader(index, 0, index.Size), index.Size)
	return err == nil, err
}
