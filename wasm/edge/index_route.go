package edge

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/symdrop/symdrop/symtab/input"
)

const (
	indexRoute = "/symbols/"
	// pieceSize is how much of an index is held in memory at once, and read from the store in one call.
	pieceSize = 1 << 20
)

// serveIndex sends an index, or one range of its bytes. The page reads them to resolve a recording that it never uploads.
func (h *handler) serveIndex(w http.ResponseWriter, r *http.Request) error {
	name := strings.TrimPrefix(routePath(r), indexRoute)
	if !isIndexName(name) {
		return refuse(http.StatusNotFound, "that is no name of an index: `symdrop index` prints them, as in ID.symidx")
	}
	var part indexPart
	// The first piece is read before the head is sent, so that a failure of the store still gets its status.
	err := h.withStore(r.Context(), func(store *storeView) (err error) {
		if part.file, err = store.indexNamed(name); err != nil {
			return err
		}
		return part.begin(r.Header)
	})
	w.Header().Set("Cache-Control", "private, no-cache, no-transform")
	// A page of another site can name this route in a tag, which sends no Origin.
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	switch {
	case errors.Is(err, errStillIndexing):
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusAccepted)
		return nil
	case errors.Is(err, errPastTheEnd):
		w.Header().Set("Content-Range", fmt.Sprintf("bytes */%d", part.file.Size))
		return refuse(http.StatusRequestedRangeNotSatisfiable, "%w, which has %d bytes", err, part.file.Size)
	case err != nil:
		return err
	}
	part.writeHead(w)
	if r.Method != http.MethodHead && part.writeBody(w) != nil {
		panic(http.ErrAbortHandler) // Only a broken connection tells the client that the body is not whole.
	}
	return nil
}

// isIndexName admits what symidx.FileName can give, and so nothing that leads out of a store's folder.
func isIndexName(name string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-@="
	return len(name) <= 255 && strings.HasSuffix(name, ".symidx") && name[0] != '.' && strings.Trim(name, plain) == ""
}

// indexNamed prefers the server's own files to the store, unless the store knows more of the build.
func (v *storeView) indexNamed(name string) (input.File, error) {
	own, err := v.ownIndexes.named(v.files, name)
	if err != nil {
		return input.File{}, err
	}
	switch stored := v.find([]string{name}); {
	case stored != nil && (own == nil || stored.Detail > own.Detail):
		return stored.File, nil
	case own != nil:
		return own.file(v.ctx)
	}
	return input.File{}, refuse(http.StatusNotFound, "this server has no index called %s", name)
}

var errPastTheEnd = errors.New("the range starts past the end of the index")

// An indexPart is the bytes [from, to) of an index, as one response.
type indexPart struct {
	file     input.File
	etag     string
	from, to int64
	isRange  bool
	// piece holds the bytes that are to be sent next.
	piece []byte
}

func (p *indexPart) begin(request http.Header) error {
	// These bytes of the header are the file's size and the checksums that cover the rest, so they tell editions apart.
	var edition [24]byte
	if _, err := p.file.ReadAt(edition[:], 12); err != nil {
		return err
	}
	p.etag = fmt.Sprintf(`"%x"`, edition)
	p.from, p.to, p.isRange = parseRange(request.Get("Range"), p.file.Size)
	if wanted := request.Get("If-Range"); !p.isRange || wanted != "" && wanted != p.etag {
		p.from, p.to, p.isRange = 0, p.file.Size, false
	}
	if p.from >= p.to {
		return errPastTheEnd
	}
	p.piece = make([]byte, min(p.to-p.from, pieceSize))
	_, err := p.file.ReadAt(p.piece, p.from)
	return err
}

// parseRange reads a Range header that names one range. HTTP lets a server ignore any other, and send everything.
func parseRange(header string, size int64) (from, to int64, ok bool) {
	spec, inBytes := strings.CutPrefix(header, "bytes=")
	firstText, lastText, hasDash := strings.Cut(spec, "-")
	first, firstErr := strconv.ParseUint(firstText, 10, 62)
	last, lastErr := strconv.ParseUint(lastText, 10, 62)
	switch {
	case !inBytes || !hasDash:
		return 0, 0, false
	case firstText == "":
		return max(0, size-int64(last)), size, lastErr == nil
	case lastText == "":
		return int64(first), size, firstErr == nil
	}
	return int64(first), min(int64(last)+1, size), firstErr == nil && lastErr == nil && first <= last
}

func (p *indexPart) writeHead(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.FormatInt(p.to-p.from, 10))
	w.Header().Set("Accept-Ranges", "bytes")
	w.Header().Set("ETag", p.etag)
	if p.isRange {
		w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", p.from, p.to-1, p.file.Size))
		w.WriteHeader(http.StatusPartialContent)
	}
}

func (p *indexPart) writeBody(w io.Writer) error {
	if _, err := w.Write(p.piece); err != nil {
		return err
	}
	from := p.from + int64(len(p.piece))
	// The wrapper hides a ReadFrom method, which would read the store in small pieces of its own.
	_, err := io.CopyBuffer(struct{ io.Writer }{w}, io.NewSectionReader(p.file, from, p.to-from), p.piece)
	return err
}
