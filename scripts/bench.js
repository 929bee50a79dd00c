// `npm run bench [-- NAME...]` runs scripts/bench/NAME.bench.js, or all of them.
import { readdirSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { installPackages } from "./lib/install.js";

const suffix = ".bench.js";
const known = readdirSync(new URL("bench", import.meta.url))
  .filter((file) => file.endsWith(suffix))
  .map((file) => file.slice(0, -suffix.length));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = chosen.filter((name) => !known.includes(name));
if (unknown.length > 0) {
  console.error(`There is no benchmark ${unknown.join(", ")}. Choose from ${known.join(", ")}.`);
  process.exit(2);
}

installPackages();
console.log(`${cpus().length} x ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`);
for (const name of chosen) {
  console.log(`\n== ${name} ==`);
  try {
    await (await import(`./bench/${name}${suffix}`)).default();
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  }
}
