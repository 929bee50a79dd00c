package standin

import (
	"cmp"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/elf"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/macho"
	"github.com/symdrop/symdrop/symtab/pdb"
	"github.com/symdrop/symdrop/symtab/pe"
	"github.com/symdrop/symdrop/symtab/verbatim"
	"github.com/symdrop/symdrop/symtab/wasm"
)

const systemDebugFolder = "/usr/lib/debug"

// These are in llvm-symbolizer's words, since its JSON holds them.
//
//nolint:staticcheck // The capitals are that tool's.
var (
	errAbsent = errors.New("No such file or directory")
	errFolder = errors.New("Is a directory")
	errFormat = errors.New("The file was not recognized as a valid object file")
	errNoArch = errors.New("Unknown architecture named: ")
)

// A search finds a binary's debug files where addr2line and llvm-symbolizer look for them.
type search struct {
	*session
	// debugFolders hold .build-id trees, and linkFolder mirrors the binaries' own folders.
	debugFolders []string
	linkFolder   string
	dsymHints    []string
	dwp          string
	// read holds the objects in each file that was tried.
	read map[string][]*symtab.Object
}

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

func (s *search) buildIDPaths(id string) (paths []string) {
	if len(id) < 4 || strings.Trim(id, "0123456789abcdefABCDEF") != "" {
		return nil
	}
	id = strings.ToLower(id)
	for _, folder := range choose(len(s.debugFolders) > 0, s.debugFolders, []string{systemDebugFolder}) {
		paths = append(paths, filepath.Join(folder, ".build-id", id[:2], id[2:]+".debug"))
	}
	return paths
}

// debugFile returns the separate debug file of a binary, or nil. Its id or checksum must fit.
func (s *search) debugFile(binary *symtab.Object, path string) *symtab.Object {
	var paths []string
	for _, id := range binary.IDs {
		paths = append(paths, s.buildIDPaths(id.Code)...)
	}
	for _, place := range slices.Compact([]string{path, realPath(path)}) {
		folder, base := filepath.Split(place)
		for _, bundle := range append([]string{place}, s.dsymHints...) {
			paths = append(paths, filepath.Join(strings.TrimSuffix(filepath.Clean(bundle), ".dSYM")+".dSYM", "Contents", "Resources", "DWARF", base))
		}
		paths = append(paths, strings.TrimSuffix(place, filepath.Ext(base))+".pdb")
		if link := binary.Link.Name; link != "" {
			absolute, _ := filepath.Abs(folder) // Without a working directory, the other places remain.
			paths = append(paths, filepath.Join(folder, link), filepath.Join(folder, ".debug", link),
				filepath.Join(cmp.Or(s.linkFolder, systemDebugFolder), absolute, link))
		}
	}
	for _, candidate := range paths {
		objects, _ := s.objectsAt(candidate) // Most places hold nothing.
		for _, o := range objects {
			if o.Detail > binary.Detail || o.Detail == symtab.Lines && o != binary {
				if hasID(o, binary.IDs...) || binary.Link.Name != "" && checksum(o.File) == binary.Link.CRC {
					return o
				}
			}
		}
	}
	return nil
}

func hasID(o *symtab.Object, ids ...symtab.ID) bool {
	for _, id := range ids {
		if slices.ContainsFunc(o.IDs, func(own symtab.ID) bool { _, same := own.Compare(id); return same }) {
			return true
		}
	}
	return false
}

func checksum(file input.File) uint32 {
	sum := crc32.NewIEEE()
	_, _ = io.CopyBuffer(sum, io.NewSectionReader(file, 0, file.Size), make([]byte, 1<<20)) // A failed read gives another sum.
	return sum.Sum32()
}

func realPath(path string) string {
	resolved, _ := filepath.EvalSymlinks(path)
	return cmp.Or(resolved, path)
}

// companions finds the dwz, .dwo and .dwp files of one file.
type companions struct {
	*search
	binaryPath, ownPath string
}

// Find implements symtab.Companions.
func (c companions) Find(name string, id symtab.ID) (found []*symtab.Object) {
	paths := append(c.buildIDPaths(id.Code), name)
	for _, place := range []string{realPath(c.ownPath), c.binaryPath} {
		paths = append(paths, filepath.Join(filepath.Dir(place), name), filepath.Join(filepath.Dir(place), filepath.Base(name)))
	}
	if strings.HasSuffix(name, ".dwp") {
		paths = append(paths, c.dwp, c.binaryPath+".dwp")
	}
	for _, path := range paths {
		objects, _ := c.objectsAt(path) // Most places hold nothing.
		for _, o := range objects {
			if (id.IsZero() || hasID(o, id)) && !slices.Contains(found, o) {
				found = append(found, o)
			}
		}
	}
	return found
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
		s.Note(m.debug.Object.File.Name + " is damaged, so names may be lacking: " + err.Error())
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
