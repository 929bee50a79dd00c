#!/usr/bin/env node
// `npx symdrop`: runs cmd/symdrop, compiled to wasm, with Node's file system.
import "./command-globals.ts";
import "go:wasm_exec";
import { readFileSync, rmSync } from "node:fs";
import { isMainThread, MessageChannel, receiveMessageOnPort, Worker } from "node:worker_threads";
import { reserve } from "../engine/memory.ts";

async function runGo() {
  const go = new Go();
  go.exit = process.exit;
  const { instance } = await WebAssembly.instantiate(
    readFileSync(new URL("symdrop.wasm", import.meta.url)),
    go.importObject,
  );
  reserve(instance.exports.mem as WebAssembly.Memory);
  await go.run(instance);
}

/** Go keeps its thread busy and Node gives signals only to the main one, so that one just removes unfinished files. */
function supervise() {
  const { port1: drafts, port2: workerData } = new MessageChannel();
  function removeDrafts() {
    for (let draft = receiveMessageOnPort(drafts); draft; draft = receiveMessageOnPort(drafts)) {
      rmSync(draft.message, { force: true });
    }
  }
  process.on("exit", removeDrafts);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]) {
    process.once(signal, () => {
      removeDrafts();
      process.kill(process.pid, signal);
    });
  }
  new Worker(new URL(import.meta.url), {
    argv: process.argv.slice(1), // Go wants the name that the command was started under too.
    workerData,
    transferList: [workerData],
    // Go writes to the descriptors itself. Node's own streams would make a pipe non-blocking.
    stdout: true,
    stderr: true,
  }).on("exit", process.exit);
}

if (isMainThread) supervise();
else await runGo();
