// Package limits tests docs/limits.md through a whole session, in processes whose memory is capped.
package limits

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

var large = flag.Bool("large", false, "also test the limits that take gigabytes and seconds to reach")

const (
	kiB = 1 << 10
	miB = 1 << 20
	giB = 1 << 30
	// smallCap is for all that must be refused without being held. Go's heap grows by 64 MiB at a time.
	smallCap = 256 * miB

	childMark = "SYMDROP_CAPPED_TEST"
)

// capped runs a subtest in a process of its own, which dies if it takes more than limit bytes.
func capped(t *testing.T, name string, limit uint64, test func(*testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		if limit >= giB {
			skipUnlessLarge(t)
		}
		if output, err := inChild(t, limit, test); err != nil {
			t.Errorf("under a cap of %d MiB: %v\n%.1500s", limit/miB, err, output)
		}
	})
}

func skipUnlessLarge(t *testing.T) {
	t.Helper()
	if !*large {
		t.Skip("it takes gigabytes to reach; run it with -large")
	}
}

// inChild runs the test binary again for t alone. There it runs test, and here it tells how that went.
func inChild(t *testing.T, limit uint64, test func(*testing.T)) (output string, err error) {
	if os.Getenv(childMark) != "" {
		if err := capMemory(limit); err != nil {
			t.Skipf("memory cannot be capped here: %v", err)
		}
		test(t)
		return "", nil
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	child := exec.Command(os.Args[0], "-test.v", "-test.run", pattern, fmt.Sprint("-large=", *large))
	// On a busy machine garbage can outrun a concurrent collector, and would count against the cap.
	child.Env = append(os.Environ(), childMark+"=1", "GOMAXPROCS=2", "GODEBUG=gcstoptheworld=2")
	out, err := child.CombinedOutput()
	switch output = string(out); {
	case child.ProcessState == nil:
		t.Skipf("no process can be started here: %v", err)
	case strings.Contains(output, "--- SKIP: "+t.Name()+" "):
		t.Skip(output)
	case err == nil && !strings.Contains(output, "--- PASS: "+t.Name()+" "):
		err = errors.New("the test did not run")
	}
	return output, err
}

var held []byte

func TestTheCapBites(t *testing.T) {
	capped(t, "half of it", smallCap, func(*testing.T) { held = make([]byte, smallCap/2) })
	t.Run("past it", func(t *testing.T) {
		output, err := inChild(t, smallCap, func(*testing.T) { held = make([]byte, smallCap+64*miB) })
		if err == nil || !strings.Contains(output, "out of memory") {
			t.Errorf("the allocation gave %v:\n%.500s", err, output)
		}
	})
}
