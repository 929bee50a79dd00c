package standin

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/elf"
	"github.com/symdrop/symdrop/symtab/macho"
	"github.com/symdrop/symdrop/symtab/pdb"
	"github.com/symdrop/symdrop/symtab/pe"
	"github.com/symdrop/symdrop/symtab/verbatim"
	"github.com/symdrop/symdrop/symtab/wasm"
)

// These errors are in llvm-symbolizer's words, since its JSON output holds them.
//
//nolint:staticcheck // The capitals are that tool's.
var (
	errAbsent = errors.New("No such file or directory")
	errFolder = errors.New("Is a directory")
	errFormat = errors.New("The file was not recognized as a valid object file")
	errNoArch = errors.New("Unknown architecture named: ")
)

// A module is a binary, and the file that has its lines. They may be the same.
type module struct{ binary, debug *part }

// A part is one open file of a module.
type part struct {
	*symtab.Object
	verbatim.File
	table symtab.Table
	// functions gives a pointer to each name, for a table with no DWARF.
	functions map[string]*verbatim.Function
}

// open returns the module at a path. arch chooses within a universal binary.
func (s *search) open(path, arch string) (*module, error) {
	objects, err := s.objectsAt(path)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(objects, func(o *symtab.Object) bool { return len(objects) == 1 || o.Arch == symtab.Arch(arch) })
	if at < 0 {
		return nil, choose(arch == "", errNoArch, errors.New("fat file does not contain "+arch))
	}
	binary, err := s.openPart(objects[at], path)
	if err != nil {
		return nil, err
	}
	m := &module{binary, binary}
	if binary.Calls != nil {
		return m, nil
	}
	if debug := s.debugFile(binary.Object, path); debug != nil {
		m.debug, err = s.openPart(debug, path)
	}
	return m, err
}

func (s *search) objectsAt(path string) ([]*symtab.Object, error) {
	if objects, known := s.read[path]; known {
		return objects, nil
	}
	file, ok := s.Open(path)
	if !ok {
		info, err := os.Stat(path)
		return nil, choose(err != nil, errAbsent, choose(err == nil && info.IsDir(), errFolder, errFormat))
	}
	head, err := file.Head()
	for _, format := range []symtab.Format{elf.Format, macho.Format, pe.Format, pdb.Format, wasm.Format} {
		if !format.Sniff(head) {
			continue
		}
		objects, err := format.Read(file)
		if len(objects) == 0 {
			return nil, cmp.Or(err, errFormat)
		}
		for _, o := range objects {
			o.File, o.Format = file, format.Name
		}
		if s.read == nil {
			s.read = map[string][]*symtab.Object{}
		}
		s.read[path] = objects
		return objects, nil
	}
	return nil, cmp.Or(err, errFormat)
}

func (s *search) openPart(o *symtab.Object, binaryPath string) (*part, error) {
	table, err := o.Open(companions{s, binaryPath, filepath.FromSlash(o.File.Name)})
	if table == nil {
		return nil, err
	}
	p := &part{Object: o, table: table, functions: map[string]*verbatim.Function{}}
	if recorded, ok := table.(verbatim.Table); ok {
		p.File = recorded.Verbatim()
	}
	return p, nil
}

// calls returns the inline chain at an address, from DWARF or else from a PDB file or Go's own table.
func (m *module) calls(s *session, addr uint64) (calls []verbatim.Call) {
	var err error
	switch debug := m.debug; {
	case debug.Calls != nil:
		calls, err = debug.Calls(addr)
	case debug.Format == pdb.Format.Name && debug != m.binary:
		calls, err = debug.lookUp(addr - m.binary.table.Layout().Base)
	case debug.Detail == symtab.Lines:
		calls, err = debug.lookUp(addr)
	}
	if err != nil {
		s.Note(m.debug.Object.File.Name + " is damaged, so names, lines and inlined calls may be lacking: " + err.Error())
	}
	return calls
}

func (p *part) lookUp(addr uint64) (calls []verbatim.Call, err error) {
	locations, err := p.table.Lookup([]uint64{addr})
	for _, frame := range locations[0].Frames {
		if p.functions[frame.Name] == nil {
			p.functions[frame.Name] = &verbatim.Function{Name: frame.DisplayName(), LinkageName: frame.Name}
		}
		calls = append(calls, verbatim.Call{Function: p.functions[frame.Name], File: verbatim.Path{Name: frame.File}, Line: frame.Line})
	}
	return calls, err
}

// isAbsolute judges a path of the machine that compiled the code, which may have run Windows.
func isAbsolute(path string) bool {
	return strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\\`) || len(path) > 2 && path[1] == ':' && (path[2] == '\\' || path[2] == '/')
}

func baseName(path string) string {
	return path[strings.LastIndexAny(path, "/"+string(filepath.Separator))+1:]
}
