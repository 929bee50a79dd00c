// One address in ceph, cold from the raw debug file: a crash needs few, and people wait for it.
// The time depends on how far into the compressed DWARF the address's unit lies, so several are tried, each alone.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { measureCommand, printTable, sideBySide } from "../lib/measure.js";
import { nativeCommand } from "../lib/native.js";
import { cacheDir } from "../lib/paths.js";
import { findSymbolizer, workload } from "./workloads.js";

export default async function () {
  const { path, addresses } = workload("ceph", 5);
  const commands = [
    [findSymbolizer(), "--output-style=GNU", "-e", path],
    [nativeCommand(), "lookup", "--no-system", "-e", path],
    [nativeCommand(), "llvm-symbolizer", "--output-style=GNU", "-e", path],
  ];
  const outputs = commands.map((_, i) => join(cacheDir("bench"), `answer-${i}.txt`));
  const rows = [["address", "llvm-symbolizer", "symdrop lookup (target 1x)", "symdrop llvm-symbolizer"]];
  for (const address of addresses.toSorted((a, b) => a - b).map((number) => `0x${number.toString(16)}`)) {
    const costs = await sideBySide(
      commands.map((command, i) => () => measureCommand([...command, address], { stdout: outputs[i] })),
    );
    const lines = outputs.map((output) =>
      readFileSync(output, "utf8")
        .match(/(?<=\w):[1-9]\d*\b/g)
        ?.join(),
    );
    if (new Set(lines).size > 1) throw new Error(`The lines of ${address} differ: ${lines.join(" and ")}`);
    const cells = costs.map(({ seconds, megabytes }) => `${seconds.toFixed(2)} s, ${megabytes.toFixed(0)} MB`);
    rows.push([
      address,
      ...cells.map((cell, i) => (i ? `${cell}: ${(costs[i].seconds / costs[0].seconds).toFixed(2)}x` : cell)),
    ]);
  }
  printTable(rows);
}
