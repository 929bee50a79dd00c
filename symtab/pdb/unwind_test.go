package pdb_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/symdrop/symdrop/symtab/breakpad"
	"github.com/symdrop/symdrop/symtab/machine"
	"github.com/symdrop/symdrop/symtab/pdb"
	"github.com/symdrop/symdrop/testdata/fixture"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

func buildX86(t testing.TB, flags string) string {
	dir := t.TempDir()
	tt.Run(t, dir, "clang", flags, "--target=i686-pc-windows-msvc", "-g", "-gcodeview", "-mno-stack-arg-probe", "-c", tt.Write(t, dir, "a.c", tt.FramesSource), "-o", "a.obj")
	tt.Run(t, dir, "lld-link", "/nodefaultlib", "/entry:start", "/subsystem:console", "/debug", "/out:a.exe", "a.obj")
	return dir
}

func TestFrameDataOfCompiledCode(t *testing.T) {
	for _, flags := range []string{"-O0", "-O2"} {
		t.Run(flags, func(t *testing.T) {
			dir := buildX86(t, flags)
			tt.Mentions(t, string(tt.Run(t, dir, "llvm-pdbutil", "dump", "--fpo", "a.pdb")), "$eip")
			o := tt.Open(t, pdb.Format, fixture.Disk(t, filepath.Join(dir, "a.pdb")))
			functions, _ := o.Symbols()
			check := tt.UnwindCheck{Table: o.Table, Binary: filepath.Join(dir, "a.exe"), Base: 0x400000, Arch: machine.X86, CallsOnly: true, CalleeArguments: 4}
			tt.Equal(t, "calls", check.Run(t, functions) > 10, true)
		})
	}
}

// The Breakpad file is what dump_syms made of the same PDB, which Microsoft's compiler wrote.
func TestFrameDataAgreesWithBreakpad(t *testing.T) {
	native := tt.Open(t, pdb.Format, fixture.Foreign(t, "minidump/windows/crash.pdb.xz"))
	converted := tt.Open(t, breakpad.Format, fixture.Foreign(t, "minidump/windows/crash.sym"))
	withRules := 0
	for address := uint64(0x1000); address < 0x4000; address++ {
		want, err := tt.Unwind(converted.Table, machine.X86, address, true)
		if err == nil {
			got, _ := tt.Unwind(native.Table, machine.X86, address, true)
			tt.Equal(t, fmt.Sprintf("%#x", address), got, want)
			withRules++
		}
	}
	tt.Equal(t, "addresses with rules", withRules > 8000, true)
}

func FuzzFrameData(f *testing.F) {
	data, err := os.ReadFile(filepath.Join(buildX86(f, "-O2"), "a.pdb"))
	tt.Equal(f, "error", err, nil)
	tt.Fuzz(f, pdb.Format, data)
}
