//go:build !js

package main

import "os"

func hostArguments() []string { return os.Args[1:] }
