// Package crash reads backtraces from text and prints the same text with its frames resolved.
// Each stack is one sample. One scanner reads all text; each producer's form is described in a file of its own.
package crash

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// Format is any text that holds backtraces, whatever else is around them.
var Format = profile.Format{Name: "crash text", Sniff: sniff, Read: read, Settings: []input.Setting{archSetting}}

// LogFormat is Format for a long log whose crash lies past its head, or whose frames name no module.
// Its Sniff reads on through the file, so it should be asked last.
var LogFormat = profile.Format{Name: Format.Name, Sniff: sniffLog, Read: read, Settings: Format.Settings}

// AddressesFormat is a text that holds nothing but addresses in one module.
var AddressesFormat = profile.Format{
	Name:  "list of addresses",
	Sniff: sniffAddresses,
	Read:  readAddresses,
	Settings: []input.Setting{
		{Name: loadAddressSetting, Help: "Where the module was loaded, in hex. Without it the addresses are link-time addresses."},
		{Name: returnsSetting, Help: "Which addresses are return addresses: none (the default), callers (all but the first) or all."},
		archSetting,
	},
}

var archSetting = input.Setting{Name: "arch", Help: "Which slice of a universal file to use where the text does not say, such as arm64 or x86_64."}

// Export writes crash text again, with names, lines and inlined calls added to its frames.
var Export = profile.Export{
	Name:       exportName,
	Extensions: []string{".txt", ".log", ".crash", ".ips"},
	MediaType:  "text/plain; charset=utf-8",
	Applies:    func(p *profile.Profile) bool { return p.Crash != nil || ownReprint(p) != nil },
	Write: func(w io.Writer, p *profile.Profile) error {
		if p.Crash != nil && p.Crash.Text == "" {
			return writeDump(w, p)
		} else if p.Crash != nil {
			return reprint(w, p.Crash, p)
		} else if write := ownReprint(p); write != nil {
			return write(w, p)
		}
		return errors.New("only crash text can be written as text; choose another format")
	},
}

const (
	exportName = "text"
	// maxText is low beside the limit on profiles because the text is kept, to print it again.
	maxText = 256 << 20
	maxLine = 16 << 20
	// maxFrames bounds memory, since a frame takes a hundred times as much as its shortest text.
	maxFrames = 1_000_000
)

func read(f input.File, settings input.Settings) (*profile.Profile, error) {
	d, err := load(f)
	if err != nil {
		return nil, err
	}
	d.arch = symtab.Arch(settings[archSetting.Name])
	if start, ok := findIPS(d.text); ok {
		d.scanIPS(start)
		return d.finish(d.heldStacks)
	}
	p, err := d.finish(d.scanLines)
	if errors.Is(err, errNoFrames) && isBarePanic(d.text) {
		return nil, errBarePanic
	} else if errors.Is(err, errNoFrames) {
		d.readGenerically()
		return d.finish(d.scanLines)
	}
	return p, err
}

var errTooLong = fmt.Errorf("the text is %w of 256 MiB; keep only the part with the crash", input.ErrLimit)

// load reads the whole text. Damage to a compressed file costs only what follows it.
func load(f input.File) (*document, error) {
	size := f.Size
	if f.Compressed() {
		var err error
		if size, err = io.CopyN(io.Discard, f.Stream(), maxText+1); errors.Is(err, input.ErrLimit) {
			return nil, err
		}
	}
	if size > maxText {
		return nil, errTooLong
	}
	var text strings.Builder
	text.Grow(int(size))
	size, err := io.Copy(&text, io.LimitReader(f.Text(), maxText+1))
	if size > maxText {
		return nil, errTooLong
	}
	d := newDocument(text.String())
	d.damage = err
	return d, nil
}
