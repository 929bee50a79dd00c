//go:build !unix && !js

package draft

import (
	"io/fs"
	"os"
)

func copyOwner(*os.File, fs.FileInfo) {}
