// Turns what the user drops, picks or pastes into files with paths.

export interface Dropped {
  /** The path from the dropped folder down, with forward slashes. */
  path: string;
  file: File;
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
  const roots = items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const walk: Walk = { files: [], unreadable: [] };
  for (const { entry, file } of roots) {
    if (entry?.isDirectory) await walkFolder(entry as FileSystemDirectoryEntry, walk, signal);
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
  const file = new File([text], "pasted.txt");
  return { files: [{ path: file.name, file }], unreadable: [] };
}

async function walkFolder(folder: FileSystemDirectoryEntry, walk: Walk, signal: AbortSignal): Promise<void> {
  const note = (entry: FileSystemEntry) => void walk.unreadable.push(entry.fullPath.slice(1));
  const reader = folder.createReader();
  for (;;) {
    signal.throwIfAborted();
    // Each call gives only some of the entries, and none at the end.
    const entries = await new Promise<FileSystemEntry[]>(reader.readEntries.bind(reader)).catch(() => note(folder));
    if (!entries?.length) return;
    const files = entries.filter((entry) => entry.isFile) as FileSystemFileEntry[];
    await Promise.all(
      files.map(async (entry) => {
        const file = await new Promise<File>(entry.file.bind(entry)).catch(() => note(entry));
        if (file) walk.files.push({ path: entry.fullPath.slice(1), file });
      }),
    );
    checked(walk);
    for (const entry of entries) {
      if (entry.isDirectory && !skippedFolders.has(entry.name)) {
        await walkFolder(entry as FileSystemDirectoryEntry, walk, signal);
      }
    }
  }
}

function checked(walk: Walk): Walk {
  if (walk.files.length > maxFiles) {
    throw new Error("The drop is over the limit of 200,000 files, so none of it was added. Drop a smaller folder.");
  }
  return walk;
}
