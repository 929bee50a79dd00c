package macho_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab/machine"
	"github.com/symdrop/symdrop/symtab/macho"
	"github.com/symdrop/symdrop/testdata/fixture"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

func build(t testing.TB, arch *machine.Arch, flags string) string {
	// LLD 14 ends the table too early if the last functions share an encoding.
	const source = tt.FramesSource + `word last(word a) { __asm__("" ::: SAVED); return one(a) + 1; }`
	dir, saved := t.TempDir(), map[string]string{"x86_64": `-DSAVED="r13"`, "arm64": `-DSAVED="x25"`}[arch.Name]
	tt.Run(t, dir, "clang", append(strings.Fields(flags), "--target="+arch.Name+"-apple-macos11", "-fno-stack-protector", "-funwind-tables", saved, "-c", tt.Write(t, dir, "a.c", source))...)
	tt.Run(t, dir, "lld", "-flavor", "darwin", "-arch", arch.Name, "-platform_version", "macos", "11", "11", "-e", "_start", "-o", "a", "a.o")
	return filepath.Join(dir, "a")
}

func TestRulesOfCompiledCode(t *testing.T) {
	for _, arch := range []*machine.Arch{machine.X86_64, machine.ARM64} {
		for _, flags := range []string{"-O0", "-O2", "-O2 -fomit-frame-pointer"} {
			// LLD 14 does not carry __eh_frame over, on which these functions rely.
			var skip []string
			if strings.Contains(flags, "omit") {
				if skip = []string{"leaf", "use", "leaf_with_locals"}; arch == machine.ARM64 {
					continue
				}
			}
			t.Run(arch.Name+flags, func(t *testing.T) {
				o := tt.Open(t, macho.Format, fixture.Disk(t, build(t, arch, flags)))
				functions, _ := o.Symbols()
				tt.Equal(t, "places", tt.UnwindCheck{Table: o.Table, Binary: o.File.Name, Arch: arch, Skip: skip}.Run(t, functions) > 200, true)
			})
		}
	}
}

// Apple's own tools built this program, without frame pointers. Some of its functions have only __eh_frame.
func TestRulesOfApplesLinker(t *testing.T) {
	o := tt.Open(t, macho.Format, fixture.Foreign(t, "minidump/macos/crash"))
	functions, _ := o.Symbols()
	tt.Equal(t, "calls", tt.UnwindCheck{Table: o.Table, Binary: o.File.Name, Arch: machine.X86_64, CallsOnly: true}.Run(t, functions) > 700, true)
}

// A dSYM has no compact table, but may have __debug_frame.
func TestRulesOfADSYM(t *testing.T) {
	dir := t.TempDir()
	tt.Run(t, dir, "clang", "-O2", "-g", "--target=x86_64-apple-macos11", "-fno-stack-protector", "-funwind-tables", "-c",
		tt.Write(t, dir, "a.c", `__asm__(".cfi_sections .debug_frame");`+"\n"+tt.FramesSource))
	tt.Run(t, dir, "lld", "-flavor", "darwin", "-arch", "x86_64", "-platform_version", "macos", "11", "11", "-e", "_start", "-o", "a", "a.o")
	tt.Run(t, dir, "dsymutil", "--flat", "a")
	o := tt.Open(t, macho.Format, fixture.Disk(t, filepath.Join(dir, "a.dwarf")))
	functions, _ := o.Symbols()
	tt.Equal(t, "calls", tt.UnwindCheck{Table: o.Table, Binary: filepath.Join(dir, "a"), Arch: machine.X86_64, CallsOnly: true}.Run(t, functions) > 10, true)
}

func withRules(t testing.TB) (files [][]byte) {
	for arch, flags := range map[*machine.Arch]string{machine.X86_64: "-O2 -fomit-frame-pointer", machine.ARM64: "-O2"} {
		data, err := os.ReadFile(build(t, arch, flags))
		tt.Equal(t, "error", err, nil)
		files = append(files, data)
	}
	return files
}

func TestCutRules(t *testing.T) {
	for _, data := range withRules(t) {
		tt.CheckCuts(t, macho.Format, data, 13, false)
	}
}

func FuzzUnwind(f *testing.F) { tt.Fuzz(f, macho.Format, withRules(f)...) }
