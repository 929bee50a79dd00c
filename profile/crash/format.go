package crash

import "github.com/symdrop/symdrop/profile"

var Format profile.Format

var AddressesFormat profile.Format

var Export profile.Export
