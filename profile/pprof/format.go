package pprof

import "github.com/symdrop/symdrop/profile"

var Format profile.Format

var GperftoolsFormat profile.Format

var Export profile.Export
