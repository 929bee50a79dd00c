// The engine as the page carries it, and how large that may be.
import { gzipSync } from "node:zlib";
import { cached } from "./wasm.js";

/** In bytes, gzipped. */
export const engineSizeLimit = 3e6;

/** @param {Buffer} engine */
export const gzipEngine = (engine) => cached("engine.gz", [engine], () => gzipSync(engine, { level: 9 }));
