// A real recording that touches many libraries: Debian's Python calls them, and Debian has their debug files.
import { execFileSync } from "node:child_process";
import { existsSync, linkSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { cacheDir, findProgram } from "../lib/paths.js";

const packages = `libc6 libc6-dbg python3.11-minimal libpython3.11-minimal libpython3.11-stdlib python3.11-dbg
  libgsl27 libgslcblas0 libgsl-dbg liblua5.1-0 liblua5.1-0-dbg liblua5.3-0 liblua5.3-0-dbg liblua5.4-0 liblua5.4-0-dbg
  libpcre3 libpcre3-dbg libdb5.3 libdb5.3-dbg libkrb5-3 libk5crypto3 libkrb5support0 libkrb5-dbg libstdc++6-12-dbg`;

/**
 * @typedef {object} Recording
 * @property {string} path perf.data
 * @property {string} debugFolder the debug files of the modules that have samples, and their dwz files
 * @property {number} modules how many modules those are
 * @property {string[]} report the command that has perf rank the recording's lines, with the same debug files
 */

/**
 * Downloads the packages and records on first use. Nothing is installed.
 * @returns {Recording}
 */
export function librariesRecording() {
  const perf = findProgram("perf");
  if (!perf) throw new Error("This benchmark needs Linux perf: apt-get install linux-perf");
  const folder = cacheDir("workloads", "libraries");
  const [path, debugFolder, buildIds] = ["perf.data", "debug", "build-ids"].map((name) => join(folder, name));
  if (!existsSync(path)) {
    rmSync(folder, { recursive: true });
    const tree = unpackPackages(folder);
    record(perf, tree, `${path}.part`);
    const hit = execFileSync(perf, ["buildid-list", "--with-hits", "-i", `${path}.part`], { encoding: "utf8" });
    gatherDebugFiles(hit, tree, debugFolder, buildIds);
    renameSync(`${path}.part`, path);
  }
  return {
    path,
    debugFolder,
    modules: readdirSync(debugFolder).filter((name) => name !== "dwz").length,
    report: [perf, "--buildid-dir", buildIds, "report", "--stdio", "--sort", "srcline", "-i", path],
  };
}

/** @param {string} folder */
function unpackPackages(folder) {
  console.error("Downloading Debian's libraries and their debug files");
  const [archives, tree] = [join(folder, "packages"), join(folder, "tree")];
  mkdirSync(archives, { recursive: true });
  execFileSync("apt-get", ["download", "-qq", ...packages.split(/\s+/)], { cwd: archives });
  for (const name of readdirSync(archives)) execFileSync("dpkg", ["-x", join(archives, name), tree]);
  rmSync(archives, { recursive: true });
  return tree;
}

/**
 * Runs the load with the tree's own loader, so that every library is the build that its debug file describes.
 * @param {string} perf
 * @param {string} tree
 * @param {string} output
 */
function record(perf, tree, output) {
  const triplet = readdirSync(join(tree, "lib")).find((name) => name.includes("-linux-")) ?? "";
  const libraries = [join(tree, "lib", triplet), join(tree, "usr/lib", triplet)];
  const loader = readdirSync(libraries[0]).find((name) => name.startsWith("ld-linux")) ?? "";
  const python = [join(libraries[0], loader), "--library-path", libraries.join(":"), join(tree, "usr/bin/python3.11")];
  const load = [...python, "-W", "ignore", join(import.meta.dirname, "libraries-load.py"), tree];
  execFileSync(perf, ["record", "-q", "--no-buildid-cache", "-e", "cpu-clock:u", "-F", "4000", "-o", output, ...load], {
    env: { ...process.env, PYTHONHOME: join(tree, "usr") },
  });
}

/**
 * Links each debug file into a folder to drop, and into a build ID cache for perf.
 * @param {string} hit what perf buildid-list printed
 * @param {string} tree
 * @param {string} debugFolder
 * @param {string} buildIds
 */
function gatherDebugFiles(hit, tree, debugFolder, buildIds) {
  mkdirSync(join(debugFolder, "dwz"), { recursive: true });
  for (const [, first, rest, binary] of hit.matchAll(/^(\w\w)(\w+) +(\/.*)$/gm)) {
    // The debug build of libstdc++ holds its own DWARF.
    const debugFile = binary.includes("/debug/")
      ? binary
      : join(tree, "usr/lib/debug/.build-id", first, `${rest}.debug`);
    if (!existsSync(debugFile)) continue;
    linkSync(debugFile, join(debugFolder, `${basename(binary)}.debug`));
    mkdirSync(join(buildIds, ".build-id", first, rest), { recursive: true });
    symlinkSync(debugFile, join(buildIds, ".build-id", first, rest, "debug"));
  }
  for (const entry of readdirSync(join(tree, "usr/lib/debug/.dwz"), { recursive: true, withFileTypes: true })) {
    if (entry.isFile()) linkSync(join(entry.parentPath, entry.name), join(debugFolder, "dwz", entry.name));
  }
}
