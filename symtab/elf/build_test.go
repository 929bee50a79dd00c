package elf_test

import (
	stdelf "debug/elf"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/elf"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

// A workshop is a folder in which programs are built from testdata/flavours.
type workshop struct {
	*testing.T
	dir string
}

func newWorkshop(t *testing.T) workshop {
	t.Helper()
	t.Parallel()
	fixture.Tool(t, "ld.lld")
	w := workshop{t, t.TempDir()}
	w.check(os.CopyFS(w.dir, os.DirFS(filepath.Join(fixture.Root(t), "testdata", "flavours"))))
	return w
}

func (w workshop) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// run runs commands whose arguments hold no spaces, and returns the last one's output.
func (w workshop) run(commands ...string) (output string) {
	w.Helper()
	for _, command := range commands {
		if words := strings.Fields(command); len(words) > 0 {
			output = string(tabletest.Run(w, w.dir, words[0], words[1:]...))
		}
	}
	return output
}

const commonFlags = " -std=c++17 -O2 -g -ffreestanding -fno-exceptions -fno-stack-protector -nostdlib -Wl,--build-id"

// build compiles the sample program. compiler is a command with the flags that make the flavour.
func (w workshop) build(compiler, name string) {
	w.Helper()
	tool, flags, _ := strings.Cut(compiler, " ")
	w.run(tool + commonFlags + " " + flags + " main.cpp other.cpp -o " + name)
}

func (w workshop) write(name, text string) {
	w.Helper()
	w.check(os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o644))
}

func (w workshop) file(name string) input.File {
	w.Helper()
	return fixture.Disk(w, filepath.Join(w.dir, name))
}

func (w workshop) open(name string) *tabletest.Opened {
	w.Helper()
	return tabletest.Open(w, elf.Format, w.file(name))
}

// together returns the one build that the files matching some patterns make up.
func (w workshop) together(patterns ...string) *symbolicate.Build {
	w.Helper()
	var files []input.File
	for _, pattern := range patterns {
		paths, err := filepath.Glob(filepath.Join(w.dir, pattern))
		w.check(err)
		for _, path := range paths {
			files = append(files, fixture.Disk(w, path))
		}
	}
	builds := drop.Session(w, nil, files...).Builds()
	if len(builds) != 1 {
		w.Fatalf("%v are %d builds, want 1", patterns, len(builds))
	}
	return builds[0]
}

func (w workshop) headers(name string) *stdelf.File {
	w.Helper()
	f, err := stdelf.NewFile(w.file(name))
	w.check(err)
	return f
}

// code returns every address of a program's code.
func (w workshop) code(name string) (addrs []uint64) {
	w.Helper()
	for _, s := range w.headers(name).Sections {
		if s.Flags&stdelf.SHF_EXECINSTR != 0 {
			addrs = append(addrs, tabletest.Range(s.Addr, s.Addr+s.Size)...)
		}
	}
	return addrs
}

// needSection fails the test if a tool did not do what the flavour is there for.
func (w workshop) needSection(name, section string) {
	w.Helper()
	for _, s := range w.headers(name).Sections {
		if s.Name == section {
			return
		}
	}
	w.Fatalf("%s has no %s", name, section)
}

// start returns the address of the first symbol whose readable name holds part.
func start(t *testing.T, table symtab.Table, part string) uint64 {
	t.Helper()
	index, _ := table.Symbols()
	for symbol := range index.All() {
		if strings.Contains(symtab.Demangle(symbol.Name), part) {
			return symbol.Start
		}
	}
	t.Fatalf("no symbol is called %s", part)
	return 0
}
