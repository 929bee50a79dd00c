package symbolicate

import (
	"errors"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
)

// unwind reads a recording of raw stacks again, walking them with the files at hand.
func (s *Session) unwind(p *profile.Profile) (*profile.Profile, error) {
	unwound, err := guard(func() (*profile.Profile, error) {
		return p.Unwind(func(module profile.Module) symtab.Unwinder {
			files := s.combine(s.match(module, true).used)
			u := offsetUnwinder{segments: files.layout.Segments}
			for _, part := range files.parts {
				if unwinder, ok := part.table.(symtab.Unwinder); ok {
					u.parts = append(u.parts, unwinder)
				}
			}
			if len(u.parts) == 0 {
				return nil
			}
			return u
		})
	})
	if err != nil {
		return nil, err
	}
	unwound.Source, unwound.Format = p.Source, p.Format
	return unwound, nil
}

// An offsetUnwinder takes file offsets, and asks each of a module's files in turn: the binary
// has .eh_frame, and the debug file may have .debug_frame.
type offsetUnwinder struct {
	segments []symtab.Segment
	parts    []symtab.Unwinder
}

func (u offsetUnwinder) Unwind(offset uint64, regs *symtab.Registers, read func(uint64) (uint64, bool)) error {
	if addr, ok := addressOfOffset(u.segments, offset); ok {
		for _, part := range u.parts {
			if err := part.Unwind(addr, regs, read); !errors.Is(err, symtab.ErrNoUnwindInfo) {
				return err
			}
		}
	}
	return symtab.ErrNoUnwindInfo
}
