// A small card for every stored entry, all held in memory, so that listing, counting and marking
// never wait for the entries themselves. Cards are stored packed, a drawer at a time.

import type { Marks } from "./database";

export interface Card extends Marks {
  key: number;
  /** See `feedNumber`. */
  feed: number;
  date: number;
  muted: boolean;
  /** The same for entries of several feeds that are one story, and otherwise 0. */
  story: number;
}

/** The keys that share a drawer. */
export const DRAWER = 512;
const FIELDS = 7;

export function drawerOf(key: number): number {
  return Math.floor(key / DRAWER);
}

/** As much of a feed's id as a number holds. */
export function feedNumber(feed: string): number {
  return Number.parseInt(feed.slice(0, 13), 16);
}

export function isUnread(card: Card): boolean {
  return !card.read && !card.muted;
}

export function pack(cards: Card[]): Float64Array {
  const packed = new Float64Array(cards.length * FIELDS);
  cards.forEach(({ key, feed, date, story, readAt, starredAt, read, starred, muted }, index) => {
    const flags = +read | (+starred << 1) | (+muted << 2);
    packed.set([key, feed, date, story, readAt, starredAt, flags], index * FIELDS);
  });
  return packed;
}

export function unpack(packed: Float64Array = new Float64Array()): Card[] {
  const cards: Card[] = [];
  for (let at = 0; at < packed.length; at += FIELDS) {
    const flags = packed[at + 6] as number;
    cards.push({
      key: packed[at] as number,
      feed: packed[at + 1] as number,
      date: packed[at + 2] as number,
      story: packed[at + 3] as number,
      readAt: packed[at + 4] as number,
      starredAt: packed[at + 5] as number,
      read: (flags & 1) > 0,
      starred: (flags & 2) > 0,
      muted: (flags & 4) > 0,
    });
  }
  return cards;
}

export class Catalogue {
  /** How many cards it has ever taken in. An edit counts, since that makes a new card. */
  added = 0;
  /** Indexed by key within each drawer. A card keeps its identity for as long as its key. */
  readonly #drawers = new Map<number, (Card | undefined)[]>();
  #cards: Card[] = [];
  #isSorted = true;

  get(key: number): Card | undefined {
    return this.#drawers.get(drawerOf(key))?.[key % DRAWER];
  }

  /** Newest first. */
  get cards(): readonly Card[] {
    // Only what was added since the last time is out of place, which makes the sort quick.
    if (!this.#isSorted) this.#cards.sort((a, b) => b.date - a.date || b.key - a.key);
    this.#isSorted = true;
    return this.#cards;
  }

  /** Brings these drawers into line with what is stored. */
  update(drawers: Iterable<[number, Card[]]>): void {
    let hasLosses = false;
    for (const [number, cards] of drawers) {
      const before = this.#drawers.get(number) ?? [];
      const after = new Array<Card | undefined>(DRAWER);
      for (const card of cards) {
        const known = before[card.key % DRAWER];
        after[card.key % DRAWER] = known ? Object.assign(known, card) : card;
        if (known) continue;
        this.#cards.push(card);
        this.#isSorted = false;
        this.added++;
      }
      hasLosses ||= before.some((card, slot) => card && !after[slot]);
      this.#drawers.set(number, after);
    }
    if (hasLosses) this.#cards = this.#cards.filter(({ key }) => this.get(key));
  }
}
