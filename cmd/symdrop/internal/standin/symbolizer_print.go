package standin

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/symdrop/symdrop/symtab/verbatim"
)

// A jsonFrame has its fields in the order of their names, as llvm-symbolizer prints them.
type jsonFrame struct {
	Column, Discriminator       uint32
	FileName, FunctionName      string
	Line                        uint32
	Source                      string `json:",omitempty"`
	StartAddress, StartFileName string
	StartLine                   uint32
}

func (z *symbolizer) printCode(r request, frames []frame) {
	if len(frames) == 0 && (z.style != "JSON" || !z.inlines) {
		frames = []frame{{}}
	}
	if z.style == "JSON" {
		list := make([]jsonFrame, len(frames))
		for i, f := range frames {
			list[i] = jsonFrame{f.column, f.discriminator, f.file, f.name, f.line, z.sourceAround(f), f.startAddress, f.startFile, f.startLine}
		}
		z.printJSON(r, "Symbol", list)
		return
	}
	z.printHeader(r)
	for i, f := range frames {
		if z.functions != "none" {
			z.write(choose(z.pretty && i > 0, " (inlined by) ", ""), cmp.Or(f.name, "??"), choose(z.pretty, " at ", "\n"))
		}
		switch {
		case z.verbose:
			z.printVerbose(f)
		case z.style == "GNU":
			z.write(cmp.Or(f.file, "??"), ":", number(f.line), discriminatorNote(f.discriminator), "\n", z.sourceAround(f))
		default:
			z.write(cmp.Or(f.file, "??"), ":", number(f.line), ":", number(f.column), "\n", z.sourceAround(f))
		}
	}
	z.printFooter()
}

func (z *symbolizer) printVerbose(f frame) {
	z.write("  Filename: ", cmp.Or(f.file, "??"), "\n")
	if f.startLine != 0 {
		z.write("  Function start filename: ", f.startFile, "\n  Function start line: ", number(f.startLine), "\n")
	}
	if f.startAddress != "" && z.style == "LLVM" {
		z.write("  Function start address: ", f.startAddress, "\n")
	}
	z.write("  Line: ", number(f.line), "\n  Column: ", number(f.column), "\n")
	if f.discriminator != 0 {
		z.write("  Discriminator: ", number(f.discriminator), "\n")
	}
}

// sourceAround returns the numbered lines that --print-source-context-lines asks for.
func (z *symbolizer) sourceAround(f frame) string {
	if z.contextLines <= 0 {
		return ""
	}
	file, ok := z.Open(f.file)
	if !ok {
		return ""
	}
	const largestSource = 64 << 20
	text, _ := io.ReadAll(io.NewSectionReader(file, 0, min(file.Size, largestSource))) // What cannot be read is not shown.
	first := max(1, int(f.line)-z.contextLines/2)
	last, at := first+z.contextLines-1, 0
	var context strings.Builder
	for line := range strings.Lines(string(text)) {
		if at++; at >= first && at <= last {
			width := int(math.Ceil(math.Log10(float64(last))))
			fmt.Fprintf(&context, "%*d %s: %s\n", width, at, choose(at == int(f.line), ">", " "), strings.TrimRight(line, "\r\n"))
		}
	}
	return context.String()
}

func (z *symbolizer) printData(r request, s verbatim.Symbol) {
	if z.style == "JSON" {
		z.printJSON(r, "Data", map[string]string{"Name": s.Name, "Start": hex(s.Address), "Size": hex(s.Size)})
		return
	}
	z.printHeader(r)
	fmt.Fprintf(z.out, "%s\n%d %d\n", cmp.Or(s.Name, "??"), s.Address, s.Size)
	z.printFooter()
}

// printNoLocals answers FRAME as llvm-symbolizer does for a function with no variables.
func (z *symbolizer) printNoLocals(r request) {
	if z.style == "JSON" {
		z.printJSON(r, "Frame", []any{})
		return
	}
	z.printHeader(r)
	z.write("??\n")
	z.printFooter()
}

// printInvalid echoes a line that is no request. The sanitizers read up to an empty line, so one follows
// what looks like a request with a verb that we do not know.
func (z *symbolizer) printInvalid(r request, line string) {
	if z.style == "JSON" {
		z.add(map[string]any{"ModuleName": r.module, "Error": map[string]string{"Message": "unable to parse arguments: " + line}})
		return
	}
	z.write(line, "\n")
	words := strings.Fields(line)
	if len(words) > 1 && strings.Trim(words[0], "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" && strings.HasPrefix(words[len(words)-1], "0x") {
		z.printFooter()
	}
}

func (z *symbolizer) printHeader(r request) {
	if z.addresses {
		z.write(hex(r.address), choose(z.pretty, ": ", "\n"))
	}
}

func (z *symbolizer) printFooter() {
	if z.style == "LLVM" {
		z.write("\n")
	}
}

func (z *symbolizer) printJSON(r request, name string, value any) {
	z.add(map[string]any{"Address": hex(r.address), "ModuleName": r.module, name: value})
}

func (z *symbolizer) add(answer any) {
	if z.list != nil {
		z.list = append(z.list, answer)
	} else {
		z.writeJSON(answer)
	}
}

func (z *symbolizer) writeJSON(value any) {
	options := []json.Options{json.Deterministic(true), jsontext.AllowInvalidUTF8(true)}
	if z.pretty {
		options = append(options, jsontext.WithIndent("  "))
	}
	text, _ := json.Marshal(value, options...) // Strings and numbers cannot fail.
	z.write(string(text), "\n")
}
