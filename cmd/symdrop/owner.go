//go:build unix || js

package main

import (
	"io/fs"
	"os"
	"syscall"
)

// isOwnOrRoots reports whether the user or root owns a file. perf trusts no other in a folder where anyone may write.
func isOwnOrRoots(info fs.FileInfo) bool {
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	return owner == 0 || owner == os.Geteuid()
}
