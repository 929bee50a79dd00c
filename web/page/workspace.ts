// The page's state, and the steps that change it. Steps run one at a time, and each either
// finishes or leaves the page as it was.
import { type Engine, noInputs } from "../engine/engine.ts";
import type { Answers, Export, Progress, Query } from "../engine/protocol.ts";
import type { Content } from "../engine/remote.ts";
import { type Choices, inputsFor, leavingOut, opening, withFiles } from "./choices.ts";
import type { Walk } from "./dropped.ts";
import { count, describeError, type Message } from "./messages.ts";
import { addedSince, computeOutcome, noOutcome, type Outcome, type Step } from "./outcome.ts";
import { Supply, type SupplyState } from "./supply/supply.ts";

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

export class Workspace {
  state: State = { ...noOutcome, ready: false, pending: 0, ended: 0, messages: [], supply: {} };
  onChange: (state: State) => void = () => {};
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
    this.change(async (choices) => {
      const { files, unreadable } = await collecting;
      if (unreadable.length > 0) {
        const text = `The browser would not open ${count(unreadable.length, "item")}, such as ${unreadable[0]}. Try the buttons that choose files or a folder.`;
        this.#tell({ tone: "warn", text });
      } else if (files.length === 0) this.#tell({ tone: "warn", text: "There were no files in that." });
      const wanted = await withFiles(choices, files);
      const known = this.state.reports.filter(({ kind, inFolder }) => kind === "profile" && !inFolder);
      const again = known.filter(({ name }) => files.some(({ path }) => path === name));
      // Whoever drops a profile wants to see it, even if it is there already.
      return again.length === 1 && addedSince(choices, wanted).length === 0 ? opening(wanted, again[0].name) : wanted;
    });
  }

  change(edit: (choices: Choices) => Choices | Promise<Choices>): void {
    // Messages of a step that is still to end have not been seen yet.
    if (this.state.pending === 0) this.#set({ messages: [] });
    this.#run(async (step) => {
      const wanted = await edit(step.before.choices);
      try {
        this.#set(await computeOutcome(wanted, step));
        await this.supply.meetNeeds({ ...step, before: this.state }, (outcome) => this.#set(outcome));
      } catch (error) {
        if (!step.signal?.aborted) throw error;
        this.#keepCancelled(wanted);
      }
    }).catch((error) => this.#report(error));
  }

  ask<Op extends keyof Answers>(query: Query & { op: Op }): Promise<Answers[Op]> {
    return this.#question((step) => this.#engine.ask<Op>(this.#inputs(), query, step));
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
    extras: { locals?: boolean; template?: string } = {},
  ): Promise<Blob | undefined> {
    const gzip = fileName.endsWith(".gz");
    try {
      const query = { op: "export", profile, format, metric, gzip, ...extras } as const;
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

  /** Files whose reading was cancelled stay in the list, so that they need not be found again. */
  #keepCancelled(wanted: Choices): void {
    const { choices } = this.state;
    const added = addedSince(choices, wanted);
    if (added.length === 0) return;
    this.#set({ choices: { ...choices, files: leavingOut(wanted, added, "its reading was cancelled").files } });
    this.#tell({ tone: "plain", text: `Cancelled, with ${count(added.length, "file")} left out. See the file list.` });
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
          if (!this.supply.noteUnreadable(this.state, name, reason))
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
