package nm

import (
	"reflect"
	"testing"
)

// Every byte value is tried at every place of a usual line.
func TestShortCutEqualsTheFullParser(t *testing.T) {
	taken := 0
	for _, sample := range []string{"0123456789abcdef T f\tx:1", "FEDCBA9876543210 00000000000000a0 t f(int, char)"} {
		for at := range len(sample) {
			for c := range 256 {
				text := []byte(sample)
				text[at] = byte(c)
				var quick, full line
				if !quick.parseUsual(text) {
					continue
				}
				if taken++; !full.parseSymbol(text) || !reflect.DeepEqual(quick, full) {
					t.Fatalf("%q gives %+v, want %+v", text, quick, full)
				}
			}
		}
	}
	if taken == 0 {
		t.Fatal("the short cut took no line")
	}
}
