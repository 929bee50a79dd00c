// What the reader of any view should know, ranked as in cmd/symdrop/warnings.go.
import { someOf } from "./marks.ts";
import { costOf, describeStake, needsAttention, type Standing, stakeOf, standingOf } from "./modules.ts";
import type { Module, Profile } from "./profile.ts";
import { formatShare } from "./units.ts";

export interface Finding {
  kind: Standing | "warning";
  text: string;
  /** The part of the profile that is unnamed, in doubt or cut short. */
  cost: number;
  module?: Module;
}

const SAYINGS: Record<Standing, string> = {
  mismatch: "Symbols of another build, not used:",
  ambiguous: "Several builds fit, none used:",
  missing: "No symbols:",
  guessed: "Names that rest on a guess:",
  "needs its debug file": "Only some of its symbols:",
  matched: "",
};

function moduleFinding(profile: Profile, module: Module): Finding {
  const kind = standingOf(module);
  const { all, unnamed } = stakeOf(profile, module);
  const refused = kind === "needs its debug file" && module.rejected.length > 0;
  const sentences = [
    `${SAYINGS[kind]} ${module.name}.`,
    kind === "guessed" || unnamed === 0
      ? `It is in ${describeStake(profile, all)}.`
      : `Unnamed in ${describeStake(profile, unnamed)}.`,
    kind === "guessed" && module.needsDebugFile && "It needs its debug file.",
    refused && `${module.rejected[0].file} is of another build.`,
  ];
  return { kind, text: sentences.filter(Boolean).join(" "), cost: costOf(profile, module), module };
}

/** A warning that starts with "N of M" is taken at its word, and any other to bear on everything. */
function warningFinding(text: string): Finding {
  const [, part = 1, whole = 1] = /^(\d+) of (\d+)/.exec(text) ?? [];
  return { kind: "warning", text, cost: Number(part) / (Number(whole) || 1) };
}

function ownFindings(profile: Profile): Finding[] {
  const modules = profile.modules.slice(1).filter(needsAttention);
  return [...profile.warnings.map(warningFinding), ...modules.map((module) => moduleFinding(profile, module))];
}

/** The costliest first. A module of the baseline that is no better off in the newer profile is reported once. */
export function findingsOf(profile: Profile, baseline?: Profile): Finding[] {
  const standings = new Map(profile.modules.map((module) => [module.name, standingOf(module)]));
  const earlier = (baseline ? ownFindings(baseline) : [])
    .filter(({ kind, module }) => !module || standings.get(module.name) !== kind)
    .map(({ kind, text, cost }) => ({ kind, text: `In the baseline: ${text}`, cost }));
  return [...ownFindings(profile), ...earlier].sort((a, b) => b.cost - a.cost);
}

/** One line for the findings that are not shown, which are given costliest first. */
export function sumUp(rest: Finding[]): string {
  const kinds = [...new Set(rest.map(({ kind }) => kind))];
  const groups = kinds.map((kind) => {
    const names = rest.filter((finding) => finding.kind === kind).map(({ module }) => module?.name);
    return `${kind}: ${names.every((name) => name !== undefined) ? someOf(names) : names.length}`;
  });
  const bound = rest[0].cost < 1 ? `, each in at most ${formatShare(rest[0].cost, 1)}` : "";
  return `${rest.length} more${bound} (${groups.join("; ")}).`;
}
