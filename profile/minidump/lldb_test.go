package minidump_test

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/readtest"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/drop"
	tt "github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

const liveSource = `#include <pthread.h>
#include <unistd.h>
volatile int started;
__attribute__((noinline)) int inner(int *p) { *p = 1; return started; }
__attribute__((noinline)) int middle(int *p) { char b[200]; b[started] = 1; return inner(p) + b[started]; }
void *spinner(void *p) { for (;;) started = 1; }
int main(void) {
  pthread_t t;
  pthread_create(&t, 0, spinner, 0);
  while (!started);
  return middle((int *)0x45) + 1;
}
`

// LLDB writes a dump of a live process, and its own backtrace is the answer.
func TestLongDumpOfALiveProcess(t *testing.T) {
	if fixture.Long(t); runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("LLDB 14 writes minidumps only on x86-64 Linux")
	}
	dir := t.TempDir()
	tt.Run(t, dir, "clang", "-g", "-O1", "-fuse-ld=lld", "-Wl,--build-id", "-pthread", "-o", "live", tt.Write(t, dir, "live.c", liveSource))
	said := string(tt.Run(t, dir, "lldb", "--batch", "-o", "settings set target.disable-aslr false", "-o", "run",
		"-k", "bt all", "-k", "process save-core --plugin-name=minidump --style=stack live.dmp", "-k", "quit", "live"))
	if _, err := os.Stat(filepath.Join(dir, "live.dmp")); err != nil {
		t.Skip("LLDB could not trace a process here: " + said)
	}
	file := func(name string) input.File { return fixture.Disk(t, filepath.Join(dir, name)) }
	result := drop.Resolve(t, nil, file("live.dmp"), file("live"))
	tt.Equal(t, "crash", []any{result.Crash.Reason, result.Crash.HasAddress}, []any{"SIGSEGV", false})

	threads := strings.Split(said[strings.Index(said, "(lldb) bt all"):], "thread #")[1:]
	tt.Equal(t, "threads", len(result.Threads), len(threads))
	for i, thread := range threads {
		var want string
		for _, match := range regexp.MustCompile("live`(\\w+).* at live.c:(\\d+):").FindAllStringSubmatch(thread, -1) {
			want = ";" + match[1] + ":" + match[2] + want
		}
		got := readtest.Spell(result.Profile, result.Samples.Stack[i])
		tt.Equal(t, got+" ends in "+want, want != "" && strings.HasSuffix(got, want), true)
	}
	for _, frame := range result.Frames {
		if frame.Kind != profile.NoAddress {
			tt.Equal(t, result.Modules[frame.Module].Name+" has no id", result.Modules[frame.Module].ID.IsZero(), false)
		}
	}
}
