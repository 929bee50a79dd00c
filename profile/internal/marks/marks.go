// Package marks carries what is doubtful about a profile's names through export formats that have no
// place for it: which functions are guessed or folded, and what became of each module.
package marks

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

// Label returns a function's name for another viewer, which may merge functions by name. It adds the source
// file of a function that has a namesake, and the first few of the functions folded into it.
func Label(p *profile.Profile, id profile.FuncID) string {
	f := p.Funcs[id]
	return p.Strings[f.Name] + build.Qualifier(p.Strings[f.Linkage]) + AlsoSuffix(p.Strings[f.Also])
}

// AlsoSuffix spells the first few of the folded functions, which are one to a line, to follow a name.
func AlsoSuffix(also string) string {
	const mostShown = 3
	if also == "" {
		return ""
	}
	others := strings.Split(also, "\n")
	if len(others) > mostShown {
		others = append(others[:mostShown], fmt.Sprintf("%d more", len(others)-mostShown))
	}
	return alsoOpening + strings.Join(others, ", ") + "]"
}

const alsoOpening = " [or "

// WithoutAlso drops from a label what AlsoSuffix added.
func WithoutAlso(label string) string {
	label, _, _ = strings.Cut(label, alsoOpening)
	return label
}

// The text has a heading, then a line for each module and function. docs/exports.md describes it.
// It holds no local path, since exports get shared.
const (
	// Heading starts with #, because pprof hides such comments.
	Heading      = "# symdrop marks 1\n"
	moduleLine   = "module %q %q %q %t\n"
	functionLine = "function %q %q %q %q %t\n"
)

// Encode returns the marks of a resolved profile as text, or "" if it has none.
// A format that has no modules leaves theirs out.
func Encode(p *profile.Profile, withModules bool) string {
	var text strings.Builder
	for _, m := range p.Modules {
		if withModules && m.Report.Samples != 0 && m.Report.Status != "" {
			fmt.Fprintf(&text, moduleLine, m.Name, m.Path, m.Report.Status, m.Report.NeedsDebugFile)
		}
	}
	for id, f := range p.Funcs {
		label, guessed := Label(p, profile.FuncID(id)), f.Flags&profile.GuessedName != 0
		if guessed || label != p.Strings[f.Name] {
			module := ""
			if withModules {
				module = p.Modules[f.Module].Name
			}
			fmt.Fprintf(&text, functionLine, module, label, p.Strings[f.Name], p.Strings[f.Also], guessed)
		}
	}
	if text.Len() == 0 {
		return ""
	}
	return Heading + text.String()
}

// Notice returns a sentence for the people who open an export in another viewer, or "" if no name is guessed.
func Notice(p *profile.Profile) string {
	guessed := make([]bool, len(p.Modules))
	var names []string
	for _, f := range p.Funcs {
		if f.Flags&profile.GuessedName != 0 && !guessed[f.Module] {
			guessed[f.Module], names = true, append(names, p.Modules[f.Module].Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return strings.TrimSuffix("Some names are guessed: "+strings.Join(names, ", "), ": ")
}

type functionKey struct{ module, label string }

type functionMark struct {
	name, also string
	guessed    bool
}

// Restore applies the text from Encode to a profile that has just been read from the export.
func Restore(b *build.Builder, text string) {
	text, isMarks := strings.CutPrefix(text, Heading)
	if !isMarks {
		return
	}
	functions, reports := map[functionKey]functionMark{}, map[string]profile.Report{}
	for line := range strings.Lines(text) {
		switch kind, texts, flag := splitLine(line); {
		case kind == "function" && len(texts) == 4:
			functions[functionKey{module: texts[0], label: texts[1]}] = functionMark{name: texts[2], also: texts[3], guessed: flag}
		case kind == "module" && len(texts) == 3 && hints[profile.Status(texts[2])] != nil:
			report := profile.Report{Status: profile.Status(texts[2]), NeedsDebugFile: flag}
			reports[texts[0]], reports[texts[1]] = report, report
		}
	}
	for id := 1; id < len(b.P.Modules); id++ {
		restoreModule(&b.P.Modules[id], reports)
	}
	for id := 1; id < len(b.P.Funcs); id++ {
		restoreFunction(b, &b.P.Funcs[id], functions)
	}
}

// splitLine reads a word, quoted texts and a boolean. It gives no texts for a line of another form.
// fmt.Sscanf would link all of fmt's scanning into the engine.
func splitLine(line string) (kind string, texts []string, flag bool) {
	kind, rest, _ := strings.Cut(line, " ")
	for {
		rest = strings.TrimSpace(rest)
		quoted, err := strconv.QuotedPrefix(rest)
		if err != nil {
			break
		}
		text, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it.
		texts, rest = append(texts, text), rest[len(quoted):]
	}
	flag, err := strconv.ParseBool(rest)
	if err != nil {
		return kind, nil, false
	}
	return kind, texts, flag
}

// hints has the statuses that are known. Where the hint is empty, resolving says which file to add.
var hints = map[profile.Status]*string{
	profile.Matched: new(""), profile.Missing: new(""), profile.Mismatch: new(""), profile.Ambiguous: new(""),
	profile.Guessed: new("When this file was exported, its names came from a symbol file that no id tied to the recording. If that was of another build, they are wrong."),
}

func restoreModule(m *profile.Module, reports map[string]profile.Report) {
	report, known := reports[m.Path]
	if !known || m.Path == "" {
		report, known = reports[m.Name]
	}
	if known {
		m.Report, m.Report.Hint = report, *hints[report.Status]
	}
}

func restoreFunction(b *build.Builder, f *profile.Func, marks map[functionKey]functionMark) {
	module, label := b.P.Modules[f.Module].Name, b.P.Strings[f.Name]
	if f.Module != 0 && strings.HasPrefix(label, module+"+0x") {
		f.Flags |= profile.Unknown
	}
	mark, marked := marks[functionKey{module, label}]
	if !marked {
		return
	}
	if f.Linkage == 0 && mark.name != label {
		// The label keeps the function apart from its namesakes.
		f.Linkage = b.String(WithoutAlso(label))
	}
	if f.Name, f.Also = b.String(mark.name), b.String(mark.also); mark.guessed {
		f.Flags |= profile.GuessedName
	}
}
