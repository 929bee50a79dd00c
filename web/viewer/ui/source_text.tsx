// Finding and reading the text of a source file, for the Source and Instructions views.
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { matchSource, sourceLines } from "../model/source.ts";
import type { SourceFile } from "../props.ts";
import { LONGEST_LINE } from "./code.tsx";
import { useSession } from "./session.ts";
import type { Sources } from "./sources.ts";

const LARGEST_SOURCE = 16 << 20;
const NO_LINES: string[] = [];

/** A file's lines, or why they cannot be shown. Undefined while there is no file, or it is being read. */
function useLines(source: SourceFile | undefined): string[] | string | undefined {
  const [read, setRead] = useState<{ file: SourceFile["file"]; lines: string[] | string }>();
  const file = source?.file;
  useEffect(() => {
    if (!file) return;
    let wanted = true;
    const show = (lines: string[] | string) => wanted && setRead({ file, lines });
    if (file.size > LARGEST_SOURCE) show("The file is over the limit of 16 MiB for source code.");
    else {
      file.arrayBuffer().then(
        (bytes) => show(sourceLines(new Uint8Array(bytes))),
        () => show("The file cannot be read. It may have changed since it was added: add it again."),
      );
    }
    return () => {
      wanted = false;
    };
  }, [file]);
  return read?.file === file ? read?.lines : undefined;
}

/** The lines of the file at a recorded path, if it is among the sources, and what to say of how it was found. */
export function useSourceText(path: string, sources: Sources) {
  const match = useMemo(() => matchSource(path, sources.files), [path, sources.files]);
  const source =
    match.best.length === 1 ? match.best[0] : match.best.find((other) => other.path === sources.choices.get(path));
  const lines = useLines(source);
  return {
    code: Array.isArray(lines) ? lines : NO_LINES,
    isLacking: match.best.length === 0,
    title: source ? `${source.path}${match.byNameOnly ? " (matched by name only)" : ""}` : path,
    notices: (
      <>
        {match.best.length > 1 && (
          <fieldset class="notice warn" aria-label="Files that fit">
            Several files fit {path}. Which is it?
            {match.best.map((other) => (
              <button
                key={other.path}
                type="button"
                class="button small"
                aria-pressed={other === source}
                onClick={() => sources.choose(path, other.path)}
              >
                {other.path}
              </button>
            ))}
          </fieldset>
        )}
        {typeof lines === "string" && <p class="notice bad">{lines}</p>}
      </>
    ),
  };
}

export function FolderButton({ sources }: { sources: Sources }) {
  const { pickSourceFolder } = useSession().props;
  if (pickSourceFolder) {
    return (
      <button type="button" class="button" onClick={pickSourceFolder}>
        Add a source folder
      </button>
    );
  }
  return (
    <label class="button file-button">
      Add a source folder
      <input
        type="file"
        class="visually-hidden"
        ref={(input) => input?.setAttribute("webkitdirectory", "")}
        onChange={({ currentTarget: input }) => {
          sources.add(Array.from(input.files ?? [], (file) => ({ path: file.webkitRelativePath, file })));
          input.value = "";
        }}
      />
    </label>
  );
}

/** Lets the table inside scroll sideways as far as the longest of the lines in its last column. */
export function WideTable({ lines, children }: { lines: readonly string[]; children: ComponentChildren }) {
  const longest = useMemo(
    () => lines.reduce((most, line) => Math.max(most, line.replaceAll("\t", "    ").length), 0),
    [lines],
  );
  return (
    <div class="wide-table" style={{ "--longest": Math.min(longest, LONGEST_LINE + 1) }}>
      {children}
    </div>
  );
}
