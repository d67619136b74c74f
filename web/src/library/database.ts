// The library's IndexedDB database. `docs/architecture.md` lists what is in it.

import type { Attachment, Entry } from "feedex-peer";
import { type DBSchema, type IDBPDatabase, type IDBPTransaction, openDB } from "idb";

/** The reader's marks on one entry. Each has the time when it was set, so that copies can merge. */
export interface Marks {
  read: boolean;
  readAt: number;
  starred: boolean;
  starredAt: number;
}

export interface StoredEntry extends Entry {
  /** Names its card, its content and its terms. It changes whenever the text does. */
  key: number;
  /** Its page's address, as far as that tells one story from another. */
  link?: string;
  /** Its feed's title, once that feed is no longer followed. */
  source?: string;
}

export interface Content {
  html: string;
  attachments: Attachment[];
  /** The text of the entry's page, if the reader has asked for it. */
  article?: string;
}

/** Where the reader has put a feed. */
export interface Place {
  feed: string;
  at: number;
  /** Empty to use the feed's own. */
  title: string;
  /** From the outermost. */
  folder: string[];
  /** The seconds between fetches that the reader would like. */
  interval?: number;
}

/** It applies to the entries that meet all of its conditions. An empty one is no condition. */
export interface Rule {
  id: string;
  at: number;
  action: "mute" | "star" | "read";
  words: string;
  author: string;
  feed: string;
  /** A removed rule stays as a tombstone. */
  removed: boolean;
}

interface Schema extends DBSchema {
  counters: { key: "lastKey" | "lastArrival"; value: number };
  cards: { key: number; value: Float64Array };
  entries: {
    key: number;
    value: StoredEntry;
    indexes: { id: [string, string]; fingerprint: [string, string]; link: string };
  };
  contents: { key: number; value: Content };
  /** Of entries that are not stored, in case they come or come back. */
  marks: { key: [string, string]; value: Marks & { feed: string; id: string } };
  places: { key: string; value: Place };
  rules: { key: string; value: Rule };
  terms: { key: number; value: Float64Array };
  postings: { key: [bucket: number, drawer: number]; value: [drawer: number, Float64Array] };
}

export const STORES = [
  "counters",
  "cards",
  "entries",
  "contents",
  "marks",
  "places",
  "rules",
  "terms",
  "postings",
] as const;

export type Database = IDBPDatabase<Schema>;
export type Transaction = IDBPTransaction<Schema, typeof STORES, "readwrite">;

/** Each runs once, in order, and the version is their count. A released one never changes. */
const MIGRATIONS: ((database: Database) => void)[] = [
  (database) => {
    for (const name of ["counters", "cards", "contents", "terms", "postings"] as const) {
      database.createObjectStore(name);
    }
    const entries = database.createObjectStore("entries", { keyPath: "key" });
    entries.createIndex("id", ["feed", "id"]);
    entries.createIndex("fingerprint", ["feed", "fingerprint"]);
    entries.createIndex("link", "link");
    database.createObjectStore("marks", { keyPath: ["feed", "id"] });
    database.createObjectStore("places", { keyPath: "feed" });
    database.createObjectStore("rules", { keyPath: "id" });
  },
];

export function openDatabase(): Promise<Database> {
  return openDB<Schema>("feedex-library", MIGRATIONS.length, {
    upgrade(database, version): void {
      for (const migrate of MIGRATIONS.slice(version)) migrate(database);
    },
    // A tab with a later release is waiting to upgrade, and this one cannot read the result.
    blocking: () => location.reload(),
  });
}

/** Every array key that begins with `first`. An array sorts after any number or string. */
export function under(first: IDBValidKey): IDBKeyRange {
  return IDBKeyRange.bound([first], [first, []]);
}

/** The stamp of a change to a record. It is later than the last even if the clock has gone back. */
export function stamp(last = 0): number {
  return Math.max(Date.now(), last + 1);
}
