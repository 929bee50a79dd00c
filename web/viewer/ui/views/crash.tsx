import { useMemo } from "preact/hooks";
import { chosenCall, headline } from "../../model/crash.ts";
import type { Crash } from "../../model/profile.ts";
import { CopyButton, Panel } from "../controls.tsx";
import { FrameDetails } from "../frame_details.tsx";
import { LongText } from "../long_text.tsx";
import { useSession } from "../session.ts";
import { Threads } from "../threads.tsx";

/** A dump has registers and variables beside its threads. Crash text has the rest of its report below them. */
export function CrashView({ crash }: { crash: Crash }) {
  const { profile, view } = useSession();
  const chosen = useMemo(() => chosenCall(profile, view.call), [profile, view.call]);
  const [title, plain] = headline(profile, crash);
  return (
    <div class="split even">
      <header class="crash-head">
        <div>
          <h2>{title}</h2>
          {plain && <p>{plain}</p>}
        </div>
        <CopyButton text={profile.text} label="Copy as text" primary />
      </header>
      <div class="crash-body">
        {profile.samples.stack.length > 0 && <Threads crash={crash} chosen={chosen} />}
        {crash.isDump && chosen && <FrameDetails crash={crash} {...chosen} />}
      </div>
      {!crash.isDump && (
        <Panel title="Symbolicated text">
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
          <pre class="crash" role="document" tabIndex={0} aria-label="Symbolicated text">
            <LongText text={profile.text} />
          </pre>
        </Panel>
      )}
    </div>
  );
}
