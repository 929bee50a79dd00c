// Symbol indexes that the user has asked this browser to keep. The database is a stored format: see docs/page.md.
import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import type { Supplier } from "./supplier.ts";

export interface Remembered {
  /** The index's name in a store, which is made of the build's id. It is the key. */
  name: string;
  module: string;
  id: string;
  /** In milliseconds since 1970. */
  added: number;
  index: Blob;
}

interface Schema extends DBSchema {
  builds: { key: string; value: Remembered };
}

const version = 1;
/** Opening waits without a word behind another tab that is changing or deleting the database. */
const openingSeconds = 5;

async function open(): Promise<IDBPDatabase<Schema>> {
  const opening = openDB<Schema>("symdrop", version, {
    upgrade: (database) => void database.createObjectStore("builds", { keyPath: "name" }),
  });
  let timer: ReturnType<typeof setTimeout> | undefined;
  const blocked = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      reject(new DOMException("", "TimeoutError"));
      opening.then((late) => late.close()).catch(() => {});
    }, openingSeconds * 1000);
  });
  return Promise.race([opening, blocked]).finally(() => clearTimeout(timer));
}

export class StorageRefused extends Error {}

const reasons: Record<string, string> = {
  QuotaExceededError: "the browser has no room left for this page. Forget some symbols, or free some disk space",
  VersionError: "a later version of symdrop has been keeping them in this browser. Use that one",
  TimeoutError: "the browser's storage does not answer. Close symdrop's other tabs, and try again",
};

/** The database is open only while it is used, so that this tab never blocks another. */
async function using<T>(work: (database: IDBPDatabase<Schema>) => Promise<T>): Promise<T> {
  try {
    const database = await open();
    return await work(database).finally(() => database.close());
  } catch (error) {
    const { name } = error as Error;
    const usual = `the browser refuses storage (${name}), as it may in a private window or where site data is blocked`;
    throw new StorageRefused(reasons[name] ?? usual);
  }
}

export const memory = {
  name: "memory",
  find: (name: string) => using(async (database) => (await database.get("builds", name))?.index),
  names: () => using((database) => database.getAllKeys("builds")),
  /** The newest first. A Blob is only a handle, so this reads no index. */
  list: () => using(async (database) => (await database.getAll("builds")).sort((a, b) => b.added - a.added)),
  keep: (build: Remembered) => using((database) => database.put("builds", build)),
  forget: (name: string) => using((database) => database.delete("builds", name)),
  forgetAll: () => using((database) => database.clear("builds")),
} as const satisfies Supplier & Record<string, unknown>;
