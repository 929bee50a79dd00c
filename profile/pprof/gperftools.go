package pprof

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/salvage"
	"github.com/symdrop/symdrop/symtab/input"
)

func sniffGperftools(head input.Head) bool {
	_, isCPU := cpuLayout(head.Bytes)
	return isCPU || gperftoolsHeap.sniff(head)
}

func readGperftools(file input.File, _ input.Settings) (*profile.Profile, error) {
	head, _ := file.Head() // Damage shows again when the content is read.
	if layout, ok := cpuLayout(head.Bytes); ok {
		return readCPU(file, layout)
	}
	return readHeap(file, gperftoolsHeap)
}

// A legacy profile lists its memory map last, so its frames start as bare addresses.
type legacy struct {
	*build.Builder
	space  *addressSpace
	thread int32
	// frameOf holds the frames of instruction pointers, then those of return addresses.
	frameOf [2]map[uint64]profile.FrameID
}

func newLegacy(metrics ...profile.Metric) *legacy {
	b := build.New(metrics...)
	b.P.DefaultMetric = len(metrics) - 1
	return &legacy{
		Builder: b, space: newAddressSpace(b), thread: b.Thread(profile.Thread{Name: allThreads}),
		frameOf: [2]map[uint64]profile.FrameID{{}, {}},
	}
}

func (l *legacy) frame(address uint64, isReturn bool) profile.FrameID {
	known := l.frameOf[0]
	if isReturn {
		known = l.frameOf[1]
	}
	id, ok := known[address]
	if !ok {
		id = l.Frame(profile.Frame{Kind: profile.ProcessAddress, Address: address, Space: l.space.id, Return: isReturn})
		known[address] = id
	}
	return id
}

// finish puts the frames in their modules.
func (l *legacy) finish(damage error) (*profile.Profile, error) {
	l.space.finish()
	if len(l.space.sorted) == 0 {
		l.Warnf("it has no memory map, so addresses are taken as those of a program that is not position-independent")
	}
	for id := 1; id < len(l.P.Frames); id++ {
		frame := l.space.frame(l.P.Frames[id].Address)
		frame.Return = l.P.Frames[id].Return
		l.P.Frames[id] = frame
	}
	return salvage.Finish(l.Builder, damage)
}

// A wordLayout is the size and byte order of the recording machine's pointers.
type wordLayout struct {
	size  int
	order binary.ByteOrder
}

func (w wordLayout) at(data []byte, i int) uint64 {
	if w.size == 4 {
		return uint64(w.order.Uint32(data[4*i:]))
	}
	return w.order.Uint64(data[8*i:])
}

// A CPU profile's header is five words: 0, 3, version 0, the period in microseconds, and 0.
const headerWords, periodWord = 5, 3

func cpuLayout(head []byte) (wordLayout, bool) {
	for _, w := range []wordLayout{{8, binary.LittleEndian}, {4, binary.LittleEndian}, {8, binary.BigEndian}, {4, binary.BigEndian}} {
		if len(head) >= headerWords*w.size && w.at(head, 0) == 0 && w.at(head, 1) == 3 && w.at(head, 2) == 0 &&
			w.at(head, periodWord) > 0 && w.at(head, 4) == 0 {
			return w, true
		}
	}
	return wordLayout{}, false
}

type cpuReader struct {
	*legacy
	wordLayout
	stream *bufio.Reader
	offset int
	words  []byte
}

func readCPU(file input.File, layout wordLayout) (*profile.Profile, error) {
	r := &cpuReader{legacy: newLegacy(build.Count, profile.Metric{Name: "cpu", Unit: "nanoseconds"}), wordLayout: layout, stream: bufio.NewReader(file.Stream())}
	if err := r.readSamples(); err != nil {
		return r.finish(fmt.Errorf("at byte %d: %w", r.offset, err))
	}
	lines := bufio.NewScanner(r.stream)
	var cut error
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line, err := bufio.ScanLines(data, false)
		if advance == 0 && atEOF && len(data) > 0 {
			cut = errors.New("its memory map is cut short")
		}
		return advance, line, err
	})
	for lines.Scan() {
		r.space.addLine(lines.Bytes())
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return r.finish(errors.New("its memory map is damaged: a line is longer than 64 KiB"))
	}
	return r.finish(cmp.Or(lines.Err(), cut))
}

func (r *cpuReader) next(count int) error {
	r.words = append(r.words[:0], make([]byte, count*r.size)...)
	n, err := io.ReadFull(r.stream, r.words)
	r.offset += n
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it ends before its memory map, as it does when the program is killed")
	}
	return err
}

// readSamples reads records of a count, a depth and that many addresses, up to the record 0, 1, 0.
func (r *cpuReader) readSamples() error {
	if err := r.next(headerWords); err != nil {
		return err
	}
	period := build.Product(r.at(r.words, periodWord), 1000)
	r.P.Interval = max(float64(period), 0) / 1e6
	for r.Err == nil {
		if err := r.next(2); err != nil {
			return err
		}
		count, depth := r.at(r.words, 0), r.at(r.words, 1)
		if depth > build.MaxStackDepth {
			return fmt.Errorf("a stack of %d frames is %w of 65,536", depth, input.ErrLimit)
		}
		if err := r.next(int(depth)); err != nil {
			return err
		}
		if count == 0 && depth == 1 && r.at(r.words, 0) == 0 {
			break
		}
		r.Sample(r.stack(int(depth)), r.thread, build.Product(count, 1), build.Product(count, uint64(period)))
	}
	return nil
}

func (r *cpuReader) stack(depth int) (stack profile.StackID) {
	for i := depth - 1; i >= 0; i-- {
		// The signal handler records the leaf, and some unwinders then find it again.
		if address := r.at(r.words, i); i != 1 || address != r.at(r.words, 0) {
			stack = r.Stack(stack, r.frame(address, i > 0))
		}
	}
	return stack
}
