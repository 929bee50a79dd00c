package disasm

import (
	"encoding/hex"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture"
)

// A listed instruction is one as llvm-objdump prints it.
type listed struct {
	address uint64
	code    []byte
	text    string
}

// objdump lists a file's code. LLVM 14 prints a lock prefix on a line of its own, which is joined to the next.
func objdump(t *testing.T, path string, flags ...string) (list []listed) {
	out, err := exec.Command(fixture.Tool(t, "llvm-objdump"), append(flags, "-d", "-z", path)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		place, rest, _ := strings.Cut(line, ": ")
		address, err := strconv.ParseUint(strings.TrimSpace(place), 16, 64)
		digits, text, isInstruction := strings.Cut(rest, "\t")
		if err != nil || !isInstruction {
			continue
		}
		code, err := hex.DecodeString(strings.ReplaceAll(digits, " ", ""))
		if err != nil {
			t.Fatal(line, err)
		}
		text = strings.Join(strings.Fields(text), " ")
		if last := len(list) - 1; last >= 0 && list[last].text == "lock" {
			list[last].code, list[last].text = append(list[last].code, code...), "lock "+text
		} else {
			list = append(list, listed{address, code, text})
		}
	}
	return list
}

var (
	comment = regexp.MustCompile(` (# |// |<).*`)
	token   = regexp.MustCompile(`-?[\w.]+`)
)

// A dialect says where GNU's and LLVM's spellings of one instruction may differ.
type dialect struct {
	// rewrites bring either spelling to a common one: a pattern and then its replacement.
	rewrites []string
	// same compares the mnemonics and operands.
	same func(ours, theirs []string) bool
}

// tokens returns a function that gives the mnemonic and then the registers and numbers of an instruction.
func (d dialect) tokens() func(text string) []string {
	var patterns []*regexp.Regexp
	for pair := range slices.Chunk(d.rewrites, 2) {
		patterns = append(patterns, regexp.MustCompile(pair[0]))
	}
	return func(text string) []string {
		text = comment.ReplaceAllString(text, "")
		for i, pattern := range patterns {
			text = pattern.ReplaceAllString(text, d.rewrites[2*i+1])
		}
		return token.FindAllString(text, -1)
	}
}

func sameOperands(ours, theirs []string) bool {
	return slices.EqualFunc(ours[1:], theirs[1:], sameOperand)
}

// sameOperand takes a negative number for its two's complement of any width.
func sameOperand(ours, theirs string) bool {
	number := func(text string) (uint64, bool) {
		signed, err := strconv.ParseInt(text, 0, 64)
		unsigned, unsignedErr := strconv.ParseUint(text, 0, 64)
		if err == nil {
			return uint64(signed), true
		}
		return unsigned, unsignedErr == nil
	}
	a, isNumber := number(ours)
	b, bothAre := number(theirs)
	if !isNumber || !bothAre {
		x, err := strconv.ParseFloat(strings.Replace(ours, "e_", "e-", 1), 64)
		y, theirErr := strconv.ParseFloat(theirs, 64)
		return strings.EqualFold(ours, theirs) || err == nil && theirErr == nil && x == y
	}
	a, b = min(a, b), max(a, b)
	return a == b || a == uint64(int8(b))&0xff && b == uint64(int8(b)) || a == b&0xffff && b == uint64(int16(b)) || a == b&0xffffffff && b == uint64(int32(b))
}

type agreement struct{ all, unnamed, wrongSize, wrongText int }

// compare decodes each listed instruction with the bytes that follow it.
func compare(t *testing.T, arch string, d dialect, list []listed) (counts agreement) {
	decode, tokens, reported := For(arch), d.tokens(), map[string]bool{}
	verdicts := map[string]bool{}
	for i, want := range list {
		if strings.Contains(want.text, "<unknown>") {
			continue
		}
		code := slices.Clone(want.code)
		for _, following := range list[i+1 : min(i+3, len(list))] {
			code = append(code, following.code...)
		}
		got := decode(code, want.address)
		counts.all++
		switch pair := got.Text + "|" + want.text; {
		case got.Size != len(want.code):
			counts.wrongSize++
		case got.Text[0] == '.':
			counts.unnamed++
			continue
		case verdicts[pair]:
			continue
		default:
			ours, theirs := tokens(got.Text), tokens(want.text)
			if len(theirs) > 0 && d.same(ours, theirs) {
				verdicts[pair] = true
				continue
			}
			counts.wrongText++
		}
		if mnemonic := strings.Fields(want.text)[0]; !reported[mnemonic] {
			reported[mnemonic] = true
			t.Errorf("%x: got %q of %d bytes, want %q", want.code, got.Text, got.Size, want.text)
		}
	}
	t.Logf("%s: %+v", arch, counts)
	return counts
}
