//go:build js

// Engine is the symbolicator as WebAssembly, for a browser's worker and for Node.
// It only moves bytes: the requests are those of package protocol, and web/engine/instance.ts is
// the other side of the functions here. They bypass syscall/js, whose calls cost a hundred times more.
//
// A browser reads files quickly only from its event loop. So a request is answered on a goroutine of
// its own, and whenever that waits for a read, the exported function returns to the host.
package main

import (
	"bufio"
	"errors"
	"io"
	"sync"
	"unsafe"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/wasm/engine/internal/protocol"
)

// takeText copies the waiting request, or the reason why a read failed, to p.
//
//go:wasmimport symdrop takeText
//go:noescape
func takeText(p *byte)

// expect says that the whole answer will have this size.
//
//go:wasmimport symdrop expect
func expect(size float64)

// reply appends to the answer.
//
//go:wasmimport symdrop reply
//go:noescape
func reply(p *byte, size uint32)

// fail replaces the answer with an error.
//
//go:wasmimport symdrop fail
func fail(message string)

// read asks the host to fill p from a file before it calls proceed. So p must not be on a stack, which may move.
//
//go:wasmimport symdrop read
func read(file int32, offset float64, p *byte, size uint32)

//go:wasmimport symdrop progress
func progress(stage, name string, done, total float64)

var (
	server *protocol.Server
	// answered ends a call from the host: true when the answer is whole, false when a read is wanted.
	answered = make(chan bool)
	// readEnded carries the outcome of the one read that may be under way.
	readEnded = make(chan error)
	reading   sync.Mutex
)

func main() {
	server = protocol.NewServer(protocol.Host{
		Open:     func(id int32) io.ReaderAt { return hostFile(id) },
		Progress: func(p symbolicate.Progress) { progress(p.Stage, p.Name, float64(p.Done), float64(p.Total)) },
	})
	select {} // Returning would end the instance.
}

// handle begins to answer the waiting request, and reports whether it has finished.
//
//go:wasmexport handle
func handle(size uint32) bool {
	request := waitingText(size)
	go func() {
		w := answer{bufio.NewWriterSize(replyWriter{}, 64<<10)}
		if err := errors.Join(server.Handle(w, request), w.Flush()); err != nil {
			fail(err.Error())
		}
		answered <- true
	}()
	return <-answered
}

// proceed goes on after a read, as handle does. If the read failed, the waiting text says why.
//
//go:wasmexport proceed
func proceed(failureSize uint32) bool {
	var err error
	if failureSize > 0 {
		err = errors.New(string(waitingText(failureSize)))
	}
	readEnded <- err
	return <-answered
}

// Only the host calls these, which the linter cannot see.
var _, _, _ = handle, proceed, tuneCollector

func waitingText(size uint32) []byte {
	text := make([]byte, size)
	takeText(unsafe.SliceData(text))
	return text
}

type answer struct{ *bufio.Writer }

// Grow lets the host put a large answer in one buffer, and not copy it again to join its pieces.
func (answer) Grow(size int) { expect(float64(size)) }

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
	reading.Lock()
	defer reading.Unlock()
	read(int32(f), float64(offset), unsafe.SliceData(p), uint32(len(p)))
	answered <- false
	if err := <-readEnded; err != nil {
		return 0, err
	}
	return len(p), nil
}
