// Rules that mute, star or mark read. Their words are matched as a search would match them.

import { type Card, feedNumber } from "./catalogue";
import { type Rule, stamp } from "./database";
import type { Library } from "./library";
import { candidates, matches, parseQuery } from "./search";

export const MAX_RULES = 500;

/** Applies `rules` to a new entry with these terms. */
export function applyRules(rules: Rule[], card: Card, terms: Map<number, number>): void {
  for (const rule of rules) {
    const applies =
      !rule.removed && covers(rule, card) && matches(parseQuery(rule.words, rule.author), terms);
    if (applies) act(rule, card);
  }
}

/** Adds a rule, and applies it to what is stored. */
export async function addRule(
  library: Library,
  terms: Omit<Rule, "id" | "at" | "removed">,
): Promise<void> {
  const { wanted, unwanted } = parseQuery(terms.words, terms.author);
  if (wanted.length + unwanted.length === 0 && (!terms.feed || terms.words || terms.author)) {
    throw new Error("A rule needs a word, an author or a feed to look for.");
  }
  if (library.rules.length >= MAX_RULES)
    throw new Error(`There can be at most ${MAX_RULES} rules.`);
  const id = crypto.getRandomValues(new BigUint64Array(1)).join("");
  const rule = { ...terms, id, at: stamp(), removed: false };
  const cards = await matching(library, rule);
  await library.write(async (draft) => {
    await draft.transaction.objectStore("rules").put(rule);
    await draft.change(cards, (card) => act(rule, card));
  });
}

/** What it muted shows again. Its stars and read marks stay. */
export async function removeRule(library: Library, rule: Rule): Promise<void> {
  const tombstone = { ...rule, at: stamp(rule.at), removed: true };
  await library.write((draft) => draft.transaction.objectStore("rules").put(tombstone));
  await remute(library);
}

/** Mutes what the rules mute, and nothing else. */
export async function remute(library: Library): Promise<void> {
  const [stored, muted] = [[...library.catalogue.cards], new Set<Card>()];
  for (const rule of library.rules.filter(({ action }) => action === "mute")) {
    for (const card of await matching(library, rule)) muted.add(card);
  }
  const wrong = stored.filter((card) => card.muted !== muted.has(card));
  const keys = new Set(wrong.filter((card) => muted.has(card)).map(({ key }) => key));
  await library.write((draft) =>
    draft.change(wrong, (card) => Object.assign(card, { muted: keys.has(card.key) })),
  );
}

async function matching({ database, catalogue }: Library, rule: Rule): Promise<Card[]> {
  const cards: Card[] = [];
  for await (const page of candidates(database, catalogue, parseQuery(rule.words, rule.author))) {
    cards.push(...page.filter((card) => covers(rule, card)));
  }
  return cards;
}

function covers({ feed }: Rule, card: Card): boolean {
  return !feed || feedNumber(feed) === card.feed;
}

/** A rule's marks are the oldest there can be, so any that the reader makes overrule them. */
function act({ action }: Rule, card: Card): void {
  if (action === "mute") card.muted = true;
  if (action === "read" && card.readAt === 0) Object.assign(card, { read: true, readAt: 1 });
  if (action === "star" && card.starredAt === 0)
    Object.assign(card, { starred: true, starredAt: 1 });
}
