#!/usr/bin/env node
// `npx symdrop`: runs cmd/symdrop, compiled to wasm, with Node's file system.
import "./command-globals.ts";
import "go:wasm_exec";
import { readFileSync } from "node:fs";
import { reserve } from "../engine/memory.ts";

const go = new Go();
go.exit = process.exit;
const { instance } = await WebAssembly.instantiate(
  readFileSync(new URL("symdrop.wasm", import.meta.url)),
  go.importObject,
);
reserve(instance.exports.mem as WebAssembly.Memory);
await go.run(instance);
