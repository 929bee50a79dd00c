import { perObject } from "./lazy.ts";
import { type Metric, type Module, type Profile, PSEUDO, type Status, UNKNOWN } from "./profile.ts";
import { grandTotal } from "./timeline.ts";
import { describeWeight, formatShare, formatWeight } from "./units.ts";

/** A status as people read it. In JSON, a module that has only its stripped binary is "matched". */
export type Standing = Status | "needs its debug file";

export function standingOf({ status, needsDebugFile }: Module): Standing {
  return status === "matched" && needsDebugFile ? "needs its debug file" : status;
}

/** Whether the user can, and may want to, do something about a module. */
export function needsAttention(module: Module): boolean {
  const standing = standingOf(module);
  return module.samples !== 0 && standing !== "matched" && (standing !== "missing" || module.unnamed !== 0);
}

/** How much of a profile has a frame in a module, and how much an unknown one. */
export interface Stake {
  all: number;
  unnamed: number;
}

/** The stakes are in the default metric or, for a crash, in frames. */
const stakesOf = perObject((profile: Profile): { metric: Metric; total: number; stakes: Map<Module, Stake> } => {
  const { modules, funcs, sites, frames, stacks, defaultMetric } = profile;
  if (!profile.text) {
    const stakes = new Map(modules.map((module) => [module, { all: module.samples, unnamed: module.unnamed }]));
    return { metric: profile.metrics[defaultMetric], total: grandTotal(profile, defaultMetric), stakes };
  }
  const counts = modules.map(() => ({ all: 0, unnamed: 0 }));
  for (const leaf of profile.samples.stack) {
    for (let stack = leaf; stack !== 0; stack = stacks.parent[stack]) {
      const func = sites.func[frames.site[stacks.frame[stack]]];
      if (funcs.flags[func] & PSEUDO) continue;
      counts[funcs.module[func]].all++;
      if (funcs.flags[func] & UNKNOWN) counts[funcs.module[func]].unnamed++;
    }
  }
  const total = counts.reduce((sum, { all }) => sum + all, 0);
  return { metric: { name: "frames", unit: "count" }, total, stakes: new Map(modules.map((m, at) => [m, counts[at]])) };
});

export function stakeOf(profile: Profile, module: Module): Stake {
  return stakesOf(profile).stakes.get(module) ?? { all: 0, unnamed: 0 };
}

/** Spells a part of a stake, as in "12 of 574 samples (2.1%)". */
export function describeStake(profile: Profile, part: number): string {
  const { metric, total } = stakesOf(profile);
  return `${formatWeight(part, metric)} of ${describeWeight(total, metric)} (${formatShare(part, total)})`;
}

/** The part of the whole that a module leaves unnamed or in doubt. */
export function costOf(profile: Profile, module: Module): number {
  const { all, unnamed } = stakeOf(profile, module);
  return (module.status === "guessed" || module.status === "mismatch" ? all : unnamed) / (stakesOf(profile).total || 1);
}

/** The modules, those that need attention first by what they cost, and the rest by their stakes. */
export function modulesByStake(profile: Profile): Module[] {
  const cost = (module: Module) => (needsAttention(module) ? costOf(profile, module) : -1);
  const stake = (module: Module) => stakeOf(profile, module).all;
  return profile.modules
    .slice(1)
    .sort((a, b) => cost(b) - cost(a) || stake(b) - stake(a) || a.name.localeCompare(b.name));
}
