package tamarin

import "github.com/symdrop/symdrop/profile"

var Format profile.Format
