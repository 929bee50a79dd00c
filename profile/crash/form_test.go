package crash

import (
	"fmt"
	"testing"

	"github.com/symdrop/symdrop/profile"
)

func TestParseFrame(t *testing.T) {
	kinds := map[profile.AddressKind]string{profile.LinkAddress: "link", profile.SymbolOffset: "symbol", profile.RelativeAddress: "relative", profile.FileOffset: "offset"}
	for line, want := range map[string]string{
		"[bt] (2) /opt/my app/demo(+0x12) [0x5512] [more]":                               "/opt/my app/demo link 0x12",
		"trace=./demo(main+0)[0x5512]":                                                   "./demo symbol 0x0 main",
		"./demo[0x401136]":                                                               "./demo link 0x401136",
		"job #a: #3 0x10a1b2f5c in main+0x2c (/tmp/a (1)/a.out:x86_64+0x100003f5c)":      "/tmp/a (1)/a.out link 0x100003f5c main",
		`#1 0x7ff6 in f(int) (C:\Program Files (x86)\a.exe+0x140001234)`:                 `C:\Program Files (x86)\a.exe link 0x140001234 f(int)`,
		"#2 0x55de in geom::visit(int, void (*)(int)) ./geom.cpp:28:5":                   "  0x0 geom::visit(int, void (*)(int)) ./geom.cpp:28",
		"#00  pc 0x000000000004e3b4  /lib64/libc.so (abort+164) (BuildId: 12ab)":         "/lib64/libc.so link 0x4e3b4 abort",
		"native: #01 pc 0001a3b5  /memfd:jit-cache (deleted) (offset 0x2000000) (A.b+2)": "/memfd:jit-cache link 0x1a3b5 A.b",
		"#02 pc 0000e3b4  /system/lib/libc.so (???)":                                     "/system/lib/libc.so link 0xe3b4",
		"12  My App 2    \t0x0000000104a58358 My App 2 + 856":                            "My App 2 relative 0x358",
		"4 App 0x04a58358 -[View draw:] + 8 (View.m:31)":                                 "App symbol 0x8 -[View draw:] View.m:31",
		"2024 host 0x70000abc: 104 App  0x0000000104a58358 _mh_execute_header + 856":     "App relative 0x358",
		"    at f(int) (https://x.test/@v1/a.wasm?v=2:wasm-function[4]:0x15e)":           "https://x.test/@v1/a.wasm offset 0x15e f(int)",
		"f@https://x.test/a.wasm:wasm-function[4]:0x15e":                                 "https://x.test/a.wasm offset 0x15e",
		"SUMMARY: AddressSanitizer: SEGV (/opt/demo+0xe30ac)":                            "/opt/demo link 0xe30ac",
		"#0 +0x1)":               "",
		"see table(3) [0x10]":    "",
		"1  sum  0x00000010 + 3": "",
		"\tat a.B.c(B.java:1)":   "",
	} {
		got := ""
		if f, ok := parseFrame(line); ok {
			got = fmt.Sprintf("%s %s %#x", f.module.Path, kinds[f.kind], f.address)
			for _, c := range f.known {
				got += " " + c.name + answer{call: c}.location(" ", "")
			}
		}
		if got != want {
			t.Errorf("%s\n got %q\nwant %q", line, got, want)
		}
	}
}
