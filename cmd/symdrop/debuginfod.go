//go:build !js

package main

import (
	"os"
	"path/filepath"

	"github.com/symdrop/symdrop/cmd/symdrop/internal/debuginfod"
	"github.com/symdrop/symdrop/symtab/input"
)

// fetcher returns nil unless the user asked for debuginfod.
func (in *inputs) fetcher() (func(module, buildID string) []input.File, error) {
	if !in.debuginfod {
		return nil, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	client, err := debuginfod.FromEnvironment(filepath.Join(cache, "symdrop", "debuginfod"))
	if err != nil {
		return nil, usageErrorf("--debuginfod: %w", err)
	}
	return func(module, buildID string) []input.File {
		path, err := client.DebugInfo(buildID)
		if err != nil {
			in.bar.clear()
			sayf(in.cmd, "%s: debuginfod: %v", module, err)
		}
		return existingFiles([]string{path})
	}, nil
}
