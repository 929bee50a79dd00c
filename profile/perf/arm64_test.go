package perf_test

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/symdrop/symdrop/profile/internal/readtest"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
)

// The recordings here are synthetic, laid out as perf record writes them on arm64. The binary is real.

// arm64Functions has three functions of 0x100 bytes each, and the calls at offset 8.
const arm64Functions = `
.macro function name, callee
.balign 0x100
.type \name, %function
\name: .cfi_startproc
.ifnb \callee
	stp x29, x30, [sp, -32]!
	.cfi_def_cfa_offset 32
	.cfi_offset x29, -32
	.cfi_offset x30, -24
	mov x29, sp
	bl \callee
.endif
	nop; nop
.cfi_endproc
.size \name, . - \name
.endm
function leaf
function middle, leaf
function outer, middle
`

const loadedAt = 0x10000000

// arm64Recording returns the binary, a recording that has mapped it, and the address of leaf.
func arm64Recording(t *testing.T) (input.File, *recording, int) {
	path := filepath.Join(t.TempDir(), "a")
	assembler := exec.CommandContext(t.Context(), fixture.Tool(t, "aarch64-linux-gnu-gcc"), "-shared", "-nostdlib", "-x", "assembler", "-o", path, "-")
	assembler.Stdin = bytes.NewBufferString(arm64Functions)
	if output, err := assembler.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	binary := fixture.Disk(t, path)
	parsed, err := elf.NewFile(binary)
	if err != nil {
		t.Fatal(err)
	}
	r := newRecording()
	r.add(80, 0, 6, uint32(8), "aarch64")
	r.mmap(0, 1, loadedAt, 0x1000, 0, "/bin/a")
	return binary, r, loadedAt + int(parsed.Section(".text").Offset)
}

func TestTheLinkRegisterGivesALeafItsCaller(t *testing.T) {
	binary, r, leaf := arm64Recording(t)
	r.fields, r.userRegisters = usualFields|1<<12, 1<<30
	middle, outer := leaf+0x100, leaf+0x200
	for _, s := range []struct{ pc, link int }{
		{leaf + 4, middle + 12},
		// The register is stale once the function has saved it and made a call.
		{middle + 12, middle + 12},
		// Here the chain already has the caller.
		{middle, outer + 12},
	} {
		r.add(9, inUser, 1, s.pc, int32(1), int32(1), 1, 1, 3, userContext, s.pc, outer+12, 2, s.link)
	}
	recorded := input.Bytes("perf.data", r.pipe())
	expect(t, "stacks", fmt.Sprint(readtest.Stacks(drop.Resolve(t, nil, recorded, binary).Profile)), "map[outer;middle:2 outer;middle;leaf:1]")
	expectWarning(t, drop.Resolve(t, nil, recorded).Profile, "3 of 3 stacks may lack the caller")
}

func TestUnwindsRawStacksOfARM64(t *testing.T) {
	binary, r, leaf := arm64Recording(t)
	r.fields, r.userRegisters = usualFields|1<<12|1<<13, 1<<33-1
	const stack, signature = 0x8000, 0x2a << 48
	r.add(9, inUser, 1, leaf, int32(1), int32(1), 1, 1, 0, 2, [29]uint64{}, stack, leaf+0x10c, stack, leaf,
		64, stack+32, signature|(leaf+0x20c), [6]uint64{}, 64)
	result := drop.Resolve(t, nil, input.Bytes("perf.data", r.pipe()), binary)
	expect(t, "stacks", fmt.Sprint(readtest.Stacks(result.Profile), result.Warnings), "map[outer;middle;leaf:1] []")
}
