package report

import (
	"io"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/crash"
	"github.com/symdrop/symdrop/profile/internal/live"
)

// setDeprecatedFields fills in Profile.Reprint and Module.Place for the programs that still call them.
func setDeprecatedFields(p *profile.Profile) {
	if p.Crash != nil {
		p.Reprint = func(w io.Writer, resolved *profile.Profile) error { return crash.Export.Write(w, resolved) }
	}
	for id, module := range p.Modules {
		if module.Live != nil {
			live.SetDeprecatedFields(&p.Modules[id])
		}
	}
}
