// `node scripts/go-wasm/suite.js [PATTERN]` runs Go's own test programs plain and edited, and fails if
// the edit breaks one. A pass of all of them, with no PATTERN, is recorded in passed.json.
import { existsSync } from "node:fs";
import { edit } from "./edit/edit.js";
import { listPrograms, runBothWays, testFolder } from "./programs.js";
import { editHash, recordPass } from "./record.js";
import { goVersion } from "./toolchain.js";

/** Below this share of plain passes, it is the set-up that is broken, and the run proves little. */
const leastPlainShare = 0.95;

/** @type {(message: string) => never} */
const fail = (message) => {
  console.error(message);
  process.exit(1);
};

if (!existsSync(testFolder)) fail(`${testFolder} is missing. Use a Go from https://go.dev/dl/, which has it.`);
const [pattern, hash] = [process.argv[2], editHash()];
const programs = listPrograms().filter(({ name }) => new RegExp(pattern ?? "").test(name));
if (programs.length === 0) fail(`No program's name matches ${pattern}.`);

const counts = { programs: programs.length, passPlain: 0, passEdited: 0 };
const broken = [];
for (const [index, program] of programs.entries()) {
  const { plain, edited } = runBothWays(program, edit);
  if (!plain) counts.passPlain++;
  if (!edited) counts.passEdited++;
  if (!plain && edited) broken.push(program.name);
  const outcome = plain ? `fails even plain: ${plain}` : edited ? `BROKEN BY THE EDIT: ${edited}` : "ok";
  console.log(`${index + 1}/${programs.length} ${program.name} ${outcome}`);
}

console.log(`${goVersion}: ${counts.programs} programs, ${counts.passPlain} pass plain, ${counts.passEdited} edited.`);
if (broken.length > 0) fail(`The edit breaks ${broken.join(", ")}.`);
if (counts.passPlain < leastPlainShare * counts.programs) fail("Too many fail even plain for the run to count.");
if (pattern === undefined) {
  recordPass(hash, goVersion, counts);
  console.log("Recorded in scripts/go-wasm/passed.json.");
}
