import { example } from "../embedded.ts";
import { Brand } from "./brand.tsx";
import { AddFiles, AddFolderAndText } from "./intake.tsx";
import { Notices } from "./notices.tsx";
import type { PageProps } from "./props.ts";
import { RememberedBuilds } from "./remembered.tsx";

const columns = [
  {
    title: "What you recorded",
    items: [
      "perf.data or perf script text",
      "Firefox Profiler and samply JSON",
      "pprof, gperftools, .cpuprofile, folded stacks",
      "Cores, minidumps, backtraces, sanitizer and Apple reports",
      "Cog and Tamarin profiles",
    ],
  },
  {
    title: "The symbols you have",
    items: [
      "ELF, Mach-O, PE and wasm binaries, and their debug files",
      "dSYM, PDB, Breakpad .sym",
      "nm listings, perf maps, kallsyms, Factor images",
      "Whole folders, zip, tar and .deb, as they are",
      "Source code too, to see each line's cost",
    ],
  },
  {
    title: "What you get",
    items: [
      "Function, file, line and inlined calls for each address",
      "Hot lines, flame graph, call tree, comparison",
      "Which files matched, and which are still to fetch",
      "Exports for the Firefox Profiler, pprof and speedscope",
    ],
  },
];

export function Welcome({ state, workspace }: PageProps) {
  return (
    <main class="welcome">
      <header>
        <Brand />
        <p class="welcome-pitch">Recorded there, symbols here? Drop both, and see the hot line.</p>
      </header>
      <section class="dropzone" aria-label="Add files">
        <h2>Drop a profile or a crash, and its symbols</h2>
        <p class="muted">Files or folders, in any order, anywhere on this page. Crash text can be pasted.</p>
        <div class="page-row">
          <AddFiles label="Choose files" primary />
          <AddFolderAndText folderLabel="Choose a folder" />
          <button type="button" class="button" onClick={() => workspace.add(example)}>
            Try an example
          </button>
        </div>
      </section>
      <Notices state={state} workspace={workspace} />
      <div class="welcome-columns">
        {columns.map(({ title, items }) => (
          <section key={title}>
            <h2>{title}</h2>
            <ul>
              {items.map((item) => (
                <li key={item}>{item}</li>
              ))}
            </ul>
          </section>
        ))}
      </div>
      <RememberedBuilds state={state} workspace={workspace} />
      <p class="welcome-privacy muted">
        {workspace.supply.store
          ? `Nothing is uploaded. Your files are read in this tab, which asks only ${location.host} for the symbols of their modules, by build id.`
          : "Nothing is uploaded. Your files are read in this tab, and the page's own policy forbids every connection."}
      </p>
    </main>
  );
}
