const pagesInGiB = 1 << 14;

/**
 * Call before Go starts. Go grows its memory by half a megabyte at a time, and V8 may collect its
 * own garbage at each step. Memory that is there at the start is used first, and is free until touched.
 */
export function reserve(memory: WebAssembly.Memory): void {
  try {
    memory.grow(pagesInGiB);
  } catch {
    // On a small device Go grows it step by step.
  }
}

let nowhere: MessagePort | undefined;

/**
 * Gives bytes back at once, by sending them to a closed port. A busy worker's garbage would otherwise
 * pile up, and detaching is not enough: the browser holds a buffer that it made until it next collects.
 */
export function free(bytes: Uint8Array<ArrayBuffer>): void {
  nowhere ??= new MessageChannel().port1;
  nowhere.close();
  nowhere.postMessage(undefined, [bytes.buffer]);
}
