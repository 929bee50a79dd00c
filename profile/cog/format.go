package cog

import "github.com/symdrop/symdrop/profile"

var Format profile.Format
