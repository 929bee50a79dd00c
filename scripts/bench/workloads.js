// The large files that the benchmarks and the long tests share, with seeded code addresses.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { measureCommand } from "../lib/measure.js";
import { cacheDir, findProgram } from "../lib/paths.js";

/**
 * @typedef {object} Workload
 * @property {string} path the ELF file
 * @property {string} buildId
 * @property {number[]} addresses link-time addresses in .text, in random order
 * @property {string} addressFile the same as 0x lines, for a tool's stdin
 */

/** Each file is the largest of a Debian package, static libraries aside. */
const packages = { py: "python3.11-dbg", ceph: "ceph-mon-dbg", libstdcxx: "libstdc++6-12-dbg", llvm: "libllvm14" };

/**
 * Returns the path of a file, and downloads its package into .cache/ on first use.
 * @param {keyof typeof packages} name
 */
export function debianFile(name) {
  const path = join(cacheDir("workloads"), name);
  if (!existsSync(path)) fetchLargestFile(packages[name], path);
  return path;
}

/**
 * @param {keyof typeof packages} name
 * @param {number} [count] how many addresses to draw
 * @returns {Workload}
 */
export function workload(name, count = 10_000) {
  const path = debianFile(name);
  const headers = execFileSync("readelf", ["-SnW", path], { encoding: "utf8", stdio: ["ignore", "pipe", "ignore"] });
  const [, start, size] = / \.text +\w+ +(\w+) \w+ (\w+)/.exec(headers) ?? [];
  const [, buildId] = /Build ID: (\w+)/.exec(headers) ?? [];
  if (!start || !size || !buildId) throw new Error(`${path} has no .text or no build ID: delete it and try again`);
  const addresses = seededAddresses(Number.parseInt(start, 16), Number.parseInt(size, 16), count);
  const addressFile = `${path}.${count}.addresses`;
  writeFileSync(addressFile, addresses.map((address) => `0x${address.toString(16)}\n`).join(""));
  return { path, buildId, addresses, addressFile };
}

/**
 * Runs llvm-symbolizer, the peer of every benchmark, once on a workload.
 * @param {Workload} work
 * @param {string} [stdout] where to keep its answers
 */
export function measureSymbolizer({ path, addressFile }, stdout) {
  return measureCommand([findSymbolizer(), `--obj=${path}`], { stdin: addressFile, ...(stdout && { stdout }) });
}

export function findSymbolizer() {
  const symbolizer = findProgram("llvm-symbolizer", "llvm-symbolizer-14");
  if (!symbolizer) throw new Error("The peer is llvm-symbolizer: apt-get install llvm");
  return symbolizer;
}

/**
 * The link-time address from which an ELF file's library-relative addresses count.
 * @param {string} path
 */
export function imageBase(path) {
  const segments = execFileSync("readelf", ["-lW", path], { encoding: "utf8", stdio: ["ignore", "pipe", "ignore"] });
  return Number(/LOAD +\w+ (\w+)/.exec(segments)?.[1]);
}

/**
 * Writes a synthetic Gecko profile with one sample at each of a workload's addresses.
 * @param {Workload} work
 */
export function writeProfile({ path, buildId, addresses }) {
  const base = imageBase(path);
  const start = 0x10000000;
  const name = basename(path);
  const profile = {
    meta: { version: 27, interval: 1, startTime: 0, product: `${name} (synthetic)` },
    libs: [{ start, end: 2 * start, offset: 0, name, path: name, codeId: buildId, arch: "x86_64" }],
    threads: [
      {
        name: "main",
        samples: { schema: { stack: 0, time: 1 }, data: addresses.map((_, row) => [row, row]) },
        stackTable: { schema: { prefix: 0, frame: 1 }, data: addresses.map((_, row) => [null, row]) },
        frameTable: { schema: { location: 0 }, data: addresses.map((_, row) => [row]) },
        stringTable: addresses.map((address) => `0x${(address - base + start).toString(16)}`),
      },
    ],
  };
  const file = join(cacheDir("bench"), `${name}-profile.json`);
  writeFileSync(file, JSON.stringify(profile));
  return file;
}

/**
 * @param {string} debianPackage
 * @param {string} destination
 */
function fetchLargestFile(debianPackage, destination) {
  console.error(`Downloading Debian's ${debianPackage}`);
  const folder = mkdtempSync(`${destination}-`);
  try {
    execFileSync("apt-get", ["download", debianPackage], { cwd: folder });
    execFileSync("dpkg", ["-x", ...readdirSync(folder), "files"], { cwd: folder });
    const [largest] = readdirSync(join(folder, "files"), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && !entry.name.endsWith(".a"))
      .map((entry) => join(entry.parentPath, entry.name))
      .sort((a, b) => statSync(b).size - statSync(a).size);
    if (!largest) throw new Error("the package is empty");
    renameSync(largest, destination);
  } catch (cause) {
    throw new Error(`Could not get ${debianPackage} from Debian 12. Put its largest file at ${destination}`, { cause });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/**
 * Draws addresses evenly from a range, by xorshift.
 * @param {number} start
 * @param {number} size
 * @param {number} count
 */
function seededAddresses(start, size, count) {
  let state = 0x9e3779b9;
  return Array.from({ length: count }, () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return start + Math.floor(((state >>> 0) / 2 ** 32) * size);
  });
}
