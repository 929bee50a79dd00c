package gecko

import "github.com/symdrop/symdrop/profile"

var Format profile.Format

var TextFormat profile.Format

var Firefox profile.Export

var Syms profile.Export
