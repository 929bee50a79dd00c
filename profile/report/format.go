// Package report holds both ends of the viewer's data: the columns that the viewer draws from,
// and the saved HTML report, which is the viewer with those columns inside it.
package report

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/symtab/input"
)

// These agree with web/viewer/model/report_file.ts. Each block holds base64: the view as JSON,
// and a profile as gzipped columns.
const (
	signature    = `<meta name="generator" content="symdrop report">`
	placeholder  = "<!--symdrop:data-->"
	profileBlock = "symdrop-profile"
	baseBlock    = "symdrop-baseline"
	viewBlock    = "symdrop-view"
	// maxSize leaves room to work in a WebAssembly heap.
	maxSize = 1 << 30
)

// Format reads a saved report back, with its names, its account of the modules and its baseline.
var Format = profile.Format{Name: "symdrop report", Sniff: sniff, Read: read}

// Export is the HTML report. It can be written only with the viewer's template: see ExportWith.
var Export = ExportWith(nil)

// ExportWith returns Export for the template that the web build makes.
func ExportWith(template []byte) profile.Export {
	return profile.Export{
		Name:       "html",
		Extensions: []string{".html", ".htm"},
		MediaType:  "text/html",
		Write:      func(w io.Writer, p *profile.Profile) error { return write(w, p, template) },
	}
}

func opening(block string) string { return `<script type="text/plain" id="` + block + `">` }

func write(w io.Writer, p *profile.Profile, template []byte) error {
	// The viewer's own script, which comes first, spells the placeholder too.
	at := bytes.LastIndex(template, []byte(placeholder))
	if at < 0 {
		return errors.New("an HTML report needs the viewer, and this symdrop was built without it: run `npm run build`, then build symdrop again")
	}
	if _, err := w.Write(template[:at]); err != nil {
		return err
	}
	if err := writeBlock(w, profileBlock, p); err != nil {
		return err
	}
	if p.Baseline != nil {
		if err := writeBlock(w, baseBlock, p.Baseline); err != nil {
			return err
		}
	}
	_, err := w.Write(template[at+len(placeholder):])
	return err
}

func writeBlock(w io.Writer, block string, p *profile.Profile) error {
	if _, err := io.WriteString(w, "\n"+opening(block)); err != nil {
		return err
	}
	encoded := base64.NewEncoder(base64.StdEncoding, w)
	packed := gzip.NewWriter(encoded)
	if err := Encode(packed, p); err != nil {
		return err
	}
	if err := errors.Join(packed.Close(), encoded.Close()); err != nil {
		return err
	}
	_, err := io.WriteString(w, "</script>")
	return err
}

// sniff wants the doctype to begin a line, which it does not in a source file that quotes a report.
func sniff(head input.Head) bool {
	start := append([]byte("\n"), head.Text[:min(len(head.Text), 2048)]...)
	return bytes.Contains(start, []byte("\n<!doctype html>")) && bytes.Contains(start, []byte(signature))
}

func read(file input.File, _ input.Settings) (*profile.Profile, error) {
	page, err := readAll(file)
	if err != nil {
		return nil, err
	}
	p, err := readBlock(page, profileBlock)
	if err != nil {
		return nil, err
	}
	// Messages call the file a report, whatever it was made from.
	p.Format = ""
	warnOfCutStacks(p)
	if encoded, found := findBlock(page, viewBlock); found {
		if view, err := base64.StdEncoding.AppendDecode(nil, encoded); err == nil {
			p.Carried = savedView(view)
		}
	}
	if _, opened := afterOpening(page, baseBlock); opened {
		if p.Baseline, err = readBlock(page, baseBlock); err != nil {
			p.Warnings = append(p.Warnings, fmt.Sprintf("its baseline is left out: %v", err))
		}
	}
	return p, nil
}

// warnOfCutStacks corrects the saved advice to add a binary for its unwind rules, which cannot help a report.
func warnOfCutStacks(p *profile.Profile) {
	const advice = "a report holds no stack memory, so those stacks stay cut: give the binaries with the original recording"
	lacksRules := func(warning string) bool { return strings.Contains(warning, "has unwind information") }
	if slices.ContainsFunc(p.Warnings, lacksRules) && !slices.Contains(p.Warnings, advice) {
		p.Warnings = append(p.Warnings, advice)
	}
}

func readBlock(page []byte, block string) (*profile.Profile, error) {
	encoded, found := findBlock(page, block)
	if !found {
		return nil, fmt.Errorf("it ends after %d bytes without a whole profile: save the report again", len(page))
	}
	data, err := unpack(encoded)
	if err != nil {
		return nil, fmt.Errorf("the profile inside it cannot be unpacked: %w", err)
	}
	return decode(data)
}

// afterOpening takes only a block that begins a line, and so none that the viewer's script spells.
func afterOpening(page []byte, block string) (rest []byte, opened bool) {
	if _, rest, opened = bytes.Cut(page, []byte("\n"+opening(block))); !opened {
		_, rest, opened = bytes.Cut(page, []byte("\r"+opening(block)))
	}
	return rest, opened
}

func findBlock(page []byte, block string) ([]byte, bool) {
	rest, opened := afterOpening(page, block)
	content, _, closed := bytes.Cut(rest, []byte("</script>"))
	return content, opened && closed
}

func unpack(encoded []byte) ([]byte, error) {
	packed, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil {
		return nil, err
	}
	return readAll(input.Bytes(profileBlock, packed))
}

var errTooLarge = fmt.Errorf("a report is %w of 1 GiB", input.ErrLimit)

// readAll returns a file's content, whose size is known before any room is made for it.
func readAll(stored input.File) ([]byte, error) {
	file, err := stored.Unpacked()
	if err != nil {
		return nil, err
	}
	if file.Size > maxSize {
		return nil, errTooLarge
	}
	if err := input.CheckExpansion(uint64(stored.Size), uint64(file.Size)); err != nil {
		return nil, err
	}
	data := bytes.NewBuffer(make([]byte, 0, file.Size+bytes.MinRead))
	_, err = data.ReadFrom(file.Text())
	return data.Bytes(), err
}
