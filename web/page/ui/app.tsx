import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { reportTemplate } from "../embedded.ts";
import { titleIn } from "../titles.ts";
import type { Workspace } from "../workspace.ts";
import { Intake } from "./intake.tsx";
import { OpenProfile } from "./open_profile.tsx";
import { Waiting } from "./waiting.tsx";
import { Welcome } from "./welcome.tsx";

export function App({ workspace }: { workspace: Workspace }) {
  const [state, setState] = useState(workspace.state);
  const [template, setTemplate] = useState<string>();
  useLayoutEffect(() => {
    workspace.onChange = setState;
  }, [workspace]);
  useEffect(() => {
    if (state.ready) void reportTemplate().then(setTemplate);
  }, [state.ready]);
  const { open, choices } = state;
  useEffect(() => {
    document.title = open ? `${titleIn(state.titles, open.name)} – symdrop` : "symdrop";
  }, [open]);
  // The files and the view live only in this tab, so Back, a reload or closing it would lose them.
  const hasWork = choices.files.some((file) => !file.isExample);
  useLayoutEffect(() => {
    if (!hasWork) return;
    const warn = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [hasWork]);

  const props = { state, workspace };
  return (
    <div class="page" data-ready={state.ready} data-pending={state.pending} data-ended={state.ended}>
      <Intake workspace={workspace}>
        {open ? (
          // The user's own first profile does not start in the view that the example was left in.
          <OpenProfile key={hasWork} {...props} open={open} reportTemplate={template} />
        ) : choices.files.length > 0 ? (
          <Waiting {...props} />
        ) : (
          <Welcome {...props} />
        )}
      </Intake>
    </div>
  );
}
