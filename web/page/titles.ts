// Recordings are often all called perf.data. Each gets a title with what tells it from its namesakes:
// its folder, or else its command, or else its date.
import type { FileReport } from "../engine/protocol.ts";
import { baseName } from "../viewer/model/funcs.ts";
import { distinctDepth, tailOf } from "../viewer/model/paths.ts";
import { type Choices, ownersOf, partsOf, reportHolding } from "./choices.ts";

/** By the names of profiles. One whose file name is its own has no entry. */
export type Titles = ReadonlyMap<string, string>;

interface Namesake {
  name: string;
  path: string;
  modified: number;
}

/** Gives each of a group a text, which may or may not differ from the others'. */
type Trait = (group: Namesake[]) => string[] | Promise<string[]>;

const longestCommand = 40;

/** `commandOf` reads a profile, so it is asked only where folders tell nothing. */
export async function titlesOf(
  reports: readonly FileReport[],
  choices: Choices,
  commandOf: (profile: string) => Promise<string>,
): Promise<Titles> {
  const owners = ownersOf(reports, choices);
  const profiles = reports
    .filter(({ kind }) => kind === "profile")
    .map(({ name }) => ({
      name,
      path: name.replace(/^#\d+\//, ""),
      modified: owners.get(name)?.content.lastModified ?? 0,
    }));
  const traits: Trait[] = [
    async (group) => {
      const commands: string[] = [];
      for (const { name } of group) commands.push(await commandOf(name));
      return shortened(commands);
    },
    (group) => group.map(({ modified }) => localTime(modified)),
    (group) => group.map(({ name }) => /^#\d+/.exec(name)?.[0] ?? "#1"),
  ];
  const titles = new Map<string, string>();
  const refine = async (group: Namesake[], place: string, notes: string[], [trait, ...later]: Trait[]) => {
    if (group.length === 1 || !trait) {
      for (const { name } of group) titles.set(name, notes.length > 0 ? `${place} (${notes.join(", ")})` : place);
      return;
    }
    const texts = await trait(group);
    const parts = grouped(group, (_, at) => texts[at]);
    for (const [text, part] of parts)
      await refine(part, place, parts.size > 1 && text ? [...notes, text] : notes, later);
  };
  for (const namesakes of grouped(profiles, ({ path }) => baseName(path)).values()) {
    if (namesakes.length === 1) continue;
    const byPath = grouped(namesakes, ({ path }) => path);
    const depths = depthsOf([...byPath.keys()]);
    for (const [path, group] of byPath) await refine(group, tailOf(path, depths.get(path) ?? 1), [], traits);
  }
  return titles;
}

/** What the page calls a file's profile, a report's own baseline or a sum of recordings. */
export function titleIn(titles: Titles, profile: string): string {
  const [first, ...others] = partsOf(profile).map((name) => titles.get(name) ?? baseName(name));
  if (reportHolding(profile) !== undefined) return `The baseline in ${first}`;
  return others.length === 0 ? first : `${first} + ${others.length === 1 ? others[0] : `${others.length} more`}`;
}

/** What the engine is to call a profile. It is empty where the profile's own name will do. */
export function titleForEngine(titles: Titles, profile: string): string {
  return titles.has(profile) || partsOf(profile).length > 1 ? titleIn(titles, profile) : "";
}

function grouped<T>(items: T[], keyOf: (item: T, at: number) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const [at, item] of items.entries()) {
    const key = keyOf(item, at);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** How many trailing parts tell each path from the others. Sorted from the end, a path is most like its neighbours. */
function depthsOf(paths: string[]): Map<string, number> {
  const backwards = (path: string) => path.split("/").reverse().join("\0");
  const sorted = [...paths].sort((a, b) => (backwards(a) < backwards(b) ? -1 : 1));
  return new Map(sorted.map((path, at) => [path, distinctDepth(path, sorted.slice(Math.max(at - 1, 0), at + 2))]));
}

/** Drops the folders that the programs share and then, from long commands, the other words that all have. */
function shortened(commands: string[]): string[] {
  const words = commands.map((command) => command.split(" "));
  const depths = depthsOf([...new Set(words.map(([program]) => program))]);
  return words.map(([program, ...rest]) => {
    const name = tailOf(program, depths.get(program) ?? 1);
    const whole = [name, ...rest].join(" ");
    if (whole.length <= longestCommand) return whole;
    const own = rest.filter((word) => !words.every((other) => other.includes(word)));
    return [name, "…", ...own.map((word) => word.slice(-longestCommand))].join(" ").slice(0, 2 * longestCommand);
  });
}

function localTime(milliseconds: number): string {
  const shifted = milliseconds - new Date(milliseconds).getTimezoneOffset() * 60_000;
  return new Date(shifted).toISOString().slice(0, 19).replace("T", " ");
}
