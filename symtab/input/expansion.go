package input

import (
	"errors"
	"fmt"
)

var errExpansion = fmt.Errorf("its content is %w of 200 times its compressed size; if that is as it should be, unpack it first", ErrLimit)

// CheckExpansion refuses a decompression bomb: content that is both large and out of proportion to its stored size.
func CheckExpansion(stored, unpacked uint64) error {
	if unpacked > 256<<20 && unpacked/200 > stored {
		return errExpansion
	}
	return nil
}

// unusual reports whether so much content has come from so little of the file that the rest is worth measuring.
func (s *stream) unusual(content int64) bool { return content > 1<<20+64*s.consumed() }

// measure unpacks the rest of s without keeping it, and returns the first limit that it passes.
func (s *stream) measure(check func(stored, unpacked uint64) error) error {
	buffer := make([]byte, readAhead)
	for {
		if _, err := s.Read(buffer); errors.Is(err, ErrLimit) {
			return err
		} else if err != nil {
			return nil // Damage is for the file's reader to report, with its place.
		}
		if err := check(uint64(s.consumed()), uint64(s.read)); err != nil {
			return err
		}
	}
}

// A guardedStream measures a file that expands unusually, before its reader has kept much of it.
type guardedStream struct {
	*stream
	file     File
	measured bool
}

func (g *guardedStream) Read(p []byte) (int, error) {
	if !g.measured && g.err == nil && g.unusual(g.read) {
		g.measured = true
		if g.err = CheckExpansion(uint64(g.file.Size), uint64(g.file.statedXZSize())); g.err == nil {
			g.err = g.file.open(maxStreamed, readAhead).measure(CheckExpansion)
		}
	}
	return g.stream.Read(p)
}
