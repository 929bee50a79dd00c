// Synthetic JavaScript and WebAssembly traces, with a frame in each function, and the maps that name them.
import { hex, lines, list, printed, save } from "./workload.js";

/** @typedef {import("./workload.js").Workload} Workload */

const trace = (/** @type {number} */ count, /** @type {(frame: number) => string} */ spell) =>
  lines(count, (i) => `${i % 10 === 0 ? "Error: failed\n" : ""}    at ${spell(i)}`);

const minifiedName = (/** @type {number} */ func) => `f${hex(func, 5)}`;
const minified = (/** @type {number} */ func) => `function ${minifiedName(func)}(){g()}`;

/**
 * A script of one line, and its map.
 * @param {string} name
 * @param {(map: string, dir: string) => [comment: string, ...paths: string[]]} place stores the map
 * @returns {Workload}
 */
const mappedScript = (name, place) => ({
  name,
  count: 10_000,
  unit: "functions",
  make(count, dir) {
    // Each function has a line of the source. Its segments are at its start, at its name and at the call.
    const mappings = list(count, (i) => (i === 0 ? "AAAA,SAASA,SAAQ" : "IACjB,SAASC,SAAQ")).join();
    const names = list(count, (i) => `work${i}`);
    const sourcesContent = [lines(count, (i) => `function work${i}(){g()}`)];
    const map = JSON.stringify({ version: 3, file: "a.js", sources: ["source.js"], sourcesContent, names, mappings });
    const [url, ...paths] = place(map, dir);
    const script = save(dir, "a.js", `${list(count, minified).join("")}\n//# sourceMappingURL=${url}\n`);
    const frames = trace(count, (i) => `${minifiedName(i)} (/app/a.js:1:${minified(0).length * i + 19})`);
    return printed([save(dir, "trace.txt", frames), script, ...paths], count);
  },
});

/** @type {Workload[]} */
export const scripts = [
  mappedScript("JavaScript trace, source map", (map, dir) => ["a.js.map", save(dir, "a.js.map", map)]),
  mappedScript("JavaScript trace, inline map", (map) => [`data:application/json;base64,${btoa(map)}`]),
  {
    name: "WebAssembly trace, Emscripten map",
    count: 10_000,
    unit: "functions",
    make(count, dir) {
      const frames = trace(count, (i) => `file:///app/a.wasm:wasm-function[${i}]:0x${hex(100 + 48 * i)}`);
      const names = lines(count, (i) => `${i}:work${i}`);
      return printed([save(dir, "trace.txt", frames), save(dir, "a.js.symbols", names)], count);
    },
  },
];
