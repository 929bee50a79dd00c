// Turns what the user drops, picks or pastes into files with paths.
import { type Folder, folderOf, type Leaf } from "./folders.ts";

export interface Dropped {
  /** The path from the dropped folder down, with forward slashes. */
  path: string;
  file: File;
  isExample?: boolean;
}

const maxFiles = 200_000;

/** Folders of version control hold many files and never a profile, symbols or readable source. */
const skippedFolders = new Set([".git", ".hg", ".svn"]);

/** What a walk of dropped folders found, and the paths that the browser would not open. */
export interface Walk {
  files: Dropped[];
  unreadable: string[];
}

/** Must be called while the event is being handled: the browser empties `transfer` afterwards. */
export async function fromTransfer(transfer: DataTransfer, signal: AbortSignal): Promise<Walk> {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const roots = items.map((item) => ({ folder: folderOf(item), file: item.getAsFile() }));
  const walk: Walk = { files: [], unreadable: [] };
  for (const { folder, file } of roots) {
    if (folder) await walkFolder(folder, folder.name, walk, signal);
    else if (file) walk.files.push({ path: file.name, file });
  }
  return checked(walk);
}

export function fromPicker(files: Iterable<File>): Walk {
  const picked = [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
  const isSkipped = (path: string) => path.split("/").some((folder) => skippedFolders.has(folder));
  return checked({ files: picked.filter(({ path }) => !isSkipped(path)), unreadable: [] });
}

export function fromText(text: string): Walk {
  // A selection seldom takes in the last line end, and a file without one is flagged as perhaps cut short.
  const file = new File([text, text.endsWith("\n") ? "" : "\n"], "pasted.txt");
  return { files: [{ path: file.name, file }], unreadable: [] };
}

async function walkFolder(folder: Folder, path: string, walk: Walk, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  const children: (Folder | Leaf)[] = [];
  try {
    for await (const child of folder.list()) children.push(child);
  } catch {
    walk.unreadable.push(path);
  }
  children.sort((a, b) => (a.name < b.name ? -1 : 1));
  const leaves = children.filter((child) => "open" in child);
  const opened = await Promise.allSettled(leaves.map((leaf) => leaf.open()));
  for (const [index, result] of opened.entries()) {
    const name = `${path}/${leaves[index].name}`;
    if (result.status === "fulfilled") walk.files.push({ path: name, file: result.value });
    else walk.unreadable.push(name);
  }
  checked(walk);
  for (const child of children) {
    if ("list" in child && !skippedFolders.has(child.name))
      await walkFolder(child, `${path}/${child.name}`, walk, signal);
  }
}

function checked(walk: Walk): Walk {
  if (walk.files.length > maxFiles) {
    throw new Error("The drop is over the limit of 200,000 files, so none of it was added. Drop a smaller folder.");
  }
  return walk;
}
