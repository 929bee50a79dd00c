//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/symdrop/symdrop/symtab/symidx"
)

// A folderStore is an edge.SharedStore in a folder such as `symdrop index` writes.
type folderStore struct{ folder string }

func (s folderStore) ReadAt(_ context.Context, name string, p []byte, offset int64) (int64, error) {
	size, err := readAndMeasure(filepath.Join(s.folder, name), p, offset)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(s.folder); err != nil {
			return 0, fmt.Errorf("the folder %s is gone", s.folder)
		}
	}
	return size, err
}

func (s folderStore) Slot(_ context.Context, name string) symidx.Slot {
	return diskSlot(filepath.Join(s.folder, name))
}
