package catalog

import (
	"cmp"
	"fmt"

	"github.com/symdrop/symdrop/profile/internal/catalog/archive"
	"github.com/symdrop/symdrop/profile/internal/formats"
	"github.com/symdrop/symdrop/profile/internal/guard"
	"github.com/symdrop/symdrop/profile/internal/pack"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

const (
	maxSymbolFile = 16 << 30
	maxProfile    = 4 << 30
)

// identify asks the formats in turn about a file's first bytes, and reads a symbol file's headers.
func (c *Catalog) identify(source Source) *File {
	f := sniff(source, c.formats)
	c.Damaged(f, f.fault)
	return f
}

func sniff(source Source, known []formats.Format) *File {
	f := &File{Source: source, FileReport: FileReport{Name: source.Name, Size: source.Size, InFolder: source.InFolder}}
	head, err := guard.Call(source.Head)
	if f.Format = archive.Sniff(head); f.Format != "" {
		f.Kind = KindArchive
		return f
	}
	for _, format := range known {
		if len(head.Bytes) == 0 || f.Kind != "" && format.Symbols == nil || !format.Takes(head) {
			continue
		}
		f.Format, f.Settings = cmp.Or(f.Format, format.Name()), append(f.Settings, formats.Settings([]formats.Format{format})...)
		if format.Symbols != nil {
			f.readObjects(format.Symbols)
		} else {
			f.takeAsProfile(format)
		}
		if !format.Embedded {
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

func (f *File) readObjects(format *symtab.Format) {
	if f.Size > maxSymbolFile {
		f.fail(fmt.Errorf("it is %w of 16 GiB for a symbol file", input.ErrLimit))
		return
	}
	f.IsExcerpt = format == &pack.Format
	objects, err := guard.Call(func() ([]*symtab.Object, error) { return format.Read(f.Source.File) })
	if err != nil {
		f.fail(err)
	}
	for _, o := range objects {
		o.File, o.Format = f.Source.File, format.Name
		f.Objects = append(f.Objects, &Object{Object: o, In: f})
		f.Companion = f.Companion || o.Attach != nil || o.Detail == symtab.Companion && !o.Script.IsCode && !o.Script.HasMap
	}
	if len(objects) > 0 || err == nil {
		f.Kind = KindSymbols
	}
}

func (f *File) takeAsProfile(format formats.Format) {
	switch {
	case f.Source.SymbolsOnly:
		f.Kind, f.Message = KindSkipped, fmt.Sprintf("it is a profile (%s), and only symbols were wanted from there", f.Format)
	case f.InFolder && (format.IsResult || formats.IsOutputName(f.Source.Base())):
		f.Kind, f.Message = KindSkipped, "it is an earlier result; give it by itself to open it"
	case f.Size > maxProfile && !format.IsSparse:
		f.fail(fmt.Errorf("it is %w of 4 GiB for a profile", input.ErrLimit))
	default:
		f.Kind, f.reader, f.isSparse = KindProfile, format.Profile, format.IsSparse
	}
}

func (f *File) fail(err error) {
	f.Kind, f.Message, f.fault = KindFailed, f.explain(err), err
}
