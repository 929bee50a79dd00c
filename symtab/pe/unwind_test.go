package pe_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/machine"
	"github.com/symdrop/symdrop/symtab/pe"
	"github.com/symdrop/symdrop/testdata/fixture"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

func build(t testing.TB, arch *machine.Arch, name, source string, flags ...string) *tt.Opened {
	dir := t.TempDir()
	tt.Run(t, dir, "clang", append(flags, "--target="+arch.Name+"-pc-windows-msvc", "-funwind-tables", "-mno-stack-arg-probe", "-w", "-c", tt.Write(t, dir, name, source), "-o", "a.obj")...)
	tt.Run(t, dir, "lld-link", "/nodefaultlib", "/entry:start", "/subsystem:console", "/debug:symtab", "/out:a.exe", "a.obj")
	return tt.Open(t, pe.Format, fixture.Disk(t, filepath.Join(dir, "a.exe")))
}

func checkRules(t *testing.T, o *tt.Opened, atLeast int) {
	t.Helper()
	functions, _ := o.Symbols()
	check := tt.UnwindCheck{Table: o.Table, Binary: o.File.Name, Arch: machine.Named(o.Arch), Preserved: []string{"rsi", "rdi"}}
	if checked := check.Run(t, functions); checked < atLeast {
		t.Errorf("only %d places were checked", checked)
	}
}

func TestRulesOfCompiledCode(t *testing.T) {
	for _, arch := range []*machine.Arch{machine.X86_64, machine.ARM64} {
		for _, flags := range []string{"-O0", "-O2", "-O2 -fno-omit-frame-pointer"} {
			t.Run(arch.Name+flags, func(t *testing.T) {
				checkRules(t, build(t, arch, "a.c", tt.FramesSource, strings.Fields(flags)...), 200)
			})
		}
	}
}

func TestRulesOfMinGW(t *testing.T) {
	dir := t.TempDir()
	tt.Run(t, dir, "x86_64-w64-mingw32-gcc", "-O2", "-nostdlib", "-mno-stack-arg-probe", "-Wl,-e,start", "-o", "a.exe", tt.Write(t, dir, "a.c", tt.FramesSource))
	checkRules(t, tt.Open(t, pe.Format, fixture.Disk(t, filepath.Join(dir, "a.exe"))), 200)
}

// MinGW describes x86 code in .eh_frame.
func TestRulesOfX86(t *testing.T) {
	dir := t.TempDir()
	tt.Run(t, dir, "clang", "--target=i686-w64-mingw32", "-O2", "-funwind-tables", "-mno-stack-arg-probe", "-c", tt.Write(t, dir, "a.c", tt.FramesSource))
	tt.Run(t, dir, "lld-link", "/lldmingw", "/nodefaultlib", "/entry:start", "/subsystem:console", "/debug:symtab", "/out:a.exe", "a.o")
	o := tt.Open(t, pe.Format, fixture.Disk(t, filepath.Join(dir, "a.exe")))
	functions, _ := o.Symbols()
	tt.Equal(t, "calls", tt.UnwindCheck{Table: o.Table, Binary: o.File.Name, Arch: machine.X86, CallsOnly: true}.Run(t, functions) > 10, true)
}

// These are the forms that Microsoft's compiler writes and Clang does not.
const x64Source = `.intel_syntax noprefix
.globl start
.seh_proc start
start: mov [rsp+8], rbx; push rdi; .seh_pushreg rdi; sub rsp, 32; .seh_stackalloc 32; .seh_savereg rbx, 48; .seh_endprologue
	xor ebx, ebx; xor edi, edi; call start
	.seh_startchained
	mov [rsp+56], rsi; .seh_savereg rsi, 56; .seh_endprologue
	xor esi, esi; call start; mov rsi, [rsp+56]; mov rbx, [rsp+48]; add rsp, 32; pop rdi; rex64 jmp rax
	.seh_endchained
.seh_endproc
.seh_proc far
far: push rbp; .seh_pushreg rbp; sub rsp, 0x100000; .seh_stackalloc 0x100000; lea rbp, [rsp+32]; .seh_setframe rbp, 32
	mov [rsp+0x90000], r12; .seh_savereg r12, 0x90000; movaps [rsp+16], xmm6; .seh_savexmm xmm6, 16; .seh_endprologue
	sub rsp, 64; xor r12, r12; jmp 1f
1:	call start; mov r12, [rbp+0x90000-32]; lea rsp, [rbp+0x100000-32]; pop rbp; jmp start
.seh_endproc
.seh_proc interrupt
interrupt: int3; .seh_pushframe @code; push rbx; .seh_pushreg rbx; .seh_endprologue
	nop; nop
.seh_endproc
`

func TestHandWrittenX64(t *testing.T) {
	o := build(t, machine.X86_64, "a.s", x64Source)
	listing := string(tt.Run(t, "", "llvm-readobj", "--unwind", o.File.Name))
	for _, form := range []string{"Chained", "SAVE_NONVOL_FAR", "PUSH_MACHFRAME"} {
		tt.Mentions(t, listing, form)
	}
	checkRules(t, o, 25)

	functions, _ := o.Symbols()
	for function := range functions.All() {
		if function.Name == "interrupt" {
			regs := machine.Registers{Arch: machine.X86_64}
			regs.Set(regs.Arch.SP, 0x100)
			// Above rbx lie the error code, rip, cs, rflags and rsp.
			err := o.Table.(machine.Unwinder).Caller(function.Start+2, &regs, tt.Stack{0x100: 3, 0x110: 0x7777, 0x128: 0x9000})
			tt.Equal(t, "machine frame", []any{err, regs.PC(), regs.SP(), regs.Value[3], regs.Interrupted}, []any{nil, uint64(0x7777), uint64(0x9000), uint64(3), true})
			return
		}
	}
	t.Error("the interrupt handler is missing")
}

// function returns arm64 assembly from "INSTRUCTION | UNWIND CODE" for each step of a prologue, and the epilogue's instructions.
func function(name string, prologue []string, epilogue ...string) string {
	text := ".globl " + name + "\n.seh_proc " + name + "\n" + name + ":\n"
	clobber := ""
	for _, step := range prologue {
		text += strings.Replace(step, "| ", "\n.seh_", 1) + "\n"
		for _, register := range []string{"x19", "x20", "x21", "x22", "x23"} {
			if strings.Contains(step, " "+register+",") {
				clobber += "mov " + register + ", #0\n"
			}
		}
	}
	text += ".seh_endprologue\n" + clobber + "bl start\n.seh_startepilogue\n"
	for _, step := range epilogue {
		text += strings.Replace(step, "| ", "\n.seh_", 1) + "\n"
	}
	return text + ".seh_endepilogue\nret\n.seh_endproc\n"
}

func TestHandWrittenARM64(t *testing.T) {
	source := function("start", []string{
		"stp x19, x20, [sp, #-64]! | save_r19r20_x 64", "stp x21, x22, [sp, #16] | save_next", "str x23, [sp, #32] | save_reg x23, 32",
		"stp d8, d9, [sp, #40] | save_fregp d8, 40", "stp x29, x30, [sp, #-32]! | save_fplr_x 32", "mov x29, sp | set_fp",
	}, "ldp x29, x30, [sp], #32 | save_fplr_x 32", "ldp d8, d9, [sp, #40] | save_fregp d8, 40", "ldr x23, [sp, #32] | save_reg x23, 32",
		"ldp x21, x22, [sp, #16] | save_next", "ldp x19, x20, [sp], #64 | save_r19r20_x 64",
	) + function("wide", []string{
		"stp d8, d9, [sp, #-16]! | save_fregp_x d8, 16", "sub sp, sp, #4080 | stackalloc 4080", "sub sp, sp, #160 | stackalloc 160",
		"stp x29, x30, [sp] | save_fplr 0", "mov x29, sp | set_fp",
	}, "ldp x29, x30, [sp] | save_fplr 0", "add sp, sp, #160 | stackalloc 160", "add sp, sp, #4080 | stackalloc 4080", "ldp d8, d9, [sp], #16 | save_fregp_x d8, 16",
	) + function("recorded", []string{
		"stp x21, x22, [sp, #-48]! | save_regp_x x21, 48", "stp x19, x20, [sp, #16] | save_regp x19, 16", "str d8, [sp, #-16]! | save_freg_x d8, 16",
		"str x30, [sp, #-16]! | save_reg_x x30, 16",
	}, "ldr x30, [sp], #16 | save_reg_x x30, 16", "add sp, sp, #16 | stackalloc 16", "ldp x19, x20, [sp, #16] | save_regp x19, 16", "ldp x21, x22, [sp], #48 | save_regp_x x21, 48")
	// Clang does not pack a function that stores its arguments, so this entry is made by hand.
	source += `homed: stp x19, x20, [sp, #-96]!; stp x21, x30, [sp, #16]
		stp x0, x1, [sp, #32]; stp x2, x3, [sp, #48]; stp x4, x5, [sp, #64]; stp x6, x7, [sp, #80]; sub sp, sp, #32
		mov x21, #0; bl start
		add sp, sp, #32; ldp x21, x30, [sp, #16]; ldp x19, x20, [sp], #96; ret
		.section .pdata,"dr"
		.long homed@IMGREL, 1 + (13<<2) + (3<<16) + (1<<20) + (1<<21) + (8<<23)
`
	o := build(t, machine.ARM64, "a.s", source)
	listing := string(tt.Run(t, "", "llvm-readobj", "--unwind", o.File.Name))
	for _, form := range []string{"RegI: 5", "stp x6, x7, [sp, #80]", "FrameSize: 4256", "ExceptionRecord"} {
		tt.Mentions(t, listing, form)
	}
	checkRules(t, o, 60)
}

func TestOnlyTheInnermostFrameIsALeaf(t *testing.T) {
	o := build(t, machine.X86_64, "a.c", tt.FramesSource, "-O2")
	_, err := tt.Unwind(o.Table, machine.X86_64, base+0x1001, true)
	tt.Equal(t, "no rules", errors.Is(err, symtab.ErrNoUnwindInfo), true)
}

func withRules(t testing.TB) (files [][]byte) {
	for _, arch := range []*machine.Arch{machine.X86_64, machine.ARM64} {
		data, err := os.ReadFile(build(t, arch, "a.c", tt.FramesSource, "-O2").File.Name)
		tt.Equal(t, "error", err, nil)
		files = append(files, data)
	}
	return files
}

func TestCutRules(t *testing.T) {
	for _, data := range withRules(t) {
		tt.CheckCuts(t, pe.Format, data, 1, false)
	}
}

func FuzzUnwind(f *testing.F) { tt.Fuzz(f, pe.Format, withRules(f)...) }
