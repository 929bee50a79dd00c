// "My code": a profile whose stacks hold only the user's calls, as in profile/internal/analyze/mine.go.
import { type Profile, PSEUDO } from "./profile.ts";

/** The one row of the samples that never pass through the user's code. */
export const OTHER_CODE = "(not my code)";
/** Its row of the strings, which no real profile reaches. */
const OTHER_CODE_STRING = 2 ** 31 - 1;

/** For each site, the first of its inline chain whose module's name or source path matches, or 0. */
export function innermostMine({ sites, funcs, modules, string }: Profile, pattern: RegExp): Int32Array {
  const inModule = modules.map(({ name }) => name !== "" && pattern.test(name));
  const inFile = new Map([[0, false]]);
  const innermost = new Int32Array(sites.func.length);
  for (let site = 1; site < innermost.length; site++) {
    const file = sites.file[site] || funcs.file[sites.func[site]];
    if (!inFile.has(file)) inFile.set(file, pattern.test(string(file)));
    innermost[site] =
      inModule[funcs.module[sites.func[site]]] || inFile.get(file) ? site : innermost[sites.outer[site]];
  }
  return innermost;
}

/** Every row keeps its number, and each table gains one for the other code. So every view works on it as it is. */
export function onlyMine(profile: Profile, pattern: RegExp): Profile {
  const innermost = innermostMine(profile, pattern);
  const { modules, samples } = profile;
  const funcs = withRow(profile.funcs, { module: modules.length, name: OTHER_CODE_STRING, flags: PSEUDO });
  const sites = withRow(profile.sites, { func: profile.funcs.name.length });
  const frames = withRow(profile.frames, { site: innermost.length });
  const stacks = withRow(profile.stacks, { frame: profile.frames.site.length });
  for (let site = 1; site < innermost.length; site++) sites.outer[site] = innermost[sites.outer[site]];
  // A stack that ends outside the user's code gives its samples to the nearest that ends inside.
  const nearest = new Int32Array(profile.stacks.frame.length);
  for (let stack = 1; stack < nearest.length; stack++) {
    const site = innermost[profile.frames.site[stacks.frame[stack]]];
    stacks.parent[stack] = nearest[stacks.parent[stack]];
    nearest[stack] = site === 0 ? stacks.parent[stack] : stack;
    if (site !== 0) frames.site[stacks.frame[stack]] = site;
  }
  return {
    ...profile,
    funcs,
    sites,
    frames,
    stacks,
    modules: [...modules, { ...modules[0], name: OTHER_CODE }],
    samples: { ...samples, stack: samples.stack.map((stack) => nearest[stack] || nearest.length) },
    string: (id) => (id === OTHER_CODE_STRING ? OTHER_CODE : profile.string(id)),
  };
}

/** Copies a table's columns, with one more row. */
function withRow<Table extends object>(table: Table, row: Partial<Record<keyof Table, number>>): Table {
  const grown = Object.entries(table).map(([name, column]) => {
    const longer = new column.constructor(column.length + 1);
    longer.set(column);
    if (name in row) longer[column.length] = row[name as keyof Table];
    return [name, longer];
  });
  return Object.fromEntries(grown);
}

/** Gives the reason for a pattern that is broken. */
export function minePattern(text: string): RegExp | SyntaxError {
  try {
    return new RegExp(text);
  } catch (error) {
    return error as SyntaxError;
  }
}
