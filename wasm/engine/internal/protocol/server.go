// Package protocol is the one conversation between JavaScript and the engine, in a browser and in
// Node alike. A request is JSON; its answer is JSON or the bytes of a file.
// web/engine/protocol.ts has the same shapes as TypeScript.
package protocol

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/symdrop/symdrop/profile"
	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
	"github.com/symdrop/symdrop/wasm/engine/internal/blocks"
)

// A Host is what the engine needs from the program around it.
type Host struct {
	// Open returns the content of the file that a request gave this id.
	Open     func(id int32) io.ReaderAt
	Progress func(symbolicate.Progress)
	// Offer hands a request to other engines, as Options.Delegate does a job. It is used once a change says that there are helpers.
	Offer func(request []byte) (collect func(wait bool) (answer []byte, pending bool))
	// Inflate returns the content of the zlib stream in a range of a file, or nil. It too is used only where there are helpers.
	Inflate func(id int32, from, to int64) io.ReaderAt
}

// A Server answers requests about one set of files.
type Server struct {
	host    Host
	cache   blocks.Cache
	session *symbolicate.Session
	sources []symbolicate.Source
	// supplied has the files that the host fetched to meet needs.
	supplied []input.File
	// baseSources and settings make the session of a comparison's base.
	baseSources []symbolicate.Source
	settings    input.Settings
	hasHelpers  bool
	// damage has the first fault of each symbol file that showed only when it was used.
	damage map[string]error
	// results and inspections are by file name, and last until the next change.
	results     map[string]*symbolicate.Result
	inspections map[string]symbolicate.Inspection
}

// NewServer returns a Server with no files.
func NewServer(host Host) *Server {
	s := &Server{
		host:        host,
		settings:    input.Settings{},
		damage:      map[string]error{},
		results:     map[string]*symbolicate.Result{},
		inspections: map[string]symbolicate.Inspection{},
	}
	s.session = symbolicate.NewSession(symbolicate.Options{
		Progress: host.Progress,
		Delegate: s.delegate,
		Find:     func(profile.Module, symtab.Detail) []input.File { return s.supplied },
		Damaged:  func(name string, err error) { s.damage[name] = cmp.Or(s.damage[name], err) },
	})
	return s
}

// Handle writes the answer to one request. After an error, what was written is void.
func (s *Server) Handle(w io.Writer, encoded []byte) error {
	var r request
	if err := decode(encoded, &r); err != nil {
		return fmt.Errorf("the request is malformed: %w", err)
	}
	switch r.Op {
	case "change":
		return s.change(r)
	case "job":
		return s.runJob(w, r)
	case "inflate":
		return s.inflate(w, r)
	case "rehearse":
		return s.rehearse(r)
	case "view":
		return s.view(w, r)
	case "preview":
		return s.preview(w, r)
	case "content":
		return s.content(w, r)
	case "export":
		return s.export(w, r)
	case "index":
		return s.index(w, r)
	}
	answer, err := s.answer(r)
	if err != nil {
		return err
	}
	return encode(w, answer)
}

func (s *Server) answer(r request) (any, error) {
	switch r.Op {
	case "files":
		return s.files(), nil
	case "summary":
		return s.summary(r)
	case "sources":
		return s.sourceTexts(r)
	case "command":
		return s.command(r)
	case "builds":
		return s.builds(r)
	case "top", "compare", "regression":
		return s.rank(r)
	case "texts":
		return s.texts(r)
	case "base":
		return s.baseSummary(r)
	case "functionNames", "annotate", "instructions":
		return s.annotate(r)
	case "symbols":
		return s.symbols(r)
	case "at":
		return s.at(r)
	case "frame":
		return s.frame(r)
	case "lookup":
		return s.lookup(r)
	case "inspect":
		return s.inspect(r)
	case "listing":
		return s.listing(r)
	}
	return nil, fmt.Errorf("there is no operation %q", r.Op)
}

func (s *Server) change(r request) error {
	s.hasHelpers = r.Helpers && s.host.Offer != nil
	clear(s.results)
	clear(s.inspections)
	for _, setting := range r.Settings {
		if !slices.ContainsFunc(symbolicate.Settings(), func(known input.Setting) bool { return known.Name == setting.Name }) {
			return fmt.Errorf("there is no setting %q", setting.Name)
		}
		s.session.Set(setting.Name, setting.Value)
		s.settings[setting.Name] = setting.Value
	}
	var sources []symbolicate.Source
	for _, f := range r.Files {
		file := s.open(f)
		if f.Supplied {
			s.supplied = append(s.supplied, file)
		} else if f.OfBase {
			s.baseSources = append(s.baseSources, symbolicate.Source{File: file, InFolder: f.InFolder})
		} else {
			sources = append(sources, symbolicate.Source{File: file, InFolder: f.InFolder, SymbolsOnly: f.SymbolsOnly})
		}
	}
	if err := s.session.Add(sources...); err != nil {
		return err
	}
	s.sources = append(s.sources, sources...)
	for _, assignment := range r.Assignments {
		if err := s.session.Assign(assignment.Name, assignment.Value); err != nil {
			return err
		}
	}
	return nil
}

type fileList struct {
	Files    []symbolicate.FileReport `json:"files"`
	Profiles []string                 `json:"profiles"`
}

func (s *Server) files() fileList {
	files := s.session.Files()
	for i, f := range files {
		if f.Kind == symbolicate.KindUnknown && f.InFolder {
			files[i].Message = "" // No error, and there may be 200,000 of them.
		} else if err := s.damage[f.Name]; err != nil && f.Message == "" {
			files[i].Message = fmt.Sprintf("not all of it can be read, so names, lines and inlined calls may be lacking: %v.", err)
		}
	}
	return fileList{Files: files, Profiles: s.session.Profiles()}
}

// remembered returns the entry of a cache, making it the first time.
func remembered[T any](cache map[string]T, name string, compute func(string) (T, error)) (T, error) {
	if value, found := cache[name]; found {
		return value, nil
	}
	value, err := compute(name)
	if err == nil {
		cache[name] = value
	}
	return value, err
}
