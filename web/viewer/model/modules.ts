import type { Module, Profile, Status } from "./profile.ts";

/** Whether the user can, and may want to, do something about a module. */
export function needsAttention({ status, samples, unnamed }: Module): boolean {
  return samples !== 0 && status !== "matched" && (status !== "missing" || unnamed !== 0);
}

const URGENCY: Record<Status, number> = { mismatch: 0, ambiguous: 0, missing: 1, guessed: 2, matched: 3 };

/** The modules, those that need attention first, each part by the samples at stake. */
export function modulesByStake(profile: Profile): Module[] {
  const settled = (module: Module) => Number(!needsAttention(module));
  return profile.modules
    .slice(1)
    .sort((a, b) => settled(a) - settled(b) || b.samples - a.samples || a.name.localeCompare(b.name));
}

/** The modules that need attention by status, the most urgent first. */
export function problemsOf(profile: Profile): { status: Status; modules: Module[] }[] {
  const modules = modulesByStake(profile).filter(needsAttention);
  return [...new Set(modules.map(({ status }) => status))]
    .sort((a, b) => URGENCY[a] - URGENCY[b])
    .map((status) => ({ status, modules: modules.filter((module) => module.status === status) }));
}
