// One /symbolicate/v5 request of 10,000 frames to a server that has just started: symdrop serve beside samply load.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { printTable, sideBySide } from "../lib/measure.js";
import { nativeCommand } from "../lib/native.js";
import { cacheDir, findProgram, isExecutable } from "../lib/paths.js";
import { imageBase, workload } from "./workloads.js";

/** @typedef {{line?: number, inlines?: Array<{line?: number}>}} Frame */

export default async function () {
  const rows = [["workload", "symdrop serve", "samply load", "time (target)", "same lines"]];
  const samply = findSamply();
  for (const [name, rounds] of /** @type {const} */ ([
    ["py", 9],
    ["ceph", 3],
  ])) {
    const { path, buildId, addresses } = workload(name);
    const library = { name, debugName: name, path, debugPath: path, breakpadId: breakpadId(buildId), codeId: buildId };
    // samply serves the symbols of the libraries that a profile lists.
    const profile = join(cacheDir("bench"), `${name}-libraries.json`);
    writeFileSync(profile, JSON.stringify({ libs: [library] }));
    const base = imageBase(path);
    const stacks = [addresses.map((address) => [0, address - base])];
    const body = JSON.stringify({ memoryMap: [[basename(path), library.breakpadId]], stacks });

    /** @type {string[][]} */
    const lines = [[], []];
    const servers = [
      { command: [nativeCommand(), "serve", "--no-system", "--addr", "127.0.0.1:0", path], address: /is at (\S+)\/ / },
      { command: [samply, "load", "--no-open", profile], address: /symbolServer=([^&\s]+)[&\s]/ },
    ];
    const [own, peer] = await sideBySide(
      servers.map(({ command, address }, i) => async () => {
        const { frames, ...cost } = await askNewServer(command, address, body);
        lines[i] = frames.map((frame) => [...(frame.inlines ?? []), frame].map(({ line }) => line ?? 0).join());
        return cost;
      }),
      rounds,
    );
    rows.push([
      name,
      ...[own, peer].map((cost) => `${cost.seconds.toFixed(3)} s, ${cost.megabytes.toFixed(0)} MB`),
      `${(own.seconds / peer.seconds).toFixed(2)}x (0.5x)`,
      `${lines[0].filter((chain, i) => chain === lines[1][i]).length} of ${addresses.length}`,
    ]);
  }
  printTable(rows);
}

/** Returns the samply on PATH, or installs conda-forge's into .cache/. */
function findSamply() {
  const prefix = join(cacheDir("peers"), "samply");
  const installed = findProgram("samply") ?? [join(prefix, "bin", "samply")].find(isExecutable);
  if (installed) return installed;
  if (!findProgram("micromamba")) throw new Error("The peer is samply: put it, or micromamba, on PATH");
  execFileSync("micromamba", ["create", "-q", "-y", "-p", prefix, "-c", "conda-forge", "samply"]);
  return join(prefix, "bin", "samply");
}

/** @param {string} buildId that of a little-endian ELF file */
function breakpadId(buildId) {
  const guid = Buffer.from(buildId, "hex").subarray(0, 16);
  guid.subarray(0, 4).swap32();
  guid.subarray(4, 8).swap16();
  return `${guid.toString("hex").toUpperCase()}0`;
}

/**
 * Starts a server, and times one request from its sending to the last byte of the response.
 * @param {string[]} command
 * @param {RegExp} address finds the server's address in what it prints
 * @param {string} body
 */
async function askNewServer([program, ...args], address, body) {
  const server = spawn(program, args);
  const exited = once(server, "exit");
  try {
    let printed = "";
    /** @type {string} */
    const url = await new Promise((resolve, reject) => {
      for (const stream of [server.stdout, server.stderr]) {
        stream.on("data", (chunk) => {
          printed += chunk;
          const found = address.exec(printed)?.[1];
          if (found) resolve(decodeURIComponent(found));
        });
      }
      exited.then(() => reject(new Error(`${program} ended:\n${printed}`)), reject);
    });
    const start = performance.now();
    const response = await fetch(`${url}/symbolicate/v5`, { method: "POST", body });
    const bytes = await response.arrayBuffer();
    const seconds = (performance.now() - start) / 1000;
    const text = Buffer.from(bytes).toString();
    if (!response.ok) throw new Error(`${program} answered ${text}`);
    const kilobytes = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))?.[1]);
    /** @type {Frame[]} */
    const frames = JSON.parse(text).results[0].stacks[0];
    if (!frames.some((frame) => frame.line)) throw new Error(`${program} gave no lines: ${text.slice(-500)}`);
    return { seconds, megabytes: (kilobytes * 1024) / 1e6, frames };
  } finally {
    server.kill();
    await exited;
  }
}
