//go:build !slimhttp

package http

import "net/http"

// See net/http.
type (
	Handler        = http.Handler
	Header         = http.Header
	Request        = http.Request
	ResponseWriter = http.ResponseWriter
)

// See net/http.
var (
	ErrAbortHandler       = http.ErrAbortHandler
	NewRequestWithContext = http.NewRequestWithContext
)
