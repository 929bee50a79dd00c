package symbolicate

import (
	"fmt"
	"io"
	"sync/atomic"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab/input"
)

// Read returns the profile that Resolve starts from, for a host that looks for files by its modules.
// The session keeps it, so it must not be changed.
func (s *Session) Read(name string) (*profile.Profile, error) {
	f := s.byName[name]
	switch {
	case name == "":
		return s.profileOfBuilds(), nil
	case f != nil && f.Kind == KindFailed:
		return nil, f.unreadable(f.fault)
	case f == nil || f.reader == nil:
		return nil, fmt.Errorf("%s is not one of the profiles", name)
	case f.profile != nil:
		return f.profile, nil
	}
	p, err := guard(func() (*profile.Profile, error) { return f.reader.Read(s.watch(f), s.options.Settings) })
	if err != nil {
		f.Message = f.explain(err)
		return nil, f.unreadable(err)
	}
	p.Source = f.source.File
	if p.Format == "" {
		p.Format = f.Format
	}
	f.profile, f.Message = p, ""
	return p, nil
}

func (s *Session) profileOfBuilds() *profile.Profile {
	b := build.New(build.Count)
	for _, one := range s.Builds() {
		module := profile.Module{Name: one.objects[0].File.Base(), Path: one.Files[0], Arch: one.Arch}
		if len(one.Names) > 0 {
			module.Name = one.Names[0]
		}
		if len(one.IDs) > 0 {
			module.ID = one.IDs[0]
		}
		module.Files = []string{one.objects[0].File.Base()}
		b.Module(module)
	}
	return b.P
}

func (f *file) unreadable(cause error) error {
	return &readError{message: f.Name + ": " + f.explain(cause), cause: cause}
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
	watched.ReaderAt = &watchedReader{ReaderAt: watched.ReaderAt, size: f.Size, report: func(done int64) {
		s.progress("reading", f.Name, int(min(done, f.Size)), int(f.Size))
	}}
	return watched
}

// watchedReader reports how far the reading of a file has come.
type watchedReader struct {
	io.ReaderAt
	size   int64
	read   atomic.Int64
	report func(done int64)
}

func (w *watchedReader) ReadAt(p []byte, offset int64) (int, error) {
	// A small file may unpack to gigabytes, so its steps are smaller.
	step := min(4<<20, max(w.size/100, 256<<10))
	n, err := w.ReaderAt.ReadAt(p, offset)
	if done := w.read.Add(int64(n)); done == int64(n) || done/step != (done-int64(n))/step {
		w.report(done)
	}
	return n, err
}
