package main

import (
	"os"
	"syscall/js"
)

// hostArguments takes the program's name and arguments, and the environment too, from web/api/command.ts.
// Go's own start-up has room for only 8 KB of the two.
func hostArguments() []string {
	host := js.Global().Get("symdropHost")
	if host.IsUndefined() {
		return os.Args // Started by go_js_wasm_exec.
	}
	environment := host.Get("environment")
	for i := range environment.Length() {
		entry := environment.Index(i)
		// Only Windows has names that Go refuses, such as "=C:", and none of them is ours.
		_ = os.Setenv(entry.Index(0).String(), entry.Index(1).String())
	}
	given := host.Get("arguments")
	arguments := make([]string, given.Length())
	for i := range arguments {
		arguments[i] = given.Index(i).String()
	}
	return arguments
}

func isTerminal(file *os.File) bool {
	host := js.Global().Get("symdropHost")
	return !host.IsUndefined() && host.Call("isTerminal", int(file.Fd())).Truthy()
}
