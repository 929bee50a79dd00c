// Real core dumps for the tests of the page and the package.
import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { basename, join } from "node:path";
import { findProgram, root } from "./paths.js";

/** The options of a test that makes a core. */
export const needsCores = {
  skip: !(findProgram("gcc") && findProgram("gdb-multiarch")) && "gcc or gdb-multiarch is not installed",
};

/**
 * Compiles a C program and has gdb dump it when it crashes. Returns the paths of the core, the program and its source.
 * @param {string} folder
 * @param {string} text the program's path in the repository, which ends in .c.txt
 * @param {string} [argument]
 */
export function makeCore(folder, text, argument = "") {
  const source = basename(text, ".txt");
  const options = { cwd: folder, stdio: /** @type {const} */ ("pipe") };
  copyFileSync(join(root, text), join(folder, source));
  execFileSync("gcc", ["-g", "-pthread", "-o", "program", source], options);
  execFileSync("gdb-multiarch", ["-nx", "-batch", "-ex", `run ${argument}`, "-ex", "gcore core", "program"], options);
  return ["core", "program", source].map((name) => join(folder, name));
}
