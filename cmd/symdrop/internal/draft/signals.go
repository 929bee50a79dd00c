//go:build !js

package draft

import (
	"io/fs"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// watched holds the names of the drafts that exist. Signals are caught only while there is one.
var watched = struct {
	sync.Mutex
	names   map[string]bool
	signals chan os.Signal
}{names: map[string]bool{}, signals: make(chan os.Signal, 1)}

var startWatcher = sync.OnceFunc(func() { go removeOnSignal() })

func createWatched(name string, mode fs.FileMode) (*os.File, error) {
	startWatcher()
	watched.Lock()
	watched.names[name] = true
	for _, fatal := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(fatal) { // As SIGHUP is under nohup.
			signal.Notify(watched.signals, fatal)
		}
	}
	file, err := createNew(name, mode)
	watched.Unlock()
	if err != nil {
		stopWatching(name)
	}
	return file, err
}

func stopWatching(name string) {
	watched.Lock()
	defer watched.Unlock()
	if delete(watched.names, name); len(watched.names) == 0 {
		signal.Stop(watched.signals)
	}
}

// removeOnSignal removes the drafts and then lets the signal end the program, which is how a shell knows to stop a loop.
func removeOnSignal() {
	caught := <-watched.signals
	watched.Lock() // It stays locked, so that no draft begins and no writer goes on to report its loss.
	for name := range watched.names {
		_ = os.Remove(name)
	}
	signal.Reset(caught)
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(caught) == nil {
		time.Sleep(time.Second) // The signal may go to another thread.
	}
	os.Exit(1) // Windows cannot send one, and a container's first process does not die of its own.
}
