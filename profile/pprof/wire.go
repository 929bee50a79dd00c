package pprof

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab/input"
)

// The fields of profile.proto's messages.
const (
	profileSampleType, profileSample, profileMapping, profileLocation = 1, 2, 3, 4
	profileFunction, profileString, profileTime, profilePeriodType    = 5, 6, 9, 11
	profilePeriod, profileComment, profileDefaultType, profileLast    = 12, 13, 14, 15

	valueTypeName, valueTypeUnit                     = 1, 2
	sampleLocation, sampleValue, sampleLabel         = 1, 2, 3
	labelKey, labelText, labelNumber                 = 1, 2, 3
	locationMapping, locationAddress, locationLine   = 2, 3, 4
	lineFunction, lineNumber, lineColumn             = 1, 2, 3
	functionName, functionSystemName, functionFile   = 2, 3, 4
	mappingStart, mappingLimit, mappingOffset        = 2, 3, 4
	mappingFile, mappingBuildID, mappingHasFunctions = 5, 6, 7
	// fieldID is the id of a mapping, a location or a function.
	fieldID = 1
)

// The wire types.
const (
	wireVarint, wireFixed64, wireBytes, wireFixed32 = 0, 1, 2, 5
)

const maxMessage = 64 << 20

// unknownSystemName marks a function of our own export whose name only spells an address.
const unknownSystemName = "??"

// Our own export says in a comment what a mapping holds, if that is not file offsets.
var addressKinds = [...]string{
	profile.ProcessAddress:  "process addresses",
	profile.RelativeAddress: "relative addresses",
	profile.LinkAddress:     "link-time addresses",
}

const maybeOffsets = "addresses that may be file offsets"

// holds returns such a comment. pprof hides those that start with #.
func holds(mapping uint64, what string) string {
	return fmt.Sprintf("# mapping %d holds %s", mapping, what)
}

// A field has data if its wire type is wireBytes, and otherwise a value.
type field struct {
	number, wire, value uint64
	data                []byte
}

// cutField splits the first field off a message.
func cutField(message []byte) (f field, rest []byte, ok bool) {
	tag, n := binary.Uvarint(message)
	if n <= 0 || tag < 8 {
		return f, nil, false
	}
	f.number, f.wire, rest = tag>>3, tag&7, message[n:]
	size := uint64(0)
	switch f.wire {
	case wireVarint, wireBytes:
		if f.value, n = binary.Uvarint(rest); n <= 0 {
			return f, nil, false
		}
		if rest = rest[n:]; f.wire == wireBytes {
			size, f.value = f.value, 0
		}
	case wireFixed64:
		size = 8
	case wireFixed32:
		size = 4
	default:
		return f, nil, false
	}
	if size > uint64(len(rest)) {
		return f, nil, false
	}
	f.data = rest[:size]
	return f, rest[size:], true
}

// fields yields the fields of a message, as far as it is well formed.
func fields(message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for f, rest, ok := cutField(message); ok && yield(f); f, rest, ok = cutField(rest) {
		}
	}
}

func wellFormed(message []byte) bool {
	ok := true
	for ok && len(message) > 0 {
		_, message, ok = cutField(message)
	}
	return ok
}

// scalars returns the values of a small message by their field numbers.
func scalars(message []byte) (values [8]uint64) {
	for f := range fields(message) {
		if f.number < uint64(len(values)) {
			values[f.number] = f.value
		}
	}
	return values
}

// appendRepeated appends the numbers in a field, packed or not. A stack is the longest list,
// so it stops at one more than that may hold.
func (f field) appendRepeated(values []uint64) []uint64 {
	for data := f.data; len(values) <= build.MaxStackDepth; {
		if f.wire != wireBytes {
			return append(values, f.value)
		}
		value, n := binary.Uvarint(data)
		if n <= 0 {
			break
		}
		values, data = append(values, value), data[n:]
	}
	return values
}

func (f field) isMessage() bool { return f.number <= profileFunction || f.number == profilePeriodType }

// streamFields calls use with each field of the outermost message, until it returns false.
func streamFields(file input.File, use func(field) bool) error {
	var offset int
	scanner := bufio.NewScanner(file.Stream())
	scanner.Buffer(make([]byte, 64<<10), maxMessage)
	var current field
	var damaged bool
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		f, rest, ok := cutField(data)
		if ok && (!f.isMessage() || f.wire == wireBytes && wellFormed(f.data)) {
			current = f
			return len(data) - len(rest), data[:len(data)-len(rest)], nil
		}
		if damaged = ok || atEOF && len(data) > 0; damaged {
			return 0, nil, io.EOF
		}
		return 0, nil, nil
	})
	for scanner.Scan() && use(current) {
		offset += len(scanner.Bytes())
	}
	switch err := scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("at byte %d: a record is damaged or %w of 64 MiB", offset, input.ErrLimit)
	case err != nil:
		return fmt.Errorf("at byte %d: %w", offset, err)
	case damaged:
		return fmt.Errorf("at byte %d: a record is cut short or damaged", offset)
	}
	return nil
}

// A message is one that is being written.
type message []byte

// number leaves out a zero, as proto3 does.
func (m message) number(field, value uint64) message {
	if value == 0 {
		return m
	}
	return binary.AppendUvarint(binary.AppendUvarint(m, field<<3|wireVarint), value)
}

func (m message) bytes(field uint64, data []byte) message {
	return append(binary.AppendUvarint(binary.AppendUvarint(m, field<<3|wireBytes), uint64(len(data))), data...)
}
