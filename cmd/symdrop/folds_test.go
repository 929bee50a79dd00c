package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

// twins has two functions with the same code, in two files. real_work has an alias, and Shape two constructor variants.
var twins = map[string]string{
	"a.c": "int hash_header(int x) { return x * 77 + (x >> 3); }\n" +
		"int real_work(int x) { return x * x - 5; }\n#if defined(__ELF__) && !defined(NO_ALIAS)\nint old_name(int) __attribute__((alias(\"real_work\")));\n#endif\n",
	"b.c": "#ifdef WEAK\n__attribute__((weak))\n#endif\nint hash_payload(int x) { return x * 77 + (x >> 3); }\n",
	"c.cpp": "struct Shape { int sides; Shape(int); int twice(int); int doubled(int); };\nShape::Shape(int n) : sides(n ^ 9) {}\n" +
		"int Shape::twice(int x) { return sides + 2 * x; }\nint Shape::doubled(int x) { return sides + 2 * x; }\n",
}

func buildTwins(t *testing.T, commands ...string) {
	t.Chdir(t.TempDir())
	for name, source := range twins {
		if err := os.WriteFile(name, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, command := range commands {
		words := strings.Fields(command)
		if out, err := exec.Command(fixture.Tool(t, words[0]), words[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command, err, out)
		}
	}
}

// namesAt returns the sorted names that lookup gives for the start of the first symbol whose name holds text.
func namesAt(t *testing.T, file, text string) string {
	symbols, _ := drop.Session(t, nil, fixture.Disk(t, file)).Builds()[0].Table().Symbols()
	all := slices.Collect(symbols.All())
	at := slices.IndexFunc(all, func(s symtab.Symbol) bool { return strings.Contains(symtab.Demangle(s.Name), text) })
	if at < 0 {
		t.Fatalf("%s has no %s: %v", file, text, all)
	}
	answer := decoded[struct{ Frames []trapRow }](t, symdrop(t, "", "lookup", "--json", "-e", file, fmt.Sprintf("%#x", all[at].Start)).expect(t, 0).stdout)
	names := answer.Frames[len(answer.Frames)-1].names()
	for i := range names {
		names[i], _, _ = strings.Cut(names[i], "(")
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestFoldedFunctionsAreListedAndAliasesAreNot(t *testing.T) {
	const flags = " -O1 -g -ffunction-sections -c a.c b.c c.cpp"
	for name, commands := range map[string][]string{
		"weak":       {"clang -fPIC -DWEAK" + flags, "ld.lld -shared -Bsymbolic --icf=all a.o b.o c.o -o program"},
		"lld":        {"clang -fPIC" + flags, "ld.lld -shared -Bsymbolic --icf=all a.o b.o c.o -o program"},
		"lines only": {"clang -fPIC" + strings.Replace(flags, " -g ", " -gline-tables-only -DNO_ALIAS ", 1), "ld.lld -shared -Bsymbolic --icf=all a.o b.o c.o -o program"},
		"gold":       {"gcc -fPIC -fvisibility=hidden -fno-ipa-icf -fno-exceptions -fno-asynchronous-unwind-tables" + flags, "ld.gold -shared --icf=all a.o b.o c.o -o program"},
		"Mach-O":     {"clang --target=arm64-apple-macos11" + flags, "lld -flavor darwin -arch arm64 -platform_version macos 11 11 -dylib --icf=all a.o b.o c.o -o program"},
		"PDB":        {"clang --target=x86_64-pc-windows-msvc -gcodeview" + flags, "lld-link /dll /noentry /debug /opt:noref,icf /pdb:program /out:p.dll a.o b.o c.o"},
	} {
		t.Run(name, func(t *testing.T) {
			buildTwins(t, commands...)
			index := strings.TrimSpace(symdrop(t, "", "index", "-o", "store", "program").expect(t, 0).stdout)
			for _, file := range []string{"program", filepath.ToSlash(index)} {
				for text, want := range map[string]string{
					"hash_": "hash_header hash_payload", "Shape::twice": "Shape::doubled Shape::twice", "real_work": "real_work", "Shape::Shape": "Shape::Shape",
				} {
					if got := namesAt(t, file, text); got != want {
						t.Errorf("%s: %s is named %q, want %q", file, text, got, want)
					}
				}
			}
		})
	}
}

func TestGCCFoldsWithinAUnit(t *testing.T) {
	twins["d.c"] = "#define F static __attribute__((noinline))\nF int left(int x) { return x * 91 + (x >> 2); }\n" +
		"F int right(int x) { return x * 91 + (x >> 2); }\nint both(int x, int y) { return left(x) ^ right(y); }\n"
	defer delete(twins, "d.c")
	buildTwins(t, "gcc -O2 -g -fPIC -shared a.c d.c -o program")
	if listing, _ := exec.Command(fixture.Tool(t, "nm"), "program").Output(); !strings.Contains(string(listing), " right") {
		t.Skip("this GCC keeps no symbol for a function that it folds")
	}
	if left, work := namesAt(t, "program", "left"), namesAt(t, "program", "real_work"); left != "left right" || work != "real_work" {
		t.Errorf("the names are %q and %q", left, work)
	}
}
