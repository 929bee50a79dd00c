// Whether two dropped files are the same, and whether one has changed on disk. Chromium refuses to read a file that has
// changed since it was dropped. Firefox reads its new bytes, up to its old size, and says nothing.

const pieceSize = 4 << 20;
/** Headers, ids and tables of sections lie this near the ends of a file. */
const endSize = 4 << 10;

/** The first and last bytes of a file, or nothing if it cannot be read. */
export type Ends = Uint8Array | undefined;

function bytesOf(blob: Blob): Promise<Uint8Array | undefined> {
  return blob.arrayBuffer().then(
    (buffer) => new Uint8Array(buffer),
    () => undefined,
  );
}

export function endsOf(file: Blob): Promise<Ends> {
  return bytesOf(new Blob([file.slice(0, endSize), file.slice(-endSize)]));
}

export function areEqual(a: Uint8Array | undefined, b: Uint8Array | undefined): boolean {
  if (!a || !b || a.length !== b.length) return false;
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return at === a.length;
}

/** Whether the shorter file is the start of the longer. It is false if either cannot be read. */
export async function startAlike(a: Blob, b: Blob, signal?: AbortSignal): Promise<boolean> {
  const size = Math.min(a.size, b.size);
  for (let at = 0; at < size && a !== b; at += pieceSize) {
    signal?.throwIfAborted();
    const [first, second] = await Promise.all(
      [a, b].map((file) => bytesOf(file.slice(at, Math.min(at + pieceSize, size)))),
    );
    if (!areEqual(first, second)) return false;
  }
  return true;
}

interface Held {
  content: Blob;
  ends?: Promise<Ends> | undefined;
}

/** How a dropped file stands to an earlier one of its name. */
export async function relate(
  { content, ends }: Held,
  file: Blob,
  signal?: AbortSignal,
): Promise<"same" | "newer" | "other"> {
  const now = await endsOf(content);
  if (!now || (ends && !areEqual(await ends, now))) return "newer";
  // Reproducible builds and copies give different files one size and time stamp, so only the bytes can tell.
  if (content.size === file.size) return (await startAlike(content, file, signal)) ? "same" : "other";
  // With nothing kept of the earlier bytes, the sign of a change is that the earlier file now reads like the new one.
  return (!ends || content.size === 0) && (await startAlike(content, file, signal)) ? "newer" : "other";
}
