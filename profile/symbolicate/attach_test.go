package symbolicate_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

func TestFileOfAnotherRunIsReported(t *testing.T) {
	result := resolveOnly(t, sessionOf(t, "avm/controlflow-recursive.samples32.bin", "avm/synthetic-edge.names.tsv"))
	if !strings.Contains(fmt.Sprint(result.Warnings), "synthetic-edge.names.tsv is not used") {
		t.Errorf("warnings = %q", result.Warnings)
	}
}

func TestMemoryMapWithdrawsAnEarlierRefusal(t *testing.T) {
	script := regexp.MustCompile(`.*MMAP.*\n`).ReplaceAll(fixture.Bytes(t, "factor/demo.perf-script.txt"), nil)
	s := addAll(t, sessionOf(t, "factor/tiny-64.image", "factor/demo.maps.txt"), symbolicate.Source{}, input.Bytes("script", script))
	if warnings := fmt.Sprint(resolveOnly(t, s).Warnings); strings.Contains(warnings, "Nothing tells") || !strings.Contains(warnings, "from this run") {
		t.Errorf("warnings = %s", warnings)
	}
}
