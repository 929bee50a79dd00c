import { perObject } from "./lazy.ts";
import type { Profile } from "./profile.ts";

/** Gives each site the first site that has its function, file and line. */
export const lineKeys = perObject(({ sites: { func, file, line } }: Profile): Int32Array => {
  const keys = new Int32Array(func.length);
  // An open-addressed table, since a Map would need a string made for every site.
  const bits = 33 - Math.clz32(func.length);
  const slots = new Int32Array(2 ** bits);
  const same = (a: number, b: number) => func[a] === func[b] && line[a] === line[b] && file[a] === file[b];
  for (let site = 1; site < keys.length; site++) {
    const hash = Math.imul(func[site], 0x85ebca6b) + Math.imul(file[site], 0xc2b2ae35) + line[site];
    let slot = Math.imul(hash, 0x9e3779b1) >>> (32 - bits);
    while (slots[slot] !== 0 && !same(slots[slot], site)) slot = (slot + 1) % slots.length;
    slots[slot] ||= site;
    keys[site] = slots[slot];
  }
  return keys;
});
