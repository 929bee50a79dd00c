/**
 * The sign bit of the last byte stays clear, so the result serves as signed and as unsigned LEB128.
 * @param {number} value
 * @returns {number[]}
 */
export function leb128(value) {
  return value < 0x40 ? [value] : [(value & 0x7f) | 0x80, ...leb128(value >>> 7)];
}

export class Reader {
  /** @param {Buffer} bytes */
  constructor(bytes, at = 0) {
    this.bytes = bytes;
    this.at = at;
  }

  /** Reads a LEB128 number that is not negative. */
  number() {
    let value = 0;
    for (let scale = 1; ; scale *= 0x80) {
      const byte = this.bytes.readUInt8(this.at++);
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  }

  /** @param {ArrayLike<number>} bytes */
  sees(bytes) {
    for (let i = 0; i < bytes.length; i++) if (this.bytes[this.at + i] !== bytes[i]) return false;
    return true;
  }

  /**
   * Consumes these bytes if they come next.
   * @param {ArrayLike<number>} bytes
   */
  take(bytes) {
    const seen = this.sees(bytes);
    if (seen) this.at += bytes.length;
    return seen;
  }

  /** Reads a length, and then that many bytes. */
  sized() {
    const size = this.number();
    this.at += size;
    return this.bytes.subarray(this.at - size, this.at);
  }
}
