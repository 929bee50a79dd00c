// Reads ranges of a symbol index on the page's own server. Only these requests ever leave the page.
import type { Range, Reader } from "./instance.ts";

/** A file whose start is at hand, and whose rest is fetched as the engine reads it. */
export interface RemoteFile {
  url: string;
  /** The read token, or empty. */
  token: string;
  size: number;
  /** The ETag that the start came with. */
  edition: string;
  start: Blob;
}

/** What the engine reads in a browser. */
export type Content = Blob | RemoteFile;

/** A server that sends nothing for so long is taken for dead. */
const silenceSeconds = 20;
/** No range is as large, but a server may ignore the range and send the whole file. */
const maxBodyBytes = 512 << 20;
/** A round trip costs more than this many bytes do. */
const leastRange = 256 << 10;

export interface Download {
  status: number;
  body: Blob;
  /** Where the body lies in the file, and the file's size and ETag. */
  offset: number;
  size: number;
  edition: string;
}

/** Asks for a range. It fails only if no whole answer comes, with a message that is for the user. */
export async function download(
  { url, token }: Pick<RemoteFile, "url" | "token">,
  { offset, size }: Pick<Range, "offset" | "size">,
  cancelled?: AbortSignal,
): Promise<Download> {
  const giveUp = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let received = 0;
  const noteLife = (bytes: number) => {
    clearTimeout(timer);
    timer = setTimeout(() => giveUp.abort(`it sent nothing for ${silenceSeconds} seconds`), silenceSeconds * 1000);
    received += bytes;
    if (received > maxBodyBytes) giveUp.abort("it ignores ranges, and the index is too large to take whole");
  };
  try {
    noteLife(0);
    const response = await fetch(url, {
      headers: { Range: `bytes=${offset}-${offset + size - 1}`, ...(token && { Authorization: `Bearer ${token}` }) },
      cache: "no-store",
      signal: AbortSignal.any([giveUp.signal, ...(cancelled ? [cancelled] : [])]),
    });
    const pieces: Uint8Array<ArrayBuffer>[] = [];
    const reader = response.body?.getReader();
    for (let piece = await reader?.read(); piece?.value; piece = await reader?.read()) {
      noteLife(piece.value.length);
      pieces.push(piece.value);
    }
    const { status, headers } = response;
    const range = /^bytes (\d+)-\d+\/(\d+)$/.exec(headers.get("Content-Range") ?? "");
    const place =
      status === 206 ? { offset: Number(range?.[1]), size: Number(range?.[2]) } : { offset: 0, size: received };
    return { status, body: new Blob(pieces), ...place, edition: headers.get("ETag") ?? "" };
  } catch {
    cancelled?.throwIfAborted();
    throw new Error(giveUp.signal.reason ?? "it cannot be reached, or it broke the connection");
  } finally {
    clearTimeout(timer);
  }
}

interface Part {
  offset: number;
  body: Blob;
}

export class RemoteReader implements Reader<RemoteFile> {
  /** The part of each file that was fetched last. */
  readonly #latest = new WeakMap<RemoteFile, Part>();
  /** After one failure the other reads of a request fail at once, or each would wait for a dead server. */
  #failure: unknown;

  async read(file: RemoteFile, { offset, size, target }: Range): Promise<void> {
    const end = offset + size;
    for (let at = offset; at < end; ) {
      const held = [{ offset: 0, body: file.start }, this.#latest.get(file)].find((part) => part && holds(part, at));
      const part = held ?? (await this.#fetch(file, at, end - at));
      const bytes = new Uint8Array(await part.body.slice(at - part.offset, end - part.offset).arrayBuffer());
      target().set(bytes, at - offset);
      at += bytes.length;
    }
  }

  async #fetch(file: RemoteFile, offset: number, size: number): Promise<Part> {
    if (this.#failure) throw this.#failure;
    try {
      const part = await download(file, { offset, size: Math.min(Math.max(size, leastRange), file.size - offset) });
      if (part.status !== 200 && part.status !== 206) throw new Error(`it answered with status ${part.status}`);
      // The index's checksums would catch a mix of two editions too, but as damage.
      if (part.size !== file.size || part.edition !== file.edition) throw new Error("the index was replaced meanwhile");
      if (!holds(part, offset)) throw new Error("it sent another range than was asked for");
      this.#latest.set(file, part);
      return part;
    } catch (error) {
      this.#failure = error;
      throw error;
    }
  }

  rest(): void {
    this.#failure = undefined;
  }
}

function holds({ offset, body }: Part, at: number): boolean {
  return offset <= at && at < offset + body.size;
}
