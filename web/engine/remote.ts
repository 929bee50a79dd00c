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
/** Ranges are made of whole pages. A round trip costs more than so many bytes do. */
const pageSize = 256 << 10;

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
  /** What has been fetched of each file. Unwinding comes back to it, and the browser may keep a Blob on disk. */
  readonly #parts = new Map<RemoteFile, Part[]>();
  /** After one failure the other reads of a request fail at once, or each would wait for a dead server. */
  #failure: unknown;

  async read(file: RemoteFile, { offset, size, target }: Range): Promise<void> {
    const end = offset + size;
    const parts = this.#parts.get(file) ?? [{ offset: 0, body: file.start }];
    this.#parts.set(file, parts);
    for (let at = offset; at < end; ) {
      let part = parts.find((part) => holds(part, at));
      if (!part) {
        part = await this.#fetch(file, at, end);
        parts.push(part);
      }
      const bytes = new Uint8Array(await part.body.slice(at - part.offset, end - part.offset).arrayBuffer());
      target().set(bytes, at - offset);
      at += bytes.length;
    }
  }

  async #fetch(file: RemoteFile, from: number, to: number): Promise<Part> {
    if (this.#failure) throw this.#failure;
    try {
      const [offset, end] = [from - (from % pageSize), Math.min(Math.ceil(to / pageSize) * pageSize, file.size)];
      const part = await download(file, { offset, size: end - offset });
      if (part.status !== 200 && part.status !== 206) throw new Error(`it answered with status ${part.status}`);
      // The index's checksums would catch a mix of two editions too, but as damage.
      if (part.size !== file.size || part.edition !== file.edition) throw new Error("the index was replaced meanwhile");
      if (!holds(part, from)) throw new Error("it sent another range than was asked for");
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
