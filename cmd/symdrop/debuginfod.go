//go:build !js

package main

import (
	"os"
	"path/filepath"

	"github.com/symdrop/symdrop/cmd/symdrop/internal/debuginfod"
)

func (in *inputs) newFileServer() (fileServer, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	client, err := debuginfod.FromEnvironment(filepath.Join(cache, "symdrop", "debuginfod"), func(message string) { sayf(in.cmd, "%s", message) })
	if err != nil {
		return nil, usageErrorf("--debuginfod: %w", err)
	}
	return client, nil
}
