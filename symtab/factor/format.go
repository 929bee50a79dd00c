package factor

import "github.com/symdrop/symdrop/symtab"

var ImageFormat symtab.Format

var WordsFormat symtab.Format
