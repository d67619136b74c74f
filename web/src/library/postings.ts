// The inverted index. A posting packs a term, an entry's place in its drawer and a weight into
// one number, so a sorted array of them can be searched as it is.
//
// The entries of the last drawer each keep their own postings. When it is full they are merged, and
// cut into buckets by term. So an entry costs few writes, and a term one small read per drawer.

import { DRAWER, drawerOf } from "./catalogue";
import { type Database, type Transaction, under } from "./database";
import { TERM_BITS, WEIGHTS } from "./terms";

const BUCKETS = 1024;
const PER_TERM = DRAWER * WEIGHTS;
const TERMS_PER_BUCKET = 2 ** TERM_BITS / BUCKETS;
/** Writes between pauses, which keep a merge from holding up the page. */
const STRIDE = 128;

/** The entries that have a term. Some may since have been removed. */
export interface Hits {
  /** Ascending. */
  keys: number[];
  weights: number[];
}

export function index(
  transaction: Transaction,
  key: number,
  terms: Map<number, number>,
): Promise<unknown> {
  const posting = ([term, weight]: [number, number]): number =>
    term * PER_TERM + (key % DRAWER) * WEIGHTS + weight;
  return transaction.objectStore("terms").put(Float64Array.from(terms, posting).sort(), key);
}

/** Merges the postings of a drawer that has just become full. */
export async function seal(transaction: Transaction, drawer: number): Promise<void> {
  const parts = await transaction.objectStore("terms").getAll();
  const all = new Float64Array(parts.reduce((sum, part) => sum + part.length, 0));
  let filled = 0;
  for (const part of parts) {
    all.set(part, filled);
    filled += part.length;
  }
  await transaction.objectStore("terms").clear();
  all.sort();
  const start = (bucket: number): number => bisect(all, bucket * TERMS_PER_BUCKET * PER_TERM);
  await eachBucket((bucket) => {
    const postings = all.slice(start(bucket), start(bucket + 1));
    return transaction.objectStore("postings").put([drawer, postings], [bucket, drawer]);
  });
}

/** Drops the postings of a drawer that has become empty. */
export function unseal(transaction: Transaction, drawer: number): Promise<void> {
  return eachBucket((bucket) => transaction.objectStore("postings").delete([bucket, drawer]));
}

export async function lookUp(database: Database, terms: number[]): Promise<Hits[]> {
  const transaction = database.transaction(["counters", "terms", "postings"]);
  const bucket = (term: number): IDBKeyRange => under(Math.floor(term / TERMS_PER_BUCKET));
  const [lastKey = 0, loose, ...sealed] = await Promise.all([
    transaction.objectStore("counters").get("lastKey"),
    transaction.objectStore("terms").getAll(),
    ...terms.map((term) => transaction.objectStore("postings").getAll(bucket(term))),
  ]);
  return terms.map((term, index) => {
    const hits: Hits = { keys: [], weights: [] };
    const collect = (drawer: number, postings: Float64Array): void => {
      const first = term * PER_TERM;
      for (let at = bisect(postings, first); at < postings.length; at++) {
        const rest = (postings[at] as number) - first;
        if (rest >= PER_TERM) break;
        hits.keys.push(drawer * DRAWER + Math.floor(rest / WEIGHTS));
        hits.weights.push(rest % WEIGHTS);
      }
    };
    for (const [drawer, postings] of sealed[index] ?? []) collect(drawer, postings);
    for (const postings of loose) collect(drawerOf(lastKey), postings);
    return hits;
  });
}

/** The first place in `sorted` whose value is at least `value`. */
export function bisect(sorted: ArrayLike<number>, value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] as number) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

async function eachBucket(write: (bucket: number) => Promise<unknown>): Promise<void> {
  for (let first = 0; first < BUCKETS; first += STRIDE) {
    await Promise.all(Array.from({ length: STRIDE }, (_, step) => write(first + step)));
  }
}
