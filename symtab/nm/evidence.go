package nm

import "bytes"

// evidence is what a listing's content says about the file that it was made from.
type evidence struct {
	// machO and notMachO are set by signs that only one kind of file can give.
	machO, notMachO bool
	// underscored and bare count the C functions with and without Mach-O's leading underscore.
	underscored, bare int

	sized, wide, arm, hasInit bool
	// program is set by an entry point, and relocatable by the start-up code of a library or a PIE.
	program, relocatable bool
	// endsAtZero is set when a symbol that follows the code has the value 0.
	endsAtZero bool

	base    uint64
	hasBase bool
}

// observe takes note of a line, and reports whether it only marks the image's base.
func (e *evidence) observe(l *line) (marker bool) {
	e.machO = e.machO || l.darwin
	e.sized = e.sized || l.size > 0
	e.wide = e.wide || l.digits > narrowest
	switch l.letter {
	case 'T', 't':
		if !e.notMachO {
			e.observeSpelling(l.name, l.letter == 'T')
		}
	case 'W', 'w', 'V', 'v', 'R', 'r', 'u':
		e.notMachO = true
	}
	switch string(l.name) {
	case "__mh_execute_header", "__mh_dylib_header", "__mh_bundle_header", "__mh_dylinker_header", "__mh_object_header", "__mh_preload_header":
		e.machO = true
		fallthrough
	case "__executable_start", "__ehdr_start", "__ImageBase", "___ImageBase", "__image_base__":
		if l.digits > 0 {
			e.base, e.hasBase = l.address, true
		}
		return true
	case "dyld_stub_binder", "__dyld_private":
		e.machO = true
	case "_DYNAMIC", "_GLOBAL_OFFSET_TABLE_":
		e.notMachO = true
	case "__abi_tag": // The note lies in the first page.
		if !e.hasBase {
			e.base, e.hasBase = l.address&^(pageSize-1), true
		}
	case "_fini", "_end", "_edata", "runtime.etext":
		e.endsAtZero = e.endsAtZero || l.digits > 0 && l.address == 0 && l.letter != 'U'
	case "_init":
		e.hasInit = true
	case "_start", "runtime.text":
		e.program = true
	}
	if len(l.name) > 1 && (l.name[0] == '$' || l.name[1] == '_') {
		e.relocatable = e.relocatable || l.digits == 0 && bytes.HasPrefix(l.name, []byte("__cxa_finalize"))
		e.arm = e.arm || bytes.HasPrefix(l.name, []byte("__aeabi_")) || isMappingSymbol(l.name) && (l.name[1] == 'a' || l.name[1] == 't')
	}
	return false
}

func (e *evidence) observeSpelling(name []byte, public bool) {
	switch {
	case isMangled(name):
		e.notMachO = true
	case string(name) == "_start", string(name) == "_init", string(name) == "_fini":
	case name[0] == '_':
		e.underscored++
	case name[0] == 'L', isReadable(name):
	case public:
		e.notMachO = true
	default:
		e.bare++
	}
}

// isMangled reports whether name is a C++ or Rust linkage name with no extra underscore.
// Mach-O's spelling of a C function such as ZSTD_compress is not one.
func isMangled(name []byte) bool {
	if len(name) < 5 || name[0] != '_' {
		return false
	}
	switch string(name[1:4]) {
	case "ZNK", "ZNS", "ZNL", "ZSt", "RNv", "RIN":
		return true
	}
	return name[1] == 'Z' && (isDigit(name[2]) || (name[2] == 'N' || name[2] == 'L') && isDigit(name[3]))
}

// isReadable reports whether name is demangled C++ or Rust, or an Objective-C method.
func isReadable(name []byte) bool {
	return bytes.ContainsAny(name, "(:[")
}

func (p *part) isMachO() bool {
	return p.machO || p.arch != "" || !p.notMachO && !p.sized && p.underscored > p.bare
}

func (p *part) kindOfFile() string {
	if p.isMachO() {
		return "Mach-O"
	}
	return "ELF"
}
