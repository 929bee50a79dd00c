// The steps that put a build's symbols into the browser's memory, and take them out.
import type { Build } from "../../engine/protocol.ts";
import { inputsFor, subjectOf } from "../choices.ts";
import { count, describeError, formatSize } from "../messages.ts";
import type { Step } from "../outcome.ts";
import type { Workspace } from "../workspace.ts";
import { memory, StorageRefused } from "./memory.ts";
import { suppliedFile } from "./supplier.ts";

/** Remembers the open profile's modules that the user's files match by id, or the one with this id. */
export function remember(workspace: Workspace, id?: string): void {
  workspace.perform(async (step) => {
    const { choices, open } = step.before;
    const profile = open?.name ?? "";
    const all = await step.engine.ask<"builds">(
      inputsFor(choices, profile),
      { op: "builds", ...subjectOf(profile) },
      step,
    );
    const builds = all.filter((build) => id === undefined || build.id === id);
    if (builds.length === 0) {
      const text =
        "There is nothing to remember. That takes a file of yours that a module's id matches, and not a pack's excerpt.";
      step.tell({ tone: "warn", text });
    }
    const sizes: number[] = [];
    for (const build of builds) {
      try {
        workspace.supply.update({ activity: `Indexing ${build.module}, to remember it` });
        sizes.push(await rememberBuild(build, profile, step));
      } catch (error) {
        step.signal?.throwIfAborted();
        const isFinal = error instanceof StorageRefused && build !== builds.at(-1);
        const subject = isFinal
          ? `${build.module} was not remembered, nor were the rest`
          : `${build.module} was not remembered`;
        step.tell({ tone: "bad", text: `${subject}: ${describeError(error).text.replace(/\.$/, "")}.` });
        if (isFinal) break;
      } finally {
        workspace.supply.update({ activity: undefined });
        workspace.supply.askAgain("memory");
      }
    }
    if (sizes.length === 0) return;
    const size = formatSize(sizes.reduce((sum, size) => sum + size));
    const text = `Remembered ${count(sizes.length, "build")} in this browser (${size}). The list of files shows them.`;
    step.tell({ tone: "plain", text });
  });
}

/** Gives the size of the index. */
async function rememberBuild({ module, id, index: name }: Build, profile: string, step: Step): Promise<number> {
  const inputs = inputsFor(step.before.choices, profile);
  // What is kept already goes into the new index, so that a stripped binary adds to a debug file and does not replace it.
  const kept = await memory.find(name);
  const earlier = kept && suppliedFile("memory", { module, indexes: [name], unserved: false }, name, kept);
  const isNew = earlier && !inputs.files.some((file) => file.name === earlier.name);
  const files = isNew ? [...inputs.files, earlier] : inputs.files;
  let unreadable = "";
  const onUnreadable: Step["onUnreadable"] = (file, reason) => {
    unreadable = file;
    step.onUnreadable?.(file, reason);
  };
  const query = { op: "index", file: name } as const;
  const index = new Blob(await step.engine.read({ ...inputs, files }, query, { ...step, onUnreadable }));
  if (unreadable) throw new Error(`${unreadable} could not be read to its end`);
  await memory.keep({ name, module, id, added: Date.now(), index });
  return index.size;
}

/** Forgets one build by its index's name, or all. The open profile loses what it had from there. */
export function forget(workspace: Workspace, name?: string): void {
  workspace.change(async (choices) => {
    await (name ? memory.forget(name) : memory.forgetAll()).catch((error) => {
      throw new Error(`Nothing was forgotten: ${error.message}.`);
    });
    const supplied = choices.supplied.filter((file) => file.supplier !== "memory" || (name && file.index !== name));
    return { ...choices, supplied };
  });
}
