import { useMemo, useState } from "preact/hooks";
import type { SourceFile } from "../props.ts";

/** The source files at hand, and which the user chose for each recorded path that several fit. */
export interface Sources {
  files: SourceFile[];
  add(files: SourceFile[]): void;
  choices: ReadonlyMap<string, string>;
  choose(recorded: string, path: string): void;
}

export function useSources(dropped: readonly SourceFile[] | undefined): Sources {
  const [added, setAdded] = useState<SourceFile[]>([]);
  const [choices, setChoices] = useState(new Map<string, string>());
  // A path that comes again replaces the earlier file.
  const files = useMemo(
    () => [...new Map([...(dropped ?? []), ...added].map((file) => [file.path, file])).values()],
    [dropped, added],
  );
  return {
    files,
    add: (more) => setAdded([...added, ...more]),
    choices,
    choose: (recorded, path) => setChoices(new Map(choices).set(recorded, path)),
  };
}
