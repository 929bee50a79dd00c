package folded

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/profile/internal/salvage"
	"github.com/symdrop/symdrop/profile/internal/tally"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// promptLines is how many lines of other text may stand above the first stack.
const promptLines = 2

// cutCount splits a line at its last blank. The count may have a fraction, and a sign in a difference.
// The stack is empty for samples that had no frames, which py-spy writes as a blank and a count.
func cutCount(line []byte) (stack, count []byte, ok bool) {
	line = bytes.TrimRightFunc(line, unicode.IsSpace)
	blank := bytes.LastIndexAny(line, " \t")
	if blank < 0 {
		return nil, nil, false
	}
	stack, count = bytes.TrimSpace(line[:blank]), line[blank+1:]
	whole, fraction, _ := bytes.Cut(bytes.TrimPrefix(count, []byte("-")), []byte("."))
	return stack, count, len(whole) > 0 && isDigits(whole) && isDigits(fraction)
}

// isCommand recognises a shell's prompt and what was typed there, which may well end in a number.
func isCommand(line string) bool {
	if prompt, _, ok := strings.Cut(line, ">"); ok && (strings.HasPrefix(prompt, "PS ") || strings.Contains(prompt, `:\`)) {
		return true
	}
	return slices.ContainsFunc([]string{"$ ", "# ", "% ", "❯ ", "➜ "}, func(mark string) bool {
		prompt, _, ok := strings.Cut(line, mark)
		return ok && (prompt == "" || strings.ContainsAny(prompt, "@~/)") || strings.Contains(prompt, "sh-"))
	})
}

func isDigits(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c-'0' > 9 })
}

// isNested reports whether a semicolon joins two frames, and does not end a statement.
func isNested(stack []byte) bool {
	_, callee, ok := bytes.Cut(stack, []byte(";"))
	return ok && len(callee) > 0 && callee[0] > ' '
}

func sniff(head input.Head) bool {
	named := slices.Contains(extensions, strings.ToLower(path.Ext(head.File.Base())))
	var stacks, nested, above, stray int
	var last []byte
	for line := range head.Lines() {
		stack, _, ok := cutCount(line)
		switch last = nil; {
		case ok && len(stack) == 0 && !named:
			// An indented number is as likely in other text, so it counts neither way.
		case ok:
			if stacks++; isNested(stack) {
				nested++
			}
		case line[0] == '#':
		case stacks == 0:
			above++
		default:
			stray++
		}
		if !ok {
			last = line
		}
		if above > promptLines {
			return false
		}
	}
	if last != nil && bytes.HasSuffix(head.Text, last) {
		// The head ends inside this line, which may be one very deep stack.
		if stray = max(stray-1, 0); stacks == 0 {
			return named && isNested(last)
		}
	}
	if named {
		return stacks > stray
	}
	return nested > 0 && stacks >= above && 20*stray <= stacks && bytes.IndexByte(head.Text, 0) < 0
}

type reader struct {
	*build.Builder
	space   profile.SpaceID
	frames  map[string]profile.FrameID
	rounder tally.Rounder
}

func read(file input.File, _ input.Settings) (*profile.Profile, error) {
	r := &reader{Builder: build.New(build.Count), frames: map[string]profile.FrameID{}}
	thread := r.Thread(profile.Thread{Name: "all threads"})
	var skipped, commands salvage.Skipped
	twoCounts := true
	lines := file.Lines()
	for r.Err == nil && lines.Next() {
		line := bytes.TrimSpace(lines.Bytes())
		if bytes.IndexByte(line, '\r') >= 0 {
			return nil, lines.Errorf("it holds a carriage return; save the file with LF or CRLF line ends")
		}
		stack, count, ok := cutCount(lines.Bytes())
		var weight int64
		if ok {
			weight, ok = r.weight(count)
		}
		switch {
		case ok && len(r.P.Samples.Stack) == 0 && !isNested(stack) && isCommand(string(stack)):
			commands.Line(lines.Number(), line)
		case ok:
			r.Sample(r.stack(stack), thread, weight)
			if twoCounts && len(stack) > 0 {
				_, _, twoCounts = cutCount(stack)
			}
			if lines.Cut() {
				r.Warnf("line %d has no line end, so the file may be cut short", lines.Number())
			}
		case len(line) == 0 || line[0] == '#':
		case len(r.P.Samples.Stack) > 0 || isNested(line) || isDigits(line) || lines.Cut():
			skipped.Line(lines.Number(), line)
		}
	}
	const noCount = "that should be a stack, a blank and a count"
	damage := lines.Err()
	if len(r.P.Samples.Stack) == 0 {
		damage = cmp.Or(damage, skipped.Err("line", noCount), lines.Errorf("the file ends before any stack"))
	}
	skipped.Warn(r.Builder, "line", noCount)
	commands.Warn(r.Builder, "line", "taken for a command or a comment, and not for a stack with its count")
	if twoCounts && len(r.P.Samples.Stack) > 1 && len(r.frames) > 0 {
		r.Warnf("every line ends in two numbers, as in a differential file, and the first was taken as part of a name; to compare profiles, give both")
	}
	return salvage.Finish(r.Builder, damage)
}

func (r *reader) weight(count []byte) (int64, bool) {
	if bytes.IndexByte(count, '.') < 0 {
		return build.ParseWeight(count)
	}
	exact, err := strconv.ParseFloat(string(count), 64)
	weight := r.rounder.Round(exact)
	if r.rounder != 0 {
		r.Warnf("counts with fractions are rounded to whole numbers, keeping their total; scale them up to see small ones")
	}
	return weight, err == nil
}

func (r *reader) stack(names []byte) (stack profile.StackID) {
	if string(names) == noStack {
		return 0
	}
	for name := range bytes.SplitSeq(names, []byte(";")) {
		if len(name) == 0 {
			continue
		}
		frame, ok := r.frames[string(name)]
		if !ok {
			frame = r.frame(string(name))
			r.frames[string(name)] = frame
		}
		stack = r.Stack(stack, frame)
	}
	return stack
}

// frame keeps a bare address as one, so that a JIT map or a memory map can name it. The format does
// not say whether callers were stepped back, so they are taken as they are.
func (r *reader) frame(name string) profile.FrameID {
	address, ok := input.Hex(name)
	if !ok || len(name) < 3 || name[1]|0x20 != 'x' {
		return r.namedFrame(name)
	}
	if r.space == 0 {
		r.space = r.Space(profile.Space{})
	}
	return r.Frame(profile.Frame{Kind: profile.ProcessAddress, Address: address, Space: r.space})
}

func (r *reader) namedFrame(name string) profile.FrameID {
	function := profile.Func{Name: r.String(symtab.Demangle(name))}
	if printed := r.String(name); printed != function.Name {
		function.Linkage = printed
	}
	return r.Frame(profile.Frame{Site: r.Site(profile.Site{Func: r.Func(function)})})
}
