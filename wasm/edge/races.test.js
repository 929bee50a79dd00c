import assert from "node:assert/strict";
import { test } from "node:test";
import { storeRaces } from "../../scripts/lib/store-races.js";

for (const [name, race] of Object.entries(storeRaces)) {
  test(`racing ${name} lose no lines`, async () =>
    assert.equal(await race(name.startsWith("WebAssembly") ? 2 : 20), 0));
}
