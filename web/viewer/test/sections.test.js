import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { Sections } from "../model/sections.ts";

function frozen(name) {
  const page = readFileSync(new URL(`../../../testdata/frozen/${name}`, import.meta.url), "utf8");
  const [, block] = page.match(/\n<script type="text\/plain" id="symdrop-profile">([^<]*)/);
  return new Sections(new Uint8Array(gunzipSync(Buffer.from(block, "base64"))));
}

test("a column that an older report lacks reads as empty only if it is optional", () => {
  const sections = frozen("v1.report.html");
  const sites = sections.ints("frame.site");
  assert.throws(() => sections.ints("frame.guessed"), /frame.guessed is missing/);
  assert.deepEqual(sections.ints(sections.optional("frame.guessed")), new Int32Array(sites.length));
  assert.deepEqual(sections.texts(sections.optional("about.later")), [""]);
  assert.deepEqual(sections.texts(sections.optional("later.name")), []);
  assert.deepEqual(sections.ints(sections.optional("frame.site")), sites);
});
