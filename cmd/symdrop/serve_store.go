//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// A folderStore is an edge.Store in a folder such as `symdrop index` writes.
type folderStore struct {
	folder string
	// writing keeps two uploads from sharing a draft file.
	writing sync.Mutex
}

func (s *folderStore) ReadAt(_ context.Context, name string, p []byte, offset int64) (int64, error) {
	file, err := os.Open(filepath.Join(s.folder, name))
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(s.folder); err != nil {
			return 0, fmt.Errorf("the folder %s is gone", s.folder)
		}
	}
	if err != nil {
		return 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	if _, err := file.ReadAt(p, offset); err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	return info.Size(), nil
}

func (s *folderStore) Put(_ context.Context, name string, index io.Reader, _ int64) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return writeWhole(filepath.Join(s.folder, name), func(w io.Writer) error {
		_, err := io.Copy(w, index)
		return err
	})
}
