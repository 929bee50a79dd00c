package standin

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/symdrop/symdrop/symtab/verbatim"
)

// An addr2line is one run of GNU addr2line.
type addr2line struct {
	*session
	addresses, functions, inlines, pretty, basenames bool
	spell                                            func(name string) string

	*gnuModule
	// section is the one that -j names, or nil.
	section *verbatim.Section
}

func runAddr2line(s *session, args []string) error {
	a := addr2line{session: s, spell: func(name string) string { return name }}
	flags := pflag.NewFlagSet(s.tool, pflag.ContinueOnError)
	path := flags.StringP("exe", "e", "a.out", "look in `FILE`")
	section := flags.StringP("section", "j", "", "read offsets in the section `NAME`, not addresses")
	style := flags.StringP("demangle", "C", "none", "demangle names, unless `STYLE` is none")
	flags.Lookup("demangle").NoOptDefVal = "auto"
	flags.BoolVarP(&a.addresses, "addresses", "a", false, "print each address before its answer")
	flags.BoolVarP(&a.functions, "functions", "f", false, "print the names of functions")
	flags.BoolVarP(&a.inlines, "inlines", "i", false, "print the callers of inlined functions too")
	flags.BoolVarP(&a.pretty, "pretty-print", "p", false, "print each frame on one line")
	flags.BoolVarP(&a.basenames, "basenames", "s", false, "leave out directories")
	flags.StringP("target", "b", "", "")
	flags.BoolP("recurse-limit", "R", false, "")
	flags.BoolP("no-recurse-limit", "r", false, "")
	flags.Bool("recursion-limit", false, "")
	flags.Bool("no-recursion-limit", false, "")
	if err := s.parse(flags, withFullNames(args, flags), "GNU addr2line (symdrop "+s.Version+") 2.40"); err != nil {
		return err
	}
	if *style != "none" {
		a.spell = remembering(demangleAsGNU)
	}
	m, err := (&search{session: s}).open(*path, hostArch)
	if err != nil {
		return fmt.Errorf("%s: %w", *path, err)
	}
	a.gnuModule = newGNUModule(s, m)
	if *section != "" {
		at := slices.IndexFunc(m.binary.Sections, func(s verbatim.Section) bool { return s.Name == *section })
		if at < 0 {
			return fmt.Errorf("%s: cannot find section %s", *path, *section)
		}
		a.section = &m.binary.Sections[at]
	}
	return s.serve(flags.Args(), a.answer)
}

// withFullNames completes each long flag that is cut short but not ambiguous, as getopt_long does.
func withFullNames(args []string, flags *pflag.FlagSet) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		var full []string
		flags.VisitAll(func(f *pflag.Flag) {
			if len(name) > 2 && strings.HasPrefix("--"+f.Name, name) {
				full = append(full, "--"+f.Name)
			}
		})
		if len(full) == 1 {
			args[i] = full[0] + arg[len(name):]
		}
	}
	return args
}

// addressIn reads a hex number or SYMBOL+OFFSET. Anything else is address 0, which is how perf's "," works.
func (a *addr2line) addressIn(request string) uint64 {
	request = strings.TrimSpace(request)
	name, offset, hasOffset := strings.Cut(request, "+")
	if request == "" || unicode.IsDigit(rune(request[0])) || isHexDigit(rune(request[0])) && !hasOffset {
		return leadingNumber(request, 16)
	}
	name, _, _ = strings.Cut(name, " ")
	if start, ok := a.addressOf(name); ok {
		return start + leadingNumber(strings.TrimSpace(offset), 0)
	}
	return 0
}

func isHexDigit(r rune) bool { return unicode.Is(unicode.ASCII_Hex_Digit, r) }

// leadingNumber is C's strtoull for base 16, or 0 to go by the prefix.
func leadingNumber(text string, base int) uint64 {
	text, isHex := strings.CutPrefix(strings.ToLower(text), "0x")
	digits := "0123456789abcdef"
	if base == 0 && !isHex {
		digits = choose(strings.HasPrefix(text, "0"), digits[:8], digits[:10])
	}
	// No digits give 0 and too many the largest number, as in C.
	number, _ := strconv.ParseUint(text[:len(text)-len(strings.TrimLeft(text, digits))], len(digits), 64)
	return number
}

func (a *addr2line) answer(request string) {
	addr := a.addressIn(request)
	if a.is32Bit {
		addr &= math.MaxUint32
	}
	if a.addresses {
		fmt.Fprintf(a.out, "0x%0*x%s", choose(a.is32Bit, 8, 16), addr, choose(a.pretty, ": ", "\n"))
	}
	var frames []frame
	if a.section == nil {
		frames = a.frames(addr)
	} else {
		frames = a.framesIn(a.section, addr)
	}
	if len(frames) == 0 {
		a.write(choose(a.functions, choose(a.pretty, "?? ", "??\n"), ""), "??:0\n")
	}
	for i, f := range frames {
		if i > 0 && !a.inlines {
			break
		} else if i > 0 && a.pretty {
			a.write(" (inlined by) ")
		}
		if a.functions {
			a.write(cmp.Or(a.spell(f.name), "??"), choose(a.pretty, " at ", "\n"))
		}
		if a.basenames {
			f.file = baseName(f.file)
		}
		a.write(choose(f.file == "" && !f.hasEmptyFile, "??", f.file), ":")
		if f.line == 0 {
			a.write("?\n")
		} else {
			// addr2line repeats the innermost frame's discriminator for its callers.
			a.write(number(f.line), discriminatorNote(frames[0].discriminator), "\n")
		}
	}
}

func number(n uint32) string { return strconv.FormatUint(uint64(n), 10) }

func discriminatorNote(discriminator uint32) string {
	if discriminator == 0 {
		return ""
	}
	return " (discriminator " + number(discriminator) + ")"
}
