//go:build js && wasm

// Worker is the HTTP API as a Cloudflare Worker, over symbol indexes in an R2 bucket.
// index.ts starts it and hands it each request.
package main

import (
	"context"
	"net/http"
	"runtime/debug"
	"strings"
	"syscall/js"

	"github.com/symdrop/symdrop/wasm/edge"
)

// A Worker has 128 MB in all, of which scripts/build-edge.js lets wasm take 96 MiB. Wasm memory never
// shrinks, and garbage that is spread through it leaves no gap for a large array, so it is collected early.
const (
	softMemoryLimit = 80 << 20
	gcPercent       = 25
)

func main() {
	debug.SetMemoryLimit(softMemoryLimit)
	debug.SetGCPercent(gcPercent)
	var handler http.Handler
	js.Global().Call("symdropReady", js.FuncOf(func(_ js.Value, args []js.Value) any {
		if handler == nil {
			// Settings come with a request. A change to them starts a new Worker.
			handler = newHandler(args[0].Get("env"), args[0].Get("maxBodyBytes").Int())
		}
		go serve(handler, exchange{args[0]})
		return nil
	}))
	select {}
}

func newHandler(env js.Value, maxBody int) http.Handler {
	setting := func(name string) string {
		if value := env.Get(name); !value.IsUndefined() {
			return js.Global().Call("String", value).String()
		}
		return ""
	}
	return edge.NewHandler(edge.Config{
		SharedStore:    bucket{},
		MaxBody:        int64(maxBody),
		ReportTemplate: reportTemplate,
		WriteToken:     setting("WRITE_TOKEN"),
		ReadToken:      setting("READ_TOKEN"),
		Origins:        strings.Fields(strings.ReplaceAll(setting("ALLOWED_ORIGINS"), ",", " ")),
	})
}

// reportTemplate is a static asset, as the page is, so that it takes no wasm memory until it is asked for.
func reportTemplate(ctx context.Context) ([]byte, error) {
	asset, err := exchangeOf(ctx).await("readAsset", "/report-template.txt")
	if err != nil {
		return nil, err
	}
	template := make([]byte, asset.Length())
	js.CopyBytesToGo(template, asset)
	return template, nil
}
