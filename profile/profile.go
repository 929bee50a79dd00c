// Package profile is the one model that every reader fills and every writer drains.
//
// A profile is columns of integers. A sample names a stack, a stack a frame, a frame a site and a
// site a function. Row 0 of every table with an ID type is empty and stands for "none", so the
// zero value of an ID is never a real row. A row refers only to earlier rows of its own table.
// The model is plain data: the engine reads none of its deprecated function fields.
package profile

import (
	"io"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// Rows of the tables of a Profile. Zero is "none": the empty string, no module, the empty stack.
type (
	StringID int32
	ModuleID int32
	SpaceID  int32
	FuncID   int32
	SiteID   int32
	FrameID  int32
	StackID  int32
)

// A Profile is a recording or a crash, before or after its addresses are resolved.
// Resolving returns a new Profile with the same frame and stack IDs.
type Profile struct {
	// Source is the file that was read, and Format names its kind, as in "Gecko profile".
	Source input.File
	Format string
	// Facts are what the file says of itself: version, product, command line.
	Facts []symtab.Fact
	// Warnings tell the user what was cut, lost, inferred or left out.
	Warnings []string
	// StartTime is in milliseconds since 1970 and Interval in milliseconds; 0 is unknown.
	StartTime, Interval float64
	// ClockStart is the reading of CLOCK_MONOTONIC, in nanoseconds, from which the samples' times count.
	// It is 0 unless they were taken on that clock, which is the one that JIT dumps use.
	ClockStart uint64

	Strings []string
	Modules []Module
	Spaces  []Space
	Funcs   []Func
	Sites   []Site
	Frames  []Frame
	Stacks  []Stack

	Threads []Thread
	Metrics []Metric
	// DefaultMetric is a position in Metrics.
	DefaultMetric int
	Samples       Samples
	Markers       []Marker

	// Output names the format to write when the user asks for none. It is usually empty.
	Output string
	// Crash is set when the profile is a crash report, in which each sample is one stack.
	Crash *Crash
	// Captures hold the raw state of the samples whose callers are still to be unwound, in the order
	// of the samples. A resolved profile has none, so no export or report can hold process memory.
	Captures []Capture
	// Baseline is the profile that a saved report compares this one with, or nil. It is resolved
	// along with this one, and only an HTML report stores it.
	Baseline *Profile
	// Embedded are symbol files that the input holds, such as the vDSO in a core. A resolved profile has none.
	Embedded []input.File
	// Carried is format-specific data, such as Gecko marker payloads, kept so that exporting to the
	// same format loses nothing.
	Carried any

	// Reprint is set for crash text. It writes the text again with the frames of resolved.
	//
	// Deprecated: Use crash.Export, which works from Crash.
	Reprint func(w io.Writer, resolved *Profile) error
	// Unwind is set when samples hold raw stacks, and returns the profile with them walked.
	// The unwinders that find returns take file offsets; nil means that no file describes the module.
	//
	// Deprecated: Resolve the profile with a symbolicate.Session, which works from Captures.
	Unwind func(find func(Module) symtab.Unwinder) (*Profile, error) //nolint:staticcheck // Both are deprecated.
}

// A Stack is a frame and the stack of its caller.
type Stack struct {
	Parent StackID
	Frame  FrameID
}

// Samples holds one column for each property of a sample, all of one length.
type Samples struct {
	// Stack is 0 for a sample that has no frames. It still counts.
	Stack []StackID
	// Thread is a position in Profile.Threads.
	Thread []int32
	// Time is in milliseconds since Profile.StartTime. It is nil when the input has no times.
	Time []float64
	// Weights has one column for each of Profile.Metrics.
	Weights [][]int64
}

// A Thread is one thread of one process. PID and TID are 0 when unknown.
type Thread struct {
	Name, Process string
	PID, TID      int64
}

// A Metric is one way to weigh samples. Unit is spelled as in pprof: count, nanoseconds, bytes.
type Metric struct {
	Name, Unit string
}

// Nanoseconds returns the length of a metric's unit, or 0 if it is not one of time.
func Nanoseconds(unit string) float64 {
	switch unit {
	case "nanoseconds":
		return 1
	case "microseconds":
		return 1e3
	case "milliseconds":
		return 1e6
	case "seconds":
		return 1e9
	}
	return 0
}

// A Marker is an event on a thread's timeline. An instant has End equal to Start.
type Marker struct {
	Thread     int32
	Name       StringID
	Start, End float64
	Stack      StackID
}

// Total returns the sum of one metric over all samples.
func (p *Profile) Total(metric int) int64 {
	var total int64
	for _, weight := range p.Samples.Weights[metric] {
		total += weight
	}
	return total
}
