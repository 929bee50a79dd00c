// Takes dropped files into the user's choices, and says what that displaces.
import { fillReport } from "../viewer/model/report_file.ts";
import { type Choices, type GivenFile, looksLikeSource, withFiles } from "./choices.ts";
import type { Walk } from "./dropped.ts";
import { reportTemplate } from "./embedded.ts";
import { count, listOf } from "./messages.ts";
import type { Step } from "./outcome.ts";

export async function takeIn({ files, unreadable }: Walk, { before, signal, tell }: Step): Promise<Choices> {
  if (unreadable.length > 0) {
    const text = `The browser would not open ${count(unreadable.length, "item")}, such as ${unreadable[0]}. Try the buttons that choose files or a folder.`;
    tell({ tone: "warn", text });
  } else if (files.length === 0) tell({ tone: "warn", text: "There were no files in that." });

  const replaced: GivenFile[] = [];
  let choices = await withFiles(before.choices, files, { signal, onReplace: (earlier) => replaced.push(earlier) });
  const lost: string[] = [];
  for (const earlier of replaced.filter(({ path }) => !looksLikeSource(path))) {
    const shown = [before.open, before.baseline].find((opened) => opened?.name === earlier.name);
    if (!shown) {
      lost.push(earlier.name);
      continue;
    }
    choices = await withRescued(choices, earlier, shown.profile.bytes);
    const name = choices.files[choices.files.length - 1].name;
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

/** A recording's file is often overwritten by the next run. The page still has its columns, and keeps them as a report. */
async function withRescued(choices: Choices, { path, content }: GivenFile, columns: Uint8Array): Promise<Choices> {
  const report = await fillReport(await reportTemplate(), "", columns);
  const file = new File([report], content.name, { lastModified: content.lastModified });
  const { files } = await withFiles(choices, [{ path, file }]);
  // In a folder, a report would be passed over as an earlier output.
  const rescued = { ...files[files.length - 1], inFolder: false, isRescued: true };
  return { ...choices, files: [...files.slice(0, -1), rescued] };
}
