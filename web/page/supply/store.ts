// The symbols of the server that the page came from. docs/edge.md describes the route.
import { type Content, type Download, download } from "../../engine/remote.ts";
import type { Supplier } from "./supplier.ts";

/** The first request takes this much. That is all of most indexes, and every module's is made at once. */
const startBytes = 1 << 20;
const indexMagic = "SYMIDX\n";

/** The store wants a read token, or another one. */
export class TokenRefused extends Error {}

export class Store implements Supplier {
  readonly name = "store";
  /** It is held only here, and in the requests' Authorization header. */
  token = "";

  /** A server that has symbols sends the page with a policy that allows its own origin. The offline file allows none. */
  static ofThisPage(): Store | undefined {
    const policy = document.querySelector<HTMLMetaElement>("meta[http-equiv=Content-Security-Policy]")?.content ?? "";
    return /connect-src 'self'/.test(policy) && location.protocol.startsWith("http") ? new Store() : undefined;
  }

  async find(index: string, signal?: AbortSignal): Promise<Content | undefined> {
    const request = { url: new URL(`symbols/${index}`, location.origin + location.pathname).href, token: this.token };
    const ask = () => download(request, { offset: 0, size: startBytes }, signal);
    let answer = await ask();
    // `symdrop serve` says this while it indexes a large file.
    while (answer.status === 202) {
      await new Promise((resolve) => setTimeout(resolve, 1000));
      answer = await ask();
    }
    const { status, body, offset, size, edition } = answer;
    if (status === 404) return undefined;
    if (status === 401) throw new TokenRefused();
    if (status !== 200 && status !== 206) throw new Error(await describeRefusal(answer));
    if (offset !== 0 || (await body.slice(1, 8).text()) !== indexMagic) {
      throw new Error("it sent something that is no symbol index, as a sign-in page would be");
    }
    return body.size === size ? body : { ...request, size, edition, start: body };
  }
}

async function describeRefusal({ status, body }: Download): Promise<string> {
  const described = `it answered with status ${status}`;
  try {
    const { error } = JSON.parse(await body.slice(0, 2000).text());
    return typeof error === "string" ? `${described} (${error})` : described;
  } catch {
    return described; // A proxy's own page of HTML.
  }
}
