// One request as the Go side sees it. bridge.go is the other half.

import { type Bucket, putIfUnchanged } from "./bucket.ts";
import type { Done, Instance } from "./instance.ts";

export interface Env {
  SYMBOLS: Bucket;
  ASSETS: { fetch(url: URL): Promise<Response> };
  WRITE_TOKEN?: string;
  READ_TOKEN?: string;
  ALLOWED_ORIGINS?: string;
}

type Bytes = Uint8Array<ArrayBuffer>;

export class Exchange {
  /** The response, as soon as its head is known. */
  readonly response: Promise<Response>;
  /** Settles when the handler has returned, or fails when Go has died. */
  readonly ended: Promise<void>;

  readonly request: Request;
  readonly env: Env;
  readonly #instance: Instance;
  readonly #deadline: Promise<never>;
  #body?: ReadableStreamDefaultReader<Uint8Array>;
  #stream?: WritableStreamDefaultWriter<Uint8Array>;
  #reads = 0;
  #respond: (response: Response) => void = () => {};
  #end: () => void = () => {};
  #fail: (error: Error) => void = () => {};

  constructor(request: Request, env: Env, instance: Instance, deadline: Promise<never>) {
    this.request = request;
    this.env = env;
    this.#instance = instance;
    this.#deadline = deadline;
    this.response = new Promise((resolve) => {
      this.#respond = resolve;
    });
    this.ended = new Promise((resolve, reject) => {
      this.#end = resolve;
      this.#fail = reject;
    });
    if (!instance.serve(this)) this.#died();
  }

  #died(): void {
    const error = new Error("the engine stopped, most likely for lack of memory, and has been restarted");
    this.#stream?.abort(error).catch(() => {});
    this.#fail(error);
  }

  /** Every operation ends by the deadline, so no goroutine waits for ever. */
  #start(operation: () => Promise<unknown>, done: Done): void {
    const resume = (value: unknown, failure: string | null) => {
      if (!this.#instance.enter(() => done(value, failure))) this.#died();
    };
    Promise.race([operation(), this.#deadline]).then(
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

  /** Gives the next piece of the request's body, or null at its end. */
  readBody(done: Done): void {
    this.#start(async () => {
      this.#body ??= this.request.body?.getReader();
      return (await this.#body?.read())?.value ?? null;
    }, done);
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
    const headers = new Headers(fields);
    headers.set("Server-Timing", `reads;desc=${this.#reads}, memory;desc=${this.#instance.memoryBytes}`);
    if (whole) {
      this.#respond(new Response(whole.length > 0 ? whole : null, { status, headers }));
      return;
    }
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
    this.#stream = writable.getWriter();
    this.#respond(new Response(readable, { status, headers }));
  }

  write(bytes: Bytes, done: Done): void {
    this.#start(async () => await this.#stream?.write(bytes), done);
  }

  /** A streamed body that is not complete is broken off, so that no client takes it for whole. */
  end(complete: boolean): void {
    const closing = complete ? this.#stream?.close() : this.#stream?.abort(new Error("the response is incomplete"));
    closing?.catch(() => {}); // The client has gone.
    this.#end();
  }
}
