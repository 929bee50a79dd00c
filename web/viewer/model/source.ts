import type { Analysis } from "./analysis.ts";
import { partsOf } from "./paths.ts";

export interface SourceMatch<File> {
  /** The files whose paths end most like the wanted one. More than one is ambiguous. */
  best: File[];
  /** Nothing but the name agrees, though the wanted path has folders. */
  byNameOnly: boolean;
}

/** Finds the files that share the longest run of whole trailing parts with a recorded path. */
export function matchSource<File extends { path: string }>(wanted: string, files: readonly File[]): SourceMatch<File> {
  // Windows tools record paths in whatever case they were given.
  const fold = (path: string) => (/^[a-z]:|\\/i.test(wanted) ? path.toLowerCase() : path);
  const target = partsOf(fold(wanted)).reverse();
  let best: File[] = [];
  let longest = 1;
  for (const file of files) {
    if (!fold(file.path).endsWith(target[0])) continue;
    const parts = partsOf(fold(file.path)).reverse();
    let shared = 0;
    while (shared < target.length && parts[shared] === target[shared]) shared++;
    if (shared > longest) [best, longest] = [[], shared];
    if (shared === longest) best.push(file);
  }
  return { best, byNameOnly: longest === 1 && target.length > 1 };
}

/** The costs of a file's lines by line number, inlined code included. Line 0 is left out. */
export function costsByLine(analysis: Analysis, file: number): Map<number, { self: number; total: number }> {
  const { sites } = analysis.profile;
  const keyOfLine = new Map([[0, 0]]);
  const keys = sites.line.map((line, site) => {
    if (sites.file[site] !== file) return 0;
    if (!keyOfLine.has(line)) keyOfLine.set(line, keyOfLine.size);
    return keyOfLine.get(line) ?? 0;
  });
  const lines = [...keyOfLine.keys()];
  const { order, self, total } = analysis.rankSites(keys);
  return new Map(order.filter((key) => key !== 0).map((key) => [lines[key], { self: self[key], total: total[key] }]));
}

/** Splits a source file into lines, as UTF-8 or, after a byte-order mark, UTF-16. */
export function sourceLines(bytes: Uint8Array): string[] {
  const mark = (bytes[0] << 8) | bytes[1];
  const encoding = mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8";
  const lines = new TextDecoder(encoding).decode(bytes).split(/\r\n|\r|\n/);
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}
