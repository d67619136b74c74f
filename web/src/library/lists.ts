// Which entries each list holds, and how many of them are unread.

import type { Feed } from "feedex-peer";
import { type Card, feedNumber, isUnread } from "./catalogue";
import type { Place } from "./database";

export type List =
  | { kind: "all" | "unread" | "starred" | "muted" | "popular" }
  | { kind: "feed"; feed: string }
  | { kind: "folder"; path: string[] }
  | { kind: "search"; query: string };

/** A feed, as the reader has named and placed it. */
export interface Subscription extends Feed, Pick<Place, "folder" | "interval"> {
  name: string;
}

export interface Folder {
  path: string[];
  folders: Folder[];
  /** Those directly in it. */
  feeds: Subscription[];
}

/** The deepest that folders nest. */
export const MAX_DEPTH = 16;

const alphabet = new Intl.Collator(undefined, { numeric: true });

export function isWithin(folder: string[], path: string[]): boolean {
  return path.every((name, depth) => folder[depth] === name);
}

/** The feeds that a list draws on. */
export function feedsOf(list: List, feeds: Iterable<Subscription>): Subscription[] {
  const isIn = ({ id, folder }: Subscription): boolean =>
    list.kind === "feed" ? id === list.feed : list.kind !== "folder" || isWithin(folder, list.path);
  return [...feeds].filter(isIn);
}

/** The cards of any list but a search. With `unreadAt`, only those that were unread at that time. */
export function select(
  cards: readonly Card[],
  list: List,
  feeds: Subscription[],
  unreadAt?: number,
): Card[] {
  if (list.kind === "starred") return once(cards.filter(({ starred }) => starred));
  if (list.kind === "muted") return once(cards.filter(({ muted }) => muted));
  const numbers = new Set(feeds.map(({ id }) => feedNumber(id)));
  const isListed = ({ feed, muted, read, readAt }: Card): boolean =>
    !muted && (unreadAt === undefined || !read || readAt >= unreadAt) && numbers.has(feed);
  return once(cards.filter(isListed));
}

/** Keeps one card of each story: the first that was filed, so that a later copy moves nothing. */
export function once(cards: Card[]): Card[] {
  const first = new Map<number, number>();
  for (const { story, key } of cards)
    if (story) first.set(story, Math.min(key, first.get(story) ?? key));
  return first.size === 0
    ? cards
    : cards.filter(({ story, key }) => !story || first.get(story) === key);
}

/** Gives a function that counts the unread stories of any feeds. */
export function tally(cards: readonly Card[]): (feeds: Subscription[]) => number {
  const byFeed = new Map<number, { single: number; stories: number[] }>();
  for (const card of cards) {
    if (!isUnread(card)) continue;
    const counts = byFeed.get(card.feed) ?? { single: 0, stories: [] };
    byFeed.set(card.feed, counts);
    if (card.story) counts.stories.push(card.story);
    else counts.single++;
  }
  return (feeds) => {
    const counts = feeds.flatMap(({ id }) => byFeed.get(feedNumber(id)) ?? []);
    const stories = new Set(counts.flatMap(({ stories }) => stories));
    return counts.reduce((sum, { single }) => sum + single, stories.size);
  };
}

/** The folders that hold `feeds`, under a root with an empty path, each in alphabetical order. */
export function tree(feeds: Subscription[], path: string[] = []): Folder {
  const names = new Set(feeds.flatMap(({ folder }) => folder[path.length] ?? []));
  const inside = (name: string | undefined): Subscription[] =>
    feeds.filter(({ folder }) => folder[path.length] === name);
  return {
    path,
    folders: [...names].sort(alphabet.compare).map((name) => tree(inside(name), [...path, name])),
    feeds: inside(undefined).sort((a, b) => alphabet.compare(a.name, b.name)),
  };
}

export function allFeeds({ folders, feeds }: Folder): Subscription[] {
  return [...folders.flatMap(allFeeds), ...feeds];
}

/** Reads a path as a person types it: `News / Local`. */
export function parsePath(text: string): string[] {
  const path = text
    .split("/")
    .map((name) => name.trim())
    .filter(Boolean);
  if (path.length > MAX_DEPTH) throw new Error(`Folders can be nested at most ${MAX_DEPTH} deep.`);
  return path;
}

export function formatPath(path: string[]): string {
  return path.join(" / ");
}
