package symbolicate_test

import (
	"bytes"
	"io"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/testdata/fixture"
)

// largeDemo gives the demo's recording and debug files. Zeros make each of the latter large enough to be worth a worker.
func largeDemo(t *testing.T, damage func([]byte)) []input.File {
	files := fixture.Files(t, "perf-gcc/perf.data")
	for _, f := range fixture.Files(t, "program/debug/gcc/demo.debug", "program/debug/gcc/libgeom.so.debug") {
		content, _ := io.ReadAll(f.Stream())
		damage(content)
		files = append(files, input.Bytes(f.Name, append(content, make([]byte, 3<<20)...)))
	}
	return files
}

func TestResultIsTheSameWhoeverRunsTheJobs(t *testing.T) {
	type collect = func(wait bool) ([]byte, bool)
	workers := map[string]func(symbolicate.Job) collect{
		"done at once": func(job symbolicate.Job) collect { return func(bool) ([]byte, bool) { return job.Run(), false } },
		"still running": func(job symbolicate.Job) collect {
			return func(wait bool) ([]byte, bool) {
				if !wait {
					return nil, true
				}
				return job.Run(), false
			}
		},
		"declined": func(symbolicate.Job) collect { return nil },
		"dead":     func(symbolicate.Job) collect { return func(bool) ([]byte, bool) { return nil, false } },
		"cut short": func(job symbolicate.Job) collect {
			return func(bool) ([]byte, bool) { answer := job.Run(); return answer[:len(answer)/2], false }
		},
	}
	damages := map[string]func([]byte){
		"whole":   func([]byte) {},
		"damaged": func(content []byte) { copy(content[len(content)/8:], bytes.Repeat([]byte{0xff}, len(content)/4)) },
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for state, damage := range damages {
		resolve := func(cores int, options symbolicate.Options) *symbolicate.Result {
			runtime.GOMAXPROCS(cores)
			return resolveOnly(t, addAll(t, symbolicate.NewSession(options), symbolicate.Source{}, largeDemo(t, damage)...))
		}
		alone := resolve(1, symbolicate.Options{})
		if !reflect.DeepEqual(resolve(4, symbolicate.Options{}).Profile, alone.Profile) {
			t.Errorf("%s files: four cores give another result than one", state)
		}
		for name, worker := range workers {
			offers := 0
			result := resolve(1, symbolicate.Options{Delegate: func(job symbolicate.Job) collect {
				if offers++; (job.Run() == nil) != (state == "damaged") {
					t.Errorf("%s files: only a damaged file is left to the session", state)
				}
				return worker(job)
			}})
			if offers != 1 || !reflect.DeepEqual(result.Profile, alone.Profile) {
				t.Errorf("%s files, job %s: %d offers, or another result", state, name, offers)
			}
		}
	}
}

// A worker's answer must be used, or the test above would hold with no work shared at all.
func TestAnotherWorkersAnswerIsUsed(t *testing.T) {
	session := symbolicate.NewSession(symbolicate.Options{Delegate: func(job symbolicate.Job) func(bool) ([]byte, bool) {
		return func(bool) ([]byte, bool) {
			return bytes.ReplaceAll(job.Run(), []byte("geom.cpp"), []byte("GEOM.CPP")), false
		}
	}})
	result := resolveOnly(t, addAll(t, session, symbolicate.Source{}, largeDemo(t, func([]byte) {})...))
	for _, text := range result.Strings {
		if bytes.HasSuffix([]byte(text), []byte("GEOM.CPP")) {
			return
		}
	}
	t.Error("the session looked the addresses up again")
}

// The jobs start with the largest file, and end in any order.
func TestDamageIsToldInTheOrderOfTheFilesNames(t *testing.T) {
	for larger := 1; larger <= 2; larger++ {
		files := largeDemo(t, func(content []byte) { copy(content[len(content)/8:], bytes.Repeat([]byte{0xff}, len(content)/4)) })
		content, _ := io.ReadAll(files[larger].Stream())
		files[larger] = input.Bytes(files[larger].Name, append(content, make([]byte, 1<<20)...))
		var told []string
		session := symbolicate.NewSession(symbolicate.Options{Damaged: func(name string, _ error) { told = append(told, name) }})
		resolveOnly(t, addAll(t, session, symbolicate.Source{}, files...))
		if want := []string{files[1].Name, files[2].Name}; !slices.Equal(slices.Compact(told), want) {
			t.Errorf("told of %q, want %q", told, want)
		}
	}
}
