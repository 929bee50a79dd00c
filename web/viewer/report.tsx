// The entry point of a saved report.
import { render } from "preact";
import { decodeProfile } from "./model/decode.ts";
import {
  BASELINE_BLOCK,
  CUT_NOTICE,
  END_MARK,
  PROFILE_BLOCK,
  reportTemplate,
  unpackProfile,
  unpackView,
  VIEW_BLOCK,
} from "./model/report_file.ts";
import { titleOf } from "./model/title.ts";
import { Viewer } from "./ui/viewer.tsx";

const textOf = (selector: string) => document.querySelector(selector)?.textContent ?? "";

async function readProfile(id: string) {
  const block = textOf(`#${id}`);
  return block ? decodeProfile(await unpackProfile(block)) : undefined;
}

async function open() {
  if (!document.getElementById(END_MARK)) throw new Error("The file ends before its data does.");
  const [profile, baseline] = await Promise.all([readProfile(PROFILE_BLOCK), readProfile(BASELINE_BLOCK)]);
  if (!profile) throw new Error("It holds no profile.");
  profile.savedView = unpackView(textOf(`#${VIEW_BLOCK}`)) || profile.savedView;
  document.title = `${titleOf(profile)} · symdrop report`;
  // Hashing needs a secure context. Served over plain HTTP, a report opens but cannot save another.
  const template = isSecureContext
    ? await reportTemplate(textOf("script[type=module]"), textOf("body>style"))
    : undefined;
  return <Viewer profile={profile} baseline={baseline} reportTemplate={template} />;
}

/** The template's own message says what is wrong. It comes back, with the reason, if the report cannot be opened. */
const notice = document.getElementById(CUT_NOTICE) as HTMLElement;
notice.remove();
open().then(
  (viewer) => render(viewer, document.getElementById("report") as HTMLElement),
  ({ message }: Error) => {
    notice.hidden = false;
    notice.firstElementChild?.after(Object.assign(document.createElement("p"), { textContent: message }));
    document.body.prepend(notice);
  },
);
