// Small synthetic profiles for the tests of the viewer's logic.
import { Analysis, type Ranking, shapeProfile } from "../model/analysis.ts";
import { funcName, refTo } from "../model/funcs.ts";
import type { Profile } from "../model/profile.ts";
import type { TreeNode } from "../model/tree.ts";
import { FIRST_VIEW, type Step, type View } from "../model/view.ts";

interface Sample {
  stack: string;
  weight?: number;
  thread?: number;
  time?: number;
}

/** A table that stores each distinct row once, after an empty row 0. */
function table(...fields: string[]) {
  const rows = [fields.map(() => 0)];
  const ids = new Map<string, number>();
  return {
    id(...row: number[]) {
      if (!ids.has(String(row))) ids.set(String(row), rows.push(row) - 1);
      return ids.get(String(row)) ?? 0;
    },
    columns: () => Object.fromEntries(fields.map((field, at) => [field, Int32Array.from(rows, (row) => row[at])])),
  };
}

/**
 * A stack is frames between semicolons, root first. A frame is `module!name@file:line#label`, of
 * which only the name is needed; `a>b` is b inlined in a, and a name with `?` is unknown.
 * `f [in a.c]` has a namesake, and `f [from a.c]` is only known to be defined there.
 */
export function profileOf(given: (Sample | string)[]): Profile {
  const samples = given.map((sample): Sample => (typeof sample === "string" ? { stack: sample } : sample));
  const [strings, modules] = [[""], [""]];
  const position = (list: string[], text: string) => (list.includes(text) ? list.indexOf(text) : list.push(text) - 1);
  const funcs = table("module", "name", "linkage", "file", "flags", "also");
  const sites = table("func", "file", "line", "outer");
  const frames = table("site", "label");
  const stacks = table("parent", "frame");
  const siteOf = (outer: number, text: string) => {
    const [, module = "", label, file = "", line = 0] = /^(?:(.*)!)?([^@]*)(?:@(.*):(\d+))?$/.exec(text) ?? [];
    const [, name, qualifier = "", home = ""] = /^(.*?)(?: \[in (.*)\]| \[from (.*)\])?$/.exec(label) ?? [];
    const texts = [name, qualifier && label, qualifier.startsWith("0x") ? "" : qualifier || home];
    const ids = texts.map((text) => position(strings, text));
    const func = funcs.id(position(modules, module), ...ids, Number(name.includes("?")), 0);
    return sites.id(func, position(strings, file), Number(line), outer);
  };
  const stackOf = (parent: number, text: string) => {
    const [chain, label = ""] = text.split("#");
    return stacks.id(parent, frames.id(chain.split(">").reduce(siteOf, 0), position(strings, label)));
  };
  const stack = Int32Array.from(samples, (sample) => sample.stack.split(";").filter(Boolean).reduce(stackOf, 0));
  const thread = Int32Array.from(samples, (sample) => sample.thread ?? 0);
  const weights = Float64Array.from(samples, (sample) => sample.weight ?? 1);
  return {
    interval: 1,
    string: (id: number) => strings[id],
    modules: modules.map((name) => ({ name, group: "", status: "matched", samples: 0, unnamed: 0 })),
    funcs: funcs.columns(),
    sites: sites.columns(),
    frames: { ...frames.columns(), address: new BigUint64Array(), resolved: new BigUint64Array() },
    stacks: stacks.columns(),
    threads: Array.from({ length: Math.max(...thread) + 1 }, (_, tid) => ({
      name: `t${tid}`,
      process: "",
      pid: 0,
      tid,
    })),
    metrics: [{ name: "samples", unit: "count" }],
    samples: { stack, thread, time: Float64Array.from(samples.flatMap((sample) => sample.time ?? [])) },
    weights: () => weights,
  } as unknown as Profile;
}

export function analyse(profile: Profile, view: Partial<View> = {}): Analysis {
  const { steps, inlines, threads, range } = { ...FIRST_VIEW, ...view };
  return new Analysis(shapeProfile(profile, steps, inlines), { metric: 0, threads, range });
}

export function funcNamed(profile: Profile, name: string): number {
  return profile.funcs.name.findIndex((_, func) => funcName(profile, func) === name);
}

export function step(profile: Profile, kind: "focus" | "hide", name: string): Step {
  return { kind, func: refTo(profile, funcNamed(profile, name)) };
}

/** Spells a ranking as `{name: "self/total"}`. */
export function spelled({ order, self, total }: Ranking, nameOf: (key: number) => string) {
  return Object.fromEntries(order.map((key) => [nameOf(key), `${self[key]}/${total[key]}`]));
}

export function functionsOf(analysis: Analysis) {
  return spelled(analysis.functions(), (func) => funcName(analysis.profile, func));
}

/** Spells the tree below a node as `a 3 (b 2, c 1)`. */
export function outline(profile: Profile, node: TreeNode): string {
  const spell = (child: TreeNode) => {
    const below = outline(profile, child);
    return `${child.inlined ? ">" : ""}${funcName(profile, child.func)} ${child.total}${below && ` (${below})`}`;
  };
  return node.children().map(spell).join(", ");
}
