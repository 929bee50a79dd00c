package speedscope

import "github.com/symdrop/symdrop/profile"

var Format profile.Format

var Export profile.Export
