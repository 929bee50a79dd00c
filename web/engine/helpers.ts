// A pool of further engines that look up addresses for the main one while it answers one question.
// A job that no helper has finished falls back to the main engine, so a helper's death costs only time.
import { join, type Port } from "./engine.ts";
import type { Job } from "./protocol.ts";

/** What became of a job: its answer, still running, or left to the main engine. */
export type Collected = Uint8Array<ArrayBuffer> | "pending" | "yours";

export class Helpers<Content> {
  readonly #most: number;
  readonly #start: () => Port<Content>;
  readonly #contentOf: (file: number) => Content;
  readonly #all: Port<Content>[] = [];
  #idle: Port<Content>[] = [];
  /** The jobs that no helper has begun, by ticket, in the order of offering. */
  readonly #waiting = new Map<number, string>();
  readonly #begun = new Map<number, { outcome: Promise<Collected>; done: boolean }>();

  /** `start` returns a worker that has been given the engine. */
  constructor(most: number, start: () => Port<Content>, contentOf: (file: number) => Content) {
    this.#most = most;
    this.#start = start;
    this.#contentOf = contentOf;
  }

  offer(ticket: number, request: string): void {
    this.#waiting.set(ticket, request);
    if (this.#idle.length === 0 && this.#all.length < this.#most) {
      const port = this.#start();
      this.#all.push(port);
      this.#idle.push(port);
    }
    this.#dispatch();
  }

  /** A job that no helper has begun is withdrawn. */
  async collect(ticket: number, wait: boolean): Promise<Collected> {
    this.#waiting.delete(ticket);
    const job = this.#begun.get(ticket);
    if (!job) return "yours";
    return job.done || wait ? job.outcome : "pending";
  }

  /** Frees the helpers and their memory. */
  close(): void {
    for (const port of this.#all) port.terminate();
    this.#waiting.clear();
  }

  #dispatch(): void {
    for (const [ticket, request] of this.#waiting) {
      const port = this.#idle.pop();
      if (!port) return;
      this.#waiting.delete(ticket);
      const job = { done: false, outcome: this.#run(port, request) };
      void job.outcome.then(() => {
        job.done = true;
      });
      this.#begun.set(ticket, job);
    }
  }

  #run(port: Port<Content>, request: string): Promise<Collected> {
    const { files } = JSON.parse(request) as Job;
    return new Promise((resolve) => {
      port.listen((reply) => {
        if ("crash" in reply) {
          port.terminate();
          this.#idle = this.#idle.filter((other) => other !== port);
          resolve("yours");
        } else if ("outcome" in reply) {
          resolve("chunks" in reply.outcome ? join(reply.outcome.chunks) : "yours");
          this.#idle.push(port);
          this.#dispatch();
        }
      });
      port.post({ request, contents: new Map(files.map(({ id }) => [id, this.#contentOf(id)])) });
    });
  }
}
