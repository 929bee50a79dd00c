package elf_test

import (
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

// The program is synthetic: C with the linkage names that the compilers of Swift and D would give.
func TestDWARFNamesWhatCannotBeDemangled(t *testing.T) {
	w := newWorkshop(t)
	w.write("shop.c", `int total(int) __asm__("$s4Shop5totalS2iF"), price(int) __asm__("_D4shop5priceFiZi"), other(int) __asm__("renamed");
		int total(int n) { return n + 1; } int price(int n) { return n + 2; } int other(int n) { return n + 3; }`)
	w.run("clang -g -shared -nostdlib -fuse-ld=lld shop.c -o shop.so")
	table := w.open("shop.so")
	for linkage, want := range map[string]string{"$s4Shop5totalS2iF": "total", "_D4shop5priceFiZi": "price", "renamed": "renamed"} {
		frame := tabletest.Lookup(t, table, start(t, table, linkage))[0].Frames[0]
		tabletest.Equal(t, linkage, [2]string{frame.Name, frame.DisplayName()}, [2]string{linkage, want})
	}
}
