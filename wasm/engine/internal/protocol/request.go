package protocol

// A request has the fields of every operation. Each uses a few.
type request struct {
	Op string `json:"op"`

	Files       []source `json:"files"`
	Settings    []pair   `json:"settings"`
	Assignments []pair   `json:"assignments"`
	Helpers     bool     `json:"helpers"`

	// Profile is a file's name. The empty name stands for the symbol files by themselves.
	Profile  string `json:"profile"`
	Metric   string `json:"metric"`
	Format   string `json:"format"`
	Gzip     bool   `json:"gzip"`
	Template string `json:"template"`
	By       string `json:"by"`
	NoInline bool   `json:"noInline"`
	// Merge names further recordings, which are summed with Profile.
	Merge []string `json:"merge"`
	// Title is what the viewer and a report are to call the profile, if its file's name is not enough.
	Title string `json:"title"`
	// Excerpt narrows an export.
	Excerpt excerpt `json:"excerpt"`
	// Baseline asks for a view of the baseline that Profile was saved with.
	Baseline bool `json:"baseline"`
	// Locals asks for an export with a dump's variables. Sample and Depth name one of its frames.
	Locals bool `json:"locals"`
	Sample int  `json:"sample"`
	Depth  int  `json:"depth"`
	// Functions and Unsampled, or else Frame, choose the functions whose instructions are listed.
	Functions []string `json:"functions"`
	Unsampled bool     `json:"unsampled"`
	Frame     int32    `json:"frame"`

	Thread  pattern `json:"thread"`
	Process pattern `json:"process"`
	Mine    pattern `json:"mine"`
	Time    string  `json:"time"`
	// WithBase asks for the base too, and MergeBase lets that be several recordings.
	WithBase  bool    `json:"withBase"`
	MergeBase bool    `json:"mergeBase"`
	Normalize bool    `json:"normalize"`
	Function  pattern `json:"function"`
	Percent   string  `json:"percent"`

	Module    string   `json:"module"`
	Arch      string   `json:"arch"`
	Kinds     []string `json:"kinds"`
	Text      string   `json:"text"`
	From      string   `json:"from"`
	To        string   `json:"to"`
	Addresses []string `json:"addresses"`

	File    string `json:"file"`
	Part    int    `json:"part"`
	Listing int    `json:"listing"`
	Skip    int    `json:"skip"`
	Limit   int    `json:"limit"`
}

type pair struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type source struct {
	ID          int32  `json:"id"`
	Name        string `json:"name"`
	Size        int64  `json:"size"`
	InFolder    bool   `json:"inFolder"`
	SymbolsOnly bool   `json:"symbolsOnly"`
	// Supplied marks a file that meets a need. It is not listed among the files, and serves only a module with its id.
	Supplied bool `json:"supplied"`
	// OfBase keeps a file for the base of a comparison.
	OfBase bool `json:"ofBase"`
}
