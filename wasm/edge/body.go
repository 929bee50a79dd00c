package edge

import (
	"cmp"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/symdrop/symdrop/symtab/input"
)

const maxParts = 256

// readFiles returns the parts of a multipart body, or else the body as one file. Their names
// serve only to match modules and to word messages.
func (h *handler) readFiles(r *http.Request, defaultName string) ([]input.File, error) {
	var files []input.File
	var err error
	if strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), "multipart/") {
		files, err = readParts(r)
	} else {
		files = make([]input.File, 1)
		files[0], err = readFile(r.Body, r.ContentLength, cmp.Or(r.URL.Query().Get("name"), defaultName))
	}
	if err != nil {
		return nil, err
	}
	return files, checkUnpacked(files, h.maxUnpacked(), "send less, or use the symdrop command")
}

func readParts(r *http.Request) ([]input.File, error) {
	parts, err := r.MultipartReader()
	var files []input.File
	for err == nil {
		var part *multipart.Part
		if part, err = parts.NextPart(); err == io.EOF { //nolint:errorlint // A wrapped EOF means a cut body.
			return files, nil
		} else if err != nil {
			break
		}
		if len(files) == maxParts {
			return nil, fmt.Errorf("the body is %w of %d files: send an archive of them", input.ErrLimit, maxParts)
		}
		var file input.File
		file, err = readFile(part, -1, cmp.Or(part.FileName(), part.FormName(), "part"))
		files = append(files, file)
	}
	return nil, fmt.Errorf("the multipart body cannot be read: %w", err)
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
