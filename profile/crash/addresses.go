package crash

import (
	"fmt"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

const (
	loadAddressSetting = "load-address"
	returnsSetting     = "return-addresses"
)

var bare = form{style: appendedStyle}

// parseLoadAddress reads a line such as "load address: 0x1000" or "# base=1000".
func parseLoadAddress(text string) (uint64, bool) {
	text = strings.Trim(strings.ToLower(text), blanks+"#")
	number := strings.LastIndexAny(text, blanks+":=") + 1
	label := strings.Join(strings.FieldsFunc(text[:number], func(r rune) bool { return strings.ContainsRune(blanks+":=_-", r) }), "")
	address, ok := input.Hex(text[number:])
	return address, ok && (label == "loadaddress" || label == "base" || label == "baseaddress")
}

// splitAddresses returns the words of a line that holds only addresses, and what an earlier
// run appended to them.
func splitAddresses(text string) (words []string, named string) {
	text, named, _ = strings.Cut(text, " in ")
	words = strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r,;[]()", r) })
	for _, word := range words {
		if _, ok := input.Hex(word); !ok {
			return nil, ""
		}
	}
	return words, named
}

// sniffAddresses allows two lines above the list and one below, for a prompt or a title, and wants the
// numbers to be hex beyond doubt.
func sniffAddresses(head input.Head) bool {
	const shortestBare, mostAbove = 4, 2
	above, ended, hex := 0, false, false
	for raw := range head.Lines() {
		text := strings.TrimSpace(string(raw))
		words, _ := splitAddresses(text)
		if ended {
			return false
		}
		if above++; len(words) > 0 {
			above = mostAbove
		} else if above > mostAbove && text[0] != '#' {
			_, isLoad := parseLoadAddress(text)
			if ended = !isLoad; ended && !isPrompt(text) && !strings.EqualFold(text, "0x") {
				return false
			}
		}
		for _, word := range words {
			if !hasHexPrefix(word) && len(word) < shortestBare {
				return false
			}
			hex = hex || isSurelyHex(word)
		}
	}
	return hex && mayBeLog(head)
}

func isPrompt(text string) bool { return strings.ContainsAny(text[len(text)-1:], "$%>#") }

// isSurelyHex tells an address from a decimal number and from a word such as "face".
func isSurelyHex(word string) bool {
	const narrowestPadded = 8
	isMixed := strings.ContainsAny(word, decimalDigits) && strings.Trim(word, decimalDigits) != ""
	return isMixed || word[0] == '0' && len(word) >= narrowestPadded
}

// An addressList is the state of reading a bare list, which is one stack.
type addressList struct {
	*document
	load    uint64
	hasLoad bool
	returns string
}

func readAddresses(f input.File, settings input.Settings) (*profile.Profile, error) {
	d, err := load(f)
	if err != nil {
		return nil, err
	}
	d.reports, d.arch = []*report{{}}, symtab.Arch(settings[archSetting.Name])
	list := addressList{document: d, returns: settings[returnsSetting]}
	if r := list.returns; r != "" && r != "none" && r != "callers" && r != "all" {
		return nil, fmt.Errorf("%s is %q; give none, callers or all", returnsSetting, r)
	}
	given := strings.TrimSpace(settings[loadAddressSetting])
	if list.load, list.hasLoad = input.Hex(given); given != "" && !list.hasLoad {
		return nil, fmt.Errorf("%s is %q; give a hex address, such as 0x104a58000", loadAddressSetting, given)
	}
	for l := range d.lines() {
		if words, named := splitAddresses(l.text); len(words) > 0 {
			if err := list.addLine(l, words, named); err != nil {
				return nil, fmt.Errorf("line %d: %w", l.number, err)
			}
			if l.end == len(d.text) && named == "" && strings.HasSuffix(l.text, words[len(words)-1]) {
				d.warnOfOpenAddress(l)
			}
		} else if address, ok := parseLoadAddress(l.text); ok && given == "" {
			list.load, list.hasLoad = address, true
		}
	}
	p, err := d.finish(d.heldStacks)
	if err == nil {
		p.Crash.Crashed = -1
	}
	return p, err
}

func (list *addressList) addLine(l line, words []string, named string) error {
	for _, word := range words {
		if err := list.admit(1); err != nil {
			return err
		}
		f := frame{form: &bare, kind: profile.LinkAddress, module: anyModule}
		f.pc, _ = input.Hex(word)
		f.address = f.pc - list.load
		if list.hasLoad {
			f.kind = profile.RelativeAddress
		}
		// Linkers put code below 1 TiB, and only a kernel's in the upper half.
		if !list.hasLoad && f.pc >= 1<<40 && f.pc < 1<<63 {
			f.module = profile.Module{}
			list.b.Warnf("a running process's addresses are named only with a line \"load address: 0x…\", a copy of its /proc/PID/maps or its JIT map")
		}
		if f.pc < list.load {
			f.module = profile.Module{}
			list.b.Warnf("some addresses lie below the load address, %#x, and stay unknown", list.load)
		}
		// In square brackets, it is how glibc prints a static program's backtrace.
		f.isReturn = list.returns == "all" || list.returns == "callers" && len(list.stacks) > 0 ||
			list.returns == "" && len(words) == 1 && strings.Contains(l.text, "["+word+"]")
		f.span = spanBelow(l, word)
		if len(words) == 1 {
			before := strings.TrimSuffix(l.text, " in "+named)
			f.span, f.known = profile.Span{Start: l.start, End: l.end, Separator: l.ending, Before: before}, parseCall(named)
		}
		list.add(f)
	}
	return nil
}

func (list *addressList) add(f frame) {
	if len(list.stacks) > 0 {
		open := list.stacks[len(list.stacks)-1]
		last := &open.frames[len(open.frames)-1]
		if isInlinedInto(last, &f) {
			last.absorb(f)
			return
		}
		// A list may be longer than any stack.
		if len(open.frames) < build.MaxStackDepth {
			open.frames = append(open.frames, f)
			return
		}
	}
	list.stacks = append(list.stacks, &stack{thread: thread{Thread: profile.Thread{Name: "addresses"}}, report: list.reports[0], frames: []frame{f}})
}
