// Package perf reads the recordings of Linux perf: perf.data, and the text that perf script prints.
//
// Both readers replay what happened on the recorded machine (mappings, forks, execs, thread names)
// into one machine, which turns each address into a frame as of the time of its sample.
package perf

import "github.com/symdrop/symdrop/profile"

// DataFormat is perf.data, in file or pipe form.
var DataFormat = profile.Format{Name: "perf.data recording", Sniff: sniffData, Read: readData}

// ScriptFormat is the output of perf script.
var ScriptFormat = profile.Format{Name: "perf script text", Sniff: sniffScript, Read: readScript}
