// Package web gives Go programs the built page. The web build writes into the git-ignored folder
// "embedded", so a bare clone compiles, and what needs the build then fails with ErrNotBuilt.
package web

import (
	"embed"
	"errors"
)

//go:embed all:embedded
var embedded embed.FS

// ErrNotBuilt is returned by a program that was compiled before the web build ran.
var ErrNotBuilt = errors.New("this symdrop was built without its web page: " +
	`in a clone, run "npm install", then "go install ./cmd/symdrop" again`)

// Page returns symdrop.html: the whole application in one file, its content security policy included.
func Page() ([]byte, error) { return read("symdrop.html") }

// ReportTemplate returns the viewer as a page without data, from which a saved report is made.
func ReportTemplate() ([]byte, error) { return read("report.html") }

func read(name string) ([]byte, error) {
	data, err := embedded.ReadFile("embedded/" + name)
	if err != nil {
		return nil, ErrNotBuilt
	}
	return data, nil
}
