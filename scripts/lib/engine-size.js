// The engine as the page carries it, and how large that may be.
import { gzip } from "libdeflate";
import { cached } from "./wasm.js";

/** In bytes, gzipped. */
export const engineSizeLimit = 3e6;

/**
 * libdeflate writes ordinary gzip, 5% smaller than zlib's best. Its levels above 10 take far longer for 0.3% more.
 * @param {Buffer} engine
 */
export const gzipEngine = (engine) => cached("engine.libdeflate.gz", [engine], () => gzip(engine, 10));
