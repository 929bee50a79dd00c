package core

import (
	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/dump"
)

// A signal is what ended the process. Its code and address are known if it is detailed.
type signal struct {
	number, address uint64
	code            int32
	detailed        bool
}

func (r *reader) crash() *profile.Crash {
	return dump.LinuxCrash(r.signal.number, r.signal.code, r.signal.address, r.signal.detailed)
}
