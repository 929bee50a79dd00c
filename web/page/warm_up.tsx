// Browsers compile code when it is first called, and optimise it once it has run for a while. So while
// the user finds their files, the example is resolved and drawn out of sight, and both are thrown away.
// A drop ends this at once.
import { render } from "preact";
import { browserPort } from "../engine/browser-port.ts";
import { Engine, join } from "../engine/engine.ts";
import { Viewer } from "../viewer/index.ts";
import { decodeProfile } from "../viewer/model/decode.ts";
import { inputsFor, noChoices, withFiles } from "./choices.ts";
import { example } from "./embedded.ts";
import type { Workspace } from "./workspace.ts";

/** About a second of one core. More rounds gain little. */
const rounds = 100;
/** The viewer is drawn in three of them, since each time leaves garbage. */
const roundsPerView = 34;

export async function warmUp(compiled: Promise<WebAssembly.Module>, workspace: Workspace): Promise<void> {
  await workspace.started;
  const isUnused = () => workspace.state.ready && workspace.state.pending + workspace.state.ended === 0;
  if (!isUnused()) return;
  // Workers share compiled code, so a spare one leaves nothing behind in the real engine.
  const spare = new Engine(compiled, browserPort);
  const dropped = new AbortController();
  addEventListener("drop", () => dropped.abort(), { once: true });
  try {
    const inputs = inputsFor(await withFiles(noChoices, (await example()).files), "");
    const [profile] = (await spare.ask<"files">(inputs, { op: "files" }, dropped)).profiles;
    const columns = await spare.read(inputs, { op: "view", profile }, dropped);
    for (let round = 0; round < rounds && isUnused(); round++) {
      if (round % roundsPerView === 0) await rehearse(join(columns));
      await spare.read(inputs, { op: "rehearse", profile }, dropped);
    }
  } catch {
    // Real work has begun, or else it will be a little slower.
  }
  await spare.release();
}

/** The viewer comes and goes within one task, so it is laid out but never painted, and takes no keys. */
async function rehearse(columns: Uint8Array): Promise<void> {
  const stage = document.body.appendChild(Object.assign(document.createElement("div"), { inert: true }));
  try {
    render(<Viewer profile={decodeProfile(columns)} />, stage);
    await Promise.resolve(); // It draws again once it knows its size.
  } finally {
    render(null, stage);
    stage.remove();
  }
}
