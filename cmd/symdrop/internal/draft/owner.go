//go:build unix || js

package draft

import (
	"io/fs"
	"os"
	"syscall"
)

// copyOwner keeps what this user may keep of a file's group and owner, to whom its permissions apply.
func copyOwner(file *os.File, earlier fs.FileInfo) {
	stat := earlier.Sys().(*syscall.Stat_t)
	_ = file.Chown(os.Geteuid(), int(stat.Gid))
	_ = file.Chown(int(stat.Uid), int(stat.Gid))
}
