package gecko

import (
	"errors"
	"slices"

	"github.com/symdrop/symdrop/profile/internal/jsonscan"
	"github.com/symdrop/symdrop/profile/internal/jsonslabs"
	"github.com/symdrop/symdrop/symtab/input"
)

func sniff(head input.Head) bool {
	s := jsonscan.Head(head)
	if s.Peek() != '{' {
		return jsonslabs.Sniff(head.Bytes)
	}
	found, inBulk := sniffProcess(s)
	if !found && inBulk && errors.Is(s.Err(), jsonscan.ErrCut) && head.File.ReaderAt != nil {
		found, _ = sniffProcess(jsonscan.New(head.File.Text()))
	}
	return found
}

// sniffProcess looks for a member that only a Gecko profile has. inBulk is set when the last key
// was one of Gecko's that proves nothing and can fill the whole head.
func sniffProcess(s *jsonscan.Scanner) (found, inBulk bool) {
	for key := range s.Object() {
		inBulk = true
		switch string(key) {
		case "profileJSON", "symbolicationTable":
			found = true
		case "format":
			found = string(s.Text()) == wrapperFormat
		case "profile":
			found, inBulk = sniffProcess(s)
		case "meta":
			found = hasKey(s, "preprocessedProfileVersion", "stackwalk", "gcpoison", "markerSchema")
		case "shared":
			found = hasKey(s, "stringArray", "stackTable", "frameTable", "funcTable")
		case "threads":
			found = sniffThreads(s)
		case "libs":
			s.Embedded(func(libs *jsonscan.Scanner) {
				for range libs.Array() {
					if found = hasKey(libs, "breakpadId", "pdbSignature"); found {
						break
					}
				}
			})
		case "counters", "pages", "processes", "sources", "pausedRanges", "profilerOverhead", "profilingLog", "profileGatheringLog":
		default:
			inBulk = false
		}
		if found {
			break
		}
	}
	return found, inBulk
}

func sniffThreads(s *jsonscan.Scanner) bool {
	for range s.Array() {
		for key := range s.Object() {
			switch string(key) {
			case "stackTable", "frameTable", "funcTable":
				return true
			case "samples":
				for range s.Array() {
					if hasKey(s, "frames") {
						return true
					}
				}
			}
		}
	}
	return false
}

func hasKey(s *jsonscan.Scanner, keys ...string) bool {
	for key := range s.Object() {
		if slices.Contains(keys, string(key)) {
			return true
		}
	}
	return false
}
