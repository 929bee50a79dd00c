import { browserPort } from "../engine/browser-port.ts";
import { Engine } from "../engine/engine.ts";
import { inputsFor, noChoices, withFiles } from "./choices.ts";
import { example } from "./embedded.ts";
import type { Workspace } from "./workspace.ts";

/**
 * Browsers compile a wasm function when it is first called, and share the code among workers.
 * So while the user finds their files, a spare worker resolves the example and is thrown away.
 */
export async function warmUp(compiled: Promise<WebAssembly.Module>, workspace: Workspace): Promise<void> {
  await workspace.started;
  if (!workspace.state.ready || workspace.state.pending > 0) return;
  const spare = new Engine<File>(compiled, browserPort);
  const dropped = new AbortController();
  addEventListener("drop", () => dropped.abort(), { once: true });
  try {
    const inputs = inputsFor(await withFiles(noChoices, (await example()).files), "");
    const [profile] = (await spare.ask<"files">(inputs, { op: "files" }, dropped)).profiles;
    await spare.read(inputs, { op: "view", profile }, dropped);
  } catch {
    // Real work has begun, or else it will be a little slower.
  }
  await spare.release();
}
