//go:build !unix && !js

package main

import "io/fs"

// isOwnOrRoots is false where perf does not run.
func isOwnOrRoots(fs.FileInfo) bool { return false }
