//go:build js

// Engine is the symbolicator as WebAssembly, for a browser's worker and for Node.
// It only moves bytes: the requests are those of package protocol, and web/engine/instance.ts is
// the other side of the functions here. They bypass syscall/js, whose calls cost a hundred times more.
//
// A browser reads files quickly only from its event loop. So a request is answered on a goroutine of
// its own, and whenever that waits for a read or for a helper, the exported function returns to the host.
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

// takeText copies what is waiting to p: a request, the reason why a read failed, or a helper's answer.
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

// inflate returns the number of a file that holds what a range of another inflates to, or 0 if the host has no such files.
//
//go:wasmimport symdrop inflate
func inflate(file int32, from, to float64) int32

// offer hands a request to the helpers.
//
//go:wasmimport symdrop offer
func offer(ticket int32, request string)

// collect asks the host for the answer to an offer before it calls proceed.
//
//go:wasmimport symdrop collect
func collect(ticket int32, wait bool)

//go:wasmimport symdrop progress
func progress(stage, name string, done, total float64)

var (
	server *protocol.Server
	// answered ends a call from the host: true when the answer is whole, false when the engine waits for the host.
	answered = make(chan bool)
	// proceeded carries the argument of proceed. The engine waits for one thing at a time.
	proceeded = make(chan int32)
	awaiting  sync.Mutex
	tickets   int32
)

func main() {
	server = protocol.NewServer(protocol.Host{
		Open:     func(id int32) io.ReaderAt { return hostFile(id) },
		Inflate:  inflateApart,
		Offer:    offerJob,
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

// proceed goes on after a wait, as handle does. size is that of the waiting bytes: 0 after a read that succeeded
// or for a job that no helper did, and negative for a job that is still running.
//
//go:wasmexport proceed
func proceed(size int32) bool {
	proceeded <- size
	return <-answered
}

// await makes a request of the host, and lets the host run until it calls proceed.
func await(ask func()) (reply []byte, pending bool) {
	awaiting.Lock()
	defer awaiting.Unlock()
	ask()
	answered <- false
	size := <-proceeded
	if size <= 0 {
		return nil, size < 0
	}
	return waitingText(uint32(size)), false
}

func inflateApart(file int32, from, to int64) io.ReaderAt {
	if id := inflate(file, float64(from), float64(to)); id != 0 {
		return hostFile(id)
	}
	return nil
}

func offerJob(request []byte) func(wait bool) ([]byte, bool) {
	tickets++
	ticket := tickets
	offer(ticket, string(request))
	return func(wait bool) ([]byte, bool) { return await(func() { collect(ticket, wait) }) }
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
	if failure, _ := await(func() { read(int32(f), float64(offset), unsafe.SliceData(p), uint32(len(p))) }); failure != nil {
		return 0, errors.New(string(failure))
	}
	return len(p), nil
}
