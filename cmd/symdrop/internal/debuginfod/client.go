// Package debuginfod fetches debug files, binaries and source files by build ID from elfutils' debuginfod servers.
package debuginfod

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/symdrop/symdrop/cmd/symdrop/internal/draft"
	"github.com/symdrop/symdrop/symtab"
	"github.com/symdrop/symdrop/symtab/elf"
	"github.com/symdrop/symdrop/symtab/input"
)

const (
	// defaultTimeout is that of elfutils' own client.
	defaultTimeout = 90 * time.Second
	maxFileSize    = 16 << 30
)

var errMiss = errors.New("it does not have the file")

// A Client asks its servers in order, and keeps what they send in a folder.
type Client struct {
	servers []*url.URL
	cache   string
	// timeout is how long a server may stay silent.
	timeout time.Duration
	// down holds the servers that failed to answer, so that each costs one time-out and not one a module.
	down map[*url.URL]error
	// folders has an index of each file:// entry that had to be searched.
	folders map[string]folderIndex
}

// FromEnvironment returns a Client for DEBUGINFOD_URLS and DEBUGINFOD_TIMEOUT. It warns of the entries that it leaves out.
func FromEnvironment(cache string, warn func(message string)) (*Client, error) {
	c := &Client{cache: cache, timeout: defaultTimeout, down: map[*url.URL]error{}, folders: map[string]folderIndex{}}
	for i, field := range strings.Fields(os.Getenv("DEBUGINFOD_URLS")) {
		if strings.HasPrefix(field, "ima:") {
			continue // A signature policy for elfutils' client, and no server.
		}
		if server, err := url.Parse(field); err == nil && (isFolder(server) || server.Host != "" && (server.Scheme == "http" || server.Scheme == "https")) {
			c.servers = append(c.servers, server)
		} else {
			// The entry is not quoted, since it may hold a password.
			warn(fmt.Sprintf("entry %d of DEBUGINFOD_URLS is left out, since it is no http://, https:// or file:/// URL", i+1))
		}
	}
	if len(c.servers) == 0 {
		return nil, errors.New("DEBUGINFOD_URLS names no server; set it to your distribution's")
	}
	if text := os.Getenv("DEBUGINFOD_TIMEOUT"); text != "" {
		seconds, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("DEBUGINFOD_TIMEOUT is %q and not a number of seconds", text)
		}
		if c.timeout = time.Duration(seconds) * time.Second; seconds <= 0 {
			c.timeout = 1<<63 - 1 // elfutils takes these as no time-out.
		}
	}
	return c, nil
}

// The kinds of file that a server has for a build ID, as its URLs spell them.
const (
	debugInfo  = "debuginfo"
	executable = "executable"
	source     = "source"
)

// A query is for one file. buildID is in lower-case hex, and path is set for a source file.
type query struct{ buildID, kind, path string }

// DebugInfo returns the path of the debug file with this build ID, which is in lower-case hex.
func (c *Client) DebugInfo(buildID string) (string, error) {
	return c.get(query{buildID: buildID, kind: debugInfo}, buildID+".debug")
}

// Executable is DebugInfo for the program or library itself.
func (c *Client) Executable(buildID string) (string, error) {
	return c.get(query{buildID: buildID, kind: executable}, buildID+".executable")
}

// Source is DebugInfo for a source file, by the path that the build's DWARF has for it.
func (c *Client) Source(buildID, file string) (string, error) {
	if !path.IsAbs(file) {
		return "", errors.New("its recorded path is relative, and servers know only absolute ones")
	}
	// The path comes from a file that anyone may have made, so it is no part of the name in the cache.
	file = path.Clean(file)
	return c.get(query{buildID, source, file}, fmt.Sprintf("%s.%x.source", buildID, sha256.Sum256([]byte(file))))
}

// check reports whether a file can be the answer. Nothing ties a source file to a build.
func (q query) check(path string) error {
	if q.kind == source {
		_, err := os.Stat(path)
		return err
	}
	return checkID(path, q.buildID)
}

func (c *Client) get(q query, cachedName string) (string, error) {
	cached := filepath.Join(c.cache, cachedName)
	if q.check(cached) == nil {
		return cached, nil
	}
	var reasons []string
	for _, server := range c.servers {
		path, err := cached, c.down[server]
		if isFolder(server) {
			path, err = c.findInFolder(folderOf(server), q)
		} else if err == nil {
			err = c.download(server, q, cached)
		}
		if err == nil {
			return path, nil
		}
		reasons = append(reasons, fmt.Sprintf("%s: %v", server.Redacted(), err))
	}
	return "", errors.New(strings.Join(reasons, "; "))
}

func (q query) urlAt(server *url.URL) string {
	// A server takes a plus sign for a space, so all is escaped that a query string would escape.
	escaped := strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(q.path))
	return server.JoinPath("buildid", q.buildID, q.kind+escaped).String()
}

func (c *Client) download(server *url.URL, q query, path string) error {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	watchdog := time.AfterFunc(c.timeout, func() { cancel(fmt.Errorf("it was silent for %v", c.timeout)) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, q.urlAt(server), nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		c.down[server] = errors.Unwrap(err)
		return c.down[server]
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusNotFound:
		return errMiss
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	case response.ContentLength > maxFileSize:
		return fmt.Errorf("the file is %w of 16 GiB", input.ErrLimit)
	}

	if err := os.MkdirAll(c.cache, 0o700); err != nil {
		return err
	}
	file, err := draft.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	alive := writerFunc(func(p []byte) (int, error) {
		watchdog.Reset(c.timeout)
		return file.Write(p)
	})
	_, err = io.Copy(alive, http.MaxBytesReader(nil, response.Body, maxFileSize))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if err := q.check(file.Name()); err != nil {
		return err
	}
	return file.Commit()
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// readELF reads a file's headers.
func readELF(path string) ([]*symtab.Object, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, errMiss
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	objects, err := elf.Format.Read(input.File{Name: path, Size: info.Size(), ReaderAt: file})
	if err != nil {
		return nil, fmt.Errorf("what it sent is no ELF file: %w", err)
	}
	return objects, nil
}

// checkID keeps a wrong file out of the cache, where it would hide the right one for good.
func checkID(path, buildID string) error {
	objects, err := readELF(path)
	if err != nil {
		return err
	}
	sent := "none"
	for _, object := range objects {
		for _, id := range object.IDs {
			if _, same := id.Compare(symtab.ID{Code: buildID}); same {
				return nil
			}
			sent = id.String()
		}
	}
	return fmt.Errorf("it sent a file with build ID %s for %s, which is not used", sent, buildID)
}
