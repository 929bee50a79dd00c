// What a browser lets a page learn of a file that is dropped again.

const pieceSize = 4 << 20;

/** It is false too if either cannot be read. */
export async function haveSameBytes(a: Blob, b: Blob, signal?: AbortSignal): Promise<boolean> {
  if (a === b || a.size !== b.size) return a === b;
  for (let at = 0; at < a.size; at += pieceSize) {
    signal?.throwIfAborted();
    const read = (file: Blob) => file.slice(at, at + pieceSize).arrayBuffer();
    const pieces = await Promise.all([read(a), read(b)]).catch(() => undefined);
    if (!pieces || !areEqual(new Uint8Array(pieces[0]), new Uint8Array(pieces[1]))) return false;
  }
  return true;
}

function areEqual(a: Uint8Array, b: Uint8Array): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return at === b.length;
}

/** A browser refuses to read a file that has changed since it was dropped. An empty one is not worth keeping. */
export function isReadable(file: Blob): Promise<boolean> {
  return file
    .slice(0, 1)
    .arrayBuffer()
    .then(
      () => file.size > 0,
      () => false,
    );
}
