//go:build !js

package main

import (
	"os"

	"golang.org/x/term"
)

func hostArguments() []string { return os.Args }

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
