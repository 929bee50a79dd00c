package crash

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/jsonscan"
	"github.com/symdrop/symdrop/symtab"
)

// ips adds to a frame the members that Apple's own tools add, so the report stays valid JSON.
var ips = form{style: ipsStyle}

func renderIPS(a answer) string {
	members := `"symbol":"` + escapeJSON(a.name) + `"` + a.offsetAfter(`,"symbolLocation":`)
	if a.file != "" {
		members += `,"sourceFile":"` + escapeJSON(a.file) + `","sourceLine":` + strconv.FormatUint(uint64(a.line), 10)
	}
	if a.inlined {
		members += `,"inline":true`
	}
	if a.isGuessed() {
		members += `,"guessed":true`
	}
	return members
}

func escapeJSON(text string) string {
	// The only error is for invalid UTF-8, which is replaced.
	quoted, _ := jsontext.AppendQuote(nil, text)
	return string(quoted[1 : len(quoted)-1])
}

// findIPS returns where the JSON of an .ips report starts: a line of summary, then the report.
// Until iOS 15 the report after that line was plain text, and its type was not 309.
func findIPS(text string) (start int, ok bool) {
	const mostLinesAbove = 3
	above := 0
	for whole := range strings.Lines(text) {
		switch trimmed := strings.TrimSpace(whole); {
		case strings.HasPrefix(trimmed, "{"):
			return start, strings.Contains(whole, `"bug_type":"309"`) ||
				strings.Contains(text, `"imageOffset"`) && strings.Contains(text, `"imageIndex"`) && strings.Contains(text, `"procName"`)
		case above == mostLinesAbove:
			return 0, false
		case trimmed != "":
			above++
		}
		start += len(whole)
	}
	return 0, false
}

type ipsReader struct {
	*document
	json   *jsonscan.Scanner
	report *report
	// images are in the report's order, by which frames refer to them.
	images  []profile.Module
	process profile.Thread
}

func (d *document) scanIPS(start int) {
	// Blanks stand for the lines above the JSON, so that offsets are those of the text.
	r := ipsReader{document: d, json: jsonscan.Bytes([]byte(strings.Repeat(" ", start) + d.text[start:])), report: &report{}}
	d.reports = []*report{r.report}
	r.readDocument()
	if len(d.stacks) == 0 {
		// That was the line of summary.
		r.readDocument()
	}
	if err := r.json.Err(); errors.Is(err, jsonscan.ErrCut) {
		d.damage = fmt.Errorf("%w; copy the whole report, since its list of images comes last", err)
	} else if err != nil {
		d.damage = err
	}
	for _, s := range d.stacks {
		s.thread.Process, s.thread.PID = r.process.Process, r.process.PID
		for i := range s.frames {
			r.findImage(&s.frames[i])
		}
	}
}

func (r *ipsReader) readDocument() {
	for key := range r.json.Object() {
		switch string(key) {
		case "procName":
			r.process.Process = r.json.String()
		case "pid":
			r.process.PID = int64(r.json.Uint())
		case "cpuType":
			r.report.arch = symtab.Arch(r.json.String())
		case "exception":
			r.report.fault = findReason(ipsException + string(r.json.Raw()))
		case "threads":
			for index := range r.json.Array() {
				r.readThread(index)
			}
		case "lastExceptionBacktrace":
			r.addStack(profile.Thread{Name: "Last Exception Backtrace"}, r.readFrames(true))
		case "asiBacktraces":
			for range r.json.Array() {
				r.addStack(profile.Thread{Name: "Application Specific Backtrace"}, r.readQuotedFrames())
			}
		case "usedImages":
			for range r.json.Array() {
				r.readImage()
			}
		}
	}
}

func (r *ipsReader) addStack(named profile.Thread, frames []frame) {
	if len(frames) > 0 {
		r.stacks = append(r.stacks, &stack{thread: thread{Thread: named}, report: r.report, frames: frames})
	}
}

func (r *ipsReader) readThread(index int) {
	thread := profile.Thread{Name: "Thread " + strconv.Itoa(index)}
	var frames []frame
	var name, queue string
	for key := range r.json.Object() {
		switch string(key) {
		case "id":
			thread.TID = int64(r.json.Uint())
		case "triggered":
			if string(r.json.Raw()) == "true" {
				thread.Name += " Crashed"
			}
		case "name":
			name = r.json.String()
		case "queue":
			queue = r.json.String()
		case "frames":
			frames = r.readFrames(false)
		}
	}
	if label := cmp.Or(name, queue); label != "" {
		thread.Name += ": " + label
	}
	r.addStack(thread, frames)
}

func (r *ipsReader) readImage() {
	var image profile.Module
	var size uint64
	for key := range r.json.Object() {
		switch string(key) {
		case "base":
			image.Start = r.json.Uint()
		case "size":
			size = r.json.Uint()
		case "uuid":
			image.ID = parseUUID(r.json.String())
		case "arch":
			image.Arch = symtab.Arch(r.json.String())
		case "path":
			image.Path = r.json.String()
		case "name":
			image.Name = r.json.String()
		}
	}
	image.End, image.Path, image.Arch = image.Start+size, cmp.Or(image.Path, image.Name), cmp.Or(image.Arch, r.report.arch)
	r.images = append(r.images, image)
	if image.Path != "" {
		r.report.images = append(r.report.images, image)
	}
}

// findImage gives a frame the image whose index its number holds. An image with no name
// stands for the memory outside all the others.
func (r *ipsReader) findImage(f *frame) {
	switch {
	case f.form != &ips:
	case f.number >= 0 && f.number < len(r.images):
		f.module = r.images[f.number]
		f.pc = f.module.Start + f.address
	default:
		f.module = profile.Module{Path: "image " + strconv.Itoa(f.number), NoFile: "The report does not list this image."}
	}
}
