export type Cell = string | number;

function field(cell: Cell): string {
  if (typeof cell === "number") return String(cell);
  // A spreadsheet runs a cell that starts like a formula, quoted or not, unless an apostrophe leads.
  const text = /^\s*[=+\-@]|^[\t\r]/.test(cell) ? `'${cell}` : cell;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** RFC 4180, in which text can never be taken for a formula. */
export function toCSV(rows: Cell[][]): string {
  return rows.map((row) => `${row.map(field).join(",")}\r\n`).join("");
}
