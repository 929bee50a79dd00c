package main

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
)

// print answers one batch in its own order. w keeps any error until it is flushed.
func (c *lookupCommand) print(w *bufio.Writer, table symtab.Table, addresses []uint64) {
	sorted := slices.Compact(slices.Sorted(slices.Values(addresses)))
	locations, _ := table.Lookup(sorted) // Damage is among the build's notes.
	names := c.displayNames(locations)
	// The answers for C++ run to kilobytes each, so one goroutine composes blocks of them while this one writes.
	const blockSize, blocksInFlight = 128 << 10, 4
	full, empty := make(chan []byte, blocksInFlight), make(chan []byte, blocksInFlight)
	for range blocksInFlight {
		empty <- make([]byte, 0, min(4*blockSize, len(addresses)<<10))
	}
	go func() {
		defer close(full)
		block, quoted := <-empty, plainStrings{}
		for _, addr := range addresses {
			position, _ := slices.BinarySearch(sorted, addr)
			if at := locations[position]; c.json {
				block = appendJSONLine(block, addr, at.Frames, names, c.also(at), quoted)
			} else {
				block = appendTextLines(block, addr, at.Frames, names, c.also(at))
			}
			if len(block) >= blockSize {
				full <- block
				block = <-empty
			}
		}
		full <- block
	}()
	for block := range full {
		_, _ = w.Write(block)
		empty <- block[:0]
	}
}

// displayNames demangles each distinct name once.
func (c *lookupCommand) displayNames(locations []symtab.Location) func(symtab.Frame) string {
	if c.noDemangle {
		return func(frame symtab.Frame) string { return frame.Name }
	}
	return symbolicate.DisplayNames(locations)
}

func (c *lookupCommand) also(location symtab.Location) symbolicate.Names {
	if c.noDemangle {
		return symbolicate.Names(strings.Join(location.Also, "\n"))
	}
	return symbolicate.Also(location)
}

// plainStrings remembers the strings that need no escapes. Long C++ names recur often, and hashing
// one is much faster than checking it again.
type plainStrings map[string]bool

func (plain plainStrings) append(line []byte, text string) []byte {
	if plain[text] {
		return append(append(append(line, '"'), text...), '"')
	}
	// AppendQuote's only error is for bytes that are not UTF-8, which it has replaced.
	longer, _ := jsontext.AppendQuote(line, text)
	plain[text] = len(longer) == len(line)+len(text)+2
	return longer
}

func appendJSONLine(line []byte, addr uint64, frames []symtab.Frame, name func(symtab.Frame) string, also symbolicate.Names, quoted plainStrings) []byte {
	line = strconv.AppendUint(append(line, `{"address":"0x`...), addr, 16)
	line = append(line, `","frames":[`...)
	for i, frame := range frames {
		if i > 0 {
			line = append(line, ',')
		}
		line = quoted.append(append(line, `{"function":`...), name(frame))
		line = quoted.append(append(line, `,"file":`...), frame.File)
		line = strconv.AppendUint(append(line, `,"line":`...), uint64(frame.Line), 10)
		if also != "" && i == len(frames)-1 {
			list, _ := also.MarshalJSON() // It cannot fail.
			line = append(append(line, `,"also":`...), list...)
		}
		line = append(line, '}')
	}
	return append(line, "]}\n"...)
}

func appendTextLines(line []byte, addr uint64, frames []symtab.Frame, name func(symtab.Frame) string, also symbolicate.Names) []byte {
	if len(frames) == 0 {
		return fmt.Appendf(line, "%#x: ??\n", addr)
	}
	lead := fmt.Sprintf("%#x:", addr)
	for i, frame := range frames {
		line = fmt.Appendf(line, "%s %s", lead, printable(cmp.Or(name(frame), "??")))
		if frame.File != "" {
			line = fmt.Appendf(line, " at %s", printable(fileAndLine(frame.File, frame.Line)))
		}
		if i == len(frames)-1 {
			line = append(line, printable(marksOf(also, false))...)
		}
		line, lead = append(line, '\n'), "  inlined in"
	}
	return line
}
