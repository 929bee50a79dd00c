import { buildCalls, type Calls, nodesUnder, ROOT, resolveSteps } from "./calls.ts";
import { funcName } from "./funcs.ts";
import { lazy, perObject } from "./lazy.ts";
import { funcLineKeys, lineKeys } from "./lines.ts";
import type { Profile } from "./profile.ts";
import { grandTotal } from "./timeline.ts";
import type { Step } from "./view.ts";
import { type Costs, keyNodes, ranked, type Slice, tally, type Weighed, weighCalls, weighStacks } from "./weigh.ts";

/** The narrowed stacks, in the forms that the views need. Each is built when first used. */
export interface Shapes {
  profile: Profile;
  inlines: boolean;
  byFunction(): Calls;
  byLine(): Calls;
  collapsed(): Calls;
}

export function shapeProfile(
  profile: Profile,
  steps: Step[],
  inlines: boolean,
  narrowing = resolveSteps(profile, steps),
): Shapes {
  const byFunction = lazy(() => buildCalls(profile, narrowing, { inlines }));
  const hasChains = inlinedFuncs(profile).includes(1);
  return {
    profile,
    inlines,
    byFunction,
    byLine:
      inlines || !hasChains ? byFunction : lazy(() => buildCalls(profile, narrowing, { inlines, everyLine: true })),
    collapsed: lazy(() => buildCalls(profile, narrowing, { inlines, collapseRecursion: true })),
  };
}

/** Marks the functions that are inlined somewhere. */
export const inlinedFuncs = perObject(({ funcs, sites }: Profile) => {
  const inlined = new Uint8Array(funcs.name.length);
  for (let site = 1; site < sites.outer.length; site++) if (sites.outer[site] !== 0) inlined[sites.func[site]] = 1;
  return inlined;
});

/** Narrowing changes the shapes and not the slice, so the pass over all samples is not made again. */
const stackWeightsOf = perObject((profile: Profile) => perObject((slice: Slice) => weighStacks(profile, slice)));
const ownKeys = perObject(({ funcs }: Profile) => funcs.name.map((_, func) => func));
const funcKeyings = perObject((calls: Calls) => perObject((keys: Int32Array) => keyNodes(calls, calls.func, keys)));
const siteKeyings = perObject((calls: Calls) => perObject((keys: Int32Array) => keyNodes(calls, calls.site, keys)));

/** Costs by key, and the keys from hottest to coldest. */
export interface Ranking extends Costs {
  order: number[];
}

/** One slice of the narrowed profile, weighed. Each part is computed when first used. */
export class Analysis {
  readonly profile: Profile;
  readonly stackWeights: Float64Array;
  private readonly weigh = perObject((calls: Calls) => weighCalls(calls, this.stackWeights));

  constructor(
    readonly shapes: Shapes,
    readonly slice: Slice,
  ) {
    this.profile = shapes.profile;
    this.stackWeights = stackWeightsOf(this.profile)(slice);
  }

  get total(): number {
    return this.byFunction().total[ROOT];
  }

  /** The weight of the whole recording, with nothing left out. */
  readonly grandTotal = lazy(() => grandTotal(this.profile, this.slice.metric));

  byFunction(collapseRecursion = false): Weighed {
    return this.weigh(collapseRecursion ? this.shapes.collapsed() : this.shapes.byFunction());
  }

  byLine(): Weighed {
    return this.weigh(this.shapes.byLine());
  }

  readonly functions = lazy(() => this.rankFuncs(ownKeys(this.profile)));

  /** A line's key is a site on it. Self goes to the innermost line, however inlined code counts. */
  readonly lines = lazy(() => this.rankSites(lineKeys(this.profile)));

  /** By a line's key, a site for each function that weighs on it, since the instances of a template share their lines. */
  readonly instances = lazy(() => {
    const keys = lineKeys(this.profile);
    const instances = new Map<number, number[]>();
    for (const site of this.funcLines().order) {
      if (!instances.get(keys[site])?.push(site)) instances.set(keys[site], [site]);
    }
    return instances;
  });

  private readonly funcLines = lazy(() => this.rankSites(funcLineKeys(this.profile)));

  /**
   * The first of a line's instances names it, as in `symdrop top --by line`: it has the most self, then the most total,
   * then the first name. Decoding names is slow, so only the lines that are asked for are put in this order.
   */
  instancesOf(line: number): number[] {
    return this.inNamingOrder(this.instances().get(line) ?? [line]);
  }

  private readonly inNamingOrder = perObject((sites: number[]) => {
    const { self, total } = this.funcLines();
    const name = (site: number) => funcName(this.profile, this.profile.sites.func[site]);
    return sites.toSorted((a, b) => self[b] - self[a] || total[b] - total[a] || (name(a) < name(b) ? -1 : 1));
  });

  /** A file's key is its string. */
  readonly files = lazy(() => this.rankSites(this.profile.sites.file));

  rankFuncs(keys: Int32Array): Ranking {
    const weighed = this.byFunction();
    return withOrder(tally(weighed, funcKeyings(weighed.calls)(keys)));
  }

  rankSites(keys: Int32Array): Ranking {
    const weighed = this.byLine();
    return withOrder(tally(weighed, siteKeyings(weighed.calls)(keys)));
  }

  /** The weight of the samples that pass through any of the marked sites. */
  weightUnder(sites: Uint8Array): number {
    const { calls, self } = this.byLine();
    const under = nodesUnder(calls, sites, calls.site);
    let weight = 0;
    for (let node = 1; node < calls.count; node++) if (under[node]) weight += self[node];
    return weight;
  }
}

function withOrder(costs: Costs): Ranking {
  return { ...costs, order: ranked(costs) };
}
