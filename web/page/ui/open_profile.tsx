import { useMemo } from "preact/hooks";
import type { Export } from "../../engine/protocol.ts";
import { type Download, type SourceFile, saveFile, Viewer } from "../../viewer/index.ts";
import { fileStem } from "../../viewer/model/title.ts";
import { looksLikeSource, partsOf } from "../choices.ts";
import type { Opened } from "../outcome.ts";
import { titleForEngine } from "../titles.ts";
import type { State } from "../workspace.ts";
import { Files } from "./files.tsx";
import { AddFiles, useFolderPicker } from "./intake.tsx";
import { MergeButton } from "./merge.tsx";
import { Notices } from "./notices.tsx";
import { AssignPicker, BaselinePicker, ProfilePicker } from "./pickers.tsx";
import type { PageProps } from "./props.ts";
import { ModuleSupply } from "./supplied.tsx";
import { SymbolBrowser } from "./symbol_browser.tsx";

const exportLabels: Record<string, string> = {
  firefox: "Firefox Profiler",
  pprof: "pprof",
  speedscope: "speedscope",
  folded: "Folded stacks",
  syms: "Gecko profile with symbol table",
  text: "Symbolicated text",
  json: "Crash as JSON",
};

/** The other formats print the original file again. */
const narrowable = ["firefox", "pprof", "speedscope", "folded"];

/** The members of an archive are read through the engine, and other files directly. */
function sourcesOf({ state: { choices, reports }, workspace }: PageProps): SourceFile[] {
  const given = new Set(choices.files.map(({ name }) => name));
  const unknown = new Set(reports.filter(({ kind }) => kind === "unknown").map(({ name }) => name));
  const mayBeSource = ({ name }: { name: string }) => unknown.has(name) || looksLikeSource(name);
  const members = reports.filter((report) => !given.has(report.name) && mayBeSource(report));
  return [
    ...choices.files.filter(mayBeSource).map(({ name, content }) => ({ path: name, file: content })),
    ...members.map(({ name, size }) => ({ path: name, file: { size, arrayBuffer: () => workspace.read(name) } })),
  ];
}

/** The engine names an export after the profile's file, which a namesake would share. */
function fileNameOf({ fileName }: Export, { titles }: State, { name, profile }: Opened): string {
  const suffix = fileName.lastIndexOf(".symbolicated.");
  return suffix >= 0 && titleForEngine(titles, name) ? fileStem(profile) + fileName.slice(suffix) : fileName;
}

/** Back or Forward has come to another choice of profile and baseline, whose files may be gone by now. */
function showAgain({ state, workspace }: PageProps, [profile = "", baseline = ""]: string[]): boolean {
  const names = new Set(state.reports.map(({ name }) => name));
  const isThere = (name: string) => partsOf(name).every((part) => names.has(part));
  if (!isThere(profile) || (baseline && !isThere(baseline))) return false;
  workspace.change((choices) => ({ ...choices, profile, baseline }));
  return true;
}

export function OpenProfile(props: PageProps & { open: Opened; reportTemplate: string | undefined }) {
  const { state, workspace, open } = props;
  const page = { state, workspace };
  const sources = useMemo(() => [...sourcesOf(page), ...open.sources], [state.choices.files, state.reports, open]);
  const download = (offer: Export): Download => ({
    label: exportLabels[offer.format] ?? offer.format,
    detail: fileNameOf(offer, state, open),
    narrows: narrowable.includes(offer.format),
    async run(metric, excerpt) {
      const content = await workspace.export(open.name, offer, metric, { excerpt });
      if (content) saveFile(fileNameOf(offer, state, open), content);
    },
  });
  // Variables may be secrets, so only a download that says so holds them.
  const withVariables = (offer: Export): Download => ({
    label: `${exportLabels[offer.format] ?? "HTML report"} with variables`,
    detail: "Their values may be secrets",
    async run(metric) {
      const content = await workspace.export(open.name, offer, metric, {
        locals: true,
        template: props.reportTemplate,
      });
      if (content) saveFile(fileNameOf(offer, state, open), content);
    },
  });
  const holdsVariables = ({ format }: Export) =>
    open.profile.crash?.isDump && (format === "text" || (format === "html" && props.reportTemplate));
  return (
    <Viewer
      profile={open.profile}
      baseline={state.baseline?.profile}
      shown={JSON.stringify([open.name, state.choices.baseline])}
      onShow={(shown) => showAgain(page, JSON.parse(shown || "[]"))}
      isPreview={open.isPreview}
      sources={sources}
      pickSourceFolder={useFolderPicker()}
      reportTemplate={open.isPreview ? undefined : props.reportTemplate}
      toolbar={
        <>
          <ProfilePicker {...page} />
          <MergeButton {...page} />
          <AddFiles />
        </>
      }
      notices={<Notices {...page} />}
      // The viewer saves the HTML report itself, with the current view in it.
      downloads={[
        ...open.exports.filter((offer) => offer.format !== "html").map(download),
        ...open.exports.filter(holdsVariables).map(withVariables),
      ]}
      readFrame={(sample, depth) => workspace.ask<"frame">({ op: "frame", profile: open.name, sample, depth })}
      readInstructions={(frame) => workspace.ask<"instructions">({ op: "instructions", profile: open.name, frame })}
      views={[
        { id: "symbols", label: "Symbols", render: () => <SymbolBrowser {...page} profile={open.name} /> },
        { id: "files", label: "Files", render: () => <Files {...page} /> },
      ]}
      moduleActions={(module) => (
        <>
          <ModuleSupply {...page} module={module} />
          <AssignPicker {...page} module={module} />
        </>
      )}
      baselineActions={<BaselinePicker {...page} />}
    />
  );
}
