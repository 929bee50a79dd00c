package symtab

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab/internal/itanium"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func TestShortCutAgreesWithTheLibrary(t *testing.T) {
	// From libstdc++: the library leaves a comma before the empty pack.
	const emptyPack = "_ZSt12__get_helperILm1ESt14default_deleteINSt6thread6_StateEEJEERT0_RSt11_Tuple_implIXT_EJS4_DpT1_EE"
	for _, name := range append([]string{emptyPack}, plainNames...) {
		got, _ := itanium.Demangle(name)
		if want, ok := demangleCPlusPlus(name); !ok || got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestShortCutOnTheSystemsLibstdcxx(t *testing.T) {
	paths, _ := filepath.Glob("/usr/lib*/*/libstdc++.so.6")
	if len(paths) == 0 {
		t.Skip("this system keeps no libstdc++.so.6 where Debian does")
	}
	holdToTheLibrary(t, mangledNames(t, paths[0]))
}

func TestLongShortCutOnLargeLibraries(t *testing.T) {
	fixture.Long(t)
	fixture.Tool(t, "apt-get")
	for _, name := range []string{"libstdcxx", "llvm", "ceph"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			script := fmt.Sprintf(`import("./scripts/bench/workloads.js").then((m) => console.log(m.debianFile(%q)))`, name)
			download := exec.Command(fixture.Tool(t, "node"), "-e", script)
			download.Dir, download.Stderr = fixture.Root(t), os.Stderr
			path, err := download.Output()
			if err != nil {
				t.Fatal(err)
			}
			holdToTheLibrary(t, mangledNames(t, strings.TrimSpace(string(path))))
		})
	}
}

// mangledNames returns the C++ names in an ELF file's symbol tables and DWARF, which adds the inlined functions.
func mangledNames(t *testing.T, path string) []string {
	t.Helper()
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var names []string
	for _, read := range []func() ([]elf.Symbol, error){file.Symbols, file.DynamicSymbols} {
		symbols, err := read()
		if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
			t.Fatal(err)
		}
		for _, symbol := range symbols {
			unversioned, _, _ := strings.Cut(symbol.Name, "@")
			names = append(names, unversioned)
		}
	}
	if section := file.Section(".debug_str"); section != nil {
		data, err := section.Data()
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, strings.Split(string(data), "\x00")...)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, "_Z") })
	slices.Sort(names)
	return slices.Compact(names)
}

// holdToTheLibrary checks that the short cut answers as the library does, with two exceptions.
// It brackets the operands of !, && and || as LLVM 14 does. And the library is at times
// wrong, as when it miscounts the substitutions in an expression: then LLVM or GNU must side with the short cut.
func holdToTheLibrary(t *testing.T, names []string) {
	t.Helper()
	var same, bracketed int
	var disputed []string
	for _, name := range names {
		got, ok := itanium.Demangle(name)
		if !ok {
			continue
		}
		switch want, _ := demangleCPlusPlus(name); {
		case got == want:
			same++
		case hasLogicalOperator(got) && withoutBrackets(got) == withoutBrackets(want):
			bracketed++
		default:
			disputed = append(disputed, name)
		}
	}
	taken := same + bracketed + len(disputed)
	t.Logf("%d names, %d taken: %d as the library, %d but for brackets, %d disputed",
		len(names), taken, same, bracketed, len(disputed))
	if taken <= len(names)/2 {
		t.Error("the short cut should take most names")
	}
	if len(disputed) == 0 {
		return
	}
	llvm, gnu := demangledBy(t, disputed, "llvm-cxxfilt-14"), demangledBy(t, disputed, "c++filt", "--no-recurse-limit")
	for i, name := range disputed {
		got, _ := itanium.Demangle(name)
		if got != llvm[i] && withoutBrackets(got) != withoutBrackets(gnu[i]) {
			library, _ := demangleCPlusPlus(name)
			t.Errorf("%s:\n    got %s\nlibrary %s\n   LLVM %s\n    GNU %s", name, got, library, llvm[i], gnu[i])
		}
	}
}

func hasLogicalOperator(readable string) bool {
	return strings.Contains(readable, "!(") || strings.Contains(readable, ") && (") || strings.Contains(readable, ") || (")
}

var withoutBrackets = strings.NewReplacer("(", "", ")", "", " ", "").Replace
