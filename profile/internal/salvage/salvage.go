// Package salvage keeps what a damaged profile still holds, and says so.
package salvage

import (
	"errors"
	"fmt"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab/input"
)

// Finish returns the profile that was read despite damage, which may be nil. Damage is a warning
// if any sample was kept. Otherwise it is the error, as a limit always is.
func Finish(b *build.Builder, damage error) (*profile.Profile, error) {
	switch {
	case damage == nil || b.Err != nil:
	case errors.Is(damage, input.ErrLimit):
		return nil, damage
	case len(b.P.Samples.Stack) == 0:
		return nil, fmt.Errorf("%w, and no sample could be read", damage)
	default:
		warning := fmt.Sprintf("%v; the samples that could be read are kept. Copy or save the profile again to get the rest", damage)
		b.P.Warnings = append([]string{warning}, b.P.Warnings...)
	}
	return b.Finish()
}

// A Lost frame stands for those that a file names and does not hold, so that their samples count.
type Lost profile.FrameID

// Frame returns the frame, and warns of it the first time.
func (l *Lost) Frame(b *build.Builder) profile.FrameID {
	if *l == 0 {
		const name = "(lost frames)"
		*l = Lost(b.NamedFrame(name, profile.Pseudo))
		b.Warnf("some stacks name frames that the file does not hold; they are shown as %s", name)
	}
	return profile.FrameID(*l)
}
