//go:build !js

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/wasm/edge"
	"github.com/symdrop/symdrop/web"
)

func (c *serveCommand) run(cmd *cobra.Command, paths []string) error {
	config, err := c.config(paths)
	if err != nil {
		return err
	}
	if _, err := web.Page(); err != nil {
		if len(config.Symbols) == 0 && config.SharedStore == nil {
			return err
		}
		sayf(cmd, "only the API is served, since %v", err)
	}
	listener, err := c.listen()
	if err != nil {
		return err
	}
	server := &http.Server{Handler: loopbackOnly(edge.NewHandler(config)), ReadHeaderTimeout: 10 * time.Second}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, func() { server.Close() })

	address := fmt.Sprintf("http://%s/", listener.Addr())
	fmt.Fprintf(cmd.OutOrStdout(), "symdrop is at %s with %s\n", address, plural(len(config.Symbols), "symbol file"))
	if c.open {
		if err := openBrowser(address); err != nil {
			sayf(cmd, "cannot start a browser (%v): open %s yourself", err, address)
		}
	}
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (c *serveCommand) config(paths []string) (config edge.Config, err error) {
	config = edge.Config{
		Page:           func(context.Context) ([]byte, error) { return web.Page() },
		ReportTemplate: func(context.Context) ([]byte, error) { return web.ReportTemplate() },
		WriteToken:     os.Getenv("SYMDROP_WRITE_TOKEN"),
		ReadToken:      os.Getenv("SYMDROP_READ_TOKEN"),
		Origins:        c.origins,
		MaxBody:        1 << 30,
	}
	for _, origin := range c.origins {
		if u, err := url.Parse(origin); origin != "*" && (err != nil || u.Host == "" || strings.Trim(u.Path, "/") != "") {
			return config, usageErrorf("--allow-origin %s: give a scheme and host, as in https://profiler.firefox.com", origin)
		}
	}
	if c.store != "" {
		if err := os.MkdirAll(c.store, 0o777); err != nil {
			return config, err
		}
		config.SharedStore, config.StoreIsNear = folderStore{c.store}, true
	}
	config.Symbols, err = c.symbolFiles(paths)
	config.CurrentSymbols = (&watchedFiles{listed: config.Symbols}).current
	return config, err
}

// symbolFiles tells the files apart once, so that no request looks at those of no use.
func (c *serveCommand) symbolFiles(paths []string) ([]symbolicate.Source, error) {
	sources, err := c.allSources(symbolicate.Source{SymbolsOnly: true}, paths...)
	if err != nil {
		return nil, err
	}
	session := symbolicate.NewSession(symbolicate.Options{})
	if err := c.add(session, sources); err != nil {
		return nil, err
	}
	useful := map[string]bool{}
	for _, file := range session.Files() {
		useful[file.Name] = file.Kind == symbolicate.KindSymbols || file.Kind == symbolicate.KindArchive
	}
	return slices.DeleteFunc(sources, func(source symbolicate.Source) bool { return !useful[source.Name] }), nil
}

func (c *serveCommand) listen() (net.Listener, error) {
	host, port, err := net.SplitHostPort(c.addr)
	if host = cmp.Or(host, "127.0.0.1"); err != nil || !isLoopback(host) {
		return nil, usageErrorf("--addr %s: give a loopback address and a port, as in 127.0.0.1:8080. "+
			"To serve other machines, deploy the edge worker or forward the port with ssh", c.addr)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil && !c.cmd.Flags().Changed("addr") {
		listener, err = net.Listen("tcp", net.JoinHostPort(host, "0"))
	}
	if err != nil {
		return nil, fmt.Errorf("%w. Choose another port with --addr", err)
	}
	return listener, nil
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// loopbackOnly stops a web site that points its own name at 127.0.0.1, whose pages a browser
// would take for this server's own.
func loopbackOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isLoopback((&url.URL{Host: r.Host}).Hostname()) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusForbidden)
		_, _ = io.WriteString(w, `{"error":"the Host header must be localhost or a loopback address"}`+"\n")
	})
}

func openBrowser(address string) error {
	command := exec.Command("xdg-open", address)
	switch runtime.GOOS {
	case "darwin":
		command = exec.Command("open", address)
	case "windows":
		command = exec.Command("rundll32", "url.dll,FileProtocolHandler", address)
	}
	if err := command.Start(); err != nil {
		return err
	}
	go func() { _ = command.Wait() }() // The browser may outlive the server.
	return nil
}
