// Where the Go toolchain keeps what the edit is run and tested with.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { root } from "../lib/paths.js";

export const [goRoot, goVersion] = execFileSync("go", ["env", "GOROOT", "GOVERSION"], { cwd: root, encoding: "utf8" })
  .trim()
  .split(/\r?\n/);

/** The arguments with which Node runs a Go program, less the program's path. */
export const nodeArguments = [
  "--stack-size=8192",
  "--wasm-lazy-compilation",
  join(goRoot, "lib", "wasm", "wasm_exec_node.js"),
];
