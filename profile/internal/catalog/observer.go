package catalog

import (
	"io"
	"sync"
	"sync/atomic"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// Progress says how far one stage has come. Total is 0 when it is unknown.
type Progress struct {
	// Stage is "scanning" (files), "reading" (bytes) or "resolving" (modules).
	Stage string `json:"stage"`
	// Name is the file or module in hand.
	Name  string `json:"name"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

// An Observer is how the stages tell the host of long work and of damaged files. Either field may be nil.
type Observer struct {
	OnProgress func(Progress)
	OnDamage   func(name string, err error)

	open func(*symtab.Object, symtab.Companions) (symtab.Table, error)
}

// oneAtATime returns o with a lock around OnProgress. Reading an archive's member reports progress,
// and jobs read their members side by side.
func (o Observer) oneAtATime() Observer {
	if report := o.OnProgress; report != nil {
		var mutex sync.Mutex
		o.OnProgress = func(p Progress) {
			mutex.Lock()
			defer mutex.Unlock()
			report(p)
		}
	}
	return o
}

// Open opens an object's table, through the function given to Catalog.OpenWith if there is one.
func (o Observer) Open(object *Object, companions symtab.Companions) (symtab.Table, error) {
	if o.open != nil {
		return o.open(object.Object, companions)
	}
	return object.Open(companions)
}

// Progress reports that a stage has done so much of its total.
func (o Observer) Progress(stage, name string, done, total int) {
	if o.OnProgress != nil {
		o.OnProgress(Progress{Stage: stage, Name: name, Done: int64(done), Total: int64(total)})
	}
}

// Damaged reports err, unless it is nil.
func (o Observer) Damaged(f *File, err error) {
	if err != nil && o.OnDamage != nil {
		o.OnDamage(f.Name, err)
	}
}

// watch returns f's content, such that reading it reports progress.
func (o Observer) watch(f *File) input.File {
	watched := f.Source.File
	watched.ReaderAt = &watchedReader{ReaderAt: watched.ReaderAt, file: f, observer: o}
	return watched
}

type watchedReader struct {
	io.ReaderAt
	file     *File
	observer Observer
	read     atomic.Int64
}

func (w *watchedReader) ReadAt(p []byte, offset int64) (int, error) {
	// A small file may unpack to gigabytes, so its steps are smaller.
	size := w.file.Size
	step := min(4<<20, max(size/100, 256<<10))
	n, err := w.ReaderAt.ReadAt(p, offset)
	if done := w.read.Add(int64(n)); done == int64(n) || done/step != (done-int64(n))/step {
		w.observer.Progress("reading", w.file.Name, int(min(done, size)), int(size))
	}
	return n, err
}
