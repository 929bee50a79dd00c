package locate

import (
	"encoding/binary"

	"github.com/symdrop/symdrop/profile/internal/guard"
	"github.com/symdrop/symdrop/symtab"
)

// A job's answer is the fields of its locations in order, as unsigned varints. A text is its number among
// the answer's texts and, where it first comes, its length and bytes. Each frame has its demangled name too.

type answerWriter struct {
	data  []byte
	texts map[string]uint64
}

func (w *answerWriter) number(n uint64) { w.data = binary.AppendUvarint(w.data, n) }

func (w *answerWriter) text(text string) {
	if number, known := w.texts[text]; known {
		w.number(number)
		return
	}
	w.number(uint64(len(w.texts)))
	w.number(uint64(len(text)))
	w.texts[text], w.data = uint64(len(w.texts)), append(w.data, text...)
}

// Demangle is symtab.Demangle, but a name that stops the demangler gives "".
func Demangle(name string) string {
	demangled, _ := guard.Call(func() (string, error) { return symtab.Demangle(name), nil })
	return demangled
}

func encodeAnswer(locations []symtab.Location) []byte {
	w, demangled := answerWriter{texts: map[string]uint64{}}, map[string]string{}
	for _, location := range locations {
		w.number(location.Start)
		w.number(location.Size)
		w.text(location.Label)
		w.number(uint64(len(location.Also)))
		for _, name := range location.Also {
			w.text(name)
		}
		w.number(uint64(len(location.Frames)))
		for _, frame := range location.Frames {
			if _, known := demangled[frame.Name]; !known {
				demangled[frame.Name] = Demangle(frame.Name)
			}
			for _, text := range [...]string{frame.Name, demangled[frame.Name], frame.Display, frame.File} {
				w.text(text)
			}
			lineAndFlag := uint64(frame.Line) << 1
			if frame.Runtime {
				lineAndFlag |= 1
			}
			w.number(lineAndFlag)
		}
	}
	return w.data
}

// An answerReader panics on bytes that an answerWriter did not write.
type answerReader struct {
	data  []byte
	texts []string
}

func (r *answerReader) number() uint64 {
	n, size := binary.Uvarint(r.data)
	if size <= 0 {
		panic("the answer ends inside a number")
	}
	r.data = r.data[size:]
	return n
}

func (r *answerReader) text() string {
	number := r.number()
	if number == uint64(len(r.texts)) {
		size := r.number()
		r.texts, r.data = append(r.texts, string(r.data[:size:len(r.data)])), r.data[size:]
	}
	return r.texts[number]
}

// decodeAnswer returns nil unless answer holds count locations.
func decodeAnswer(answer []byte, count int, demangled map[string]string) []symtab.Location {
	if len(answer) == 0 {
		return nil
	}
	locations, _ := guard.Call(func() ([]symtab.Location, error) {
		r, locations := answerReader{data: answer}, make([]symtab.Location, count)
		var frames []symtab.Frame
		for i := range locations {
			location := &locations[i]
			location.Start, location.Size, location.Label = r.number(), r.number(), r.text()
			for range r.number() {
				location.Also = append(location.Also, r.text())
			}
			first := len(frames)
			for range r.number() {
				name := r.text()
				demangled[name] = r.text()
				display, file, lineAndFlag := r.text(), r.text(), r.number()
				frames = append(frames, symtab.Frame{Name: name, Display: display, File: file, Line: uint32(lineAndFlag >> 1), Runtime: lineAndFlag&1 != 0})
			}
			location.Frames = frames[first:len(frames):len(frames)]
		}
		if len(r.data) > 0 {
			return nil, nil
		}
		return locations, nil
	})
	return locations
}
