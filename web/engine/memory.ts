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
