import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { cacheDir, root } from "./paths.js";

/** @type {string | undefined} */
let built;

/**
 * The path of the native command line, for tests. It embeds the viewer, so build that first.
 * Go leaves the file alone while it is up to date, which lets tests share it.
 */
export function nativeCommand() {
  if (!built) {
    built = join(cacheDir("bin"), "symdrop-for-tests.exe");
    execFileSync("go", ["build", "-buildvcs=false", "-o", built, "./cmd/symdrop"], { cwd: root });
  }
  return built;
}
