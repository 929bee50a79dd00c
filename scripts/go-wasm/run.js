// `node run.js PROGRAM.wasm ARG...` runs a Go program as it would be shipped: through the edit,
// unless record.js rules that out. It serves as the -exec of go test.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { edit } from "./edit/edit.js";
import { getsEdit } from "./record.js";
import { nodeArguments } from "./toolchain.js";

const [program, ...args] = process.argv.slice(2);
if (!program) {
  console.error("Usage: node scripts/go-wasm/run.js PROGRAM.wasm [ARG...]");
  process.exit(2);
}
const linked = readFileSync(program);
const wasm = getsEdit(linked) ? edit(linked) : linked;
const folder = mkdtempSync(join(tmpdir(), "go-wasm-"));
const shipped = join(folder, basename(program));
writeFileSync(shipped, wasm);
// Go's wasm start-up has room for only 8 KB of arguments and environment.
const { status } = spawnSync(process.execPath, [...nodeArguments, shipped, ...args], { stdio: "inherit", env: {} });
rmSync(folder, { recursive: true });
process.exitCode = status ?? 1;
