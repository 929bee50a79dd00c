import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Miniflare } from "miniflare";
import { root } from "./paths.js";

/** @type {{name: string, compatibility_date: string, assets: {binding: string}, r2_buckets: {binding: string}[], vars: Record<string, string>}} */
const wrangler = JSON.parse(readFileSync(join(root, "wasm", "edge", "wrangler.json"), "utf8"));

/**
 * Runs a built worker on workerd, on loopback, with the settings that it is deployed with and a local R2.
 * @param {string} folder what buildEdge wrote
 * @param {{port?: number, vars?: Record<string, string>, store?: string, quiet?: boolean, wrapper?: string}} [options]
 *   store is a folder that keeps the bucket between runs. wrapper is a module to run in the worker's place, for tests:
 *   it can import "./worker.js" and "./second.js", which are two copies of the worker.
 */
export async function startWorker(folder, { port = 0, vars = {}, store, quiet = false, wrapper } = {}) {
  /** @type {(name: string, source: string) => {type: "ESModule", path: string, contents: string}} */
  const script = (name, source) => ({
    type: "ESModule",
    path: join(folder, name),
    contents: readFileSync(source, "utf8"),
  });
  const built = join(folder, "worker.js");
  const shared = { compatibilityDate: wrangler.compatibility_date, modulesRoot: folder };
  const miniflare = new Miniflare({
    host: "127.0.0.1",
    port,
    cf: false,
    telemetry: { enabled: false },
    r2Persist: store ?? false,
    ...(quiet && { handleStructuredLogs: () => {} }),
    // The first of these gets the requests.
    workers: [
      {
        ...shared,
        name: "loopback-only",
        modules: [script("loopback-only.js", join(root, "scripts", "lib", "loopback-only.js"))],
        serviceBindings: { WORKER: wrangler.name },
      },
      {
        ...shared,
        name: wrangler.name,
        modules: [
          ...(wrapper ? [script("wrapper.js", wrapper), script("second.js", built)] : []),
          script("worker.js", built),
          { type: "CompiledWasm", path: join(folder, "worker.wasm") },
        ],
        assets: {
          directory: join(folder, "assets"),
          binding: wrangler.assets.binding,
          routerConfig: { has_user_worker: true },
        },
        r2Buckets: wrangler.r2_buckets.map((bucket) => bucket.binding),
        bindings: { ...wrangler.vars, ...vars },
      },
    ],
  });
  try {
    const url = (await miniflare.ready).origin;
    return {
      url,
      /** Writes to the bucket, past the worker. @type {(name: string, bytes: Uint8Array) => Promise<void>} */
      async putObject(name, bytes) {
        const plain = new Uint8Array(bytes); // miniflare cannot pass a Buffer on.
        // miniflare's type for a bucket comes from a package that we do not install.
        const bucket = /** @type {unknown} */ (await miniflare.getR2Bucket("SYMBOLS", wrangler.name));
        await /** @type {import("../../wasm/edge/worker/bucket.ts").Bucket} */ (bucket).put(name, plain);
      },
      stop: () => miniflare.dispose(),
    };
  } catch (error) {
    await miniflare.dispose().catch(() => {});
    throw error;
  }
}

/**
 * What a response cost the worker, from its Server-Timing header.
 * @param {Response} response
 */
export function costOf(response) {
  const timing = response.headers.get("Server-Timing") ?? "";
  const metric = (/** @type {string} */ name) => Number(timing.match(`${name};desc=(\\d+)`)?.[1]);
  return { reads: metric("reads"), memoryBytes: metric("memory") };
}

/** Request headers for a load: a busy workerd closes a kept connection that it takes for idle. */
export const ownConnection = { Connection: "close" };
