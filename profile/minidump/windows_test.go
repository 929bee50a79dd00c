package minidump_test

import (
	"debug/pe"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

// Each call is 5 bytes, and the frames hold 1 and 5 words below their return addresses.
const windowsSource = `.intel_syntax noprefix
.globl inner, middle, start
.seh_proc inner
inner: push rbx; .seh_pushreg rbx; .seh_endprologue; ud2
.seh_endproc
.p2align 4
.seh_proc middle
middle: sub rsp, 40; .seh_stackalloc 40; .seh_endprologue; call inner; ud2
.seh_endproc
.p2align 4
.seh_proc start
start: push rbx; .seh_pushreg rbx; .seh_endprologue; call middle; ud2
.seh_endproc
`

// The dump is synthetic, and the program is real.
func TestWindowsProgram(t *testing.T) {
	const loaded = 0x7ff6_0000_0000
	dir := t.TempDir()
	tt.Run(t, dir, "clang", "--target=x86_64-pc-windows-msvc", "-c", tt.Write(t, dir, "a.s", windowsSource), "-o", "a.obj")
	tt.Run(t, dir, "lld-link", "/nodefaultlib", "/entry:start", "/subsystem:console", "/debug", "/export:inner", "/export:middle", "/export:start", "a.obj")
	content, err := os.ReadFile(filepath.Join(dir, "a.exe"))
	tt.Equal(t, "error", err, nil)
	program, err := pe.NewFile(strings.NewReader(string(content)))
	if err != nil {
		t.Fatal(err)
	}
	exe, pdb := fixture.Disk(t, filepath.Join(dir, "a.exe")), fixture.Disk(t, filepath.Join(dir, "a.pdb"))
	codeView := content[strings.Index(string(content), "RSDS"):][:24]
	crash := func() *synthetic {
		d := newDump(amd64, windows)
		d.module(`C:\a.exe`, loaded, 0x10000, codeView)
		// An earlier call left a return address among middle's locals.
		d.thread(1, loaded+0x1001, stackTop, 0, loaded+0x1019, 0, loaded+0x1019, 0, 0, 0, loaded+0x1026, 0, 0)
		return d
	}
	full := crash()
	headers := append([]byte(nil), content[:0x400]...)
	copy(headers[strings.Index(string(headers), "PE\x00\x00")+48:], pack(uint64(loaded))) // The loader writes the new base.
	full.add(memoryList, uint64(loaded), full.put(headers))
	for _, s := range program.Sections {
		full.add(memoryList, loaded+uint64(s.VirtualAddress), full.put(content[s.Offset:][:s.Size]))
	}
	for i, files := range [][]input.File{
		{crash().file(), exe}, {crash().file(), exe, pdb}, {full.file()}, {full.file(), pdb}, {full.file(), exe}, {full.file(), exe, pdb},
	} {
		result := drop.Resolve(t, nil, files[0], files[1:]...)
		tt.Equal(t, fmt.Sprint("case ", i), frames(result, 0), []string{"inner context", "middle cfi", "start cfi"})
	}
}
