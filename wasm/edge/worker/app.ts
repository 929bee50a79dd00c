// Hands each request to the Go handler, and starts Go again whenever it has died.

import { type Env, Exchange } from "./exchange.ts";
import { Gate } from "./gate.ts";
import { Instance } from "./instance.ts";

/** For a whole request, its wait at the gate included. */
const deadlineSeconds = 60;
const slots = 8;
const bodyBytesPerSlot = 2 << 20;

interface Context {
  waitUntil(work: Promise<unknown>): void;
}

/** A request with a large body, or one that is indexed as it comes, needs the memory of several. */
function weigh(request: Request): number {
  if (request.method === "PUT") return slots / 2 + 1;
  if (!request.body) return 1;
  const length = Number(request.headers.get("Content-Length"));
  return length > 0 ? Math.ceil(length / bodyBytesPerSlot) : slots / 2;
}

/** The answer when Go cannot give one. It tells nothing of the symbols, so any origin may read it. */
function unavailable(error: unknown): Response {
  const reason = error instanceof Error ? error.message : String(error);
  return Response.json(
    { error: `${reason}: try again, or send less at once` },
    { status: 503, headers: { "Retry-After": "1", "Access-Control-Allow-Origin": "*" } },
  );
}

export function createApp(module: WebAssembly.Module) {
  const gate = new Gate(slots);
  let instance: Instance | undefined;

  async function run(request: Request, env: Env, respond: (response: Response) => void): Promise<void> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    // While the timer is pending, the platform does not take a request at the gate for one that hangs.
    const deadline = new Promise<never>((_, reject) => {
      const expire = () => reject(new Error(`the request took more than ${deadlineSeconds} seconds`));
      timer = setTimeout(expire, deadlineSeconds * 1000);
    });
    let leave: (() => void) | undefined;
    try {
      leave = await gate.enter(weigh(request), Date.now() + deadlineSeconds * 1000, deadline);
      if (!instance?.alive) instance = new Instance(module);
      const exchange = new Exchange(request, env, instance, deadline);
      exchange.response.then(respond);
      await exchange.ended;
    } catch (error) {
      respond(unavailable(error));
    } finally {
      clearTimeout(timer);
      leave?.();
    }
  }

  return {
    fetch(request: Request, env: Env, context: Context): Promise<Response> {
      // waitUntil lets the handler finish, and free its memory, after a client has hung up.
      return new Promise((respond) => context.waitUntil(run(request, env, respond)));
    },
  };
}
