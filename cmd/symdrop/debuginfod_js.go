package main

func (in *inputs) newFileServer() (fileServer, error) {
	return nil, usageErrorf("--debuginfod needs the native build: go install github.com/symdrop/symdrop/cmd/symdrop@latest")
}
