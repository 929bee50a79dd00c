package edge

import (
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"
)

// checkOrigin refuses pages of other origins, and tells browsers which may read the answer.
// Headers alone would not do: a browser sends a text/plain POST without asking first.
func (h *handler) checkOrigin(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Vary", "Origin")
	origin := r.Header.Get("Origin")
	_, host, _ := strings.Cut(origin, "://")
	switch {
	case slices.Contains(h.Origins, "*"):
		w.Header().Set("Access-Control-Allow-Origin", "*")
	case origin == "" || strings.EqualFold(host, r.Host):
		return nil
	case slices.ContainsFunc(h.Origins, func(allowed string) bool { return strings.EqualFold(strings.TrimSuffix(allowed, "/"), origin) }):
		w.Header().Set("Access-Control-Allow-Origin", origin)
	default:
		return refuse(http.StatusForbidden,
			"pages of %s may not call this server: allow them with --allow-origin, or a worker's ALLOWED_ORIGINS", origin)
	}
	w.Header().Set("Access-Control-Expose-Headers", "*")
	return nil
}

func answerPreflight(w http.ResponseWriter, r *http.Request, method string) {
	w.Header().Set("Access-Control-Allow-Methods", method)
	// The wildcard does not cover Authorization.
	w.Header().Set("Access-Control-Allow-Headers", "Authorization, *")
	w.Header().Set("Access-Control-Max-Age", "86400")
	if r.Header.Get("Access-Control-Request-Private-Network") == "true" {
		w.Header().Set("Access-Control-Allow-Private-Network", "true")
	}
	w.WriteHeader(http.StatusNoContent)
}

func (h *handler) mayRead(r *http.Request) error {
	if h.ReadToken == "" || bears(r, h.ReadToken) {
		return nil
	}
	return refuse(http.StatusUnauthorized, "the token is wrong or missing: send the read token as Authorization: Bearer TOKEN")
}

func (h *handler) mayWrite(r *http.Request) error {
	switch {
	case h.WriteToken == "" || h.SharedStore == nil:
		return refuse(http.StatusForbidden, "uploads are off: this server has no write token, or no store")
	case !bears(r, h.WriteToken):
		return refuse(http.StatusUnauthorized, "the token is wrong or missing: send the write token as Authorization: Bearer TOKEN")
	}
	return nil
}

// bears takes the same time however much of the token is right.
func bears(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := []byte(strings.TrimSpace(given)), []byte(strings.TrimSpace(token))
	return subtle.ConstantTimeCompare(got, want) == 1 && len(got) > 0 && strings.EqualFold(scheme, "Bearer")
}
