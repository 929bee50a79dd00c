const MAGIC = "symdrop-data";
const VERSION = 2;
const NAME_SIZE = 24;
const HEADER_SIZE = NAME_SIZE + 8;

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** The named columns that `profile/report` writes. Numbers are viewed in place, not copied. */
export class Sections {
  private readonly sections = new Map<string, { rows: number; data: Uint8Array }>();

  /** `bytes` must start at a multiple of 8 in its buffer. */
  constructor(bytes: Uint8Array) {
    if (utf8.decode(bytes.subarray(0, MAGIC.length)) !== MAGIC) throw new Error("This is not the data of a profile.");
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const version = view.getUint32(MAGIC.length, true);
    if (version > VERSION) throw new Error(`The data is of version ${version}. Open it with a newer symdrop.`);
    for (let offset = MAGIC.length + 4; offset + HEADER_SIZE <= bytes.length; ) {
      const name = utf8.decode(bytes.subarray(offset, offset + NAME_SIZE)).replace(/\0+$/, "");
      const rows = view.getUint32(offset + NAME_SIZE, true);
      const size = view.getUint32(offset + NAME_SIZE + 4, true);
      offset += HEADER_SIZE;
      this.sections.set(name, { rows, data: bytes.subarray(offset, offset + size) });
      offset += Math.ceil(size / 8) * 8;
    }
  }

  has(name: string): boolean {
    return this.sections.has(name);
  }

  /**
   * Returns `name` for a column that older reports lack, as in `ints(optional("frame.guessed"))`.
   * If it is absent, it reads as zeros or empty texts, one for each row of its table.
   */
  optional(name: string): string {
    if (this.sections.has(name)) return name;
    const table = name.slice(0, name.indexOf(".") + 1);
    const rows = [...this.sections].find(([other]) => other.startsWith(table))?.[1].rows ?? 0;
    this.sections.set(name, { rows, data: new Uint8Array(8 * rows) });
    return name;
  }

  private section(name: string, width: number) {
    const section = this.sections.get(name);
    if (!section || section.data.length < section.rows * width) {
      throw new Error(`The column ${name} is missing or cut short.`);
    }
    return section;
  }

  ints(name: string): Int32Array {
    const { rows, data } = this.section(name, 4);
    return new Int32Array(data.buffer, data.byteOffset, rows);
  }

  floats(name: string): Float64Array {
    const { rows, data } = this.section(name, 8);
    return new Float64Array(data.buffer, data.byteOffset, rows);
  }

  /** 64-bit counts, exact up to 2^53. Never for addresses. */
  counts(name: string): Float64Array {
    const { rows, data } = this.section(name, 8);
    const halves = new Int32Array(data.buffer, data.byteOffset, 2 * rows);
    const counts = new Float64Array(rows);
    for (let row = 0; row < rows; row++) counts[row] = (halves[2 * row] >>> 0) + halves[2 * row + 1] * 2 ** 32;
    return counts;
  }

  addresses(name: string): BigUint64Array {
    const { rows, data } = this.section(name, 8);
    return new BigUint64Array(data.buffer, data.byteOffset, rows);
  }

  /** Returns a reader that decodes each text when it is first asked for. */
  lazyTexts(name: string): (row: number) => string {
    const ends = this.ints(name);
    const bytes = this.section(name, 4).data.subarray(ends.byteLength);
    const decoded = new Array<string | undefined>(ends.length);
    return (row) => (decoded[row] ??= utf8.decode(bytes.subarray(row > 0 ? ends[row - 1] : 0, ends[row])));
  }

  texts(name: string): string[] {
    const text = this.lazyTexts(name);
    return Array.from(this.ints(name), (_, row) => text(row));
  }
}
