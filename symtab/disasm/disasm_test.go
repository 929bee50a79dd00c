package disasm

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture"
)

// laterPredicates are those from 8 on, which LLVM spells in the mnemonic of vcmp and x86asm as a number.
var laterPredicates = strings.Fields("eq_uq nge ngt false neq_oq ge gt true eq_os lt_oq le_oq unord_s neq_us nlt_uq nle_uq ord_s " +
	"eq_us nge_uq ngt_uq false_os neq_os ge_oq gt_oq true_us")

var x86Dialect = dialect{
	rewrites: []string{
		`^((data16|cs|ds|es|ss|rex\S*|addr32|\{vex\}) )+`, "", `%[cdes]s:`, "", `,p[nt] `, " ", // Prefixes without effect.
		`\b(0x)?0\(`, "(", `,\s*%[re]iz(,\d)?`, "", `,1\)`, ")", `%st\(0\)`, "%st",
		`^(rep|repn|bnd) (rex\S* )?(j|nop)`, "$3", `^(vcvtu?si2s.)[lq]? ?(\{r.-sae\}),(%\w+)`, "$1 $3,$2",
		`^(lock|rep|repn|notrack|bnd)e? `, "${1}_", `comip `, "compi ", `^fwait`, "wait",
		`^(\w+ )\{sae\},(\$\w+)`, "$1$2,{sae}",
	},
	same: func(ours, theirs []string) bool {
		// Either may leave out a size suffix that the operands imply.
		suffixed := func(long, short string) bool {
			return long[:len(long)-1] == short && strings.ContainsAny(long[len(short):], "bwlqsxyz")
		}
		if i := slices.Index(laterPredicates, strings.TrimPrefix(theirs[0][:max(len(theirs[0])-2, 0)], "vcmp")); i >= 0 {
			theirs = slices.Concat([]string{"vcmp" + theirs[0][len(theirs[0])-2:], strconv.Itoa(8 + i)}, theirs[1:])
		}
		if strings.HasPrefix(ours[0], "xchg") {
			slices.Sort(ours[1:])
			slices.Sort(theirs[1:])
		}
		return (ours[0] == theirs[0] || suffixed(ours[0], theirs[0]) || suffixed(theirs[0], ours[0])) && sameOperands(ours, theirs)
	},
}

var arm64Dialect = dialect{
	rewrites: []string{
		`\bhs\b`, "cs", `\blo\b`, "cc", `\bnv\b`, "al", `^([su])xtl(.*)`, "${1}shll$2, #0", `^bfm (\w+), .zr.*`, "bfc $1", `^(bfc \w+).*`, "$1",
		`^st(add|clr|eor|set|[su]max|[su]min)(\w* )([wx])(\w+)`, "ld$1$2$3$4, ${3}zr",
		`\{ ?(v\S+), v\S+, (?:v\S+, )?(v[^ }]+) ?\}`, "{$1 $2}", `\{(v\S+)-(v\S+)\}`, "{$1 $2}", `e-0`, "e_0", `e\+0`, "e0",
	},
	same: func(ours, theirs []string) bool {
		// A system register may be given by its number. LLVM gives the distance of adr, and not its target.
		if ours[0] == "adr" || (ours[0] == "mrs" || ours[0] == "msr") && strings.Contains(ours[1]+ours[2], "_c") {
			return ours[0] == theirs[0]
		}
		return ours[0] == theirs[0] && sameOperands(ours, theirs)
	},
}

const arm64Features = "--mattr=+v8.5a,+sve,+mte,+crypto,+fullfp16"

func TestLongAllOfLibcIsAsLLVMHasIt(t *testing.T) {
	fixture.Long(t)
	for arch, path := range map[string]string{"x86_64": "/lib/x86_64-linux-gnu/libc.so.6", "arm64": "/usr/aarch64-linux-gnu/lib/libc.so.6"} {
		t.Run(arch, func(t *testing.T) {
			if _, err := os.Stat(path); err != nil {
				t.Skipf("needs Debian's libc for %s: %v", arch, err)
			}
			d, flags := x86Dialect, []string{}
			if arch == "arm64" {
				d, flags = arm64Dialect, []string{arm64Features}
			}
			if counts := compare(t, arch, d, objdump(t, path, flags...)); counts.all < 200_000 || counts.unnamed > counts.all/500 {
				t.Errorf("too few instructions are named: %+v", counts)
			}
		})
	}
}

// listCode has llvm-objdump list raw code.
func listCode(t *testing.T, target string, code []byte, flags ...string) []listed {
	raw := filepath.Join(t.TempDir(), "code")
	if err := os.WriteFile(raw, code, 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command(fixture.Tool(t, "llvm-objcopy"), "-I", "binary", "-O", target, "--strip-all",
		"--rename-section=.data=.text,code", raw, raw+".o").CombinedOutput()
	if err != nil {
		t.Fatal(err, string(out))
	}
	return objdump(t, raw+".o", flags...)
}

// leftOut has the rare instructions whose operands GNU and LLVM spell differently, and a few that LLVM 14 misreads.
var leftOut = regexp.MustCompile(`^([sl][gi]dt|lar|lsl|sysret|sysexit|lret|lcall|ljmp|monitor|mwait|xlat|vmread|(push|pop)w %[fg]s|vgf2p8affine.*1to|mov(hl|lh)ps|vp2intersect|.*%dr)`)

const slot = 22

// padded fills a slot with nops, in which LLVM finds its footing after bytes that it cannot decode.
func padded(code []byte) []byte { return append(code, bytes.Repeat([]byte{0x90}, slot-len(code))...) }

// listSlots lists the first instruction of each slot.
func listSlots(t *testing.T, code []byte) []listed {
	return slices.DeleteFunc(listCode(t, "elf64-x86-64", code), func(l listed) bool {
		e := outline(l.code)
		// Intel's CPUs ignore an operand size prefix on a branch, and LLVM follows AMD's, which do not.
		isShortened := e.selector == 0x66 && (e.escape == 0 && e.opcode&0xfe == 0xe8 || e.opcodeMap == 1 && e.opcode&0xf0 == 0x80)
		return l.address%slot != 0 || isShortened || leftOut.MatchString(l.text)
	})
}

// TestLongEveryX86OpcodeIsNamedRightOrNotAtAll tries each opcode of each map under each prefix, with synthetic operands.
func TestLongEveryX86OpcodeIsNamedRightOrNotAtAll(t *testing.T) {
	fixture.Long(t)
	random := rand.New(rand.NewPCG(1, 2))
	some := func() byte { return byte(random.Uint32()) }
	var code []byte
	add := func(head ...byte) {
		code = append(code, padded(append(head, some(), some(), some(), some(), some()))...)
	}
	for number := range 256 {
		opcode := byte(number)
		for pp, prefix := range []string{"", "\x66", "\xf3", "\xf2"} {
			for form := range byte(16) {
				modRM := form&7<<3 | some()&7 | [...]byte{0xc0, some() % 3 << 6}[form>>3]
				rex := [...]string{"", "\x48", "\x45"}[some()%3]
				for _, escape := range []string{"", "\x0f", "\x0f\x38", "\x0f\x3a"} {
					if escape != "" || pp < 2 && opcode&0xf0 != 0x40 && strings.IndexByte(legacyPrefixes, opcode) < 0 {
						add(append([]byte(prefix+rex+escape), opcode, modRM)...)
					}
				}
				// Half have no second source register, since many instructions allow none.
				wvvvv := some()&0xf8 | some()&1*0x78 | byte(pp)
				add(escapeVEX3, some()&0xe0|(1+some()%3), wvvvv|some()&4, opcode, modRM)
				add(escapeEVEX, some()&0xf0|[...]byte{1, 1, 2, 2, 2, 3, 5, 6}[some()%8], wvvvv|4, some()&0x17&(some()|7)|some()%3<<5|8, opcode, modRM)
			}
		}
	}
	for modRM := range byte(64) {
		for _, head := range []string{"\x0f\x01", "\xf3\x0f\x01", "\xf3\x0f\x1e", "\x0f\xae", "\xd9", "\xda", "\xdb", "\xdf"} {
			add(append([]byte(head), 0xc0|modRM)...)
		}
	}
	compare(t, "x86_64", x86Dialect, listSlots(t, code))
}

// TestLongEveryVectorFormThatIsNamedIsRight goes through the lengths, widths and broadcasts of each VEX and EVEX opcode.
func TestLongEveryVectorFormThatIsNamedIsRight(t *testing.T) {
	fixture.Long(t)
	random := rand.New(rand.NewPCG(3, 2))
	some := func() byte { return byte(random.Uint32()) }
	var code []byte
	add := func(head ...byte) {
		if one := padded(append(head, some(), some(), some(), some(), some(), some())); decodeX86(one, 1).Text[0] != '.' {
			code = append(code, one...)
		}
	}
	for number := range 256 * 4 * 2 * 3 * 3 {
		opcode, pp, w := byte(number), byte(number>>8&3), byte(number>>10&1)
		opcodeMap, length := byte(number>>11%3+1), byte(number>>11/3)
		for form := range byte(6) {
			modRM, vvvv := some()&0x3f|[...]byte{0xc0, 0x40}[form&1], some()&0x78
			if form >= 2 {
				vvvv = 0x78 // No second source.
			}
			add(escapeVEX3, some()&0xe0|opcodeMap, w<<7|vvvv|length&1<<2|pp, opcode, modRM)
			add(escapeEVEX, some()&0xf0|opcodeMap, w<<7|vvvv|4|pp, length<<5|form>>2<<4|8|some()&3, opcode, modRM)
		}
	}
	// LLVM 14 scales the displacement of one of vmovq's encodings by 16, where Intel's manual has 8.
	list := slices.DeleteFunc(listSlots(t, code), func(l listed) bool { return l.code[0] == escapeEVEX && strings.HasPrefix(l.text, "vmovq") })
	if counts := compare(t, "x86_64", x86Dialect, list); counts.all < 5000 {
		t.Errorf("too few forms are named: %+v", counts)
	}
}

func TestLongRandomARM64WordsAreNamedRightOrNotAtAll(t *testing.T) {
	fixture.Long(t)
	random := rand.New(rand.NewPCG(1, 2))
	var code []byte
	for range 100_000 {
		code = binary.LittleEndian.AppendUint32(code, random.Uint32())
	}
	for hint := range uint32(16) {
		hint += 24 // Those of branch protection.
		code = binary.LittleEndian.AppendUint32(code, 0xd503201f|hint<<5)
	}
	compare(t, "arm64", arm64Dialect, listCode(t, "elf64-littleaarch64", code, arm64Features))
}

// Each text is as GNU objdump 2.40 prints it, but for spaces and size suffixes.
func TestWhatTheLibraryMisreads(t *testing.T) {
	for _, c := range []struct{ arch, code, text string }{
		{"x86_64", "f30f1efa", "endbr64"},
		{"x86_64", "c5f877", "vzeroupper"},
		{"x86_64", "c5fc77", "vzeroall"},
		{"x86_64", "0f01ee", "rdpkru"},
		{"x86_64", "490fc7f9", "rdseed %r9"},
		{"x86_64", "66480f38f6c3", "adcx %rbx,%rax"},
		{"x86_64", "644803042500000000", "add %fs:0x0,%rax"},
		{"x86_64", "c4e2653b6761", "vpminud 0x61(%rdi),%ymm3,%ymm4"},
		{"x86_64", "c5fd6f05f0ffffff", "vmovdqa -0x10(%rip),%ymm0"},
		{"x86_64", "62f27d182701", "vptestmd (%rcx){1to4},%xmm0,%k0"},
		{"x86_64", "62f57c4858c1", ".byte 0x62,0xf5,0x7c,0x48,0x58,0xc1"}, // vaddph, and not vaddps.
		{"x86_64", "660fae38", ".byte 0x66,0x0f,0xae,0x38"},               // clflushopt, and not clflush.
		{"arm64", "3f2303d5", "paciasp"},
		{"arm64", "2000e0b8", "ldaddal w0, w0, [x1]"},
		{"arm64", "04000094", "bl 0x1010"},
		{"arm64", "e7e32004", ".inst 0x0420e3e7"}, // cntb, of SVE.
	} {
		code, _ := hex.DecodeString(c.code)
		if got := For(c.arch)(append(code, 0x48, 0x89, 0xe5, 0xc3), 0x1000); got.Text != c.text || got.Size != len(code) {
			t.Errorf("%s: got %q of %d bytes, want %q", c.code, got.Text, got.Size, c.text)
		}
	}
}

func FuzzDecode(f *testing.F) {
	random := rand.NewChaCha8([32]byte{})
	for _, head := range []string{"", "\x66", "\x0f", "\x62", "\xc4", "\xc5", "\x8f", "\x64\x62", strings.Repeat("\x66", 14)} {
		code := make([]byte, 2000)
		_, _ = random.Read(code)
		f.Add([]byte(head), code)
	}
	f.Fuzz(func(t *testing.T, head, tails []byte) {
		for at := range tails {
			code := slices.Concat(head, tails[at:min(len(tails), at+1+at%16)])
			for _, arch := range []string{"x86_64", "arm64"} {
				if got := For(arch)(code, 0x1000); got.Size < 1 || got.Size > len(code) || got.Text == "" {
					t.Fatalf("%s %x: %+v", arch, code, got)
				}
			}
		}
	})
}
