// The entry point of a saved report.
import { render } from "preact";
import { decodeProfile } from "./model/decode.ts";
import {
  BASELINE_BLOCK,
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
  const [profile, baseline] = await Promise.all([readProfile(PROFILE_BLOCK), readProfile(BASELINE_BLOCK)]);
  if (!profile) throw new Error("It holds no profile.");
  profile.savedView = unpackView(textOf(`#${VIEW_BLOCK}`)) || profile.savedView;
  document.title = `${titleOf(profile)} · symdrop report`;
  // Hashing needs a secure context. Served over plain HTTP, a report opens but cannot save another.
  const template = isSecureContext ? await reportTemplate(textOf("script[type=module]"), textOf("style")) : undefined;
  return <Viewer profile={profile} baseline={baseline} reportTemplate={template} />;
}

function Failure({ error }: { error: Error }) {
  return (
    <main class="empty">
      <h1>This report is cut short or damaged</h1>
      <p>{error.message}</p>
      <p>Save it again, or ask for another copy.</p>
    </main>
  );
}

open()
  .catch((error: Error) => <Failure error={error} />)
  .then((content) => render(content, document.getElementById("report") as HTMLElement));
