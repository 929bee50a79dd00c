package tamarin

import "github.com/symdrop/symdrop/symtab"

var Format symtab.Format
