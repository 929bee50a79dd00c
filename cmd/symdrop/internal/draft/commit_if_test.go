package draft

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"
)

func commitText(t *testing.T, path, text string, unchanged func() bool) bool {
	file, err := Create(path)
	if err != nil {
		t.Error(err)
		return true
	}
	defer file.Discard()
	_, _ = file.WriteString(text)
	committed, err := file.CommitIf(func() (bool, error) { return unchanged(), nil })
	if err != nil {
		t.Error(err)
	}
	return committed || err != nil
}

func textAt(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func wantOnly(t *testing.T, path, text string) {
	t.Helper()
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 || textAt(path) != text {
		t.Errorf("the file holds %q and its folder %v; want %q and nothing else", textAt(path), entries, text)
	}
}

func TestCommitIfLosesNoIncrement(t *testing.T) {
	path := filepath.Join(t.TempDir(), "count")
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() {
			for done := false; !done; {
				seen := textAt(path)
				count, _ := strconv.Atoi(seen)
				done = commitText(t, path, strconv.Itoa(count+1), func() bool {
					same := textAt(path) == seen
					time.Sleep(time.Millisecond) // Without the lock, others would now pass the check too.
					return same
				})
			}
		})
	}
	writers.Wait()
	wantOnly(t, path, "20")
}

func TestSuspendedHolderCannotOverwriteItsSuccessor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	committed := commitText(t, path, "suspended", func() bool {
		past := time.Now().Add(-2 * staleAfter)
		if err := os.Chtimes(path+".lock", past, past); err != nil {
			t.Fatal(err)
		}
		return commitText(t, path, "successor", func() bool { return true })
	})
	if committed {
		t.Error("the suspended holder committed")
	}
	wantOnly(t, path, "successor")
}
