import { perObject } from "./lazy.ts";
import type { Profile } from "./profile.ts";

/** Gives each site the first site that has its function, file and line. */
export const funcLineKeys = perObject((profile: Profile) => firstAlike(profile, profile.sites.func));

/**
 * Gives each site the first site on its line in its module, so that a line counts once whichever
 * instance of a template it was compiled into. Sites with no line are told apart by function.
 */
export const lineKeys = perObject((profile: Profile) => {
  const { func, file, line } = profile.sites;
  const owners = func.map((id, site) => (file[site] !== 0 && line[site] !== 0 ? ~profile.funcs.module[id] : id));
  return firstAlike(profile, owners);
});

function firstAlike({ sites: { file, line } }: Profile, owner: Int32Array): Int32Array {
  const keys = new Int32Array(owner.length);
  // An open-addressed table, since a Map would need a string made for every site.
  const bits = 33 - Math.clz32(owner.length);
  const slots = new Int32Array(2 ** bits);
  const same = (a: number, b: number) => owner[a] === owner[b] && line[a] === line[b] && file[a] === file[b];
  for (let site = 1; site < keys.length; site++) {
    const hash = Math.imul(owner[site], 0x85ebca6b) + Math.imul(file[site], 0xc2b2ae35) + line[site];
    let slot = Math.imul(hash, 0x9e3779b1) >>> (32 - bits);
    while (slots[slot] !== 0 && !same(slots[slot], site)) slot = (slot + 1) & (slots.length - 1);
    slots[slot] ||= site;
    keys[site] = slots[slot];
  }
  return keys;
}
