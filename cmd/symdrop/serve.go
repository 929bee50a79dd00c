package main

import "github.com/spf13/cobra"

type serveCommand struct {
	inputs
	addr, store string
	origins     []string
	open        bool
}

func newServeCommand() *cobra.Command {
	var c serveCommand
	cmd := &cobra.Command{
		Use:   "serve [flags] [FILE|DIR...]",
		Short: "Serve the page, and the HTTP API over these symbols, to this machine",
		Long: `Serve the page, and the HTTP API over these symbols, to this machine.

  POST /symbolicate/v5   Mozilla's symbolication protocol
  POST /symbolicate      a profile or backtrace, alone or with symbol files as multipart
  GET  /symbols/NAME     a build's index, by which the page names a recording dropped on it
  PUT  /symbols          add to the --store; needs SYMDROP_WRITE_TOKEN

If SYMDROP_READ_TOKEN is set, the first three need it as a bearer token.`,
		Example: "  symdrop serve --allow-origin https://profiler.firefox.com build/",
		RunE:    c.run,
	}
	c.cmd = cmd
	flags := cmd.Flags()
	flags.StringVar(&c.addr, "addr", "127.0.0.1:8080", "listen on this loopback `HOST:PORT`; port 0 is any free one")
	flags.BoolVar(&c.open, "open", false, "open the page in a browser")
	flags.StringArrayVar(&c.origins, "allow-origin", nil, "let pages of `ORIGIN` call the API, or with * any page (repeatable)")
	flags.StringVar(&c.store, "store", "", "look indexes up in `DIR` as they are asked for, and keep uploads there")
	flags.StringArrayVar(&c.symbols, "symbols", nil, "serve the symbols at `PATH` too; MODULE=FILE assigns a file to a module (repeatable)")
	flags.BoolVar(&c.noSystem, "no-system", false, "changes nothing: a server never tries recorded paths or the system's files")
	flags.BoolVarP(&c.verbose, "verbose", "v", false, "report on every file")
	return cmd
}
