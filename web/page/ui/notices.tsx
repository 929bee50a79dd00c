import { useEffect, useState } from "preact/hooks";
import type { Progress } from "../../engine/protocol.ts";
import { formatSize, type Message } from "../messages.ts";
import type { PageProps } from "./props.ts";
import { TokenForm } from "./supplied.tsx";

function describe(progress: Progress | undefined, isPreview?: boolean): string {
  if (!progress) return isPreview ? "Reading the symbol files" : "Working…";
  const { stage, name, done, total } = progress;
  if (stage === "scanning") return `Looking at file ${done + 1} of ${total}: ${name}`;
  if (stage === "reading") return `Reading ${name}: ${formatSize(done)} of ${formatSize(total)}`;
  return `Resolving the addresses in ${name}`;
}

/** Shows that the page is alive while one large module keeps the bar still. */
function Elapsed() {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setSeconds((seconds) => seconds + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <time class="muted" aria-live="off">
      {seconds > 0 && `${seconds} s`}
    </time>
  );
}

export function Notices({ state, workspace }: PageProps) {
  const { pending, progress, messages, open } = state;
  const act = (message: Message) => {
    workspace.dismiss(message);
    if (message.action) workspace.change(message.action.edit, message.action.intent);
  };
  return (
    <div class="page-notices">
      {pending > 0 && (
        <div class="page-progress" role="status">
          {/* A bar that is animated would take a good part of a core from the work. */}
          <progress aria-label="Progress" value={progress?.done ?? 0} max={progress?.total || 1} />
          <span>
            {open?.isPreview && <strong>These are addresses. Names are on their way.</strong>}
            {state.supply.activity ?? describe(progress, open?.isPreview)}
          </span>
          <Elapsed />
          <button type="button" class="button" onClick={() => workspace.cancel()}>
            Cancel
          </button>
        </div>
      )}
      <TokenForm state={state} workspace={workspace} />
      {messages.map((message) => (
        <div key={message.text} class={`page-message ${message.tone}`} role="alert">
          <span>{message.text}</span>
          {message.action && (
            <button type="button" class="button" onClick={() => act(message)}>
              {message.action.label}
            </button>
          )}
          <button type="button" class="button quiet" aria-label="Dismiss" onClick={() => workspace.dismiss(message)}>
            ✕
          </button>
        </div>
      ))}
    </div>
  );
}
