package symbolicate

import (
	"cmp"
	"fmt"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/report"
	"github.com/symdrop/symdrop/profile/symbolicate/internal/archive"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

const (
	maxSymbolFile = 16 << 30
	maxProfile    = 4 << 30
)

// A FileKind is the verdict on one file.
type FileKind string

// The verdicts.
const (
	KindProfile FileKind = "profile"
	KindSymbols FileKind = "symbols"
	// KindArchive is a file whose members follow it in the list.
	KindArchive FileKind = "archive"
	// KindUnknown is in no known format. It may be source code.
	KindUnknown FileKind = "unknown"
	// KindSkipped is an earlier output in a folder, or a profile where only symbols were wanted.
	KindSkipped FileKind = "skipped"
	// KindFailed is damaged, cut, unreadable or past a limit.
	KindFailed FileKind = "failed"
)

// A FileReport says what a file turned out to be.
type FileReport struct {
	// Name is the file's own, with a number added if an earlier file had it.
	Name     string   `json:"name"`
	Size     int64    `json:"size"`
	InFolder bool     `json:"inFolder"`
	Kind     FileKind `json:"kind"`
	Format   string   `json:"format"`
	// Message says what is wrong and what to do. It does not repeat Name.
	Message string `json:"message,omitempty"`
	// Settings are those that bear on this file.
	Settings []input.Setting `json:"settings,omitempty"`
}

type file struct {
	FileReport
	source Source
	fault  error
	// namesakes counts the later files that had this one's name.
	namesakes int
	objects   []*object
	reader    *profile.Format
	// profile is as read, and is never changed.
	profile *profile.Profile
}

func (f format) name() string {
	if f.symbols != nil {
		return f.symbols.Name
	}
	return f.profile.Name
}

func (f format) settings() []input.Setting {
	if f.symbols != nil {
		return f.symbols.Settings
	}
	return f.profile.Settings
}

func (f format) takes(head input.Head) bool {
	taken, _ := guard(func() (bool, error) {
		if f.symbols != nil {
			return f.symbols.Sniff(head), nil
		}
		return f.profile.Sniff(head), nil
	})
	return taken
}

func (s *Session) identify(source Source) *file {
	f := sniff(source)
	s.damaged(f, f.fault)
	return f
}

func (s *Session) damaged(f *file, err error) {
	if err != nil && s.options.Damaged != nil {
		s.options.Damaged(f.Name, err)
	}
}

func sniff(source Source) *file {
	f := &file{source: source, FileReport: FileReport{Name: source.Name, Size: source.Size, InFolder: source.InFolder}}
	head, err := guard(source.Head)
	if f.Format = archive.Sniff(head); f.Format != "" {
		f.Kind = KindArchive
		return f
	}
	for _, format := range formats {
		if len(head.Bytes) == 0 || f.Kind != "" && format.symbols == nil || !format.takes(head) {
			continue
		}
		f.Format, f.Settings = cmp.Or(f.Format, format.name()), append(f.Settings, format.settings()...)
		if format.symbols != nil {
			f.readObjects(format.symbols)
		} else {
			f.takeAsProfile(format.profile)
		}
		if !format.embedded {
			break
		}
	}
	switch {
	case f.Kind != "":
	case err != nil:
		f.fail(err)
	default:
		f.Kind, f.Message = KindUnknown, describeUnknown(head)
	}
	return f
}

func (f *file) readObjects(format *symtab.Format) {
	if f.Size > maxSymbolFile {
		f.fail(fmt.Errorf("it is %w of 16 GiB for a symbol file", input.ErrLimit))
		return
	}
	objects, err := guard(func() ([]*symtab.Object, error) { return format.Read(f.source.File) })
	if err != nil {
		f.fail(err)
	}
	for _, o := range objects {
		o.File, o.Format = f.source.File, format.Name
		f.objects = append(f.objects, &object{Object: o, file: f})
	}
	if len(objects) > 0 || err == nil {
		f.Kind = KindSymbols
	}
}

func (f *file) takeAsProfile(format *profile.Format) {
	switch {
	case f.source.SymbolsOnly:
		f.Kind, f.Message = KindSkipped, fmt.Sprintf("it is a profile (%s), and only symbols were wanted from there", f.Format)
	case f.InFolder && (format == &report.Format || isOutputName(f.source.Base())):
		f.Kind, f.Message = KindSkipped, "it is an earlier result; give it by itself to open it"
	case f.Size > maxProfile:
		f.fail(fmt.Errorf("it is %w of 4 GiB for a profile", input.ErrLimit))
	default:
		f.Kind, f.reader = KindProfile, format
	}
}

func (f *file) fail(err error) {
	f.Kind, f.Message, f.fault = KindFailed, f.explain(err), err
}
