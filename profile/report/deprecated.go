package report

import (
	"io"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/crash"
)

// setDeprecatedFields fills in Profile.Reprint for the programs that still call it.
func setDeprecatedFields(p *profile.Profile) {
	if p.Crash != nil {
		p.Reprint = func(w io.Writer, resolved *profile.Profile) error { return crash.Export.Write(w, resolved) }
	}
}
