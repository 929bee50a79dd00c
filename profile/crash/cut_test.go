package crash_test

import (
	"slices"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/crash"
	"github.com/symdrop/symdrop/profile/internal/readtest"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func TestCutIPSIsFlagged(t *testing.T) { readtest.Cuts(t, crash.Format, []byte(ipsReport), nil) }

// Nothing tells a cut log from a shorter one, but no frame that is left may be moved in silence.
func TestCutTextIsFlaggedOrKeepsOnlyTrueAddresses(t *testing.T) {
	texts := []string{string(fixture.Bytes(t, "glibc-backtrace/gcc.txt")), string(fixture.Bytes(t, "wasm/trap.txt"))}
	for _, c := range reprints {
		texts = append(texts, c.text)
	}
	for _, text := range texts {
		format := crash.Format
		if head, _ := input.Bytes("cut", []byte(text)).Head(); crash.AddressesFormat.Sniff(head) {
			format = crash.AddressesFormat
		}
		whole, err := format.Read(input.Bytes("cut", []byte(text)), nil)
		if err != nil {
			t.Fatal(err)
		}
		readtest.Cuts(t, format, []byte(text), func(cut []byte) bool {
			p, _ := format.Read(input.Bytes("cut", cut), nil)
			return !slices.ContainsFunc(p.Frames, func(f profile.Frame) bool {
				return f.Module != 0 && !slices.ContainsFunc(whole.Frames, func(w profile.Frame) bool { return w.Address == f.Address })
			})
		})
	}
}

// A cut may take away a module list, but every address that is left must be one that the text has.
func TestCutFormsKeepOnlyTrueAddresses(t *testing.T) { checkCuts(t, 0, 1000) }

func TestLongCutFormsKeepOnlyTrueAddresses(t *testing.T) {
	fixture.Long(t)
	checkCuts(t, 1000, 7000)
}

func checkCuts(t *testing.T, shortest, longest int) {
	t.Helper()
	for _, c := range allCases(t) {
		if len(c.text) < shortest || len(c.text) >= longest {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			whole, err := crash.Format.Read(input.Bytes("whole", []byte(c.text)), nil)
			if err != nil {
				t.Fatal(err)
			}
			readtest.Cuts(t, crash.Format, []byte(c.text), func(cut []byte) bool {
				p, _ := crash.Format.Read(input.Bytes("cut", cut), nil)
				return !slices.ContainsFunc(p.Crash.Spans, func(s profile.Span) bool {
					f := p.Frames[s.Frame]
					return f.Kind != profile.NoAddress && !slices.ContainsFunc(whole.Crash.Spans, func(w profile.Span) bool {
						wanted := whole.Frames[w.Frame]
						return w.PC == s.PC && (f.Kind == profile.ProcessAddress || wanted.Address == f.Address)
					})
				})
			})
		})
	}
}

func TestAClosedAddressNeedsNoLineEnd(t *testing.T) {
	for _, text := range []string{
		"./demo(+0x1d12) [0x55b4e293fd12]",
		"#0 0x1d5d  (/a/demo+0x1d5d)",
		"#01 pc 0000027d  /system/lib/liborbit.so",
		" at wasm://wasm/1:wasm-function[4]:0x15e\n    at /a.js:5:25",
		"[0x1d12]",
		"0x1d11 in f at a.c:11",
	} {
		if warnings := readtest.Text(t, text).Warnings; len(warnings) > 0 {
			t.Errorf("%q: %q", text, warnings)
		}
	}
}
