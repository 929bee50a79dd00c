import { CopyButton, Panel } from "../controls.tsx";
import { useSession } from "../session.ts";

/** A path and a line number, which is what resolving adds to a frame. */
const PLACE = /((?<![^\s(])[^\s()]{1,400}\.[A-Za-z+]{1,6}:\d+(?::\d+)?)/;
/** Past this, marking each place would make more elements than a page bears. */
const LONGEST_MARKED = 1 << 20;

export function CrashView() {
  const { text } = useSession().profile;
  const parts = text.length > LONGEST_MARKED ? [text] : text.split(PLACE);
  return (
    <Panel title="Symbolicated text" tools={<CopyButton text={text} label="Copy" primary />}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <pre class="crash" role="document" tabIndex={0} aria-label="Symbolicated text" data-main>
        {parts.map((part, index) => (index % 2 === 0 ? part : <b>{part}</b>))}
      </pre>
    </Panel>
  );
}
