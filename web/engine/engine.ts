// The engine as its users see it: say what the inputs are, and ask a question about them.
// The worker is a cache. It may be thrown away at any time, to cancel or after a crash, and the
// next question starts another and gives it the same inputs.
import { type Collected, Helpers } from "./helpers.ts";
import type { Answers, Change, Pair, Progress, Query, Source } from "./protocol.ts";
import type { FromWorker, ToWorker } from "./worker.ts";

/** A worker, whichever host made it. */
export interface Port<Content> {
  post(message: ToWorker<Content>): void;
  listen(listener: (message: FromWorker) => void): void;
  terminate(): void;
  /** In Node, a worker keeps the process alive only while an answer is awaited. */
  setAwaited?(awaited: boolean): void;
}

export interface InputFile<Content> extends Source {
  content: Content;
}

export interface Inputs<Content> {
  files: readonly InputFile<Content>[];
  settings: ReadonlyMap<string, string>;
  /** From a module's name to the name of the file that the user chose for it. */
  assignments: ReadonlyMap<string, string>;
}

export interface Watch {
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
  onUnreadable?: (name: string, reason: string) => void;
}

/** The worker died. `lastRead` is the id of the file that it read last. */
export class Crash extends Error {
  readonly lastRead: number | undefined;

  constructor(reason: string, lastRead: number | undefined) {
    const outOfMemory = /out of memory|allocat/i.test(reason);
    super(outOfMemory ? "the engine ran out of memory" : `the engine stopped (${reason})`);
    this.lastRead = lastRead;
  }
}

export const noInputs: Inputs<never> = { files: [], settings: new Map(), assignments: new Map() };

export class Engine<Content> {
  readonly #module: Promise<WebAssembly.Module>;
  readonly #spawn: () => Port<Content>;
  readonly #mostHelpers: number;
  #port: Port<Content> | undefined;
  #held: Inputs<Content> = noInputs;
  #queue: Promise<unknown> = Promise.resolve();

  /** Up to `mostHelpers` further workers are started for a question that has several large symbol files to read. */
  constructor(module: Promise<WebAssembly.Module>, spawn: () => Port<Content>, mostHelpers = 0) {
    this.#mostHelpers = mostHelpers;
    this.#module = module;
    this.#spawn = spawn;
  }

  /** Asks a question whose answer is JSON. */
  async ask<Op extends keyof Answers>(inputs: Inputs<Content>, query: Query & { op: Op }, watch: Watch = {}) {
    return JSON.parse(new TextDecoder().decode(join(await this.read(inputs, query, watch)))) as Answers[Op];
  }

  /** Asks a question whose answer is bytes. Questions are answered one at a time, in order. */
  read(inputs: Inputs<Content>, query: Query, watch: Watch = {}): Promise<Uint8Array<ArrayBuffer>[]> {
    const answer = this.#queue.then(async () => {
      watch.signal?.throwIfAborted();
      await this.#bringUpTo(inputs, watch);
      return this.#send({ request: JSON.stringify(query) }, inputs, watch);
    });
    this.#queue = answer.catch(() => {});
    return watch.signal ? untilAborted(answer, watch.signal) : answer;
  }

  /** Frees the worker once the questions already asked are answered. */
  async release(): Promise<void> {
    await this.#queue;
    this.#discard();
  }

  #discard(): void {
    this.#port?.terminate();
    this.#port = undefined;
    this.#held = noInputs;
  }

  async #bringUpTo(inputs: Inputs<Content>, watch: Watch): Promise<void> {
    if (!canGrowInto(this.#held, inputs)) this.#discard();
    if (!this.#port) {
      // The worker starts while the module is still being compiled.
      const port = this.#spawn();
      try {
        port.post({ module: await this.#module });
      } catch (error) {
        port.terminate();
        throw error;
      }
      this.#port = port;
    }
    const held = new Set(this.#held.files);
    const added = inputs.files.filter((file) => !held.has(file));
    const change: Change = {
      op: "change",
      files: added.map(sourceOf),
      settings: changed(this.#held.settings, inputs.settings),
      assignments: changed(this.#held.assignments, inputs.assignments),
      helpers: this.#mostHelpers > 0,
    };
    if (added.length + change.settings.length + change.assignments.length === 0) return;
    const contents = new Map(added.map((file) => [file.id, file.content]));
    try {
      await this.#send({ request: JSON.stringify(change), contents }, inputs, watch);
    } catch (error) {
      this.#discard(); // It holds some unknown part of the change.
      throw error;
    }
    this.#held = inputs;
  }

  async #send(message: ToWorker<Content>, { files }: Inputs<Content>, { signal, onProgress, onUnreadable }: Watch) {
    const module = await this.#module;
    signal?.throwIfAborted();
    const port = this.#port as Port<Content>;
    const fileOf = (id: number) => files.find((file) => file.id === id);
    const startHelper = () => {
      const helper = this.#spawn();
      helper.post({ module, busy: true });
      return helper;
    };
    const helpers = new Helpers(this.#mostHelpers, startHelper, (id) => fileOf(id)?.content as Content);
    let abort = () => {};
    let settled = false;
    try {
      return await new Promise<Uint8Array<ArrayBuffer>[]>((resolve, reject) => {
        const giveUp = (reason: unknown) => {
          if (settled) return;
          settled = true;
          if (this.#port === port) this.#discard();
          reject(reason);
        };
        // A busy worker reads no messages, and memory cannot be shared from file://, so it is killed.
        abort = () => giveUp(signal?.reason);
        signal?.addEventListener("abort", abort);
        // What the callback throws, or rejects with if it is async, ends the work as an abort does.
        const tell = async (progress: Progress) => onProgress?.(progress);
        const pass = (collected: Collected) => port.post({ collected });
        port.listen((reply) => {
          if (settled) return;
          if ("progress" in reply) tell(reply.progress).catch(giveUp);
          else if ("unreadable" in reply) onUnreadable?.(fileOf(reply.unreadable)?.name ?? "A file", reply.reason);
          else if ("offer" in reply) helpers.offer(reply.offer, reply.request);
          else if ("collect" in reply) void helpers.collect(reply.collect, reply.wait).then(pass);
          else if ("crash" in reply) giveUp(new Crash(reply.crash, reply.lastRead));
          else if ("refusal" in reply.outcome) reject(new Error(reply.outcome.refusal));
          else resolve(reply.outcome.chunks);
        });
        port.setAwaited?.(true);
        port.post(message);
      });
    } finally {
      settled = true;
      helpers.close();
      signal?.removeEventListener("abort", abort);
      port.setAwaited?.(false);
    }
  }
}

/** A question that still waits for its turn, or for the compiler, is given up at once too. */
function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

function sourceOf({ id, name, size, inFolder, symbolsOnly, supplied, ofBase }: Source): Source {
  return { id, name, size, inFolder, symbolsOnly, supplied, ofBase };
}

/** A session takes more files and other values, but gives nothing back. */
function canGrowInto<Content>(held: Inputs<Content>, wanted: Inputs<Content>): boolean {
  const files = new Set(wanted.files);
  return (
    held.files.every((file) => files.has(file)) &&
    [...held.settings.keys()].every((name) => wanted.settings.has(name)) &&
    [...held.assignments.keys()].every((module) => wanted.assignments.has(module))
  );
}

function changed(held: ReadonlyMap<string, string>, wanted: ReadonlyMap<string, string>): Pair[] {
  return [...wanted].flatMap(([name, value]) => (held.get(name) === value ? [] : [{ name, value }]));
}

export function join(chunks: readonly Uint8Array<ArrayBuffer>[]): Uint8Array<ArrayBuffer> {
  if (chunks.length === 1) return chunks[0];
  const whole = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) {
    whole.set(chunk, at);
    at += chunk.length;
  }
  return whole;
}
