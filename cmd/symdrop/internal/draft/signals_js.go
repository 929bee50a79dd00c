package draft

import (
	"io/fs"
	"os"
	"syscall/js"
)

// createWatched leaves signals to web/api/command.ts, since WebAssembly gets none.
func createWatched(name string, mode fs.FileMode) (*os.File, error) {
	if host := js.Global().Get("symdropHost"); !host.IsUndefined() {
		host.Call("removeAtExit", name)
	}
	return createNew(name, mode)
}

func stopWatching(string) {}
