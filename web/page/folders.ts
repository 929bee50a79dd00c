// Listing a dropped folder. Every browser has entries, but Chromium will not read them from a page
// on file://, where its handles work.

export interface Folder {
  name: string;
  list(): AsyncIterable<Folder | Leaf>;
}

export interface Leaf {
  name: string;
  open(): Promise<File>;
}

type WithHandle = DataTransferItem & { getAsFileSystemHandle?(): Promise<FileSystemHandle | null> };

/** Must be called while the drop is being handled. Gives nothing for an item that is no folder. */
export function folderOf(item: WithHandle): Folder | undefined {
  const entry = item.webkitGetAsEntry();
  if (!entry?.isDirectory) return undefined;
  const handle = location.protocol === "file:" ? item.getAsFileSystemHandle?.() : undefined;
  if (!handle) return fromEntry(entry as FileSystemDirectoryEntry);
  return {
    name: entry.name,
    async *list() {
      yield* fromHandle((await handle) as FileSystemDirectoryHandle).list();
    },
  };
}

function fromHandle(folder: FileSystemDirectoryHandle): Folder {
  return {
    name: folder.name,
    async *list() {
      for await (const child of folder.values()) {
        yield child.kind === "directory" ? fromHandle(child) : { name: child.name, open: () => child.getFile() };
      }
    },
  };
}

function fromEntry(folder: FileSystemDirectoryEntry): Folder {
  return {
    name: folder.name,
    async *list() {
      const reader = folder.createReader();
      for (;;) {
        // Each call gives only some of the entries, and none at the end.
        const children = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
        if (children.length === 0) return;
        for (const child of children) {
          const open = () =>
            new Promise<File>((resolve, reject) => (child as FileSystemFileEntry).file(resolve, reject));
          yield child.isDirectory ? fromEntry(child as FileSystemDirectoryEntry) : { name: child.name, open };
        }
      }
    },
  };
}
