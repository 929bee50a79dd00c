// Pastes each case of the corpus's crash-text into the page. Its README explains the fields of a case.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { corpus } from "../../scripts/lib/corpus.js";
import { download, drop, openPage, paste, showTab } from "./helpers.js";

const folder = corpus("crash-text");
const names = readdirSync(folder).filter((name) => name !== "programs" && name !== "README.md");

for (const name of names) {
  test(`${name} holds when it is pasted`, async (t) => {
    const read = (file) => readFileSync(join(folder, name, file), "utf8");
    const { args, in_order: places = [], folded_has: stacks = [], refuse } = JSON.parse(read("case.json"));
    const page = await openPage(t);
    await paste(page, read("input.txt"));
    if (args.length > 1) await drop(page, ...args.slice(1).map((file) => join(folder, name, file)));

    const text = (await download(page, /Symbolicated text/)).bytes.toString();
    let at = 0;
    for (const place of places) {
      at = text.indexOf(place, at) + 1;
      assert.ok(at > 0, `${place} is missing or out of order in\n${text}`);
    }
    if (stacks.length > 0) {
      const folded = (await download(page, /Folded/i)).bytes.toString();
      for (const stack of stacks) assert.ok(folded.includes(stack), `${stack} is not in\n${folded}`);
    }
    if (refuse) {
      assert.equal(text, read("input.txt"));
      await showTab(page, "Modules");
      assert.match(await page.locator("body").innerText(), /\/proc\/PID\/maps|has id/);
    }
  });
}
