package perf

import "github.com/symdrop/symdrop/profile"

var DataFormat profile.Format

var ScriptFormat profile.Format
