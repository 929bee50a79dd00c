package salvage

import (
	"bytes"
	"fmt"

	"github.com/symdrop/symdrop/profile/internal/build"
)

// maxQuoted is how many characters of a skipped line are shown.
const maxQuoted = 80

// Skipped counts the lines or records of one kind that a reader passed over, and that might have been
// samples or frames. The zero value has counted none.
type Skipped struct {
	count int
	first string
}

// Line counts a line of text, given with its number.
func (s *Skipped) Line(number int, text []byte) {
	if s.count++; s.count > 1 {
		return
	}
	text = bytes.TrimSpace(text)
	s.first = fmt.Sprintf("line %d: %.*q", number, maxQuoted, text)
	if len(bytes.Runes(text[:min(len(text), 8*maxQuoted)])) > maxQuoted {
		s.first += "..."
	}
}

// Record counts a record. place is a format for its position, as in "at offset %#x".
// It is called from many places and seldom, so inlining would only enlarge the engine.
//
//go:noinline
func (s *Skipped) Record(place string, position int64) {
	if s.count++; s.count == 1 {
		s.first = fmt.Sprintf(place, position)
	}
}

// Any reports whether anything was counted.
func (s *Skipped) Any() bool { return s.count > 0 }

// Err says how many were skipped and which was the first, or is nil if none was. noun is in the
// singular, and why follows it in either number, as in "line" and "with no count at the end".
func (s *Skipped) Err(noun, why string) error {
	switch s.count {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("skipped 1 %s %s, %s", noun, why, s.first)
	}
	return fmt.Errorf("skipped %d %ss %s; the first is %s", s.count, noun, why, s.first)
}

// Warn adds Err as a warning, if anything was skipped.
func (s *Skipped) Warn(b *build.Builder, noun, why string) {
	if err := s.Err(noun, why); err != nil {
		b.Warnf("%v", err)
	}
}
