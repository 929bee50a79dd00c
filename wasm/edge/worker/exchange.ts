// One run of the Go handler on a request. bridge.go is the other half.

import { type Bytes, maxBodyBytes } from "./body.ts";
import { type Bucket, putIfUnchanged } from "./bucket.ts";
import type { Deadline } from "./deadline.ts";
import type { Death, Done, Instance } from "./instance.ts";
import type { Reply } from "./reply.ts";

export interface Env {
  SYMBOLS: Bucket;
  ASSETS: { fetch(url: URL): Promise<Response> };
  WRITE_TOKEN?: string;
  READ_TOKEN?: string;
  ALLOWED_ORIGINS?: string;
}

/** What stays the same if a request is run again. */
export interface Call {
  request: Request;
  env: Env;
  reply: Reply;
  deadline: Deadline;
}

export type Outcome = "answered" | "needs body" | Death;

export class Exchange {
  /** Settles when the handler has returned, or Go has died. */
  readonly outcome: Promise<Outcome>;

  readonly request: Request;
  readonly env: Env;
  readonly maxBodyBytes = maxBodyBytes;
  readonly #reply: Reply;
  readonly #deadline: Deadline;
  readonly #instance: Instance;
  readonly #body: Bytes | null;
  #needsBody = false;
  #reads = 0;
  #settle: (outcome: Outcome) => void = () => {};

  /** With no body, the handler's answer is sent only if it never asked for one, as with a wrong token. */
  constructor({ request, env, reply, deadline }: Call, body: Bytes | null, instance: Instance) {
    this.request = request;
    this.env = env;
    this.#reply = reply;
    this.#deadline = deadline;
    this.#body = body;
    this.#instance = instance;
    this.outcome = new Promise((resolve) => {
      this.#settle = resolve;
    });
    instance.serve(this);
  }

  died(death: Death): void {
    this.#settle(death);
  }

  /** Every operation ends by the deadline, so no goroutine waits for ever. */
  #start(operation: () => Promise<unknown>, done: Done): void {
    const resume: Done = (value, failure) => this.#instance.enter(this, () => done(value, failure));
    this.#deadline.limit(operation()).then(
      (value) => resume(value, null),
      (error) => resume(null, error instanceof Error ? error.message : String(error)),
    );
  }

  // Go calls the methods below.

  headers(): [string, string][] {
    const headers: [string, string][] = [];
    this.request.headers.forEach((value, name) => {
      headers.push([name, value]);
    });
    return headers;
  }

  /** Gives the size of the body, or -1 if that is not known yet. */
  bodySize(): number {
    return this.#body?.length ?? Number(this.request.headers.get("Content-Length") ?? -1);
  }

  /** Gives the body from offset on, or null if it has not been received. */
  bodyFrom(offset: number): Bytes | null {
    this.#needsBody = !this.#body;
    return this.#body?.subarray(offset) ?? null;
  }

  /** Gives a range of an object and the object's size, or null if there is no such object. */
  readObject(key: string, offset: number, length: number, done: Done): void {
    this.#reads++;
    this.#start(async () => {
      const object = await this.env.SYMBOLS.get(key, { range: { offset, length } });
      return object && { size: object.size, bytes: new Uint8Array(await object.arrayBuffer()) };
    }, done);
  }

  /** Gives an object's size and ETag, or null if there is no such object. */
  headObject(key: string, done: Done): void {
    this.#start(async () => await this.env.SYMBOLS.head(key), done);
  }

  swapObject(key: string, etag: string, bytes: Bytes, done: Done): void {
    this.#start(() => putIfUnchanged(this.env.SYMBOLS, key, etag, bytes), done);
  }

  readAsset(path: string, done: Done): void {
    this.#start(async () => {
      const asset = await this.env.ASSETS.fetch(new URL(path, this.request.url));
      if (!asset.ok) throw new Error(`${path} is not among the worker's assets: build and deploy it again`);
      return new Uint8Array(await asset.arrayBuffer());
    }, done);
  }

  /** Sends the head with the whole body or, if that is null, with a body that write will supply. */
  respond(status: number, fields: [string, string][], whole: Bytes | null): void {
    if (this.#needsBody) return;
    const headers = new Headers(fields);
    headers.set("Server-Timing", `reads;desc=${this.#reads}, memory;desc=${this.#instance.memoryBytes}`);
    if (whole) this.#reply.send(new Response(whole.length > 0 ? whole : null, { status, headers }));
    else this.#reply.begin({ status, headers });
  }

  write(bytes: Bytes, done: Done): void {
    this.#start(() => this.#reply.write(bytes), done);
  }

  end(complete: boolean): void {
    this.#reply.end(complete);
    this.#instance.release(this);
    this.#settle(this.#needsBody ? "needs body" : "answered");
  }
}
