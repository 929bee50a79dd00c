import assert from "node:assert/strict";
import { test } from "node:test";
import { buildPage } from "../../../scripts/build.js";
import { buildEdge } from "../../../scripts/build-edge.js";
import { corpusBytes } from "../../../scripts/lib/corpus.js";
import { ownConnection, startWorker } from "../../../scripts/lib/workerd.js";

test("a 15 MB sanitizer log is answered, with each of its reports as when sent alone", async (t) => {
  const worker = await startWorker(await buildEdge(await buildPage()), {
    vars: { WRITE_TOKEN: "secret" },
    quiet: true,
  });
  t.after(() => worker.stop());
  const headers = { ...ownConnection, Authorization: "Bearer secret" };
  const send = async (method, path, body) => {
    const response = await fetch(worker.url + path, { method, body, headers });
    assert.equal(response.status, 200);
    return response.text();
  };
  for (const name of ["demo.debug", "libgeom.so.debug"]) {
    await send("PUT", "/symbols", corpusBytes(`program/debug/asan/${name}`));
  }
  const report = corpusBytes("asan/report.txt").toString();
  const alone = await send("POST", "/symbolicate", report);
  assert.match(alone, /#0 0x562cc85620ac in .* \S*main\.cpp:\d+/);
  const copies = Math.ceil(15e6 / report.length);
  assert.ok((await send("POST", "/symbolicate", report.repeat(copies))) === alone.repeat(copies));
});
