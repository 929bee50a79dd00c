package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/symdrop/symdrop/testdata/fixture"
)

const modulePath = "github.com/symdrop/symdrop/"

func TestImportsPointOneWay(t *testing.T) {
	list := exec.Command(fixture.Tool(t, "go"), "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./symtab/...", "./profile/...")
	list.Dir = fixture.Root(t)
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(strings.ReplaceAll(string(out), modulePath, "/")) {
		fields := strings.Fields(line)
		for _, imported := range fields[1:] {
			if !mayImport(fields[0], imported) {
				t.Errorf("%s imports %s", fields[0], imported)
			}
		}
	}
}

// mayImport holds the rules for the core. The module's own packages start with a slash.
func mayImport(importer, imported string) bool {
	under := strings.HasPrefix
	switch {
	case !under(imported, "/"):
		isTestSupport := strings.HasSuffix(importer, "test")
		return isTestSupport || !slices.Contains([]string{"os", "os/exec", "net", "net/http"}, imported)
	case imported == "/symtab" || imported == "/symtab/input" || strings.HasSuffix(importer, "test"):
		return true
	case under(importer, "/profile/symbolicate"):
		return under(imported, "/profile") || under(imported, "/symtab")
	case under(importer, "/profile"):
		return under(imported, "/profile") && imported != "/profile/symbolicate"
	}
	return under(imported, "/symtab")
}
