// How long the page takes to name a small profile from a synthetic nm listing of a million symbols.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { measureCommand, printTable, sideBySide } from "../lib/measure.js";
import { cacheDir } from "../lib/paths.js";
import { measurePage } from "./measure-page.js";

const moduleName = "libsynthetic.so";
/** @param {number} i */
const addressOf = (i) => 0x1000 + 48 * i;

/**
 * @param {number} count
 * @param {boolean} byAddress as `nm -n` prints; otherwise by name, which scatters the addresses
 */
function writeListing(count, byAddress) {
  const lines = Array.from({ length: count }, (_, position) => {
    const i = byAddress ? position : (position * 7919) % count;
    const address = addressOf(i).toString(16).padStart(16, "0");
    return `${address} ${"TtW"[i % 3]} _ZN9synthetic6Widget13method${String(i).padStart(7, "0")}ERKSsPKvm\n`;
  });
  const path = join(cacheDir("bench", "nm", `${count}-${byAddress ? "address" : "name"}`), `${moduleName}.nm`);
  writeFileSync(path, lines.join(""));
  return path;
}

/**
 * A 2012 Gecko profile with a thousand samples spread over the functions.
 * @param {number} count
 */
function writeProfile(count) {
  const start = 0x1000_0000;
  const samples = Array.from({ length: 1000 }, (_, i) => ({
    frames: [{ location: `0x${(start + addressOf(i * (count / 1000)) + 4).toString(16)}` }],
    time: i,
  }));
  const libs = JSON.stringify([{ start, end: start + addressOf(count), offset: 0, name: `/lib/${moduleName}` }]);
  const path = join(cacheDir("bench", "nm"), `${count}.json`);
  writeFileSync(
    path,
    JSON.stringify({ libs, meta: { version: 2, interval: 1 }, threads: [{ name: "main", samples }] }),
  );
  return path;
}

export default async function () {
  const rows = [["symbols", "sorted by", "page, s", "page, MB", "native sort(1), s"]];
  for (const [count, byAddress] of /** @type {const} */ ([
    [100_000, true],
    [1_000_000, true],
    [1_000_000, false],
  ])) {
    const listing = writeListing(count, byAddress);
    const profile = writeProfile(count);
    const inPage = async () => {
      const cost = await measurePage([profile, listing]);
      if (!cost.text.includes("synthetic::Widget::method")) throw new Error("The page named no function");
      return cost;
    };
    const [page, sort] = await sideBySide([inPage, () => measureCommand(["env", "LC_ALL=C", "sort", listing])]);
    if (!page || !sort) continue;
    const order = byAddress ? "address" : "name";
    rows.push([`${count}`, order, page.seconds.toFixed(2), page.megabytes.toFixed(0), sort.seconds.toFixed(2)]);
  }
  printTable(rows);
  console.log("Target: a million symbols within 1 s, from the drop to the painted result.");
}
