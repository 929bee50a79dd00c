package edge

import (
	"cmp"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/symdrop/symdrop/symtab/input"
)

const (
	maxParts = 256
	sendLess = "send less, or use the symdrop command"
)

func bodyTooLarge(limit int64) error {
	return refuse(http.StatusRequestEntityTooLarge, "the body is %w of %d bytes: %s", input.ErrLimit, limit, sendLess)
}

// A limitedBody fails once it has given more than its limit.
type limitedBody struct {
	body        io.Reader
	read, limit int64
}

func (h *handler) limited(body io.Reader) io.Reader {
	return &limitedBody{body: body, limit: h.MaxBody}
}

func (b *limitedBody) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	if b.read += int64(n); b.read > b.limit {
		return 0, bodyTooLarge(b.limit)
	}
	return n, err
}

// readFiles returns the parts of a multipart body, or else the body as one file. Their names
// serve only to match modules and to word messages.
func (h *handler) readFiles(r *http.Request, defaultName string) ([]input.File, error) {
	var files []input.File
	var err error
	// A type that cannot be parsed is no multipart form, and the content tells all else.
	if kind, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); strings.HasPrefix(kind, "multipart/") {
		files, err = readParts(multipart.NewReader(h.limited(r.Body), parameters["boundary"]))
	} else {
		files = make([]input.File, 1)
		files[0], err = h.readBody(r, cmp.Or(r.URL.Query().Get("name"), defaultName))
	}
	if err != nil {
		return nil, err
	}
	return files, checkUnpacked(files, h.maxUnpacked(), sendLess)
}

// readBody returns the whole body as a file. It copies none that can be read in place.
func (h *handler) readBody(r *http.Request, name string) (input.File, error) {
	if inPlace, ok := r.Body.(io.ReaderAt); ok && r.ContentLength > 0 {
		if n, err := inPlace.ReadAt(make([]byte, 1), r.ContentLength-1); n == 0 {
			return input.File{}, fmt.Errorf("%s did not arrive whole: %w", name, err)
		}
		return input.File{Name: name, Size: r.ContentLength, ReaderAt: inPlace}, nil
	}
	return readFile(h.limited(r.Body), r.ContentLength, name)
}

func readParts(parts *multipart.Reader) ([]input.File, error) {
	var files []input.File
	for {
		part, err := parts.NextPart()
		switch {
		case err == io.EOF: //nolint:errorlint // A wrapped EOF means a cut body.
			return files, nil
		case err != nil:
			return nil, fmt.Errorf("the multipart body cannot be read: %w", err)
		case len(files) == maxParts:
			return nil, fmt.Errorf("the body is %w of %d files: send an archive of them", input.ErrLimit, maxParts)
		}
		file, err := readFile(part, -1, cmp.Or(part.FileName(), part.FormName(), "part"))
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
}

// readFile takes a size of -1 as unknown.
func readFile(r io.Reader, size int64, name string) (input.File, error) {
	// Room for the size that a client claims is made at once only as far as it can do no harm.
	const mostOnTrust = 16 << 20
	var data []byte
	var err error
	if size < 0 || size > mostOnTrust {
		data, err = io.ReadAll(r)
	} else {
		data = make([]byte, size)
		_, err = io.ReadFull(r, data)
	}
	if err != nil {
		return input.File{}, fmt.Errorf("%s did not arrive whole: %w", name, err)
	}
	return input.Bytes(name, data), nil
}

// checkUnpacked refuses files that together unpack to more than limit, and holds none of that.
func checkUnpacked(files []input.File, limit int64, advice string) error {
	left := limit
	for _, f := range files {
		size, _ := io.CopyN(io.Discard, f.Stream(), left+1) // The file's reader will report any damage.
		if left -= size; left < 0 {
			return refuse(http.StatusRequestEntityTooLarge, "%s takes the request %w of %d bytes unpacked: %s", f.Name, input.ErrLimit, limit, advice)
		}
	}
	return nil
}
