import { baseName, funcName } from "./funcs.ts";
import type { Profile } from "./profile.ts";

/** A query is text to find in any case, or a regular expression between slashes. Blank is null. */
export function searchPattern(query: string): RegExp | null {
  const text = query.trim();
  if (text === "") return null;
  const literal = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  try {
    return /^\/.+\/$/.test(text) ? new RegExp(text.slice(1, -1), "i") : literal;
  } catch {
    return literal;
  }
}

/** Marks the functions whose name, module or source file matches. */
export function matchFuncs(profile: Profile, pattern: RegExp): Uint8Array {
  const { module, file } = profile.funcs;
  const modules = profile.modules.map(({ name }) => name !== "" && pattern.test(name));
  const matches = new Uint8Array(module.length);
  for (let func = 0; func < matches.length; func++) {
    const inFile = file[func] !== 0 && pattern.test(baseName(profile.string(file[func])));
    matches[func] = Number(modules[module[func]] || inFile || pattern.test(funcName(profile, func)));
  }
  return matches;
}
