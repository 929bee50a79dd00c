// Runs on workerd around two copies of the built worker, which share a bucket, and lets a test provoke what is rare.
// A request's Mock header lists what it wants. GET /held waits until ?count= calls are held, and GET /release lets them go.
import second from "./second.js";
import first from "./worker.js";

/** Go traps when it passes the store a name with this id. */
const trapID = "D".repeat(33);

globalThis.Go = class extends globalThis.Go {
  constructor() {
    super();
    const { gojs } = this.importObject;
    const stringVal = gojs["syscall/js.stringVal"];
    gojs["syscall/js.stringVal"] = (sp) => {
      const bytes = new Uint8Array(this.mem.buffer, this.mem.getUint32(sp + 8, true), this.mem.getUint32(sp + 16, true));
      if (new TextDecoder().decode(bytes).startsWith(trapID)) throw new WebAssembly.RuntimeError("unreachable");
      stringVal(sp);
    };
  }
};

let releases = 0;
let held = 0;
const tick = () => new Promise((resolve) => setTimeout(resolve, 5));

function mocked(bucket, wants, hold) {
  let busy = wants.includes("busy");
  return {
    head: (key) => bucket.head(key),
    async get(...parameters) {
      await hold("get");
      return bucket.get(...parameters);
    },
    async put(...parameters) {
      await hold("put");
      if (!busy) return bucket.put(...parameters);
      busy = false;
      throw new Error("put: Reduce your concurrent request rate for the same object. (10058)");
    },
  };
}

export default {
  async fetch(request, env, context) {
    const url = new URL(request.url);
    if (url.pathname === "/held") {
      while (held < Number(url.searchParams.get("count"))) await tick();
      return new Response();
    }
    if (url.pathname === "/release") {
      [releases, held] = [releases + 1, 0];
      return new Response();
    }
    const [wants, arrival] = [request.headers.get("Mock")?.split(" ") ?? [], releases];
    async function hold(what) {
      if (!wants.includes(`hold-${what}`) || releases > arrival) return;
      for (held++; releases === arrival; ) await tick();
    }
    const copy = wants.includes("second") ? second : first;
    const response = await copy.fetch(request, { ...env, SYMBOLS: mocked(env.SYMBOLS, wants, hold) }, context);
    await hold("response");
    return response;
  },
};
