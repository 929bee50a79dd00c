//go:build js

// Engine is the symbolicator as WebAssembly, for a browser's worker and for Node.
// It only moves bytes: the requests are those of package protocol, and web/engine/instance.ts is
// the other side of the functions here. They bypass syscall/js, whose calls cost a hundred times more.
package main

import (
	"bufio"
	"errors"
	"io"
	"unsafe"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/wasm/engine/internal/protocol"
)

// takeRequest copies the waiting request to p.
//
//go:wasmimport symdrop takeRequest
//go:noescape
func takeRequest(p *byte)

// reply appends to the answer.
//
//go:wasmimport symdrop reply
//go:noescape
func reply(p *byte, size uint32)

// fail replaces the answer with an error.
//
//go:wasmimport symdrop fail
func fail(message string)

// read fills p from a file and returns 0, or else the size of a message that takeReadError copies.
//
//go:wasmimport symdrop read
//go:noescape
func read(file int32, offset float64, p *byte, size uint32) uint32

//go:wasmimport symdrop takeReadError
//go:noescape
func takeReadError(p *byte)

//go:wasmimport symdrop progress
func progress(stage, name string, done, total float64)

var server *protocol.Server

func main() {
	server = protocol.NewServer(protocol.Host{
		Open: func(id int32) io.ReaderAt {
			tuneCollector() // Not sooner, so that the engine starts quickly.
			return hostFile(id)
		},
		Progress: func(p symbolicate.Progress) { progress(p.Stage, p.Name, float64(p.Done), float64(p.Total)) },
	})
	select {} // Returning would end the instance.
}

// handle answers the waiting request, which is size bytes long.
//
//go:wasmexport handle
func handle(size uint32) {
	request := make([]byte, size)
	takeRequest(unsafe.SliceData(request))
	answer := bufio.NewWriterSize(replyWriter{}, 256<<10)
	if err := errors.Join(server.Handle(answer, request), answer.Flush()); err != nil {
		fail(err.Error())
	}
}

// Only the host calls handle, which the linter cannot see.
var _ = handle

type replyWriter struct{}

func (replyWriter) Write(p []byte) (int, error) {
	breathe()
	reply(unsafe.SliceData(p), uint32(len(p)))
	return len(p), nil
}

// A hostFile is the host's number for a file. The server never reads past a file's end.
type hostFile int32

func (f hostFile) ReadAt(p []byte, offset int64) (int, error) {
	breathe()
	if size := read(int32(f), float64(offset), unsafe.SliceData(p), uint32(len(p))); size > 0 {
		message := make([]byte, size)
		takeReadError(&message[0])
		return 0, errors.New(string(message))
	}
	return len(p), nil
}
