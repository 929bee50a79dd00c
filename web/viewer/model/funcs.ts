import { type Module, type Profile, PSEUDO, UNKNOWN } from "./profile.ts";

/** Names a function in a way that outlives its row number. `hint` is the row that it had. */
export interface FuncRef {
  module: string;
  name: string;
  linkage: string;
  hint: number;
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

/** Whether the name comes from a file that was matched to its module by name alone. */
export function isGuessed(profile: Profile, func: number): boolean {
  return moduleOf(profile, func).status === "guessed" && (profile.funcs.flags[func] & (UNKNOWN | PSEUDO)) === 0;
}

export function refTo(profile: Profile, func: number): FuncRef {
  const linkage = profile.string(profile.funcs.linkage[func]);
  return { module: moduleOf(profile, func).name, name: funcName(profile, func), linkage, hint: func };
}

/** Returns the function with the same linkage name, else one with the same name, else -1. */
export function findFunc(profile: Profile, ref: FuncRef): number {
  const { name, linkage } = profile.funcs;
  // In a baseline, the module may go by another name.
  const anyModule = !profile.modules.some((module) => module.name === ref.module);
  const inModule = (func: number) => anyModule || moduleOf(profile, func).name === ref.module;
  const named = (func: number) => funcName(profile, func) === ref.name;
  const linked = (func: number) => profile.string(linkage[func]) === ref.linkage && (ref.linkage !== "" || named(func));
  if (ref.hint in name && inModule(ref.hint) && linked(ref.hint)) return ref.hint;
  const exact = name.findIndex((_, func) => inModule(func) && linked(func));
  return exact >= 0 ? exact : name.findIndex((_, func) => inModule(func) && named(func));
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
