// The command line pairs functions by the same rules, in profile/internal/analyze/pairing.go.
// The tests of both run testdata/pairing.json.
import type { Narrowing } from "./calls.ts";
import {
  baseName,
  type FuncRef,
  findFunc,
  firstFrames,
  funcName,
  isSameRef,
  isUnknown,
  moduleOf,
  qualifierOf,
  refTo,
  usedFuncs,
} from "./funcs.ts";
import { OTHER_CODE } from "./mine.ts";
import { distinctDepth, tailOf } from "./paths.ts";
import type { Module, Profile } from "./profile.ts";
import { ownName, splitLabel, withoutCloneSuffix, withoutLambdas } from "./spelling.ts";
import type { Step } from "./view.ts";

export type Side = "after" | "before";
const SIDES = ["after", "before"] as const;

/** The functions of two profiles under common keys. */
export interface Pairing extends Record<Side, Int32Array> {
  profiles: Record<Side, Profile>;
  /** For each key, a function that has it: of the newer profile wherever that has one. `home` tells namesakes apart. */
  funcs: { profile: Profile; func: number; home: string }[];
  /**
   * One side lists as ordinary calls what the other knows to be inlined, as a folded or speedscope export does.
   * That side cannot give inlined code to its holder, so neither side may.
   */
  hasFlatInlines: boolean;
}

/** The functions that count as one. */
interface Paired {
  module: string;
  name: string;
  home: string;
  /** On each side that has it, its first function, and the lowest and highest line that was seen in it. */
  sides: Partial<Record<Side, { profile: Profile; func: number; low: number; high: number }>>;
}

/**
 * Pairs by module and readable name, since linkage names can hold a hash of the build. Modules that
 * only one side has count as one, since builds are often told apart by a version in the file's name.
 * Where either side has namesakes, both are paired by source file too.
 */
export function pairFuncs(before: Profile, after: Profile): Pairing {
  const profiles = { before, after };
  const paired: Paired[] = [];
  const funcs: Pairing["funcs"] = [];
  const positions = new Map<string, number>();
  const [afterKeys, beforeKeys] = namesOf([after, before]).map((names, at) => {
    const [side, profile] = [SIDES[at], profiles[SIDES[at]]];
    const used = usedFuncs(profile);
    const keys = Int32Array.from(names, ({ module, name, home }, func) => {
      const text = `${module}\n${name}\n${home}`;
      const key = positions.get(text) ?? paired.push({ module, name, home, sides: {} }) - 1;
      positions.set(text, key);
      funcs[key] ??= { profile, func, home };
      if (used[func]) paired[key].sides[side] ??= { profile, func, low: Infinity, high: 0 };
      return key;
    });
    profile.sites.line.forEach((line, site) => {
      const seen = paired[keys[profile.sites.func[site]]].sides[side];
      if (seen && line !== 0) [seen.low, seen.high] = [Math.min(seen.low, line), Math.max(seen.high, line)];
    });
    return keys;
  });
  for (const likenessOf of [byLambda, byOwnName]) {
    const joined = pairRespelled(paired, likenessOf);
    beforeKeys.set(beforeKeys.map((key) => joined.get(key) ?? key));
  }
  paired.forEach(({ sides, home }, key) => {
    const { profile, func } = sides.after ?? sides.before ?? funcs[key];
    funcs[key] = { profile, func, home };
  });
  const hasFlatInlines =
    flattens(before, beforeKeys, after, afterKeys) || flattens(after, afterKeys, before, beforeKeys);
  return { profiles, after: afterKeys, before: beforeKeys, funcs, hasFlatInlines };
}

/**
 * For each side, each function's name and, if that has namesakes on either, its file or else its address. Builds are
 * made in different folders, so a file is cut to the fewest trailing parts that keep the files of each side apart.
 */
function namesOf(profiles: Profile[]) {
  const listed = profiles.map(({ modules }) => new Set(modules.map(({ name }) => name)));
  const rebuilt = rebuiltModules(profiles[1], profiles[0]);
  const borrowed = profiles.map((profile, side) => namesOfCallers(profile, profiles[1 - side]));
  const sides = profiles.map((profile, side) =>
    Array.from(profile.funcs.name, (_, func) => {
      const [label, home] = splitLabel(borrowed[side].get(func) ?? funcName(profile, func));
      const { name: own, id } = moduleOf(profile, func);
      // A nameless function is known only by its address, which means nothing in another build.
      const build = rebuilt.has(own) && isUnknown(profile, func) ? `\n${id.toLowerCase()}` : "";
      const [module, name] = [listed.every((names) => names.has(own)) ? own : "", withoutCloneSuffix(label) + build];
      return { module, name, home: qualifierOf(profile, func) || home, group: `${module}\n${name}` };
    }),
  );
  const ambiguous = new Set(sides.flat().flatMap(({ home, group }) => (home ? group : [])));
  const bothHaveFiles = profiles.every(({ funcs }) => funcs.file.some((file) => file !== 0));
  const depths = new Map<string, number>();
  sides.forEach((names, side) => {
    const earlier = new Map<string, string[]>();
    names.forEach((one, func) => {
      if (!ambiguous.has(one.group)) return;
      if (bothHaveFiles) one.home ||= profiles[side].string(profiles[side].funcs.file[func]);
      one.group += `\n${baseName(one.home)}`;
      const homes = earlier.get(one.group) ?? [];
      depths.set(one.group, Math.max(depths.get(one.group) ?? 1, distinctDepth(one.home, homes)));
      earlier.set(one.group, [...homes, one.home]);
    });
  });
  for (const one of sides.flat()) one.home &&= tailOf(one.home, depths.get(one.group) ?? 1);
  return sides;
}

/**
 * Gives a side's nameless callers the names that the other side has for them. perf records the return address, and
 * samply the byte before it, so the names of one call differ although both resolve to the same place.
 */
function namesOfCallers(profile: Profile, other: Profile): Map<number, string> {
  const names = new Map(namelessPlaces(other, false).map(({ place, func }) => [place, funcName(other, func)]));
  const borrowed = new Map<number, string>();
  for (const { place, func } of namelessPlaces(profile, true)) {
    const name = names.get(place);
    if (name && !borrowed.has(func)) borrowed.set(func, name);
  }
  return borrowed;
}

/** The frames in no known function that resolved to the address that was recorded, or else those that did not. */
function namelessPlaces(profile: Profile, isAsRecorded: boolean): { place: string; func: number }[] {
  const { site, module, address, resolved, funcSize } = profile.frames;
  return [...site.keys()].flatMap((frame) => {
    const func = profile.sites.func[site[frame]];
    const isNameless = func !== 0 && isUnknown(profile, func) && resolved[frame] && !funcSize[frame];
    if (!isNameless || (resolved[frame] === address[frame]) !== isAsRecorded) return [];
    return { place: `${profile.modules[module[frame]].name}\n${resolved[frame]}`, func };
  });
}

/** The names of the modules whose ids differ. Ids of different lengths are of different kinds, and tell nothing. */
function rebuiltModules(before: Profile, after: Profile): Set<string> {
  const ids = new Map(before.modules.flatMap(({ name, id }) => (id ? [[name, id.toLowerCase()]] : [])));
  const differs = ({ name, id }: Module) =>
    id && id.length === ids.get(name)?.length && id.toLowerCase() !== ids.get(name);
  return new Set(after.modules.filter(differs).map(({ name }) => name));
}

/** What a function's spellings share, and which of the spellings this is. */
interface Likeness {
  text: string;
  style: string;
  /** Both sides must have seen some of the same lines in the function. */
  needsLines: boolean;
}

type LikenessOf = (name: string, file: string) => Likeness | undefined;

/** Names that differ in how the compilers spell a lambda. The bodies of two lambdas may differ only in their lines. */
const byLambda: LikenessOf = (name) => {
  const [text, style] = withoutLambdas(name);
  return style ? { text, style, needsLines: text.includes("$::operator()") } : undefined;
};

/** A function that one side knows only by its bare name, in the same file. */
const byOwnName: LikenessOf = (name, file) => {
  if (file === "") return undefined;
  const [own, isBare] = ownName(withoutLambdas(name)[0]);
  return { text: `${own}\n${baseName(file)}`, style: isBare ? "bare" : "qualified", needsLines: true };
};

/**
 * Joins two unpaired functions that are alike and spelled in different styles, but only if neither side has another
 * function that is like them. It returns the new key of each one of the baseline.
 */
function pairRespelled(paired: Paired[], likenessOf: LikenessOf): Map<number, number> {
  const groups = new Map<string, Record<Side, (Likeness & { key: number })[]>>();
  paired.forEach(({ module, name, home, sides }, key) => {
    for (const side of SIDES) {
      const seen = sides[side];
      const like = seen && likenessOf(name, seen.profile.string(seen.profile.funcs.file[seen.func]));
      if (!like) continue;
      const text = `${module}\n${like.text}\n${home}`;
      const group = groups.get(text) ?? { after: [], before: [] };
      group[side].push({ ...like, key });
      groups.set(text, group);
    }
  });
  const joined = new Map<number, number>();
  for (const { after, before } of groups.values()) {
    if (after.length !== 1 || before.length !== 1 || after[0].style === before[0].style) continue;
    const [newer, older] = [paired[after[0].key].sides, paired[before[0].key].sides];
    const [now, was] = [newer.after, older.before];
    if (!now || !was || newer.before || older.after) continue;
    if (after[0].needsLines && now.high && was.high && (now.high < was.low || was.high < now.low)) continue;
    joined.set(before[0].key, after[0].key);
    [newer.before, older.before] = [was, undefined];
  }
  return joined;
}

function flattens(flat: Profile, flatKeys: Int32Array, { sites }: Profile, keys: Int32Array): boolean {
  if (flat.modules.some(({ name }) => name && name !== OTHER_CODE) || flat.sites.outer.some(Boolean)) return false;
  const inlined = new Set<string>();
  sites.outer.forEach((outer, site) => {
    if (outer !== 0) inlined.add(`${keys[sites.func[outer]]} ${keys[sites.func[site]]}`);
  });
  const keyAt = (stack: number) => flatKeys[flat.sites.func[flat.frames.site[flat.stacks.frame[stack]]]];
  return (
    inlined.size > 0 && flat.stacks.parent.some((parent, stack) => inlined.has(`${keyAt(parent)} ${keyAt(stack)}`))
  );
}

/** The key of a function of either side, or -1. The side that has this very function wins over one with a namesake. */
export function findKey(pairing: Pairing, ref: FuncRef): number {
  const found = SIDES.flatMap((side) => {
    const [profile, func] = [pairing.profiles[side], findFunc(pairing.profiles[side], ref)];
    return func < 0 ? [] : { key: pairing[side][func], exact: isSameRef(refTo(profile, func), ref) };
  });
  return (found.find(({ exact }) => exact) ?? found[0])?.key ?? -1;
}

/** Narrows one side by steps that name functions of either, so that both sides keep and lose the same rows. */
export function resolvePairedSteps(pairing: Pairing, side: Side, steps: Step[]): Narrowing {
  const keys = pairing[side];
  const keysIn = (module: string) =>
    SIDES.flatMap((one) => [
      ...pairing[one].filter((_, func) => moduleOf(pairing.profiles[one], func).name === module),
    ]);
  const hidden = new Set(
    steps.flatMap((step) =>
      step.kind === "hide" ? findKey(pairing, step.func) : step.kind === "hideModule" ? keysIn(step.module) : [],
    ),
  );
  const kept = new Set(steps.flatMap((step) => (step.kind === "onlyModule" ? keysIn(step.module) : [])));
  const keepsAll = !steps.some(({ kind }) => kind === "onlyModule");
  const focus = steps.flatMap((step) => {
    if (step.kind !== "focus") return [];
    const key = findKey(pairing, step.func);
    const isReal = firstFrames(pairing.profiles[side]).some((frame, func) => frame !== 0 && keys[func] === key);
    return { func: key, inlined: step.inlines === true || !isReal };
  });
  return {
    focus,
    keys,
    hidden: Uint8Array.from(keys, (key) => Number(hidden.has(key) || !(keepsAll || kept.has(key)))),
  };
}
