// One change to the library, all or nothing. It keeps an entry's card, row, content and postings
// in step. Cards are read from the store, not from memory, since another tab may have changed them.

import type { Entry } from "feedex-peer";
import { type Card, DRAWER, drawerOf, feedNumber, pack, unpack } from "./catalogue";
import type { Content, Marks, StoredEntry, Transaction } from "./database";
import { index, seal, unseal } from "./postings";

export class Draft {
  readonly transaction: Transaction;
  readonly #drawers = new Map<number, Map<number, Card>>();
  #lastKey: number | undefined;

  constructor(transaction: Transaction) {
    this.transaction = transaction;
  }

  /** Changes to it are stored. */
  async card(key: number): Promise<Card | undefined> {
    return (await this.#drawer(drawerOf(key))).get(key);
  }

  /** Changes those of `cards` that are still stored. */
  async change(cards: readonly { key: number }[], change: (card: Card) => void): Promise<void> {
    for (const drawer of new Set(cards.map(({ key }) => drawerOf(key)))) await this.#drawer(drawer);
    for (const { key } of cards) {
      const card = this.#drawers.get(drawerOf(key))?.get(key);
      if (card) change(card);
    }
  }

  find(feed: string, id: string): Promise<StoredEntry | undefined> {
    return this.transaction.objectStore("entries").index("id").get([feed, id]);
  }

  /** Stores an entry under a new key. */
  async add(
    entry: Omit<StoredEntry, "key">,
    content: Content,
    terms: Map<number, number>,
    state: Marks & Pick<Card, "muted" | "story">,
  ): Promise<Card> {
    const key = (await this.#readLastKey()) + 1;
    this.#lastKey = key;
    if (key % DRAWER === 0) await seal(this.transaction, drawerOf(key) - 1);
    const card = { ...state, key, feed: feedNumber(entry.feed), date: entry.date };
    (await this.#drawer(drawerOf(key))).set(key, card);
    // Not waited for, since a failure aborts the transaction, and is reported from there.
    Promise.allSettled([
      this.transaction.objectStore("entries").put({ ...entry, key }),
      this.transaction.objectStore("contents").put(content, key),
      index(this.transaction, key, terms),
    ]);
    return card;
  }

  /** Removes an entry, and gives the card that it had. */
  async take(key: number): Promise<Card | undefined> {
    const card = await this.card(key);
    this.#drawers.get(drawerOf(key))?.delete(key);
    const stores = ["entries", "contents", "terms"] as const;
    await Promise.all(stores.map((store) => this.transaction.objectStore(store).delete(key)));
    return card;
  }

  /** Removes an entry, and keeps its marks in case it comes again. */
  async retire({ key, feed, id }: Entry & { key: number }): Promise<void> {
    const card = await this.take(key);
    if (card && (card.readAt > 0 || card.starredAt > 0)) {
      await this.transaction.objectStore("marks").put({ feed, id, ...marksOf(card) });
    }
  }

  /** Takes in marks from elsewhere. For each, the later wins. */
  async mergeMarks(feed: string, id: string, marks: Marks): Promise<void> {
    const entry = await this.find(feed, id);
    if (entry) return this.change([entry], (card) => Object.assign(card, merged(card, marks)));
    const store = this.transaction.objectStore("marks");
    await store.put({ feed, id, ...merged((await store.get([feed, id])) ?? marks, marks) });
  }

  /** Writes the cards, and gives each drawer that may have changed. */
  async finish(): Promise<[number, Card[]][]> {
    const lastKey = await this.#readLastKey();
    await this.transaction.objectStore("counters").put(lastKey, "lastKey");
    const store = this.transaction.objectStore("cards");
    const drawers = [...this.#drawers].map(([number, cards]): [number, Card[]] => [
      number,
      [...cards.values()],
    ]);
    for (const [number, cards] of drawers) {
      await (cards.length > 0 ? store.put(pack(cards), number) : store.delete(number));
      if (cards.length === 0 && number < drawerOf(lastKey)) await unseal(this.transaction, number);
    }
    return drawers;
  }

  async #readLastKey(): Promise<number> {
    this.#lastKey ??= (await this.transaction.objectStore("counters").get("lastKey")) ?? 0;
    return this.#lastKey;
  }

  async #drawer(number: number): Promise<Map<number, Card>> {
    let drawer = this.#drawers.get(number);
    if (!drawer) {
      const cards = unpack(await this.transaction.objectStore("cards").get(number));
      drawer = new Map(cards.map((card) => [card.key, card]));
      this.#drawers.set(number, drawer);
    }
    return drawer;
  }
}

export const UNMARKED: Marks = { read: false, readAt: 0, starred: false, starredAt: 0 };

export function marksOf({ read, readAt, starred, starredAt }: Marks): Marks {
  return { read, readAt, starred, starredAt };
}

function merged(ours: Marks, theirs: Marks): Marks {
  const { read, readAt } = theirs.readAt > ours.readAt ? theirs : ours;
  const { starred, starredAt } = theirs.starredAt > ours.starredAt ? theirs : ours;
  return { read, readAt, starred, starredAt };
}
