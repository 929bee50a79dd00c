// Package debuginfod fetches debug files by build ID from elfutils' debuginfod servers.
package debuginfod

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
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
}

// FromEnvironment returns a Client for DEBUGINFOD_URLS and DEBUGINFOD_TIMEOUT.
func FromEnvironment(cache string) (*Client, error) {
	c := &Client{cache: cache, timeout: defaultTimeout, down: map[*url.URL]error{}}
	for field := range strings.FieldsSeq(os.Getenv("DEBUGINFOD_URLS")) {
		if strings.HasPrefix(field, "ima:") {
			continue // A signature policy for elfutils' client, and no server.
		}
		server, err := url.Parse(field)
		if err != nil || server.Scheme != "http" && server.Scheme != "https" {
			return nil, errors.New("DEBUGINFOD_URLS holds something other than http and https URLs")
		}
		c.servers = append(c.servers, server)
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

// DebugInfo returns the path of the debug file with this build ID, which is in lower-case hex.
func (c *Client) DebugInfo(buildID string) (string, error) {
	path := filepath.Join(c.cache, buildID+".debug")
	if checkID(path, buildID) == nil {
		return path, nil
	}
	if err := os.MkdirAll(c.cache, 0o700); err != nil {
		return "", err
	}
	var reasons []string
	for _, server := range c.servers {
		err := c.down[server]
		if err == nil {
			if err = c.download(server, buildID, path); err == nil {
				return path, nil
			}
		}
		reasons = append(reasons, fmt.Sprintf("%s: %v", server.Redacted(), err))
	}
	return "", errors.New(strings.Join(reasons, "; "))
}

func (c *Client) download(server *url.URL, buildID, path string) error {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	watchdog := time.AfterFunc(c.timeout, func() { cancel(fmt.Errorf("it was silent for %v", c.timeout)) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.JoinPath("buildid", buildID, "debuginfo").String(), nil)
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
	if err := checkID(file.Name(), buildID); err != nil {
		return err
	}
	return file.Commit()
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// checkID keeps a wrong file out of the cache, where it would hide the right one for good.
func checkID(path, buildID string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	objects, err := elf.Format.Read(input.File{Name: path, Size: info.Size(), ReaderAt: file})
	if err != nil {
		return fmt.Errorf("what it sent is no ELF file: %w", err)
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
