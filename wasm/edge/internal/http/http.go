// Package http is the part of net/http that the edge handler uses: its types are net/http's own.
//
// Importing net/http links all of TLS, which a Worker never uses and has no room for in its 3 MB.
// So the Worker is built with the tag slimhttp, which puts types of the same shape in their place.
package http

// The methods in use.
const (
	MethodGet     = "GET"
	MethodHead    = "HEAD"
	MethodOptions = "OPTIONS"
	MethodPost    = "POST"
	MethodPut     = "PUT"
)

// The statuses in use.
const (
	StatusOK                    = 200
	StatusNoContent             = 204
	StatusBadRequest            = 400
	StatusUnauthorized          = 401
	StatusForbidden             = 403
	StatusNotFound              = 404
	StatusMethodNotAllowed      = 405
	StatusRequestEntityTooLarge = 413
	StatusUnprocessableEntity   = 422
	StatusInternalServerError   = 500
	StatusNotImplemented        = 501
	StatusBadGateway            = 502
)
