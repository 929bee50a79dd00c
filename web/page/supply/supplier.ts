// A supplier has symbol indexes by build id: the browser's memory, or the store of the server that the page came from.
import type { InputFile } from "../../engine/engine.ts";
import type { Need } from "../../engine/protocol.ts";
import type { Content } from "../../engine/remote.ts";

export type SupplierName = "memory" | "store";

export interface Supplier {
  readonly name: SupplierName;
  /** Gives nothing if it has no index with this name. It fails with a message that is for the user. */
  find(index: string, signal?: AbortSignal): Promise<Content | undefined>;
}

export interface SuppliedFile extends InputFile<Content> {
  supplier: SupplierName;
  index: string;
  need: Need;
}

/** Ids count down from here, so that they never meet those of the user's files. */
let lastID = 2 ** 31;

export function suppliedFile(supplier: SupplierName, need: Need, index: string, content: Content): SuppliedFile {
  const source = { id: --lastID, name: `${supplier}:${index}`, size: content.size, inFolder: false, supplied: true };
  return { ...source, content, supplier, index, need };
}
