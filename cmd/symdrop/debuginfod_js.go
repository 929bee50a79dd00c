package main

import "github.com/symdrop/symdrop/symtab/input"

func (in *inputs) fetcher() (func(module, buildID string) []input.File, error) {
	if in.debuginfod {
		return nil, usageErrorf("--debuginfod needs the native build: go install github.com/symdrop/symdrop/cmd/symdrop@latest")
	}
	return nil, nil
}
