// The R2 bucket. bucket.go is the other half.

/** The part of an R2 bucket that the worker uses. */
export interface Bucket {
  head(key: string): Promise<{ size: number; etag: string } | null>;
  get(
    key: string,
    options: { range: { offset: number; length: number } },
  ): Promise<{ size: number; arrayBuffer(): Promise<ArrayBuffer> } | null>;
  /** Gives null if the condition does not hold. */
  put(key: string, value: Uint8Array, options?: { onlyIf: Headers }): Promise<object | null>;
}

/** R2 takes one write a second for a key, and ends its message with this code for the rest. */
const tooManyWrites = "(10058)";

/** Writes an object only if it still has this ETag or, if that is empty, is still absent. Reports whether it did. */
export async function putIfUnchanged(bucket: Bucket, key: string, etag: string, bytes: Uint8Array): Promise<boolean> {
  const onlyIf = new Headers(etag ? { "If-Match": `"${etag}"` } : { "If-None-Match": "*" });
  try {
    return (await bucket.put(key, bytes, { onlyIf })) !== null;
  } catch (error) {
    if (!String(error).includes(tooManyWrites)) throw error;
    await new Promise((resolve) => setTimeout(resolve, 1000 + 500 * Math.random()));
    return false;
  }
}
