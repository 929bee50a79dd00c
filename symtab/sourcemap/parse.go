package sourcemap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/symtab/internal/jsscan"
)

// A sourceMap is a map, or all the sections of an index map as one.
type sourceMap struct {
	sources []*source
	names   []string
	// segments ascend by their generated position.
	segments []segment
}

type source struct {
	path    string
	ignored bool
	// quoted is the file's content as JSON. It is decoded and scanned only if a frame lies in the file.
	quoted    []byte
	content   string
	outline   *jsscan.Outline
	isScanned bool
}

func (s *source) text() string {
	if s.quoted != nil {
		s.content, s.quoted = unquote(s.quoted), nil
	}
	return s.content
}

// SourceText implements symtab.SourceHolder.
func (m *sourceMap) SourceText(file string) string {
	for _, s := range m.sources {
		if s.path == file {
			return s.text()
		}
	}
	return ""
}

const maxNesting = 16

func parse(data []byte) (*sourceMap, error) {
	d, m := newDecoder(trimGuard(data)), &sourceMap{}
	if m.add(d, 0); d.err != nil {
		return nil, d.err
	}
	// The segments of a line may come in any order.
	if byPosition := func(a, b segment) int { return cmp.Compare(a.generated, b.generated) }; !slices.IsSortedFunc(m.segments, byPosition) {
		slices.SortStableFunc(m.segments, byPosition)
	}
	return m, nil
}

// fields are those of one map, which may come in any order.
type fields struct {
	version            uint32
	root               string
	paths, names       []string
	contents           [][]byte
	ignored, oldIgnore []uint32
	mappings           []byte
	isIndex            bool
}

// add reads one map, and appends its sources, names and segments.
func (m *sourceMap) add(d *decoder, nesting int) {
	var f fields
	d.object(func(key string) {
		switch key {
		case "version":
			f.version = d.count()
		case "sourceRoot":
			f.root = d.text()
		case "sources":
			d.array(func() { f.paths = append(f.paths, d.text()) })
		case "names":
			d.array(func() { f.names = append(f.names, unquote(d.raw())) })
		case "sourcesContent":
			d.array(func() { f.contents = append(f.contents, d.raw()) })
		case "ignoreList":
			f.ignored = []uint32{}
			d.array(func() { f.ignored = append(f.ignored, d.count()) })
		case "x_google_ignoreList":
			d.array(func() { f.oldIgnore = append(f.oldIgnore, d.count()) })
		case "mappings":
			f.mappings = d.raw()
		case "sections":
			f.isIndex = true
			d.array(func() { m.addSection(d, nesting+1) })
		default:
			d.raw()
		}
	})
	switch {
	case d.err != nil:
	case f.version != 3:
		d.failf("its version is not 3, the only one in use")
	case f.isIndex:
	case len(f.mappings) == 0 || f.mappings[0] != '"':
		d.failf("it has no string of mappings")
	default:
		d.err = m.addFields(f)
	}
}

func (m *sourceMap) addFields(f fields) error {
	firstSource, firstName := len(m.sources), len(m.names)
	if f.root != "" && !strings.HasSuffix(f.root, "/") {
		f.root += "/"
	}
	for i, path := range f.paths {
		s := &source{path: path}
		if path != "" && !strings.Contains(path, "://") {
			s.path = f.root + path
		}
		if i < len(f.contents) {
			s.quoted = f.contents[i]
		}
		m.sources = append(m.sources, s)
	}
	if f.ignored == nil {
		f.ignored = f.oldIgnore
	}
	for _, i := range f.ignored {
		if int(i) < len(f.paths) {
			m.sources[firstSource+int(i)].ignored = true
		}
	}
	m.names = append(m.names, f.names...)
	return m.decodeMappings(unquote(f.mappings), firstSource, firstName)
}

// addSection reads a section of an index map, and moves its segments to the section's offset.
func (m *sourceMap) addSection(d *decoder, nesting int) {
	if nesting > maxNesting {
		d.failf("its index maps are nested %w of 16 deep", input.ErrLimit)
	}
	var line, column uint32
	var hasOffset, hasMap bool
	// An unmapped segment ends the last one of the section before.
	first := len(m.segments)
	m.segments = append(m.segments, segment{source: none, name: none})
	d.object(func(key string) {
		switch key {
		case "offset":
			hasOffset = true
			d.object(func(key string) {
				switch key {
				case "line":
					line = d.count()
				case "column":
					column = d.count()
				default:
					d.raw()
				}
			})
		case "map":
			hasMap = true
			m.add(d, nesting)
		default:
			d.raw()
		}
	})
	if d.err == nil && (!hasOffset || !hasMap) {
		d.err = fmt.Errorf("the section at line %d lacks its offset or its map", line)
	}
	for i := first; i < len(m.segments); i++ {
		at := &m.segments[i].generated
		if at.Line() == 0 {
			*at += jsscan.At(0, column)
		}
		*at += jsscan.At(line, 0)
	}
}
