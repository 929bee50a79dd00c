package profile

// A Crash is what a crash report holds besides its stacks.
type Crash struct {
	// Text is the report as it was given.
	Text string
	// Spans ascend, and do not overlap.
	Spans []Span
}

// A Span is where a frame stands in a crash's text. Once the frame is resolved, Text[Start:End] gives way
// to Opening and one entry for each call of its inline chain, with Separator between the entries.
// An entry is Before, the call, and After. A log prefix is part of Before, so added lines repeat it.
type Span struct {
	Start, End int
	Frame      FrameID
	// Given is the site that the text itself names, or 0. The text changes only where symbols say more.
	Given SiteID
	// Style names the way in which the text's producer spells a call.
	Style              string
	Opening, Separator string
	Before, After      string
	// Quoted is set when the frame stands inside a JSON string.
	Quoted bool
}
