import assert from "node:assert/strict";
import { test } from "node:test";
import { storeRaces } from "../../scripts/lib/store-races.js";

for (const [name, race] of Object.entries(storeRaces)) {
  // The WebAssembly command takes most of a second to start.
  const races = name.startsWith("WebAssembly") ? 20 : 600;
  test(`${races} races of ${name} lose no lines`, async () => assert.equal(await race(races), 0));
}
