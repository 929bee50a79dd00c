package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture"
)

type outcome struct {
	code           int
	stdout, stderr string
}

// symdrop runs the command line. In an argument, @NAME stands for the path of a corpus file.
func symdrop(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	for i, arg := range args {
		if before, name, ok := strings.Cut(arg, "@"); ok {
			args[i] = before + fixture.Path(t, name)
		}
	}
	var stdout, stderr bytes.Buffer
	code := run(args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

func (o outcome) expect(t *testing.T, code int, says ...string) outcome {
	t.Helper()
	if o.code != code {
		t.Fatalf("exit %d, want %d: %s", o.code, code, o.stderr)
	}
	for _, text := range says {
		if !strings.Contains(o.stdout+o.stderr, text) {
			t.Errorf("%q is not in:\n%s%s", text, o.stdout, o.stderr)
		}
	}
	return o
}

func decoded[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.200s", err, text)
	}
	return value
}

// place copies a corpus file to dir/name and returns its path.
func place(t *testing.T, corpusName, dir, name string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, fixture.Bytes(t, corpusName), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
