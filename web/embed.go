// Package web gives Go programs the built page. The web build writes into the git-ignored folder
// "embedded", so a bare clone compiles, and what needs the build then fails and says so.
package web

import (
	"embed"
	"errors"
)

// Each pattern matches the placeholder .gitkeep, since a pattern must match something, and one
// built file. They are apart so that a program that serves no page does not carry one.
var (
	//go:embed embedded/[.s]*
	page embed.FS
	//go:embed embedded/[.r]*
	report embed.FS
)

// errNotBuilt is returned by a program that was compiled before the web build ran.
var errNotBuilt = errors.New("this symdrop was built without its web page: " +
	`in a clone, run "npm install", then "go install ./cmd/symdrop" again`)

// Page returns symdrop.html: the whole application in one file, its content security policy included.
func Page() ([]byte, error) { return read(page, "symdrop.html") }

// ReportTemplate returns the viewer as a page without data, from which a saved report is made.
func ReportTemplate() ([]byte, error) { return read(report, "report.html") }

func read(files embed.FS, name string) ([]byte, error) {
	data, err := files.ReadFile("embedded/" + name)
	if err != nil {
		return nil, errNotBuilt
	}
	return data, nil
}
