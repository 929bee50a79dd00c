//go:build slimhttp

package http

import (
	"context"
	"errors"
	"io"
	"net/textproto"
	"net/url"
)

// See net/http.
type (
	Handler interface {
		ServeHTTP(ResponseWriter, *Request)
	}
	Header  = textproto.MIMEHeader
	Request struct {
		Method, Host  string
		URL           *url.URL
		Header        Header
		Body          io.ReadCloser
		ContentLength int64
		ctx           context.Context
	}
	ResponseWriter interface {
		io.Writer
		Header() Header
		WriteHeader(status int)
	}
)

// ErrAbortHandler is what a handler panics with to break a response off.
var ErrAbortHandler = errors.New("the response was broken off")

// NewRequestWithContext returns a request with no headers.
func NewRequestWithContext(ctx context.Context, method, target string, body io.Reader) (*Request, error) {
	u, err := url.Parse(target)
	if err != nil {
		return nil, err
	}
	return &Request{Method: method, Host: u.Host, URL: u, Header: Header{}, Body: io.NopCloser(body), ctx: ctx}, nil
}

// Context returns the context that the request was made with.
func (r *Request) Context() context.Context { return r.ctx }
