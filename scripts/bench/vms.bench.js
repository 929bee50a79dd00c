// Opens ever larger synthetic Tamarin buffers and Factor images in the page, to show how time and memory grow.
import assert from "node:assert/strict";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { corpus } from "../lib/corpus.js";
import { printTable, sideBySide } from "../lib/measure.js";
import { cacheDir } from "../lib/paths.js";
import { measurePage } from "./measure-page.js";
import { factorImage, factorRecording, samplerBuffer } from "./vm-inputs.js";

export default async function () {
  const dir = cacheDir("bench", "vms");
  const workloads = [
    {
      name: "sampler buffer",
      make: samplerBuffer,
      copies: [45, 225, 451],
      beside: corpus("avm/controlflow-recursive.names.tsv"),
      shows: /:fib/,
    },
    { name: "Factor image", make: factorImage, copies: [1, 5, 10], beside: factorRecording(dir), shows: /demo:fib/ },
  ];
  const rows = [["input", "MB", "seconds", "ms per MB", "tab's peak MB", "above the idle tab", "times the size"]];
  for (const { name, make, copies, beside, shows } of workloads) {
    for (const count of copies) {
      const path = join(dir, "input.bin");
      writeFileSync(path, make(count));
      const size = statSync(path).size / 1e6;
      let idle = 0;
      const [cost] = await sideBySide([
        async () => {
          const measured = await measurePage([path, beside]);
          assert.match(measured.text, shows);
          idle = measured.idleMegabytes;
          return measured;
        },
      ]);
      assert(cost);
      const used = cost.megabytes - idle;
      const figures = [size, cost.seconds, (1000 * cost.seconds) / size, cost.megabytes, used, used / size];
      rows.push([name, ...figures.map((figure) => figure.toFixed(figure < 10 ? 2 : 0))]);
    }
  }
  printTable(rows);
}
