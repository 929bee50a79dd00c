package jsscan_test

import (
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/symdrop/symdrop/symtab/internal/jsscan"
)

// In each case, a call at_NAME() stands in the function that V8 calls NAME: "_" for a dot or a space, nothing for
// an anonymous function, TOP for the top level, and UNSURE where the text cannot tell.
var cases = map[string]string{
	"declarations": "function a(b = at_a()) { function* c() { at_c() } at_a() } at_TOP(); export default async function () { at_default() }",
	"expressions":  "const a = function () { at_a() }, b = function c() { at_c() }, d = function () { at_() }(); e.prototype.f = () => at_e_f()",
	"arrows":       "const a = b => c => at_(), d = async (e) => { at_d() }; f(g => at_(), at_TOP()); h = i ? j => at_() : at_TOP()",
	"semicolons":   "const a = () => b\n  .then(at_a())\nat_TOP()\nconst c = () => d++\nat_TOP()",
	"objects":      "x = { a() { at_a() }, get b() { at_get_b() }, 'c': () => at_c(), if(d) { at_if() }, [e]() { at_UNSURE() }, get() { at_get() }, f: at_TOP() }",
	"classes":      "class A extends mix(at_TOP()) { constructor() { at_A() } static async *b() { at_b() } c = () => at_c()\n d() { at_d() } }",
	"blocks":       "function a() { if (b) { at_a() } else { at_a() } switch (c) { case d(1): { at_a() } default: { at_a() } } e: { at_a() } if (b) f: { g(() => at_()) } try {} catch { at_a() } }",
	"slashes":      "function a() { if (b) /[/}]'/.test(c); d = e / f / at_a(); return /}/ } at_TOP() // }\n/* { */",
	"templates":    "function a() { `} ${b(() => at_())} ${`${at_a()}`} \\` 😀` + at_a() }\r\nat_TOP()",
	"types": "function a<T extends { b(): void }>(c: () => T): { d: T } { at_a() }\nconst e: (f: T) => void = at_TOP(), g = <T,>(h: T): T[] => at_g()\n" +
		"function i(j: string): void\nfunction i(j?: any) { k<() => void>(at_i()); return l! / at_i() }\ntype M = () => N\ninterface O { p(): void }\nat_TOP()",
	"conditional": "function a() { return b ? (at_a()) : c => at_() }",
	"jsx":         "const A = () => <b c=\"{\" d={() => at_()}>don't {at_A()} <e/></b>\nat_TOP()",
}

func TestEnclosingFunctions(t *testing.T) {
	for name, text := range cases {
		outline := jsscan.Scan(text, true)
		if outline == nil {
			t.Errorf("%s has no outline", name)
			continue
		}
		for number, line := range strings.Split(text, "\n") {
			parts := strings.Split(line, "at_")
			for i := 1; i < len(parts); i++ {
				want, _, _ := strings.Cut(parts[i], "(")
				column := len(utf16.Encode([]rune(strings.Join(parts[:i], "at_"))))
				got := "TOP"
				if f := outline.Enclosing(jsscan.At(uint32(number), uint32(column))); f != nil && f.Unsure {
					got = "UNSURE"
				} else if f != nil {
					got = strings.NewReplacer(".", "_", " ", "_").Replace(f.Name)
				}
				if got != want {
					t.Errorf("%s, line %d, column %d: got %q, want %q", name, number, column, got, want)
				}
			}
		}
	}
}

func TestWhatCannotBeReadHasNoOutline(t *testing.T) {
	for _, text := range []string{"function a() {", "a(]", "'b\n'", "`${", strings.Repeat("[", 5000) + strings.Repeat("]", 5000), strings.Repeat("a=>", 5000) + "a"} {
		if jsscan.Scan(text, true) != nil {
			t.Errorf("%.20q has an outline", text)
		}
	}
}

func TestCuts(t *testing.T) {
	for _, text := range cases {
		for length := range len(text) {
			checkOutline(t, text[:length])
		}
	}
}

func checkOutline(t *testing.T, text string) {
	outline := jsscan.Scan(text, true)
	for column := 0; outline != nil && column < min(len(text), 200); column++ {
		at := jsscan.At(0, uint32(column))
		if f := outline.Enclosing(at); f != nil && !f.Holds(at) {
			t.Fatalf("%q: %s does not hold column %d", text, f.Name, column)
		}
		outline.Introduced(at)
	}
}

func FuzzScan(f *testing.F) {
	for _, text := range cases {
		f.Add(text)
	}
	f.Fuzz(checkOutline)
}
