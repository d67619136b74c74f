// From text to the terms that are indexed and searched for.
//
// A term is the hash of a token or of two adjacent tokens, and a phrase is found by its pairs. In
// scripts that put no spaces between words each character is a token, so a word is just a phrase.

import type { Entry } from "feedex-peer";
import type { Content } from "./database";

export const TERM_BITS = 36;
/** Weights run from 0 to one less than this. */
export const WEIGHTS = 128;

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const TOKEN = new RegExp(String.raw`[${UNSPACED}]|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}])+`, "gu");
/** Accents, Hebrew points, Arabic vowels and soft hyphens. Other scripts' marks make the letter. */
const OPTIONAL_MARKS = /[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]|\u00ad/g;
const PLAIN: Record<string, string> = {
  ß: "ss",
  æ: "ae",
  œ: "oe",
  ø: "o",
  ł: "l",
  đ: "d",
  ı: "i",
  ς: "σ",
};
const INLINE_TAG = /<\/?(?:a|abbr|b|code|em|i|mark|s|small|span|strong|u|wbr|ruby)(?:\s[^>]*)?>/g;

const TITLE_BOOST = 4;
/** BM25's saturation and its regard for length, against a text of typical length. */
const [K1, B, TYPICAL_TOKENS] = [1.2, 0.75, 300];

/** Lower case, and without accents. */
export function tokens(text: string): string[] {
  const bare = text.normalize("NFKD").replace(OPTIONAL_MARKS, "").normalize("NFC").toLowerCase();
  return bare.replace(/[ßæœøłđıς]/g, (letter) => PLAIN[letter] ?? letter).match(TOKEN) ?? [];
}

/** The tokens of each part of an entry that is searched: title, authors, text and article. */
export function fields({ title, authors }: Entry, { html, article = "" }: Content): string[][] {
  // A sanitiser has written this HTML, so its tags are well formed and its entities few.
  const text = (html: string): string =>
    html.replace(INLINE_TAG, "").replace(/<[^>]*>|&#?\w+;/g, " ");
  return [title, authors.join(" "), text(html), text(article)].map(tokens);
}

/** Each of an entry's terms, with its weight. */
export function weigh(entry: Entry, content: Content): Map<number, number> {
  const [counts, parts] = [new Map<number, number>(), fields(entry, content)];
  const add = (term: number, count: number): unknown =>
    counts.set(term, (counts.get(term) ?? 0) + count);
  parts.forEach((part, index) => {
    const boost = index === 0 ? TITLE_BOOST : 1;
    for (const token of part) add(hash(token), boost);
    if (part.length > 1) for (const pair of phraseTerms(part)) add(pair, boost);
  });
  for (const author of entry.authors) for (const term of authorTerms(author)) add(term, 1);

  const length = parts.reduce((sum, part) => sum + part.length, 0);
  const damping = K1 * (1 - B + (B * length) / TYPICAL_TOKENS);
  for (const [term, count] of counts)
    counts.set(term, Math.floor((WEIGHTS * count) / (count + damping)));
  return counts;
}

export function phraseTerms(phrase: string[]): number[] {
  if (phrase.length === 1) return phrase.map(hash);
  return phrase.slice(1).map((token, index) => hash(`${phrase[index]} ${token}`));
}

export function authorTerms(name: string): number[] {
  return tokens(name).map((token) => hash(`@${token}`));
}

/** Two FNV-style passes, since one gives only 32 bits. Stored indexes depend on it. */
function hash(text: string): number {
  let [low, high] = [0x811c9dc5, 0x9e3779b9];
  for (let at = 0; at < text.length; at++) {
    low = Math.imul(low ^ text.charCodeAt(at), 0x01000193);
    high = Math.imul(high ^ text.charCodeAt(at), 0x5bd1e995);
    high ^= high >>> 15;
  }
  return (
    (Math.imul(high, 0x85ebca6b) >>> 14) * 2 ** (TERM_BITS - 18) + ((low ^ (low >>> 18)) & 0x3ffff)
  );
}
