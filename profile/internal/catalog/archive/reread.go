package archive

import (
	"archive/tar"
	"errors"
	"io"
	"iter"

	"github.com/symdrop/symdrop/symtab/input"
)

// A tarEntry is the place of a member in a compressed tar file.
type tarEntry struct {
	*member
	tar    *input.File
	number int
}

// A rereading goes through a tar file again.
type rereading struct {
	entries *tar.Reader
	number  int
}

func rewind(f *input.File) *rereading { return &rereading{entries: tar.NewReader(f.Stream())} }

// advance returns the content of a later entry.
func (r *rereading) advance(number int) (io.Reader, error) {
	for ; r.number < number; r.number++ {
		if _, err := r.entries.Next(); err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return nil, noEOF(err)
		}
	}
	return r.entries, nil
}

// Load gets the members among files ready, in one pass over each compressed tar, where reading them
// one by one would take a pass each. It asks for the files only if it has met such a tar.
func (w *Walker) Load(files iter.Seq[input.File]) {
	if len(w.inSequence) == 0 {
		return
	}
	wanted := map[*member]bool{}
	for f := range files {
		if m, ok := f.ReaderAt.(*member); ok {
			wanted[m] = true
		}
	}
	passes := map[*input.File]*rereading{}
	for _, entry := range w.inSequence {
		if !wanted[entry.member] || entry.data != nil || entry.size > maxMemberInMemory {
			continue
		}
		if passes[entry.tar] == nil {
			passes[entry.tar] = rewind(entry.tar)
		}
		var err error
		if entry.stream, err = passes[entry.tar].advance(entry.number); err == nil {
			err = entry.fill(entry.size)
		}
		// Damage shows again when the member is read.
		if entry.stream, entry.needed = nil, true; err != nil {
			entry.data = nil
		}
	}
}
