//go:build unix || js

package main

import (
	"io/fs"
	"os"
	"syscall"
)

// isOwnOrRoots is perf's own test of a file in a folder where anyone may write.
func isOwnOrRoots(info fs.FileInfo) bool {
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	return owner == 0 || owner == os.Geteuid()
}
