// The page when there are files but no profile is open: none has come yet, or several have.
import { useState } from "preact/hooks";
import { formatSize } from "../messages.ts";
import { Brand } from "./brand.tsx";
import { Files } from "./files.tsx";
import { MergeButton } from "./merge.tsx";
import { Notices } from "./notices.tsx";
import { chooseProfile, profilesOf } from "./pickers.tsx";
import type { PageProps } from "./props.ts";
import { SymbolBrowser } from "./symbol_browser.tsx";

export function Waiting(props: PageProps) {
  const [browsing, setBrowsing] = useState(false);
  const hasSymbols = props.state.reports.some((report) => report.kind === "symbols");
  const tab = (label: string, value: boolean) => (
    <button type="button" role="tab" aria-selected={browsing === value} onClick={() => setBrowsing(value)}>
      {label}
    </button>
  );
  return (
    <main class="waiting">
      <Brand />
      <Notices {...props} />
      {profilesOf(props.state).length > 1 ? <ProfileChooser {...props} /> : <NextStep hasSymbols={hasSymbols} />}
      {hasSymbols && (
        <div class="page-tabs" role="tablist">
          {tab("Files", false)}
          {tab("Symbols", true)}
        </div>
      )}
      {browsing && hasSymbols ? <SymbolBrowser {...props} profile="" /> : <Files {...props} />}
    </main>
  );
}

function NextStep({ hasSymbols }: { hasSymbols: boolean }) {
  return (
    <section class="dropzone compact">
      <h2>{hasSymbols ? "Now drop a profile, or paste a crash" : "Drop a profile, or paste a crash"}</h2>
      <p class="muted">
        {hasSymbols
          ? "The symbols are ready. Until then you can inspect the files and look addresses up."
          : "None of the files so far opens as one."}
      </p>
    </section>
  );
}

function ProfileChooser({ state, workspace }: PageProps) {
  return (
    <section class="chooser">
      <div class="page-row">
        <h2>Which profile do you want to open?</h2>
        <div class="last">
          <MergeButton state={state} workspace={workspace} />
        </div>
      </div>
      <p class="muted">You can switch later, compare two, or merge several into one.</p>
      <ul>
        {profilesOf(state).map(({ name, format, size }) => (
          <li key={name}>
            <button type="button" onClick={() => chooseProfile(workspace, name)}>
              <strong>{state.titles.get(name) ?? name}</strong>
              <span class="muted">
                {format}, {formatSize(size)}
              </span>
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}
