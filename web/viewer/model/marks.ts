// What a reader must know before trusting a function's name.
import { funcName, qualifierOf } from "./funcs.ts";
import { perObject } from "./lazy.ts";
import { distinctDepth, tailOf } from "./paths.ts";
import { GUESSED, type Profile } from "./profile.ts";

const MOST_SPELLED = 3;

/** Whether the name rests on a guess, such as a file that was matched to its module by name alone. */
export function isGuessed(profile: Profile, func: number): boolean {
  return (profile.funcs.flags[func] & GUESSED) !== 0;
}

/** The functions that the linker folded into this one. A sample here may belong to any of them. */
export function foldedInto(profile: Profile, func: number): string[] {
  const also = profile.funcs.also[func];
  return also ? profile.string(also).split("\n") : [];
}

/** The qualifiers of each name's functions. */
const namesakesOf = perObject((profile: Profile) => {
  const namesakes = new Map<number, string[]>();
  profile.funcs.name.forEach((name, func) => {
    const home = qualifierOf(profile, func);
    if (home) namesakes.set(name, [...(namesakes.get(name) ?? []), home]);
  });
  return namesakes;
});

/** As much of a function's file as tells it from its namesakes, or its address. Empty when it has no namesake. */
export function homeLabel(profile: Profile, func: number): string {
  const home = qualifierOf(profile, func);
  return home && tailOf(home, distinctDepth(home, namesakesOf(profile).get(profile.funcs.name[func]) ?? []));
}

export function someOf(names: string[], most = MOST_SPELLED): string {
  return [...names.slice(0, most), ...(names.length > most ? [`${names.length - most} more`] : [])].join(", ");
}

/** What follows a name in plain text to say which function it is, as in `symdrop top`. */
export function spellSuffix(home: string, others: string[]): string {
  return (home && ` [in ${home}]`) + (others.length > 0 ? ` [or ${someOf(others)}]` : "");
}

export function nameSuffix(profile: Profile, func: number): string {
  return spellSuffix(homeLabel(profile, func), foldedInto(profile, func));
}

/** A function in plain text, for a screen reader and an SVG file. */
export function describeFunc(profile: Profile, func: number, inlined = false): string {
  const marks = (inlined ? ", inlined" : "") + (isGuessed(profile, func) ? ", guessed" : "");
  return funcName(profile, func) + nameSuffix(profile, func) + marks;
}
