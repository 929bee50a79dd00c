// One running copy of the Go program, and the calls that pass between it and a request.

import "go:wasm_exec";

/** What the Go side calls when an operation has ended: with a value, or with why it failed. */
export type Done = (value: unknown, failure: string | null) => void;

interface GoRuntime {
  importObject: { gojs: Record<string, WebAssembly.ImportValue> };
  exited: boolean;
  run(instance: WebAssembly.Instance): Promise<void>;
}

/** Go's wasm_exec.js defines Go, and main.go calls symdropReady. */
const scope = globalThis as unknown as {
  Go: new () => GoRuntime;
  symdropReady?: (serve: (exchange: object) => void) => void;
};

export class Instance {
  readonly #go = new scope.Go();
  readonly #memory: WebAssembly.Memory;
  #serve?: (exchange: object) => void;
  #trapped = false;

  constructor(module: WebAssembly.Module) {
    // A timer belongs to the request that set it and ends with it, so Go gets none. The handler
    // sets no timer, and the runtime runs its own that are due whenever Go is next entered.
    Object.assign(this.#go.importObject.gojs, {
      "runtime.scheduleTimeoutEvent": () => {},
      "runtime.clearTimeoutEvent": () => {},
    });
    const instance = new WebAssembly.Instance(module, this.#go.importObject);
    this.#memory = instance.exports.mem as WebAssembly.Memory;
    scope.symdropReady = (serve) => {
      this.#serve = serve;
    };
    // Go runs until main blocks before this call returns.
    this.#go.run(instance).catch(console.error);
  }

  get alive(): boolean {
    return this.#serve !== undefined && !this.#trapped && !this.#go.exited;
  }

  /** The size of wasm memory, which never shrinks. */
  get memoryBytes(): number {
    return this.#memory.buffer.byteLength;
  }

  /** Runs a call into Go, and reports whether Go is still alive after it. */
  enter(call: () => void): boolean {
    try {
      if (this.alive) call();
    } catch (error) {
      console.error(error);
      this.#trapped = true;
    }
    return this.alive;
  }

  /** Starts the handler on a request. */
  serve(exchange: object): boolean {
    return this.enter(() => this.#serve?.(exchange));
  }
}
