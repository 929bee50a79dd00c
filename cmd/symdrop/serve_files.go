//go:build !js

package main

import (
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/symdrop/symdrop/profile/symbolicate"
)

// watchedFiles follows the served files as they are touched, rebuilt, deleted and made again.
type watchedFiles struct {
	// listed are the files as they were at the start.
	listed []symbolicate.Source

	mutex sync.Mutex
	// seen has the state of each listed file, or nil for one that is absent or was read from a pipe.
	seen    []fs.FileInfo
	version int
}

// current is an edge.Config's CurrentSymbols.
func (w *watchedFiles) current() ([]symbolicate.Source, int) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var sources []symbolicate.Source
	now := make([]fs.FileInfo, len(w.listed))
	for i, source := range w.listed {
		if listed, onDisk := source.ReaderAt.(diskFile); onDisk {
			file, exists := regularFile(listed.path)
			if !exists {
				continue
			}
			source.Size, source.ReaderAt, now[i] = file.Size, file.ReaderAt, file.ReaderAt.(diskFile).info
		}
		sources = append(sources, source)
	}
	if !slices.EqualFunc(now, w.seen, isUnchanged) {
		w.seen = now
		w.version++
	}
	return sources, w.version
}

func isUnchanged(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}
