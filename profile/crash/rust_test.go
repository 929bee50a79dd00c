package crash_test

import (
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile/internal/readtest"
)

// The threads' stacks are synthetic: the main thread's, less the frames of start-up that give the load address away.
func TestAThreadsPanicTakesTheLoadAddressOfItsOwnProcess(t *testing.T) {
	c := caseNamed(t, "rust-panic")
	thread, _, _ := strings.Cut(strings.Replace(c.text, "'main' (5911)", "'worker' (5912)", 1), "  12:")
	otherRun := strings.ReplaceAll(thread, "0x562c", "0x563c")
	result := c.resolve(t, thread+otherRun+c.text)
	spell := func(sample int) string { return readtest.Spell(result.Profile, result.Samples.Stack[sample]) }
	if own, main := spell(0), spell(2); strings.Contains(own, "0x562c") || !strings.Contains(own, "invoice") || !strings.HasSuffix(main, own) {
		t.Errorf("the thread has\n%s, and main\n%s", own, main)
	}
	if other := spell(1); strings.Contains(other, "invoice") {
		t.Errorf("another run has names: %s", other)
	}
}
