// Meets the engine's needs. Once a profile is on the page, each module that lacks symbols is asked for by its id, of the
// browser's memory and then of the store, and the profile is resolved again. That repeats until nothing new comes,
// since unwinding through one module can lead into another.
import type { Need } from "../../engine/protocol.ts";
import type { Choices } from "../choices.ts";
import { count } from "../messages.ts";
import { computeOutcome, type Outcome, type Step } from "../outcome.ts";
import { memory } from "./memory.ts";
import { Store, TokenRefused } from "./store.ts";
import { type SuppliedFile, type Supplier, type SupplierName, suppliedFile } from "./supplier.ts";

export interface SupplyState {
  /** What is being done, for the progress bar. */
  activity?: string | undefined;
  /** The store wants a read token: none has been given, or it refused the one that was. */
  tokenWanted?: "none" | "refused" | undefined;
}

const titles: Record<SupplierName, string> = { memory: "Remembered symbols", store: "The store" };

/** One run of the loop. */
interface Attempt {
  step: Step;
  /** The names of the files that have been asked for a second time. */
  retried: Set<string>;
  failed: Set<SupplierName>;
}

export class Supply {
  readonly store = Store.ofThisPage();
  readonly #suppliers: Supplier[] = this.store ? [memory, this.store] : [memory];
  /** The names of the remembered indexes, as of the start of the step. */
  #remembered: Promise<string[]> = Promise.resolve([]);
  /** Tells the page of the fields that have changed. */
  readonly update: (changes: SupplyState) => void;
  /** The needs that each supplier has been asked for since the profile was opened. */
  readonly #asked: Record<SupplierName, Set<string>> = { memory: new Set(), store: new Set() };
  #profile = "";
  /** Why supplied files failed in the middle of being read, by their names. */
  readonly #lost = new Map<string, string>();

  constructor(update: (changes: SupplyState) => void) {
    this.update = update;
  }

  /** Lists the remembered builds while the engine works, so that no module waits for the database to say no. */
  prepare(): void {
    // A browser that refuses storage has nothing remembered, and the list of remembered symbols says why.
    this.#remembered = memory.names().catch(() => []);
  }

  /** Has the next step ask again for what a supplier lacked. */
  askAgain(supplier: SupplierName): void {
    this.#asked[supplier].clear();
  }

  /** Takes note of a read that failed, and reports whether the file was a supplied one. */
  noteUnreadable(choices: Choices, name: string, reason: string): boolean {
    const isSupplied = choices.supplied.some((file) => file.name === name);
    if (isSupplied) this.#lost.set(name, this.#lost.get(name) ?? reason);
    return isSupplied;
  }

  /** Improves `step.before`, and shows each better outcome. If this is cancelled or fails, the last one shown stays. */
  async meetNeeds(step: Step, show: (outcome: Outcome) => void): Promise<void> {
    let outcome = step.before;
    if (outcome.choices.profile !== this.#profile) for (const { name } of this.#suppliers) this.askAgain(name);
    this.#profile = outcome.choices.profile;
    const askedOfStore = this.#asked.store.size;
    const attempt: Attempt = { step, retried: new Set(), failed: new Set() };
    for (;;) {
      const { choices } = outcome;
      const sound = this.#soundFiles(outcome, attempt);
      const isSound = sound.length === choices.supplied.length;
      // Names from half an index are not shown: the next round goes without it.
      if (isSound && outcome !== step.before) show(outcome);
      const found = isSound ? await this.#fetch(outcome, attempt) : [];
      if (isSound && found.length === 0) break;
      const wanted = { ...choices, supplied: [...sound, ...found] };
      const onUnreadable: Step["onUnreadable"] = (name, reason) => {
        if (!this.noteUnreadable(wanted, name, reason)) step.onUnreadable?.(name, reason);
      };
      outcome = await computeOutcome(wanted, { ...step, before: outcome, onUnreadable });
    }
    if (this.#asked.store.size > askedOfStore && !attempt.failed.has("store")) step.tell(this.#describeStore(outcome));
  }

  /** Gives the supplied files that may stay. A file that failed to read is asked for once more, as it may have been replaced. */
  #soundFiles(outcome: Outcome, attempt: Attempt): SuppliedFile[] {
    const sound = outcome.choices.supplied.filter((file) => {
      const lost = this.#lost.get(file.name);
      const fault = lost ?? faultOf(file, outcome);
      if (lost && !attempt.retried.has(file.name)) {
        attempt.retried.add(file.name);
        this.#asked[file.supplier].delete(keyOf(file.need));
      } else if (fault) this.#report(file.supplier, new Error(fault), attempt);
      return !fault;
    });
    this.#lost.clear();
    return sound;
  }

  #report(supplier: SupplierName, error: Error, { step, failed }: Attempt): void {
    failed.add(supplier);
    const text = `${titles[supplier]} could not be read: ${error.message}. Some modules may lack names.`;
    if (error instanceof TokenRefused) this.update({ tokenWanted: this.store?.token ? "refused" : "none" });
    else step.tell({ tone: "warn", text });
  }

  /** Gives what the first supplier that has anything new has. The next is asked only for what is lacking after that. */
  async #fetch(outcome: Outcome, attempt: Attempt): Promise<SuppliedFile[]> {
    const { signal } = attempt.step;
    const { open, baseline, choices } = outcome;
    const all = new Map([open, baseline].flatMap((opened) => opened?.needs ?? []).map((need) => [keyOf(need), need]));
    for (const supplier of this.#suppliers) {
      const asked = this.#asked[supplier.name];
      for (const file of choices.supplied) if (file.supplier === supplier.name) asked.add(keyOf(file.need));
      let needs = [...all.values()].filter((need) => !asked.has(keyOf(need)));
      if (supplier === memory && needs.length > 0) {
        // The others do not count as asked, since another tab may yet remember them.
        const remembered = await this.#remembered;
        needs = needs.filter(({ indexes }) => indexes.some((index) => remembered.includes(index)));
      }
      if (needs.length === 0) continue;
      for (const need of needs) asked.add(keyOf(need));
      if (supplier === this.store) {
        const activity = `Asking the store at ${location.host} for the symbols of ${count(needs.length, "module")}`;
        this.update({ activity, tokenWanted: undefined });
      }
      const answers = await Promise.allSettled(needs.map((need) => findFor(need, supplier, signal)));
      this.update({ activity: undefined });
      signal?.throwIfAborted();
      for (const answer of answers) {
        if (answer.status === "rejected") this.#report(supplier.name, answer.reason, attempt);
      }
      const found = answers.flatMap((answer) => (answer.status === "fulfilled" && answer.value) || []);
      if (found.length > 0) return found;
    }
    return [];
  }

  #describeStore({ choices }: Outcome) {
    const asked = this.#asked.store;
    const served = choices.supplied.filter((file) => file.supplier === "store" && asked.has(keyOf(file.need)));
    const text = `The store at ${location.host} was asked for ${count(asked.size, "module")} by id, and served ${served.length}. Your files stayed in this tab.`;
    return { tone: "plain", text } as const;
  }
}

function keyOf(need: Need): string {
  return need.indexes[0];
}

/** What the engine has found wrong with a supplied file. */
function faultOf({ name, need }: SuppliedFile, { open, baseline }: Outcome): string | undefined {
  for (const opened of [open, baseline]) {
    const damage = opened?.faults.find((fault) => fault.name === name);
    if (damage) return `the index of ${need.module} is damaged (${damage.value})`;
    const isUnused = opened?.needs.some((other) => other.unserved && keyOf(other) === keyOf(need));
    if (isUnused) return `the index that was to be ${need.module}'s is of another build`;
  }
  return undefined;
}

async function findFor(need: Need, supplier: Supplier, signal?: AbortSignal): Promise<SuppliedFile | undefined> {
  for (const index of need.indexes) {
    const content = await supplier.find(index, signal);
    if (content) return suppliedFile(supplier.name, need, index, content);
  }
  return undefined;
}
