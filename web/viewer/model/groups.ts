import { isUnknown, moduleOf } from "./funcs.ts";
import { perObject } from "./lazy.ts";
import type { Profile } from "./profile.ts";

/** Sorts functions into named groups. */
export interface Groups {
  /** By function, a position in `names`. */
  keys: Int32Array;
  names: string[];
}

const NO_MODULE = "(no module)";

export const byModule = perObject(
  ({ funcs, modules }: Profile): Groups => ({
    keys: funcs.module,
    names: modules.map(({ name }) => name || NO_MODULE),
  }),
);

/** A module that is in no group is one by itself, and unknown code is another. */
export const byGroup = perObject((profile: Profile): Groups => {
  const positions = new Map<string, number>();
  const keys = profile.funcs.module.map((_, func) => {
    const module = moduleOf(profile, func);
    const name = isUnknown(profile, func) ? "not in any function" : module.group || module.name || NO_MODULE;
    if (!positions.has(name)) positions.set(name, positions.size);
    return positions.get(name) ?? 0;
  });
  return { keys, names: [...positions.keys()] };
});
