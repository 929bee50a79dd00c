// A .symidx index beside LLVM's GSYM, which has the same purpose: making one, its size, and lookups in it.
import { readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { measureCommand, printTable, sideBySide } from "../lib/measure.js";
import { nativeCommand } from "../lib/native.js";
import { cacheDir } from "../lib/paths.js";
import { findSymbolizer, workload } from "./workloads.js";

export default async function () {
  // Debian puts it on PATH only with a version in its name.
  const gsymutil = join(dirname(realpathSync(findSymbolizer())), "llvm-gsymutil");
  const rows = [["workload", "symdrop", "llvm-gsymutil", "ratio"]];
  /** @type {(name: string, costs: import("../lib/measure.js").Cost[]) => void} */
  const add = (name, [own, peer]) => {
    const costs = [own, peer].map((cost) => `${cost.seconds.toFixed(3)} s, ${cost.megabytes.toFixed(0)} MB`);
    rows.push([name, ...costs, `${(own.seconds / peer.seconds).toFixed(2)}x`]);
  };
  for (const name of /** @type {const} */ (["py", "ceph"])) {
    const work = workload(name);
    const folder = cacheDir("bench", "gsym");
    const [store, gsym, ours, theirs] = ["store", "gsym", "ours", "theirs"].map((file) => join(folder, file));
    const making = await sideBySide([
      () => {
        rmSync(store, { recursive: true, force: true });
        return measureCommand([nativeCommand(), "index", "--no-system", "-o", store, work.path], { stdout: ours });
      },
      () => measureCommand([gsymutil, "--quiet", "--convert", work.path, "--out-file", gsym]),
    ]);
    add(`${name}: making it`, making);
    const index = readFileSync(ours, "utf8").trim();
    const [own, peer] = [index, gsym].map((path) => statSync(path).size / 1e6);
    rows.push([`${name}: size`, `${own.toFixed(2)} MB`, `${peer.toFixed(2)} MB`, `${(own / peer).toFixed(2)}x`]);

    for (const { addresses, addressFile } of [workload(name, 1), work]) {
      const requests = join(folder, "requests");
      writeFileSync(requests, addresses.map((address) => `0x${address.toString(16)} ${gsym}\n`).join(""));
      // llvm-gsymutil prints linkage names.
      const lookup = [nativeCommand(), "lookup", "--no-system", "--no-demangle", "-e", index];
      const costs = await sideBySide([
        () => measureCommand(lookup, { stdin: addressFile, stdout: ours }),
        () => measureCommand([gsymutil, "--addresses-from-stdin"], { stdin: requests, stdout: theirs }),
      ]);
      const withLines = [ours, theirs].map(
        (path) => readFileSync(path, "utf8").match(/^0x.*:[1-9]\d*\b/gm)?.length ?? 0,
      );
      add(`${name}: ${addresses.length} looked up, ${withLines.join(" and ")} with lines`, costs);
    }
  }
  printTable(rows);
}
