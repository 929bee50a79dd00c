import { perObject } from "./lazy.ts";
import { sharedDepth } from "./paths.ts";
import { type Module, type Profile, UNKNOWN } from "./profile.ts";
import { withoutCloneSuffix } from "./spelling.ts";
import { recordingOf } from "./timeline.ts";

/**
 * Names a function in a way that holds in any profile: after new symbols, in another build, in a baseline.
 * `hint` is the row that it had, which only spares a search.
 */
export interface FuncRef {
  module: string;
  name: string;
  linkage: string;
  /** Tells it from its namesakes in another build. Views that were saved earlier lack it. */
  home?: string;
  hint: number;
  /** Finds it again when new symbols give it another name. */
  anchor?: Anchor;
  /** It has no name yet, only an address. */
  unknown?: boolean;
}

/** One frame of one recording, whose address no symbols change. Its row does only when stacks are unwound again. */
export interface Anchor {
  recording: string;
  frame: number;
  /** In decimal, since a number would round it. */
  address: string;
}

/** Function 0 stands for the samples that have no frame, or none that is not hidden. */
export function funcName(profile: Profile, func: number): string {
  return func === 0 ? "(no stack)" : profile.string(profile.funcs.name[func]);
}

export function moduleOf(profile: Profile, func: number): Module {
  return profile.modules[profile.funcs.module[func]];
}

export function isUnknown(profile: Profile, func: number): boolean {
  return func === 0 || (profile.funcs.flags[func] & UNKNOWN) !== 0;
}

export function qualifierIn(linkage: string): string {
  const at = linkage.indexOf(" [in ");
  return at > 0 && linkage.endsWith("]") ? linkage.slice(at + " [in ".length, -1) : "";
}

/** The file or address that ends the linkage name of a function with a namesake in its module; otherwise empty. */
export function qualifierOf(profile: Profile, func: number): string {
  return qualifierIn(profile.string(profile.funcs.linkage[func]));
}

/** Where a function is defined. One whose namesakes have no samples has no qualifier, but may have a file. */
export function homeOf(profile: Profile, func: number): string {
  return qualifierOf(profile, func) || profile.string(profile.funcs.file[func]);
}

export function refTo(profile: Profile, func: number): FuncRef {
  const linkage = profile.string(profile.funcs.linkage[func]);
  return {
    module: moduleOf(profile, func).name,
    name: funcName(profile, func),
    linkage,
    home: homeOf(profile, func),
    hint: func,
    anchor: anchorOf(profile, func),
    unknown: isUnknown(profile, func),
  };
}

export function isSameRef(a: FuncRef, b: FuncRef): boolean {
  return a.module === b.module && a.name === b.name && a.linkage === b.linkage;
}

/** Marks the functions that a frame names. Those that later symbols replaced keep their rows, and must not be found. */
export const usedFuncs = perObject(({ funcs, frames, sites }: Profile) => {
  const used = new Uint8Array(funcs.name.length).fill(1, 0, 1);
  for (const innermost of frames.site) {
    for (let site = innermost; site !== 0; site = sites.outer[site]) used[sites.func[site]] = 1;
  }
  return used;
});

/** Returns the function with the same linkage name, else one with the same name that is no mere namesake, else -1. */
export function findFunc(profile: Profile, ref: FuncRef): number {
  const { name, linkage } = profile.funcs;
  // In a baseline, the module may go by another name.
  const anyModule = !profile.modules.some((module) => module.name === ref.module);
  const used = usedFuncs(profile);
  const inModule = (func: number) => used[func] === 1 && (anyModule || moduleOf(profile, func).name === ref.module);
  const named = (func: number) => funcName(profile, func) === ref.name;
  const linked = (func: number) => profile.string(linkage[func]) === ref.linkage && (ref.linkage !== "" || named(func));
  if (ref.hint in name && inModule(ref.hint) && linked(ref.hint)) return ref.hint;
  const exact = name.findIndex((_, func) => inModule(func) && linked(func));
  if (exact >= 0) return exact;
  // Another build may have made other clones of the function, or none.
  const plain = withoutCloneSuffix(ref.name);
  const clones = [...name.keys()].filter(
    (func) => inModule(func) && withoutCloneSuffix(funcName(profile, func)) === plain,
  );
  const candidates = clones.length > 1 ? clones.filter(named) : clones;
  const hasNamesakes = qualifierIn(ref.linkage) !== "" || candidates.some((func) => qualifierOf(profile, func));
  if (!hasNamesakes || !ref.home) return candidates[0] ?? -1;
  const likeness = (func: number) => sharedDepth(ref.home ?? "", homeOf(profile, func));
  return candidates.filter(likeness).sort((a, b) => likeness(b) - likeness(a))[0] ?? -1;
}

export function baseName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
}

export function fileOf(profile: Profile, site: number): string {
  return profile.string(profile.sites.file[site]);
}

/** Spells a site as `geom.cpp:19`. It is empty when the file is not known. */
export function lineLabel(profile: Profile, site: number): string {
  const file = baseName(fileOf(profile, site));
  const line = profile.sites.line[site];
  return file && line > 0 ? `${file}:${line}` : file;
}

/** The real function that holds a site's code, whatever was inlined into it. */
export function holderOf({ sites }: Profile, site: number): number {
  let outermost = site;
  while (sites.outer[outermost] !== 0) outermost = sites.outer[outermost];
  return sites.func[outermost];
}

/** For each function, the first frame that it holds; 0 for one that is only ever inlined. */
export const firstFrames = perObject((profile: Profile) => {
  const { site } = profile.frames;
  const first = new Int32Array(profile.funcs.name.length);
  for (let frame = site.length - 1; frame > 0; frame--) first[holderOf(profile, site[frame])] = frame;
  return first;
});

function anchorOf(profile: Profile, func: number): Anchor | undefined {
  const frame = firstFrames(profile)[func];
  const address = profile.frames.address[frame];
  return address ? { recording: recordingOf(profile), frame, address: String(address) } : undefined;
}
