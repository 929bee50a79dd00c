// Decides whether a program gets the edit. passed.json records the Go versions on which the edit,
// as it is now, has passed Go's own test programs; suite.js writes it.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { goVersionOf } from "./module.js";

/**
 * @typedef {{programs: number, passPlain: number, passEdited: number}} Counts
 * @typedef {{edit: string, versions: Record<string, Counts>}} Passed
 */

const recordFile = new URL("passed.json", import.meta.url);

/** The SHA-256 of the edit's source, whichever line endings it was checked out with. */
export function editHash() {
  const folder = new URL("edit/", import.meta.url);
  const names = readdirSync(folder).filter((name) => name.endsWith(".js"));
  const sources = names.sort().map((name) => readFileSync(new URL(name, folder), "utf8").replaceAll("\r\n", "\n"));
  return createHash("sha256").update(sources.join("\0")).digest("hex");
}

/** @returns {Passed} */
export const readRecord = () => JSON.parse(readFileSync(recordFile, "utf8"));

/**
 * Records a pass. The versions that an earlier edit passed on are forgotten.
 * @param {string} hash that of the edit which passed
 * @param {string} version
 * @param {Counts} counts
 */
export function recordPass(hash, version, counts) {
  const record = readRecord();
  const versions = { ...(record.edit === hash && record.versions), [version]: counts };
  writeFileSync(recordFile, `${JSON.stringify({ edit: hash, versions }, null, 2)}\n`);
}

/**
 * Says why programs linked by a Go version must not be edited, or nothing if they may be.
 * @param {string} version
 */
export function whyUnproven(version, record = readRecord()) {
  if (record.edit !== editHash()) return "the edit has changed since it last passed Go's test programs";
  if (!Object.hasOwn(record.versions, version)) return `the edit has not passed Go's test programs on ${version}`;
  return undefined;
}

let noticeGiven = false;

/**
 * Follows SYMDROP_WASM_EDIT if that is set, and otherwise the record.
 * @param {Buffer} wasm
 */
export function getsEdit(wasm) {
  const choice = process.env.SYMDROP_WASM_EDIT;
  if (choice === "on" || choice === "off") return choice === "on";
  if (choice) throw new Error(`SYMDROP_WASM_EDIT must be "on" or "off", not "${choice}".`);
  const reason = whyUnproven(goVersionOf(wasm));
  if (reason && !noticeGiven) {
    console.warn(`Notice: using Go's plain WebAssembly, which is slower, since ${reason}. See docs/wasm-build.md.`);
    noticeGiven = true;
  }
  return !reason;
}
