package symtab

// ScriptArch is the architecture of a module that is a script. Its places are lines and columns, not addresses.
const ScriptArch = "javascript"

// A ScriptFile says what an object is to a script. It is zero for the objects of compiled code.
type ScriptFile struct {
	// IsCode is set for the script itself, and HasMap for a source map. A script with an inline map has both.
	IsCode, HasMap bool
	// MapURL is where the script says that its map is.
	MapURL string
}

// A ScriptPlace is a place in a script as it ran. Lines and columns count from 1.
type ScriptPlace struct {
	Line, Column uint32
	// IsStart is set when the place is the start of a function, which is all that a profiler records.
	// SampledLine and SampledColumn are then where the function was sampled, or 0.
	IsStart                    bool
	SampledLine, SampledColumn uint32
	// Name is what the recording calls the function.
	Name string
}

// An Origin is the place in the original source that a ScriptPlace was made from.
type Origin struct {
	File string
	// Column is 0 where only the line is known.
	Line, Column uint32
	// Ignored is set for a file on the map's ignore list, which holds the code of libraries and bundlers.
	Ignored bool

	// HasFunction is set when the enclosing function is known. Function is then its name, which is empty
	// for an anonymous function or the top level, and Class that of its class, if it is a method.
	HasFunction     bool
	Function, Class string
	// StartLine and StartColumn tell functions of one name apart. They are 0 for the top level.
	StartLine, StartColumn uint32
	// Misfit is set where the map leads from the start of a function to a place at which none starts.
	// Many of these are a sign that the map is of another build.
	Misfit bool
}

// A ScriptTable is a Table that can also tell where a script's code came from.
type ScriptTable interface {
	Origin(ScriptPlace) (Origin, bool)
}

// A SourceHolder is a Table that holds the text of source files.
type SourceHolder interface {
	// SourceText takes a file as the table's answers spell it. It returns "" if the table lacks the text.
	SourceText(file string) string
}
