// Queries: words that must all appear, "phrases" in quotes, and -words that must not.

import type { FullEntry } from "feedex-peer";
import { type Card, type Catalogue, feedNumber } from "./catalogue";
import type { Database } from "./database";
import { bisect, type Hits, lookUp } from "./postings";
import { authorTerms, fields, phraseTerms, tokens, weigh } from "./terms";

export const MAX_QUERY_LENGTH = 200;
export const MAX_RESULTS = 200;
/** Entries that are read to confirm a long phrase, before the search settles for what it has. */
const MAX_CONFIRMED = 2000;
/** Keys stay below this, so that a score and a key sort as one number. */
const KEYS = 2 ** 32;

export interface Query {
  wanted: number[];
  /** An entry is out if it has all the terms of any one of these. */
  unwanted: number[][];
  /** Phrases of three tokens or more, whose pairs might all appear without them. */
  long: string[][];
}

export function parseQuery(text: string, author = ""): Query {
  const query: Query = { wanted: authorTerms(author), unwanted: [], long: [] };
  const clauses = text.slice(0, MAX_QUERY_LENGTH).matchAll(/(-?)(?:["“”„]([^"“”]*)["“”]?|(\S+))/g);
  for (const [, minus, quoted, word] of clauses) {
    const phrase = tokens(quoted ?? word ?? "");
    if (phrase.length === 0) continue;
    if (minus) query.unwanted.push(phraseTerms(phrase));
    else query.wanted.push(...phraseTerms(phrase));
    if (!minus && phrase.length > 2) query.long.push(phrase);
  }
  return query;
}

/** Whether an entry with these terms matches, as `candidates` would judge it. */
export function matches({ wanted, unwanted }: Query, terms: Map<number, number>): boolean {
  const hasAll = (all: number[]): boolean => all.every((term) => terms.has(term));
  return hasAll(wanted) && !unwanted.some(hasAll);
}

/** Whether a search would find this entry, were it stored. */
export function isMatch(query: Query, entry: FullEntry): boolean {
  return matches(query, weigh(entry, entry)) && hasPhrases(fields(entry, entry), query.long);
}

/** The entries that match, a page at a time: best first, and the later filed among equals. */
export async function* candidates(
  database: Database,
  catalogue: Catalogue,
  query: Query,
): AsyncGenerator<Card[]> {
  const terms = [...new Set([...query.wanted, ...query.unwanted.flat()])];
  const found = await lookUp(database, terms);
  const hitsOf = (term: number): Hits => found[terms.indexOf(term)] as Hits;
  const wanted = query.wanted.map(hitsOf).sort((a, b) => a.keys.length - b.keys.length);
  const unwanted = query.unwanted.map((phrase) => phrase.map(hitsOf));
  const rarity = wanted.map(({ keys }) => Math.log(2 + catalogue.cards.length / keys.length));

  const keys = wanted[0]?.keys ?? catalogue.cards.map(({ key }) => key);
  const ranked = new Float64Array(keys.length);
  let count = 0;
  for (const key of keys) {
    let score = 0;
    for (let term = 0; term < wanted.length; term++) {
      score += (rarity[term] as number) * weight(wanted[term] as Hits, key);
    }
    const isOut = unwanted.some((phrase) => phrase.every((hits) => weight(hits, key) >= 0));
    if (score >= 0 && !isOut) ranked[count++] = Math.round(score) * KEYS + key;
  }
  const best = ranked.subarray(0, count).sort().reverse();
  for (let first = 0; first < count; first += MAX_RESULTS) {
    const page = Array.from(best.subarray(first, first + MAX_RESULTS), (rank) =>
      catalogue.get(rank % KEYS),
    );
    yield page.filter((card) => card !== undefined);
  }
}

/** The best matches that are not muted or, for another peer, those in some `feeds`. */
export async function search(
  database: Database,
  catalogue: Catalogue,
  text: string,
  feeds?: string[],
): Promise<Card[]> {
  const numbers = feeds && new Set(feeds.map(feedNumber));
  const [query, results] = [parseQuery(text), [] as Card[]];
  if (query.wanted.length === 0) return results;
  let confirmed = 0;
  for await (const page of candidates(database, catalogue, query)) {
    const shown = page.filter((card) => numbers?.has(card.feed) ?? (!card.muted || card.starred));
    results.push(...(query.long.length > 0 ? await confirm(database, shown, query.long) : shown));
    confirmed += query.long.length > 0 ? shown.length : 0;
    if (results.length >= MAX_RESULTS || confirmed >= MAX_CONFIRMED) break;
  }
  return results.slice(0, MAX_RESULTS);
}

/** Not a number if the entry lacks the term. */
function weight({ keys, weights }: Hits, key: number): number {
  const at = bisect(keys, key);
  return keys[at] === key ? (weights[at] as number) : Number.NaN;
}

function hasPhrases(parts: string[][], phrases: string[][]): boolean {
  const text = parts.map((part) => ` ${part.join(" ")} `).join("\n");
  return phrases.every((phrase) => text.includes(` ${phrase.join(" ")} `));
}

async function confirm(database: Database, cards: Card[], phrases: string[][]): Promise<Card[]> {
  const transaction = database.transaction(["entries", "contents"]);
  const isConfirmed = async ({ key }: Card): Promise<boolean> => {
    const [entry, content] = await Promise.all([
      transaction.objectStore("entries").get(key),
      transaction.objectStore("contents").get(key),
    ]);
    return hasPhrases(entry && content ? fields(entry, content) : [], phrases);
  };
  const verdicts = await Promise.all(cards.map(isConfirmed));
  return cards.filter((_, index) => verdicts[index]);
}
