package standin_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture"
	"github.com/symdrop/symdrop/testdata/fixture/tabletest"
)

// incidental matches what differs from run to run, and a line of glibc to which addr2line 2.40 gives the wrong file.
var incidental = regexp.MustCompile(`0x[0-9a-f]{9,}|==\d+==|[pt]id=\d+|(?s:Shadow bytes.*)|__libc_start_call_main .*`)

// link makes a folder in which each name is a link to a program.
func link(t *testing.T, programs map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, program := range programs {
		check(t, os.Symlink(program, filepath.Join(folder, name)))
	}
	return folder
}

// sameThrough runs a client with the real tool and with ours, each in a folder that it is given, and returns what
// both runs must print, less what is incidental.
func sameThrough(t *testing.T, tool string, client func(folder string) *exec.Cmd) string {
	t.Helper()
	fixture.Long(t)
	needVersions(t)
	self, err := os.Executable()
	check(t, err)
	ran := filepath.Join(t.TempDir(), "ran")
	var outputs []string
	for _, program := range []string{fixture.Tool(t, tool), self} {
		cmd := client(link(t, map[string]string{tool: program, "pprof": self}))
		cmd.Env = append(cmd.Env, "STANDIN_RAN="+ran, "HOME="+t.TempDir())
		output, _ := cmd.CombinedOutput() // A sanitizer's report ends in failure.
		outputs = append(outputs, incidental.ReplaceAllString(string(output), ""))
	}
	if _, err := os.Stat(ran); err != nil {
		t.Errorf("the client did not start our %s:\n%s", tool, outputs[1])
	}
	sameText(t, tool, outputs[1], outputs[0])
	return outputs[1]
}

func sanitized(t *testing.T, sanitizer, source string) string {
	t.Helper()
	fixture.Long(t)
	folder := filepath.Join(t.TempDir(), "with space")
	check(t, os.Mkdir(folder, 0o777))
	check(t, os.WriteFile(filepath.Join(folder, "bug.cpp"), []byte(source), 0o666))
	tabletest.Run(t, folder, "clang++", "-O1", "-gdwarf-4", "-fsanitize="+sanitizer, "bug.cpp", "-o", "bug")
	return filepath.Join(folder, "bug")
}

func TestLongAddressSanitizer(t *testing.T) {
	program := sanitized(t, "address", `namespace shop { int shelf[4]; }
		__attribute__((always_inline)) inline int take(int slot) { return shop::shelf[slot]; }
		int main(int count, char**) { return take(count + 3); }`)
	for _, tool := range []string{"llvm-symbolizer", "addr2line"} {
		mustHold(t, sameThrough(t, tool, func(folder string) *exec.Cmd {
			cmd := exec.Command("setarch", "-R", program) // This version's runtime fails under wide address randomisation.
			cmd.Env = []string{"ASAN_SYMBOLIZER_PATH=" + filepath.Join(folder, tool)}
			return cmd
		}), "global-buffer-overflow", "in take(int)", "bug.cpp:2", "bug.cpp:3")
	}
}

// ThreadSanitizer learns the name and size of a global from DATA.
func TestLongThreadSanitizer(t *testing.T) {
	program := sanitized(t, "thread", `#include <pthread.h>
		namespace shop { volatile int till[3]; int opened; }
		void* sell(void*) { shop::till[1] = 1; __atomic_store_n(&shop::opened, 1, __ATOMIC_RELAXED); return 0; }
		int main() {
			pthread_t other;
			pthread_create(&other, 0, sell, 0);
			while (!__atomic_load_n(&shop::opened, __ATOMIC_RELAXED)) {}
			shop::till[1] = 2;
			pthread_join(other, 0);
		}`)
	mustHold(t, sameThrough(t, "llvm-symbolizer", func(folder string) *exec.Cmd {
		cmd := exec.Command("setarch", "-R", program)
		cmd.Env = []string{"TSAN_OPTIONS=external_symbolizer_path=" + filepath.Join(folder, "llvm-symbolizer")}
		return cmd
	}), "global 'shop::till' of size 12", "bug.cpp:3")
}

func TestLongPerfReport(t *testing.T) {
	fixture.Long(t)
	perf, recording, cache := fixture.Tool(t, "perf"), place(t, "perf-gcc/perf.data", t.TempDir(), "perf.data"), t.TempDir()
	for _, name := range []string{"demo", "libgeom.so"} {
		tabletest.Run(t, cache, "perf", "--buildid-dir", cache, "buildid-cache", "--add", place(t, "program/bin/gcc/"+name, t.TempDir(), name))
		entries, _ := filepath.Glob(filepath.Join(cache, ".build-id", "*", "*"))
		for _, entry := range entries {
			if _, err := os.Stat(filepath.Join(entry, "debug")); err != nil {
				place(t, "program/debug/gcc/"+name+".debug", entry, "debug")
			}
		}
	}
	mustHold(t, sameThrough(t, "addr2line", func(folder string) *exec.Cmd {
		cmd := exec.Command(perf, "--buildid-dir", cache, "report", "--stdio", "-q", "--no-children", "-g", "none", "--sort", "srcline", "-i", recording)
		// Started by a path, perf would put its own folder first on PATH.
		cmd.Args[0], cmd.Env = "perf", []string{"PATH=" + folder}
		return cmd
	}), "geom.cpp:", "main.cpp:")
}

func TestLongPprof(t *testing.T) {
	fixture.Long(t)
	for tool, c := range map[string]struct{ build, profile string }{
		"llvm-symbolizer": {"lld", "gperftools/cpu-lld.unsymbolized.pb.gz"},
		"addr2line":       {"gcc", "gperftools/heap-gcc.heap"},
	} {
		binaries, profile := t.TempDir(), place(t, c.profile, t.TempDir(), "profile")
		for _, name := range []string{"demo", "libgeom.so"} {
			place(t, "program/bin/"+c.build+"/"+name, binaries, name)
			place(t, "program/debug/"+c.build+"/"+name+".debug", binaries, name+".debug")
		}
		mustHold(t, sameThrough(t, tool, func(folder string) *exec.Cmd {
			cmd := exec.Command(filepath.Join(folder, "pprof"), "-top", "-lines", "-symbolize=local", profile)
			cmd.Env = []string{"PATH=" + folder, "PPROF_BINARY_PATH=" + binaries}
			return cmd
		}), "main.cpp:", "(inline)")
	}
}
