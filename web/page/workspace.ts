// The page's state, and the steps that change it. Steps run one at a time, and each either
// finishes or leaves the page as it was.
import { type Engine, join, noInputs } from "../engine/engine.ts";
import type { Answers, Export, Progress, Query } from "../engine/protocol.ts";
import type { Content } from "../engine/remote.ts";
import type { Excerpt } from "../viewer/model/excerpt.ts";
import {
  type Choices,
  type GivenFile,
  inputsFor,
  leavingOut,
  noChoices,
  ownersOf,
  reportHolding,
  subjectOf,
  withoutFiles,
} from "./choices.ts";
import type { Walk } from "./dropped.ts";
import { takeIn, withoutChanged } from "./intake.ts";
import { count, describeError, type Message } from "./messages.ts";
import { addedSince, computeOutcome, type Intent, noOutcome, type Outcome, outcomeIn, type Step } from "./outcome.ts";
import { Supply, type SupplyState } from "./supply/supply.ts";
import { titleForEngine } from "./titles.ts";

export interface State extends Outcome {
  /** The engine has started. */
  ready: boolean;
  /** How many steps are running or waiting, and how many have ended. */
  pending: number;
  ended: number;
  progress?: Progress | undefined;
  messages: readonly Message[];
  supply: SupplyState;
}

const onlyNamesAreSaved =
  "This is the baseline of a saved report. Drop its own recording, with its symbols, to look into it here.";

/** Names that come within this many milliseconds are waited for, since a view that is gone at once only flickers. */
const previewDelay = 300;

export class Workspace {
  state: State = { ...noOutcome, ready: false, pending: 0, ended: 0, messages: [], supply: {} };
  onChange: (state: State) => void = () => {};
  /** Set while the page asks for a baseline, so that a profile becomes one however it is added. */
  wantsBaseline = false;
  readonly started: Promise<void>;
  readonly supply = new Supply((changes) => this.#set({ supply: { ...this.state.supply, ...changes } }));
  readonly #engine: Engine<Content>;
  #queue: Promise<unknown> = Promise.resolve();
  #cancelling = new AbortController();

  constructor(engine: Engine<Content>) {
    this.#engine = engine;
    this.started = engine.ask(noInputs, { op: "files" }).then(
      () => this.#set({ ready: true }),
      (error) => this.#tell({ tone: "bad", text: `symdrop needs WebAssembly and workers, and cannot start: ${error}` }),
    );
  }

  /** `collect` is called at once, as a drop requires, and the files are added in their turn. */
  add(collect: (signal: AbortSignal) => Walk | Promise<Walk>): void {
    const collecting = (async () => collect(this.#cancelling.signal))();
    collecting.catch(() => {}); // The step reports it.
    this.change(async (_, step) => takeIn(await collecting, step), this.wantsBaseline ? "baseline" : undefined);
  }

  change(edit: (choices: Choices, step: Step) => Choices | Promise<Choices>, intent?: Intent): void {
    // Messages of a step that is still to end have not been seen yet.
    if (this.state.pending === 0) this.#set({ messages: [] });
    this.#run(async (step) => {
      this.supply.prepare();
      await this.#show(await withoutChanged(await edit(step.before.choices, step), step), { ...step, intent });
    }).catch((error) => this.#report(error));
  }

  /** Removes one file or all, and offers to bring them back until the next change. */
  remove(file?: GivenFile): void {
    this.change((choices, { tell }) => {
      const text = `Removed ${file?.name ?? count(choices.files.length, "file")}.`;
      tell({ tone: "plain", text, action: { label: "Undo", edit: () => choices, intent: "undo" } });
      return file ? withoutFiles(choices, [file]) : noChoices;
    });
  }

  ask<Op extends keyof Answers>(query: Query & { op: Op }): Promise<Answers[Op]> {
    const profile = "profile" in query ? (query.profile as string) : undefined;
    // The engine would answer for the report's other side, whose frames and modules are not these.
    if (profile && reportHolding(profile)) return Promise.reject(new Error(onlyNamesAreSaved));
    const subject = profile !== undefined && subjectOf(profile);
    return this.#question((step) => this.#engine.ask<Op>(this.#inputs(), { ...query, ...subject }, step));
  }

  /** Reads a member of an archive. */
  async read(file: string): Promise<ArrayBuffer> {
    const chunks = await this.#question((step) => this.#engine.read(this.#inputs(), { op: "content", file }, step));
    return join(chunks).slice().buffer;
  }

  /** Runs a step that leaves the choices as they are, and says so if it fails. */
  perform(work: (step: Step) => Promise<void>): void {
    if (this.state.pending === 0) this.#set({ messages: [] });
    this.#question(work).catch((error) => this.#report(error));
  }

  /** Gives nothing if the export failed, which the page then says. */
  async export(
    profile: string,
    { format, fileName, mediaType }: Export,
    metric: string,
    extras: { locals?: boolean; template?: string; excerpt?: Excerpt } = {},
  ): Promise<Blob | undefined> {
    const gzip = fileName.endsWith(".gz");
    try {
      const title = titleForEngine(this.state.titles, profile);
      const query = { op: "export", ...subjectOf(profile), title, format, metric, gzip, ...extras } as const;
      const chunks = await this.#question((step) => this.#engine.read(this.#inputs(), query, step));
      return new Blob(chunks, { type: gzip ? "application/gzip" : mediaType });
    } catch (error) {
      this.#report(error);
      return undefined;
    }
  }

  cancel(): void {
    this.#cancelling.abort(new DOMException("Cancelled.", "AbortError"));
    this.#cancelling = new AbortController();
  }

  dismiss(message: Message): void {
    this.#set({ messages: this.state.messages.filter((other) => other !== message) });
  }

  /** An engine that was started again reads the files again. If one has gone, its answers no longer fit the page. */
  #question<T>(work: (step: Step) => Promise<T>): Promise<T> {
    return this.#run(async (step) => {
      let lost = false;
      const onUnreadable: Step["onUnreadable"] = (name, reason) => {
        lost = true;
        step.onUnreadable?.(name, reason);
      };
      const answer = await work({ ...step, onUnreadable });
      if (!lost) return answer;
      this.change((choices) => choices);
      throw new Error("That step was left undone, and the page now shows what the other files give.");
    });
  }

  #inputs() {
    return inputsFor(this.state.choices, this.state.choices.profile);
  }

  async #show(wanted: Choices, step: Step): Promise<void> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const onPreview = (preview: () => Outcome) => {
      clearTimeout(timer);
      this.#set({ progress: undefined }); // The profile has been read.
      timer = setTimeout(() => this.#set(preview()), previewDelay);
    };
    try {
      this.#set(await computeOutcome(wanted, { ...step, onPreview }).finally(() => clearTimeout(timer)));
      const next = { ...step, intent: undefined, before: this.state };
      await this.supply.meetNeeds(next, (outcome) => this.#set(outcome));
    } catch (error) {
      const shown = this.state;
      if (shown.open?.isPreview) this.#set(outcomeIn(step.before));
      if (!step.signal?.aborted) throw error;
      await this.#keepCancelled(wanted, shown, step);
    }
  }

  /** Files whose reading was cancelled stay in the list, so that they need not be found again. */
  async #keepCancelled(wanted: Choices, shown: Outcome, step: Step): Promise<void> {
    const { choices } = this.state;
    const names = new Set(choices.files.map(({ name }) => name));
    const previewed = shown.open?.isPreview && ownersOf(shown.reports, wanted).get(shown.open.name);
    const added = addedSince(choices, wanted).filter((file) => !names.has(file.name) && file !== previewed);
    const reason = "its reading was cancelled";
    if (previewed && added.length > 0) {
      // The profile that is on the page stays, without the names that were awaited. Waiting steps start from that.
      const again = { ...step, before: this.state, signal: this.#cancelling.signal, intent: "undo" } as const;
      await this.#show(leavingOut(shown.choices, added, reason), again);
    } else {
      if (previewed && !names.has(previewed.name)) added.push(previewed);
      const files = leavingOut(wanted, added, reason).files.filter(({ name }) => !names.has(name));
      if (files.length > 0) this.#set({ choices: { ...choices, files: [...choices.files, ...files] } });
    }
    if (added.length === 0) return;
    // One press may cancel several drops.
    const files = count(this.state.choices.files.filter(({ leftOut }) => leftOut === reason).length, "file");
    this.#set({ messages: this.state.messages.filter(({ text }) => !text.startsWith("Cancelled, ")) });
    this.#tell({ tone: "plain", text: `Cancelled, with ${files} left out. See the file list.` });
  }

  #run<T>(work: (step: Step) => Promise<T>): Promise<T> {
    const { signal } = this.#cancelling;
    this.#set({ pending: this.state.pending + 1 });
    const done = this.#queue.then(() =>
      work({
        engine: this.#engine,
        before: this.state,
        signal,
        tell: (message) => this.#tell(message),
        onProgress: (progress) => this.#set({ progress }),
        onUnreadable: (name, reason) => {
          if (!this.supply.noteUnreadable(this.state.choices, name, reason))
            this.#tell({ tone: "bad", text: `${name}: ${reason}.` });
        },
      }),
    );
    const end = () => this.#set({ pending: this.state.pending - 1, ended: this.state.ended + 1, progress: undefined });
    this.#queue = done.then(end, end);
    return done;
  }

  #report(error: unknown): void {
    if (!(error instanceof DOMException && error.name === "AbortError")) this.#tell(describeError(error));
  }

  #tell(message: Message): void {
    // A message on a file begins with its name, and the first one gives the cause.
    const subject = ({ text }: Message) => text.split(": ", 1)[0];
    if (this.state.messages.some((other) => subject(other) === subject(message))) return;
    this.#set({ messages: [...this.state.messages, message] });
  }

  #set(changes: Partial<State>): void {
    this.state = { ...this.state, ...changes };
    this.onChange(this.state);
  }
}
