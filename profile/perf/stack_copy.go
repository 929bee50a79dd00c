package perf

import "bytes"

const (
	// pieceSize is the unit in which stack copies share memory.
	pieceSize = 256
	// maxStackBytes leaves room to work in a WebAssembly heap.
	maxStackBytes = 2 << 30
)

// A stackStore keeps the stack copies of all samples. perf copies 8 KiB or more each time, but the outer
// frames seldom change between samples, so a piece that equals the last one at its address is kept once.
type stackStore struct {
	// slabs hold the pieces, which are numbered in order.
	slabs [][]byte
	count uint32
	// latest gives the number of the last piece kept for an address, divided by pieceSize.
	latest map[uint64]uint32
	// dropped counts the copies that came after the limit was reached.
	dropped int
}

const piecesInSlab = 1 << 10

func (s *stackStore) piece(number uint32) []byte {
	return s.slabs[number/piecesInSlab][number%piecesInSlab*pieceSize:][:pieceSize]
}

// keep copies data, which lay at start in the process.
func (s *stackStore) keep(start uint64, data []byte) stackCopy {
	if s.count >= maxStackBytes/pieceSize {
		s.dropped++
		return stackCopy{}
	}
	if s.latest == nil {
		s.latest = map[uint64]uint32{}
	}
	kept := stackCopy{store: s, start: start, size: uint64(len(data)), pieces: make([]uint32, 0, len(data)/pieceSize+2)}
	for at := start; len(data) > 0; {
		skip := at % pieceSize
		part := data[:min(pieceSize-skip, uint64(len(data)))]
		number, seen := s.latest[at/pieceSize]
		if !seen || !bytes.HasPrefix(s.piece(number)[skip:], part) {
			if s.count%piecesInSlab == 0 {
				s.slabs = append(s.slabs, make([]byte, piecesInSlab*pieceSize))
			}
			number, s.latest[at/pieceSize] = s.count, s.count
			s.count++
			copy(s.piece(number)[skip:], part)
		}
		kept.pieces = append(kept.pieces, number)
		at, data = at+uint64(len(part)), data[len(part):]
	}
	return kept
}

// A stackCopy is the top of one sample's stack: size bytes from the address start.
type stackCopy struct {
	store       *stackStore
	start, size uint64
	pieces      []uint32
}

// Word implements machine.Memory.
func (c *stackCopy) Word(address uint64, size int) (word uint64, ok bool) {
	offset := address - c.start
	if offset >= c.size || offset+uint64(size) > c.size {
		return 0, false
	}
	var rest []byte
	for i := range uint64(size) {
		if len(rest) == 0 {
			at := c.start%pieceSize + offset + i
			rest = c.store.piece(c.pieces[at/pieceSize])[at%pieceSize:]
		}
		word, rest = word|uint64(rest[0])<<(8*i), rest[1:]
	}
	return word, true
}
