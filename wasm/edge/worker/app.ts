// Hands each request to the Go handler. If Go dies, it is started again, and so are the requests that were not the cause.

import { Body, type Bytes, maxBodyBytes } from "./body.ts";
import { Deadline } from "./deadline.ts";
import { type Call, type Env, Exchange, type Outcome } from "./exchange.ts";
import { Gate } from "./gate.ts";
import { Instance } from "./instance.ts";
import { Reply } from "./reply.ts";

/** A body up to this size, which holds a v5 lookup of some thousand frames, never waits for a larger one. */
const smallBodyBytes = 64 << 10;
/** For the larger bodies, which are held outside wasm memory. */
const roomForBodies = 24 << 20;
const slots = 8;
const bodyBytesPerSlot = 2 << 20;

interface Context {
  waitUntil(work: Promise<unknown>): void;
}

/** The answer when Go cannot give one. It tells nothing of the symbols, so any origin may read it. */
function failure(status: 500 | 503, error: string): Response {
  const headers = { "Access-Control-Allow-Origin": "*", ...(status === 503 && { "Retry-After": "1" }) };
  return Response.json({ error }, { status, headers });
}

export function createApp(module: WebAssembly.Module) {
  const bodies = new Gate(roomForBodies, { overtaking: true });
  const [small, large] = [new Gate(slots), new Gate(slots)];
  let instance: Instance | undefined;

  function run(call: Call, body: Bytes | null): Promise<Outcome> {
    if (!instance?.alive) instance = new Instance(module);
    return new Exchange(call, body, instance).outcome;
  }

  /** A request with a large body, or one that is indexed as it comes, needs the memory of several. */
  async function runInTurn(call: Call, body: Bytes): Promise<Outcome> {
    const weight = Math.max(
      Math.ceil(body.length / bodyBytesPerSlot),
      call.request.method === "PUT" ? slots / 2 + 1 : 1,
    );
    const leave = await (weight > 1 || body.length > smallBodyBytes ? large : small).enter(weight, call.deadline);
    try {
      return await run(call, body);
    } finally {
      leave();
    }
  }

  /** Small requests come in again once the response has begun, since its client may read it slowly. */
  async function runAlone(call: Call, body: Bytes): Promise<Outcome> {
    const leaveLarge = await large.enter(slots, call.deadline);
    let leaveSmall: (() => void) | undefined;
    try {
      leaveSmall = await small.enter(slots, call.deadline);
      call.reply.response.then(leaveSmall);
      return await run(call, body);
    } finally {
      leaveSmall?.();
      leaveLarge();
    }
  }

  /**
   * The request that meets the end of memory may not be the one that used it up, so it gets a run alone.
   * So does one that is stopped twice by others, or a stream of faults could keep it from ever ending.
   */
  async function runToTheEnd(call: Call, body: Bytes): Promise<Outcome> {
    let outcome = await runInTurn(call, body);
    if (outcome === "bystander") outcome = await runInTurn(call, body);
    if (outcome === "memory") outcome = await runAlone(call, body);
    while (outcome === "bystander") outcome = await runAlone(call, body);
    return outcome;
  }

  async function receiveAndRun(call: Call): Promise<Outcome> {
    const body = new Body(call.request, call.deadline);
    if (body.statedBytes > smallBodyBytes) {
      // A request that its head is enough to refuse gets no room for its body.
      const outcome = await run(call, null);
      if (outcome === "answered" || outcome === "fault") return outcome;
    }
    if (await body.receive(smallBodyBytes)) return runToTheEnd(call, body.received);
    const leave = await bodies.enter(Math.min(body.statedBytes, maxBodyBytes), call.deadline);
    try {
      await body.receive(maxBodyBytes); // The handler refuses a body that has passed the limit.
      return await runToTheEnd(call, body.received);
    } finally {
      leave();
    }
  }

  async function answer(call: Call): Promise<void> {
    try {
      const outcome = await receiveAndRun(call);
      if (outcome === "fault") {
        call.reply.send(failure(500, "the request met a fault in symdrop, which has been restarted: please report it"));
      } else if (outcome === "memory") {
        const advice = "send less at once, or use the symdrop command";
        call.reply.send(failure(503, `the request ran the worker out of memory, and it has been restarted: ${advice}`));
      }
    } catch (error) {
      call.reply.send(
        failure(503, `${error instanceof Error ? error.message : error}: try again, or send less at once`),
      );
    } finally {
      call.deadline.cancel();
    }
  }

  return {
    fetch(request: Request, env: Env, context: Context): Promise<Response> {
      const reply = new Reply();
      // waitUntil lets the handler finish, and free its memory, after a client has hung up.
      context.waitUntil(answer({ request, env, reply, deadline: new Deadline() }));
      return reply.response;
    },
  };
}
