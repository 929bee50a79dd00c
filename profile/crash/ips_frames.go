package crash

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/internal/build"
)

// readFrames reads an array of frames. A captured stack starts with a return address too.
func (r *ipsReader) readFrames(captured bool) []frame {
	var frames []frame
	for range r.json.Array() {
		f := r.readFrame()
		if r.json.Err() != nil {
			break
		}
		f.isReturn = captured || len(frames) > 0
		if n := len(frames); n > 0 && frames[n-1].isInlined() && frames[n-1].address == f.address && frames[n-1].number == f.number {
			f.isReturn = frames[n-1].isReturn
			frames[n-1].absorb(f)
		} else {
			frames = append(frames, f)
		}
		if err := r.admit(len(frames)); err != nil {
			r.json.Fail(err)
		}
	}
	return frames
}

// readFrame keeps as they are the members that symbols do not replace.
func (r *ipsReader) readFrame() frame {
	f := frame{form: &ips, number: unnumbered, kind: profile.RelativeAddress}
	start := int(r.json.Offset())
	kept := []string{"{"}
	var known call
	for key := range r.json.Object() {
		switch string(key) {
		case "symbol":
			known.name = r.json.String()
		case "sourceFile":
			known.file = r.json.String()
		case "sourceLine":
			known.line = uint32(r.json.Uint())
		case "inline":
			known.inlined = string(r.json.Raw()) == "true"
		case "symbolLocation":
			f.givenOffset = build.GivenOffset(r.json.Uint())
		case "guessed":
			if string(r.json.Raw()) == "true" {
				known.flags = profile.GuessedName
			}
		default:
			value := string(r.json.Raw())
			kept = append(kept, `"`, escapeJSON(string(key)), `":`, value, ",")
			f.takeMember(string(key), value)
		}
	}
	if known.name != "" {
		f.known = []call{known}
	}
	f.span = profile.Span{Start: start, End: int(r.json.Offset()), Before: strings.Join(kept, ""), After: "}", Separator: ","}
	return f
}

func (f *frame) takeMember(key, value string) {
	number, ok := parseDecimal(value)
	if ok && key == "imageOffset" {
		f.address = number
	} else if ok && key == "imageIndex" {
		f.number = frameNumber(number)
	}
}

// readQuotedFrames reads a string that holds a backtrace in the form of a text report.
func (r *ipsReader) readQuotedFrames() []frame {
	const newline = `\n`
	quoted := string(r.json.Raw())
	if !strings.HasPrefix(quoted, `"`) {
		return nil
	}
	var frames []frame
	start := int(r.json.Offset()) - len(quoted) + 1
	for escaped := range strings.SplitSeq(quoted[1:len(quoted)-1], newline) {
		text, err := jsontext.AppendUnquote(nil, `"`+escaped+`"`)
		if f, ok := parseApple(string(text)); ok && err == nil {
			f.form = &apple
			f.span = profile.Span{
				Start: start, End: start + len(escaped), Separator: newline, Quoted: true,
				Before: escapeJSON(f.span.Before), After: escapeJSON(f.span.After),
			}
			if n := len(frames); n > 0 && isInlinedInto(&frames[n-1], &f) {
				frames[n-1].absorb(f)
			} else {
				frames = append(frames, f)
			}
			if err := r.admit(len(frames)); err != nil {
				r.json.Fail(err)
				break
			}
		}
		start += len(escaped) + len(newline)
	}
	return frames
}
