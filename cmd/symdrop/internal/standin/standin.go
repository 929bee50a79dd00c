// Package standin speaks the flags, output and pipe protocols of GNU addr2line 2.40 and llvm-symbolizer 14.
package standin

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/symdrop/symdrop/symtab/input"
)

// A Host is what a tool needs of the program that runs it.
type Host struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Open returns the regular file at a path, if there is one.
	Open    func(path string) (input.File, bool)
	Version string
}

// A Tool is a program that symdrop can stand in for.
type Tool struct {
	Name, Summary string
	run           func(*session, []string) error
}

// Tools lists a name before any that it ends with.
var Tools = []Tool{
	{"llvm-symbolizer", "Stand in for llvm-symbolizer, also when started under that name", runSymbolizer},
	{"llvm-addr2line", "Stand in for llvm-addr2line, also when started under that name", runSymbolizer},
	{"addr2line", "Stand in for GNU addr2line, also when started under that name", runAddr2line},
}

// Named returns the tool that a program's path stands for. The name may have a target before it and a
// version or an extension after it, as aarch64-linux-gnu-addr2line and llvm-symbolizer-14.exe have.
func Named(program string) (Tool, bool) {
	name := strings.ToLower(filepath.Base(program))
	at := slices.IndexFunc(Tools, func(tool Tool) bool { return strings.Contains(name, tool.Name) })
	if at < 0 {
		return Tool{}, false
	}
	return Tools[at], true
}

// Run returns the exit code, which is 1 for every failure, as with the tools themselves.
func (t Tool) Run(host Host, args []string) int {
	s := &session{Host: host, tool: t.Name, out: bufio.NewWriterSize(host.Stdout, 64<<10), told: map[string]bool{}}
	err := t.run(s, withResponseFiles(args))
	if errors.Is(err, pflag.ErrHelp) {
		err = nil
	}
	if err = errors.Join(err, s.out.Flush()); err != nil {
		s.Note(err.Error())
		return 1
	}
	return 0
}

// withResponseFiles replaces each @FILE with the words in that file.
func withResponseFiles(args []string) (words []string) {
	for _, arg := range args {
		if path, ok := strings.CutPrefix(arg, "@"); ok {
			if text, err := os.ReadFile(path); err == nil {
				words = append(words, splitWords(string(text))...)
				continue
			}
		}
		words = append(words, arg)
	}
	return words
}

// splitWords splits at the white space outside quotes, and drops the quotes.
func splitWords(text string) []string {
	var quote rune
	return strings.FieldsFunc(strings.Map(func(r rune) rune {
		switch {
		case quote == 0 && (r == '"' || r == '\''), r == quote:
			quote ^= r
			return -1
		case quote == 0 && strings.ContainsRune(" \t\r\n", r):
			return 0
		}
		return r
	}, text), func(r rune) bool { return r == 0 })
}

// A session is one run of a tool.
type session struct {
	Host
	tool string
	// out keeps any error until it is flushed.
	out  *bufio.Writer
	told map[string]bool
}

// Note writes a message to stderr, once. Some clients never read that pipe, and it must not fill up.
func (s *session) Note(message string) {
	const mostMessages, mostBytes = 20, 1000
	if !s.told[message] && len(s.told) < mostMessages {
		s.told[message] = true
		fmt.Fprintf(s.Stderr, "%s: %s\n", s.tool, message[:min(len(message), mostBytes)])
	}
}

func (s *session) write(parts ...string) {
	for _, part := range parts {
		_, _ = s.out.WriteString(part)
	}
}

// parse reads the flags. After --help or --version it returns pflag.ErrHelp.
func (s *session) parse(flags *pflag.FlagSet, args []string, banner string) error {
	help := flags.BoolP("help", "h", false, "print this list")
	version := flags.BoolP("version", "v", false, "print the version")
	flags.BoolVarP(version, "Version", "V", false, "")
	flags.VisitAll(func(f *pflag.Flag) { f.Hidden = f.Usage == "" })
	switch err := flags.Parse(args); {
	case err != nil:
		return fmt.Errorf("%w. Run '%s --help' for usage", err, s.tool)
	case *help:
		s.write("Usage: ", s.tool, " [flags] [ADDRESS...]\nWith no address, answer each line of stdin.\n\n", flags.FlagUsages())
	case *version:
		s.write(banner, "\n")
	default:
		return nil
	}
	return pflag.ErrHelp
}

// Read flushes the answers before it waits for more requests. So a client that waits for an answer has it at
// once, and a file of requests costs few writes.
func (s *session) Read(p []byte) (int, error) {
	if err := s.out.Flush(); err != nil {
		return 0, err
	}
	return s.Stdin.Read(p)
}

// serve answers each of the arguments or, if there are none, each line of stdin.
func (s *session) serve(args []string, answer func(request string)) error {
	for _, arg := range args {
		answer(arg)
	}
	if len(args) > 0 {
		return nil
	}
	const longestLine = 64 << 10
	lines := bufio.NewReaderSize(s, longestLine)
	for {
		start, isCut, err := lines.ReadLine()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		request := strings.TrimPrefix(string(start), "\ufeff")
		for isCut {
			_, isCut, _ = lines.ReadLine() // The rest is dropped, and an error comes again.
		}
		answer(request)
	}
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
