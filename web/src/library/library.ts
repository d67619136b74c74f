// The reader's own copy of everything: entries, marks, places and rules. Each tab has one over the
// same database, and tells the others which drawers it has changed.

import type { Entry } from "feedex-peer";
import { type Card, Catalogue, drawerOf, feedNumber, unpack } from "./catalogue";
import {
  type Content,
  type Database,
  openDatabase,
  type Place,
  type Rule,
  STORES,
  type StoredEntry,
  stamp,
} from "./database";
import { Draft } from "./draft";
import { refile } from "./filing";

/** Entries that are pruned in one transaction. */
const PRUNE_BATCH = 200;

export class Library {
  readonly database: Database;
  readonly catalogue = new Catalogue();
  places = new Map<string, Place>();
  /** Those in force, oldest first. */
  rules: Rule[] = [];
  readonly #tabs = new BroadcastChannel("feedex-library");
  readonly #onChange: () => void;

  private constructor(database: Database, onChange: () => void) {
    this.database = database;
    this.#onChange = onChange;
    this.#tabs.onmessage = ({ data }: MessageEvent<number[]>) => this.#load(data);
  }

  static async open(onChange: () => void): Promise<Library> {
    const library = new Library(await openDatabase(), onChange);
    await library.#load();
    return library;
  }

  /** Makes one change, all or nothing. `work` may wait only for the draft's own requests. */
  async write(work: (draft: Draft) => Promise<unknown>): Promise<void> {
    const transaction = this.database.transaction(STORES, "readwrite");
    const change = async (draft: Draft): Promise<[[number, Card[]][], Place[], Rule[]]> => {
      try {
        await work(draft);
        const drawers = await draft.finish();
        return [
          drawers,
          await transaction.objectStore("places").getAll(),
          await transaction.objectStore("rules").getAll(),
        ];
      } catch (error) {
        if (!transaction.error) transaction.abort();
        throw transaction.error ?? error;
      }
    };
    const [changed, done] = await Promise.allSettled([
      change(new Draft(transaction)),
      transaction.done,
    ]);
    if (changed.status === "rejected") throw changed.reason;
    if (done.status === "rejected") throw done.reason;
    this.#tabs.postMessage(changed.value[0].map(([number]) => number));
    this.#update(...changed.value);
  }

  entry(feed: string, id: string): Promise<StoredEntry | undefined> {
    return this.database.getFromIndex("entries", "id", [feed, id]);
  }

  /** Those of the entries that are still stored. */
  async entries(cards: readonly Card[]): Promise<StoredEntry[]> {
    const { store } = this.database.transaction("entries");
    const entries = await Promise.all(cards.map(({ key }) => store.get(key)));
    return entries.filter((entry) => entry !== undefined);
  }

  content({ key }: StoredEntry): Promise<Content | undefined> {
    return this.database.get("contents", key);
  }

  /** `cards`, and every other copy of their stories. */
  withTwins(cards: readonly Card[]): readonly Card[] {
    const stories = new Set(cards.map(({ story }) => story).filter(Boolean));
    if (stories.size === 0) return cards;
    return [
      ...new Set([...cards, ...this.catalogue.cards.filter(({ story }) => stories.has(story))]),
    ];
  }

  markRead(cards: readonly Card[], read: boolean): Promise<void> {
    const change = (card: Card): unknown =>
      Object.assign(card, { read, readAt: stamp(card.readAt) });
    return this.write((draft) => draft.change(this.withTwins(cards), change));
  }

  star(card: Card, starred: boolean): Promise<void> {
    const change = (card: Card): unknown =>
      Object.assign(card, { starred, starredAt: stamp(card.starredAt) });
    return this.write((draft) => draft.change(this.withTwins([card]), change));
  }

  /** Changes where each of some feeds is put. */
  place(changes: (Partial<Place> & { feed: string })[]): Promise<void> {
    return this.write(async ({ transaction }) => {
      const places = transaction.objectStore("places");
      for (const change of changes) {
        const before = await places.get(change.feed);
        await places.put({ title: "", folder: [], ...before, ...change, at: stamp(before?.at) });
      }
    });
  }

  keepArticle({ feed, id }: Entry, article: string): Promise<void> {
    return this.write(async (draft) => {
      const entry = await draft.find(feed, id);
      const content = entry && (await draft.transaction.objectStore("contents").get(entry.key));
      if (entry && content) await refile(draft, entry, { ...content, article });
    });
  }

  /**
   * Removes the entries that were both dated and read, or muted, before `time`, and any that are
   * left of feeds that are not `followed`. A starred entry always stays. Tells how many went.
   */
  async prune(time: number, followed: string[]): Promise<number> {
    const feeds = new Set(followed.map(feedNumber));
    const isOld = ({ date, read, readAt, muted }: Card): boolean =>
      date < time && (muted || (read && readAt < time));
    const spent = this.catalogue.cards.filter(
      (card) => !card.starred && (isOld(card) || !feeds.has(card.feed)),
    );
    spent.sort((a, b) => a.key - b.key);
    const before = this.catalogue.cards.length;
    for (let first = 0; first < spent.length; first += PRUNE_BATCH) {
      const entries = await this.entries(spent.slice(first, first + PRUNE_BATCH));
      await this.write(async (draft) => {
        for (const entry of entries) {
          const card = await draft.card(entry.key);
          // Without a source, its feed has only moved, and that has yet to be filed.
          const isLeft = entry.source !== undefined && !followed.includes(entry.feed);
          if (card && !card.starred && (isOld(card) || isLeft)) await draft.retire(entry);
        }
      });
    }
    return Math.max(0, before - this.catalogue.cards.length);
  }

  async #load(numbers?: number[]): Promise<void> {
    const transaction = this.database.transaction(["cards", "places", "rules"]);
    const cards = transaction.objectStore("cards");
    const [packed, places, rules] = await Promise.all([
      numbers ? Promise.all(numbers.map((number) => cards.get(number))) : cards.getAll(),
      transaction.objectStore("places").getAll(),
      transaction.objectStore("rules").getAll(),
    ]);
    const drawer = (packed: Float64Array | undefined, index: number): [number, Card[]] => [
      numbers?.[index] ?? drawerOf(packed?.[0] ?? 0),
      unpack(packed),
    ];
    this.#update(packed.map(drawer), places, rules);
  }

  #update(drawers: [number, Card[]][], places: Place[], rules: Rule[]): void {
    this.catalogue.update(drawers);
    this.places = new Map(places.map((place) => [place.feed, place]));
    this.rules = rules.filter(({ removed }) => !removed).sort((a, b) => a.at - b.at);
    this.#onChange();
  }
}
