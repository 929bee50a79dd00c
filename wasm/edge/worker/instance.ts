// One running copy of the Go program, and the calls that pass between it and a request.

import "go:wasm_exec";

/** What the Go side calls when an operation has ended: with a value, or with why it failed. */
export type Done = (value: unknown, failure: string | null) => void;

/** Go died while it ran this request, of a fault or for lack of memory, or while it ran another. */
export type Death = "fault" | "memory" | "bystander";

/** A request that Go is working on. */
export interface Guest {
  died(death: Death): void;
}

interface GoRuntime {
  importObject: { gojs: Record<string, (sp: number) => void> };
  exited: boolean;
  run(instance: WebAssembly.Instance): Promise<void>;
}

/** Go's wasm_exec.js defines Go, and main.go calls symdropReady. */
const scope = globalThis as unknown as {
  Go: new () => GoRuntime;
  symdropReady?: (serve: (guest: Guest) => void) => void;
};

export class Instance {
  readonly #go = new scope.Go();
  readonly #memory: WebAssembly.Memory;
  readonly #guests = new Set<Guest>();
  #serve?: (guest: Guest) => void;
  #trapped = false;
  #outOfMemory = false;

  constructor(module: WebAssembly.Module) {
    const { gojs } = this.#go.importObject;
    const print = gojs["runtime.wasmWrite"];
    Object.assign(gojs, {
      // A timer belongs to the request that set it and ends with it, so Go gets none. The handler
      // sets no timer, and the runtime runs its own that are due whenever Go is next entered.
      "runtime.scheduleTimeoutEvent": () => {},
      "runtime.clearTimeoutEvent": () => {},
      // Go exits with one code for every fatal error. Only the runtime's message tells lack of memory from the rest.
      "runtime.wasmWrite": (sp: number) => {
        this.#outOfMemory ||= /out of memory|cannot allocate memory/.test(this.#printed(sp));
        print(sp);
      },
    });
    const instance = new WebAssembly.Instance(module, this.#go.importObject);
    this.#memory = instance.exports.mem as WebAssembly.Memory;
    scope.symdropReady = (serve) => {
      this.#serve = serve;
    };
    // Go runs until main blocks before this call returns.
    this.#go.run(instance).catch(console.error);
  }

  /** The text of a call of wasmWrite(fd, pointer, size), whose arguments lie above sp. */
  #printed(sp: number): string {
    const stack = new DataView(this.#memory.buffer, sp);
    const [pointer, size] = [stack.getUint32(16, true), stack.getUint32(24, true)];
    return new TextDecoder().decode(new Uint8Array(this.#memory.buffer, pointer, size));
  }

  get alive(): boolean {
    return this.#serve !== undefined && !this.#trapped && !this.#go.exited;
  }

  /** The size of wasm memory, which never shrinks. */
  get memoryBytes(): number {
    return this.#memory.buffer.byteLength;
  }

  /** Starts the handler on a request. */
  serve(guest: Guest): void {
    this.#guests.add(guest);
    this.enter(guest, () => this.#serve?.(guest));
  }

  /**
   * Runs a call into Go for a request. Go returns only when no goroutine can run, and no request waits
   * for another, so it runs only this request until then: if Go dies, this is the one that killed it.
   */
  enter(guest: Guest, call: () => void): void {
    try {
      if (this.alive) call();
    } catch (error) {
      console.error(error);
      this.#trapped = true;
    }
    if (this.alive) return;
    const cause = this.#outOfMemory ? "memory" : "fault";
    for (const each of this.#guests) each.died(each === guest ? cause : "bystander");
    this.#guests.clear();
  }

  release(guest: Guest): void {
    this.#guests.delete(guest);
  }
}
