package crash

import (
	"io"

	"github.com/symdrop/symdrop/profile"
)

// setDeprecatedFields fills in Profile.Reprint for the programs that still call it.
func setDeprecatedFields(p *profile.Profile) {
	crash := p.Crash
	p.Reprint = func(w io.Writer, resolved *profile.Profile) error { return reprint(w, crash, resolved) }
}

// ownReprint returns the Reprint of a profile that a program made itself, or nil.
func ownReprint(p *profile.Profile) func(io.Writer, *profile.Profile) error { return p.Reprint }
