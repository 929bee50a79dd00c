import { baseName, funcName, holderOf, lineLabel } from "./funcs.ts";
import { foldedInto } from "./marks.ts";
import type { Profile } from "./profile.ts";

/**
 * A query is text to find in any case, or a regular expression between slashes.
 * It gives null when it is blank, and the reason when it is a broken expression.
 */
export function searchPattern(query: string): RegExp | SyntaxError | null {
  const text = query.trim();
  if (text === "") return null;
  // Line 19 is not line 190.
  const literal = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + (/:\d+$/.test(text) ? "(?!\\d)" : "");
  try {
    return new RegExp(/^\/.+\/$/.test(text) ? text.slice(1, -1) : literal, "i");
  } catch (error) {
    return error as SyntaxError;
  }
}

export interface Matches {
  /** The sites whose function, module, file or line matches. */
  sites: Uint8Array;
  /** The functions that those sites count as. */
  funcs: Uint8Array;
}

/** A function is found by any name that was folded into it, and by the code inlined into it unless that counts as itself. */
export function findMatches(profile: Profile, pattern: RegExp, inlines: boolean): Matches {
  const modules = profile.modules.map(({ name }) => name !== "" && pattern.test(name));
  const files = new Map([[0, false]]);
  const inFile = (file: number) => {
    if (!files.has(file)) files.set(file, pattern.test(baseName(profile.string(file))));
    return files.get(file);
  };
  const named = Uint8Array.from(profile.funcs.module, (module, func) =>
    Number(
      modules[module] ||
        inFile(profile.funcs.file[func]) ||
        pattern.test(funcName(profile, func)) ||
        foldedInto(profile, func).some((name) => pattern.test(name)),
    ),
  );
  // Spelling every line is slow, and only a query with a lone colon can ask for one.
  const asksForLine = /(?<!:):(?!:)/.test(pattern.source);
  const { func, file } = profile.sites;
  const [sites, funcs] = [new Uint8Array(func.length), named.slice()];
  for (let site = 0; site < sites.length; site++) {
    if (!named[func[site]] && !inFile(file[site]) && !(asksForLine && pattern.test(lineLabel(profile, site)))) continue;
    sites[site] = 1;
    funcs[inlines ? func[site] : holderOf(profile, site)] = 1;
  }
  return { sites, funcs };
}
