package edge

import (
	"bytes"
	"compress/gzip"
	"context"
	"net/http"
	"strings"
	"testing"
)

func TestRoutes(t *testing.T) {
	s := newServer(t, Config{Page: func(context.Context) ([]byte, error) { return []byte("<title>page"), nil }})
	s.send("GET", "/", "").want(200, "<title>page").header("Content-Type", "text/html; charset=utf-8")
	s.send("GET", "/symbolicate/v5", "").want(405, "takes POST").header("Allow", "POST, OPTIONS")
	s.send("POST", "/symbolicate/v4", "").want(404, "/symbolicate/v5")
	s.send("POST", "//symbolicate/v5", oneFrame).want(200, "results")
}

func TestTokens(t *testing.T) {
	s := newServer(t, Config{ReadToken: "read-secret"})
	symbols := corpus(t, "breakpad/demo/"+demoID+"/demo.sym")
	for _, wrong := range []string{"", "Bearer", "Bearer write-secre", "Bearer write-secret2", "Basic write-secret", "Bearer read-secret"} {
		s.send("PUT", "/symbols", symbols, "Authorization", wrong).want(401, "write token").header("WWW-Authenticate", "Bearer")
	}
	s.v5(oneFrame).want(401, "read token")
	s.post("", "0x10", "Authorization", "Bearer "+writeToken).want(401, "read token")
	if len(s.store.asked) > 0 {
		t.Errorf("refused requests reached the store: %q", s.store.asked)
	}
	s.put("", symbols).want(200, demoIndex)
	s.v5(oneFrame, "Authorization", "bearer read-secret").want(200, "dump_and_exit")

	s.config.WriteToken = ""
	s.restart()
	s.send("PUT", "/symbols", symbols, "Authorization", "Bearer ").want(403, "uploads are off")
}

func TestOrigins(t *testing.T) {
	const allow, friend = "Access-Control-Allow-Origin", "https://profiler.firefox.com"
	s := newServer(t, Config{Origins: []string{friend + "/"}, ReadToken: "secret"})
	s.v5(oneFrame, "Origin", friend).want(401, "token").header(allow, friend)
	s.send("OPTIONS", "/symbolicate/v5", "", "Origin", friend).want(204, "").header(allow, friend).
		header("Access-Control-Allow-Methods", "POST").header("Access-Control-Allow-Headers", "Authorization, *")
	for _, stranger := range []string{friend + ".example", "http://profiler.firefox.com", "null"} {
		s.v5(oneFrame, "Origin", stranger, "Authorization", "Bearer secret").want(403, "may not call").header(allow, "")
	}
	// httptest's requests are for example.com.
	s.v5(oneFrame, "Origin", "http://example.com", "Authorization", "Bearer secret").want(200, "results")
	newServer(t, Config{Origins: []string{"*"}}).v5(oneFrame, "Origin", friend).want(200, "results").header(allow, "*")
}

func gzipped(text string) string {
	var buffer bytes.Buffer
	w := gzip.NewWriter(&buffer)
	_, _ = w.Write([]byte(text))
	w.Close()
	return buffer.String()
}

func TestBodyLimits(t *testing.T) {
	const limit = 4096
	s := newServer(t, Config{MaxBody: limit})
	padded := oneFrame + strings.Repeat(" ", limit-len(oneFrame))
	s.v5(padded).want(200, "results")
	for _, headers := range [][]string{nil, {"Transfer-Encoding", "chunked"}} {
		s.v5(padded+" ", headers...).want(http.StatusRequestEntityTooLarge, "limit of 4096 bytes")
		s.post("", padded+" ", headers...).want(413, "limit of 4096 bytes")
		s.put("", padded+" ", headers...).want(413, "limit of 4096 bytes")
	}
	s.v5(gzipped(padded+" ")).want(413, "limit of 4096 bytes")
	s.post("", gzipped(strings.Repeat("a", 4*limit+1))).want(413, "limit of 16384 bytes unpacked")
	s.put("", strings.Repeat("a", limit/2+1)).want(413, "run `symdrop index` on it")
}
