package nm

import "github.com/symdrop/symdrop/symtab"

var Format symtab.Format

var SizeFormat symtab.Format
