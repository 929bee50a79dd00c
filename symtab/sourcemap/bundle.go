package sourcemap

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/input"
)

// BundleFormat reads a generated script: one that ends in a comment with its map, the map's URL or a debug id,
// or that is minified. Any other script stays a source file.
var BundleFormat = symtab.Format{Name: "generated script", Sniff: sniffBundle, Read: readBundle}

const (
	maxFile  = 512 << 20
	tailSize = 2 << 10
)

func readAll(f input.File) ([]byte, error) {
	tooLarge := fmt.Errorf("it is %w of 512 MiB for a source map or a script", input.ErrLimit)
	if f.Size > maxFile {
		return nil, tooLarge
	}
	data := bytes.NewBuffer(make([]byte, 0, f.Size+bytes.MinRead))
	if n, err := data.ReadFrom(io.LimitReader(f.Text(), maxFile+1)); n <= maxFile {
		return data.Bytes(), err
	}
	return nil, tooLarge
}

// tailOf returns the end of a file. It costs a read only for a file that is longer than its head.
// The end of a long compressed file is out of reach, and what is returned for it holds no comment.
func tailOf(head input.Head) []byte {
	if head.File.Size <= int64(len(head.Bytes)) {
		return head.Text[max(len(head.Text)-tailSize, 0):]
	}
	tail := make([]byte, min(tailSize, head.File.Size))
	n, _ := head.File.ReadAt(tail, head.File.Size-int64(len(tail))) // Damage shows when the file is read.
	return tail[:n]
}

// comments are what the comments at the end of a script say.
type comments struct {
	mapURL, debugID []byte
	// isCut is set when the text starts inside a long run of base64, which can only be an inline map.
	isCut bool
}

// readComments goes back over the last lines until one holds code.
func readComments(text []byte) (c comments) {
	for text = bytes.TrimSpace(text); len(text) > 0; {
		start := bytes.LastIndexByte(text, '\n') + 1
		line := bytes.TrimSpace(bytes.TrimSuffix(text[start:], []byte("*/")))
		if start == 0 && len(line) > tailSize/2 && len(bytes.TrimLeft(line, base64Digits+"=")) == 0 {
			c.isCut = true
			break
		}
		for key, value := range map[string]*[]byte{"sourceMappingURL=": &c.mapURL, "debugId=": &c.debugID} {
			if found := commentValue(line, key); *value == nil {
				*value = found
			}
		}
		if !bytes.HasPrefix(line, []byte("//")) && !bytes.HasPrefix(line, []byte("/*")) {
			break
		}
		text = bytes.TrimSpace(text[:start])
	}
	return c
}

// commentValue returns the value of a comment "//# key" that ends a line. One with a quote is part of a string.
func commentValue(line []byte, key string) []byte {
	at := bytes.LastIndex(line, []byte(key))
	if at < 0 || bytes.ContainsAny(line[at:], "\"'`") {
		return nil
	}
	before := bytes.TrimRight(line[:at], " \t")
	if !slices.Contains([]string{"//#", "//@", "/*#"}, string(before[max(len(before)-3, 0):])) {
		return nil
	}
	return line[at+len(key):]
}

func sniffBundle(head input.Head) bool {
	if !slices.Contains([]string{".js", ".mjs", ".cjs", ".bundle", ".jsbundle"}, strings.ToLower(path.Ext(head.File.Base()))) {
		return false
	}
	if isMinified(head.Text) {
		return true
	}
	c := readComments(tailOf(head))
	return c.isCut || len(c.mapURL) > 0 || len(c.debugID) > 0
}

// isMinified tells code whose lines are on average longer than anyone writes. A JSON text is no script.
func isMinified(text []byte) bool {
	const longLine = 300
	return len(text) > longLine*(bytes.Count(bytes.TrimSpace(text), []byte("\n"))+1) && text[0] != '{'
}

func readBundle(f input.File) ([]*symtab.Object, error) {
	head, err := f.Head()
	if err != nil {
		return nil, err
	}
	c := readComments(tailOf(head))
	isInline := c.isCut || bytes.HasPrefix(c.mapURL, []byte("data:"))
	object := &symtab.Object{
		Names: []string{f.Base()}, Arch: symtab.ScriptArch, IDs: debugIDs(string(c.debugID)),
		Script: symtab.ScriptFile{IsCode: true, HasMap: isInline},
	}
	if !isInline {
		object.Script.MapURL = string(c.mapURL)
		object.Open = func(symtab.Companions) (symtab.Table, error) { return new(symtab.Index), nil }
		return []*symtab.Object{object}, nil
	}
	load := sync.OnceValues(func() (*sourceMap, error) { return readInline(f) })
	object.Describe = describe(load)
	object.Open = func(companions symtab.Companions) (symtab.Table, error) {
		return openScript(load, companions, func() string { return readCode(f, companions) })
	}
	return []*symtab.Object{object}, nil
}

func readInline(f input.File) (*sourceMap, error) {
	text, err := readAll(f)
	if err != nil {
		return nil, err
	}
	header, content, _ := bytes.Cut(readComments(text).mapURL, []byte(","))
	if !bytes.HasPrefix(header, []byte("data:")) {
		return nil, errors.New("it does not end in a comment that holds a source map")
	}
	if !bytes.HasSuffix(header, []byte(";base64")) {
		return parse([]byte(input.Unescape(string(content))))
	}
	if content, err = base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(content, "=")); err != nil {
		return nil, fmt.Errorf("its inline source map has %w", err)
	}
	return parse(content)
}

// findCode returns the text of the script that a map was made for, or "" if it is not at hand or in doubt.
func findCode(sourceMap *symtab.Object, companions symtab.Companions) string {
	var fitting, beside []*symtab.Object
	for _, name := range sourceMap.Names {
		for _, o := range companions.Find(name, symtab.ID{}) {
			if !o.Script.IsCode || len(o.IDs) > 0 && len(sourceMap.IDs) > 0 && o.IDs[0] != sourceMap.IDs[0] {
				continue
			}
			if fitting = append(fitting, o); path.Dir(o.File.Name) == path.Dir(sourceMap.File.Name) {
				beside = append(beside, o)
			}
		}
	}
	for _, found := range [][]*symtab.Object{beside, fitting} {
		if len(found) == 1 {
			return readCode(found[0].File, companions)
		}
	}
	return ""
}

func readCode(f input.File, companions symtab.Companions) string {
	code, err := readAll(f)
	if err != nil {
		companions.Note(fmt.Sprintf("%s cannot be read: %v.", f.Base(), err))
	}
	return string(code)
}
