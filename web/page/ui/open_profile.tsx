import { useMemo } from "preact/hooks";
import type { Export } from "../../engine/protocol.ts";
import { type Download, type SourceFile, saveFile, Viewer } from "../../viewer/index.ts";
import { looksLikeSource } from "../choices.ts";
import type { Opened } from "../outcome.ts";
import type { State } from "../workspace.ts";
import { Files } from "./files.tsx";
import { AddFiles } from "./intake.tsx";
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

function sourcesOf({ choices, reports }: State): SourceFile[] {
  const unknown = new Set(reports.filter((report) => report.kind === "unknown").map((report) => report.name));
  return choices.files
    .filter(({ name, path }) => unknown.has(name) || looksLikeSource(path))
    .map(({ name, content }) => ({ path: name, file: content }));
}

export function OpenProfile(props: PageProps & { open: Opened; reportTemplate: string | undefined }) {
  const { state, workspace, open } = props;
  const page = { state, workspace };
  const sources = useMemo(() => [...sourcesOf(state), ...open.sources], [state.choices.files, state.reports, open]);
  const download = (offer: Export): Download => ({
    label: exportLabels[offer.format] ?? offer.format,
    detail: offer.fileName,
    async run(metric) {
      const content = await workspace.export(open.name, offer, metric);
      if (content) saveFile(offer.fileName, content);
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
      if (content) saveFile(offer.fileName, content);
    },
  });
  const holdsVariables = ({ format }: Export) =>
    open.profile.crash?.isDump && (format === "text" || (format === "html" && props.reportTemplate));
  return (
    <Viewer
      key={open.name}
      profile={open.profile}
      baseline={state.baseline?.profile}
      sources={sources}
      reportTemplate={props.reportTemplate}
      toolbar={
        <>
          <ProfilePicker {...page} />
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
