package symbolicate

import (
	"fmt"
	"io"
	"sync/atomic"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/input"
)

// read returns a file's profile, reading it the first time.
func (s *Session) read(f *file) (*profile.Profile, error) {
	if f.profile != nil {
		return f.profile, nil
	}
	p, err := guard(func() (*profile.Profile, error) { return f.reader.Read(s.watch(f), s.options.Settings) })
	if err != nil {
		f.Message = f.explain(err)
		return nil, &readError{message: fmt.Sprintf("%s: %s", f.Name, f.Message), cause: err}
	}
	p.Source = f.source.File
	if p.Format == "" {
		p.Format = f.Format
	}
	f.profile, f.Message = p, ""
	return p, nil
}

// A readError has the words for the user, and keeps its cause for errors.Is.
type readError struct {
	message string
	cause   error
}

func (e *readError) Error() string { return e.message }
func (e *readError) Unwrap() error { return e.cause }

// watch returns f such that reading it reports progress.
func (s *Session) watch(f *file) input.File {
	watched := f.source.File
	watched.ReaderAt = &watchedReader{ReaderAt: watched.ReaderAt, report: func(done int64) {
		s.progress("reading", f.Name, int(min(done, f.Size)), int(f.Size))
	}}
	return watched
}

// watchedReader reports each further few megabytes that are read.
type watchedReader struct {
	io.ReaderAt
	read   atomic.Int64
	report func(done int64)
}

func (w *watchedReader) ReadAt(p []byte, offset int64) (int, error) {
	const step = 4 << 20
	n, err := w.ReaderAt.ReadAt(p, offset)
	if done := w.read.Add(int64(n)); done == int64(n) || done/step != (done-int64(n))/step {
		w.report(done)
	}
	return n, err
}
