package standin

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// A symbolizer is one run of llvm-symbolizer, or of llvm-addr2line, which differs in its defaults.
type symbolizer struct {
	search
	isAddr2line bool

	object, buildID, arch   string
	style, functions, paths string
	inlines, demangle       bool
	addresses, pretty       bool
	verbose, relative       bool
	untag                   bool
	adjustment              uint64
	contextLines            int

	spell func(name string) string
	// modules holds nil for one that could not be opened.
	modules map[string]*llvmModule
	// list gathers the JSON answers to the arguments. It is nil when requests come from stdin.
	list []any
}

func runSymbolizer(s *session, args []string) error {
	z := &symbolizer{search: search{session: s}, isAddr2line: s.tool == "llvm-addr2line", modules: map[string]*llvmModule{}}
	flags := z.flags()
	args = append(splitWords(os.Getenv(choose(z.isAddr2line, "LLVM_ADDR2LINE_OPTS", "LLVM_SYMBOLIZER_OPTS"))), args...)
	if err := s.parse(flags, withTwoDashes(args, flags), s.tool+"\nLLVM version 14.0.6, as symdrop "+s.Version+" speaks it"); err != nil {
		return err
	}
	if !slices.Contains([]string{"LLVM", "GNU", "JSON"}, z.style) {
		return fmt.Errorf("--output-style=%s: choose LLVM, GNU or JSON", z.style)
	}
	if z.spell = func(name string) string { return name }; z.demangle {
		z.spell = remembering(demangleAsLLVM)
	}
	if flags.NArg() > 0 && z.style == "JSON" {
		z.list = []any{}
		defer func() { z.writeJSON(z.list) }()
	}
	return s.serve(flags.Args(), z.answer)
}

func (z *symbolizer) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet(z.tool, pflag.ContinueOnError)
	// Where flags contradict each other, the last one holds.
	setting := func(name, short, usage string, set func()) {
		flags.BoolFuncP(name, short, usage, func(string) error { set(); return nil })
	}
	flags.StringVarP(&z.object, "obj", "e", "", "look in `FILE`; without it, each request names its own")
	flags.StringVar(&z.object, "exe", "", "")
	flags.StringVar(&z.buildID, "build-id", "", "look in the debug file with this `ID`")
	flags.StringVar(&z.arch, "default-arch", "", "the architecture `NAME` in a universal binary")
	flags.StringVar(&z.style, "output-style", choose(z.isAddr2line, "GNU", "LLVM"), "`STYLE` is LLVM, GNU or JSON")
	flags.StringVarP(&z.functions, "functions", "f", choose(z.isAddr2line, "none", "linkage"), "`KIND` of name: none, short or linkage")
	flags.Lookup("functions").NoOptDefVal = "linkage"
	flags.BoolVarP(&z.inlines, "inlines", "i", !z.isAddr2line, "print the callers of inlined functions too")
	flags.BoolVar(&z.inlines, "inlining", !z.isAddr2line, "")
	setting("no-inlines", "", "print one frame for each address", func() { z.inlines = false })
	flags.BoolVarP(&z.demangle, "demangle", "C", !z.isAddr2line, "demangle names")
	setting("no-demangle", "", "print linkage names", func() { z.demangle = false })
	flags.BoolVarP(&z.addresses, "addresses", "a", false, "print each address before its answer")
	flags.BoolVar(&z.addresses, "print-address", false, "")
	flags.BoolVarP(&z.pretty, "pretty-print", "p", false, "print each frame on one line, or indent JSON")
	flags.BoolVar(&z.verbose, "verbose", false, "print all that is known of each frame")
	setting("basenames", "s", "leave out directories", func() { z.paths = "base" })
	setting("relativenames", "", "leave out the compilation directory", func() { z.paths = "relative" })
	flags.IntVar(&z.contextLines, "print-source-context-lines", 0, "print `N` lines of source around each line")
	flags.BoolVar(&z.relative, "relative-address", false, "addresses count from a PE file's image base")
	flags.Uint64Var(&z.adjustment, "adjust-vma", 0, "subtract `OFFSET` from each address")
	flags.BoolVar(&z.untag, "untag-addresses", !z.isAddr2line, "")
	setting("no-untag-addresses", "", "keep the memory tags in the addresses of symbols", func() { z.untag = false })
	flags.StringArrayVar(&z.debugFolders, "debug-file-directory", nil, "look for .build-id in `DIR`, not in "+systemDebugFolder)
	flags.StringVar(&z.linkFolder, "fallback-debug-path", "", "follow debug links into `DIR`, not into "+systemDebugFolder)
	flags.StringArrayVar(&z.dsymHints, "dsym-hint", nil, "also try the .dSYM bundle at `PATH`")
	flags.StringVar(&z.dwp, "dwp", "", "read split DWARF from `FILE`")
	// Clients of other versions pass these, which change nothing here.
	for _, name := range []string{"dia", "use-symbol-table", "debuginfod", "no-debuginfod", "color"} {
		setting(name, "", "", func() {})
	}
	flags.String("cache-size", "", "")
	return flags
}

// withTwoDashes accepts long flags with one dash, as in pprof's -demangle=false.
func withTwoDashes(args []string, flags *pflag.FlagSet) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "-") && (flags.Lookup(name[1:]) != nil || name == "-help" || name == "-version") {
			args[i] = "-" + arg
		}
	}
	return args
}

// A request is one line of the protocol: [CODE|DATA|FRAME] [[FILE:|BUILDID:]MODULE] ADDRESS.
type request struct {
	verb, module string
	isBuildID    bool
	address      uint64
}

func (z *symbolizer) parseRequest(line string) (r request, ok bool) {
	r = request{verb: "CODE", module: cmp.Or(z.object, z.buildID), isBuildID: z.object == "" && z.buildID != ""}
	if verb, rest, _ := strings.Cut(line, " "); verb != line && (verb == "CODE" || verb == "DATA" || verb == "FRAME") {
		r.verb, line = verb, rest
	}
	if line = strings.TrimLeft(line, " "); r.module == "" {
		line, r.isBuildID = strings.CutPrefix(strings.TrimPrefix(line, "FILE:"), "BUILDID:")
		if !strings.HasPrefix(line, `"`) && !strings.HasPrefix(line, "'") {
			r.module, line, _ = strings.Cut(line, " ")
		} else if r.module, line, ok = strings.Cut(line[1:], line[:1]); !ok {
			return request{}, false
		}
	}
	digits, _, _ := strings.Cut(strings.TrimLeft(line, " "), " ")
	base := 0
	if z.isAddr2line {
		digits, base = strings.TrimPrefix(strings.ToLower(digits), "0x"), 16
	}
	var err error
	r.address, err = strconv.ParseUint(digits, base, 64)
	return r, err == nil && !strings.Contains(digits, "_")
}

func (z *symbolizer) answer(line string) {
	r, ok := z.parseRequest(line)
	if !ok {
		z.printInvalid(r, line)
		return
	}
	m, err := z.moduleOf(r)
	if err != nil && z.style == "JSON" {
		z.printJSON(r, "Error", map[string]string{"Message": err.Error()})
		return
	} else if err != nil {
		z.Note("error reading file " + r.module + ": " + err.Error())
	}
	switch addr := r.address - z.adjustment; r.verb {
	case "DATA":
		z.printData(r, z.data(m, addr))
	case "FRAME":
		z.printNoLocals(r)
	default:
		z.printCode(r, z.frames(m, addr))
	}
}

// moduleOf returns an error only the first time that a module cannot be opened.
func (z *symbolizer) moduleOf(r request) (*llvmModule, error) {
	key := choose(r.isBuildID, "BUILDID:", "") + r.module
	if m, known := z.modules[key]; known {
		return m, nil
	}
	z.modules[key] = nil
	paths, arch := []string{r.module}, z.arch
	if r.isBuildID {
		paths = z.buildIDPaths(r.module)
	} else if at := strings.LastIndexByte(r.module, ':'); at > 1 && !strings.ContainsAny(r.module[at:], `/\`) {
		if _, exists := z.Open(r.module); !exists {
			paths, arch = []string{r.module[:at]}, r.module[at+1:]
		}
	}
	for _, path := range paths {
		if m, err := z.open(path, arch); err == nil {
			z.modules[key] = z.newModule(m)
			return z.modules[key], nil
		} else if !errors.Is(err, errAbsent) {
			return nil, err
		}
	}
	return nil, errAbsent
}
