// Takes dropped files into the user's choices, and says what that displaces.
import { fillReport } from "../viewer/model/report_file.ts";
import { type Choices, type GivenFile, leavingOut, looksLikeSource, withFiles } from "./choices.ts";
import type { Walk } from "./dropped.ts";
import { reportTemplate } from "./embedded.ts";
import { count, listOf } from "./messages.ts";
import type { Opened, Outcome, Step } from "./outcome.ts";
import { areEqual, endsOf } from "./same_file.ts";

export async function takeIn({ files, unreadable }: Walk, { before, signal, tell }: Step): Promise<Choices> {
  if (unreadable.length > 0) {
    const text = `The browser would not open ${count(unreadable.length, "item")}, such as ${unreadable[0]}. Try the buttons that choose files or a folder.`;
    tell({ tone: "warn", text });
  } else if (files.length === 0) tell({ tone: "warn", text: "There were no files in that." });

  const replaced: GivenFile[] = [];
  let choices = await withFiles(before.choices, files, { signal, onReplace: (earlier) => replaced.push(earlier) });
  const lost: string[] = [];
  for (const earlier of replaced.filter(({ path }) => !looksLikeSource(path))) {
    const shown = shownOf(earlier, before);
    if (!shown) {
      lost.push(earlier.name);
      continue;
    }
    const rescued = await rescue(choices, earlier, shown);
    const { name } = rescued;
    choices = { ...choices, files: [...choices.files, rescued] };
    if (before.choices.baseline === earlier.name) choices = { ...choices, baseline: name };
    tell({
      tone: "plain",
      text: `${earlier.name} has changed on disk. What the page showed of the earlier one is kept.`,
      action: { label: "Make it the baseline", edit: (now) => ({ ...now, baseline: name }) },
    });
  }
  if (lost.length > 0) tell({ tone: "plain", text: `Replaced by a new version from the disk: ${listOf(lost)}.` });
  return choices;
}

/** Keeps from the engine the files that have changed on disk and that the browser would read all the same. */
export async function withoutChanged(wanted: Choices, { before, tell }: Step): Promise<Choices> {
  const earlier = new Set(before.choices.files);
  const watched = wanted.files.filter((file) => earlier.has(file) && file.ends && !file.leftOut);
  const now = await Promise.all(watched.map(({ content }) => endsOf(content)));
  let choices = wanted;
  for (const [at, file] of watched.entries()) {
    if (!now[at] || areEqual(await file.ends, now[at])) continue;
    const shown = shownOf(file, before);
    const rescued = shown && { ...(await rescue(choices, file, shown)), name: file.name };
    choices = rescued
      ? { ...choices, files: choices.files.map((other) => (other === file ? rescued : other)) }
      : leavingOut(choices, [file], "it has changed on disk");
    const outcome = shown ? "the page keeps what it showed of it" : "it is left out";
    tell({
      tone: "warn",
      text: `${file.name}: it has changed on disk, so ${outcome}. For the new version, add it again.`,
    });
  }
  return choices;
}

function shownOf({ name }: GivenFile, { open, baseline }: Outcome): Opened | undefined {
  return [open, baseline].find((opened) => opened?.name === name);
}

/** A recording's file is often overwritten by the next run. The page still has its columns, and keeps them as a report. */
async function rescue(choices: Choices, { path, content }: GivenFile, { profile }: Opened): Promise<GivenFile> {
  const report = await fillReport(await reportTemplate(), "", profile.bytes);
  const file = new File([report], content.name, { lastModified: content.lastModified });
  const { files } = await withFiles(choices, [{ path, file }]);
  // In a folder, a report would be passed over as an earlier output.
  return { ...files[files.length - 1], inFolder: false, isRescued: true };
}
