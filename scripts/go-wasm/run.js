// `node run.js PROGRAM.wasm ARG...` runs a Go program with its branches rewritten, as they are shipped.
// It serves as the -exec of go test.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { speedUp } from "./module.js";

const [program, ...args] = process.argv.slice(2);
const goRoot = execFileSync("go", ["env", "GOROOT"], { encoding: "utf8" }).trim();
const runner = join(goRoot, "lib", "wasm", "wasm_exec_node.js");
const rewritten = `${program}.rewritten`;
writeFileSync(rewritten, speedUp(readFileSync(program)));
const flags = ["--stack-size=8192", "--wasm-lazy-compilation"];
// Go's wasm start-up has room for only 8 KB of arguments and environment.
const { status } = spawnSync(process.execPath, [...flags, runner, rewritten, ...args], { stdio: "inherit", env: {} });
rmSync(rewritten);
process.exitCode = status ?? 1;
