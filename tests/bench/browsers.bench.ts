// `cargo xtask bench browsers`: fifty readers on one relay, as a mesh and then in relay-only mode.
//
// Nothing here takes the reader's word. Bytes are the WebSocket payloads that Chromium reports,
// and a delay runs from the publisher's 200 to the entry's element being in the DOM.

import { createHash } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { loadavg } from "node:os";
import type { Page } from "@playwright/test";
import { Feed } from "../publisher/feed.js";
import { Publisher } from "../publisher/publisher.js";
import { capableDevice } from "../rig/device";
import { bulky, numbered } from "../rig/entries";
import { expect, test } from "../rig/fixtures";
import { Relay } from "../rig/relay";

const READERS = 50;
const FEEDS = 10;
const FOLLOWED = 5;
/** Entries in each feed when the readers join. */
const HISTORY = 20;
/** Entries that are measured, from each feed in turn. */
const NEWS = 40;
/** Random bytes in an entry, which come to about 2 KB once it is sealed. */
const ENTRY_BYTES = 1450;
const JOINING_AT_ONCE = 5;
const RELAY_OPTIONS = ["--min-interval=1s", "--max-interval=1s", "--fetch-timeout=60s"];
/** The mesh has settled once no reader's count of neighbours has changed for this long. */
const SETTLED_MS = 10_000;

interface Sighting {
  title: string;
  time: number;
  byNeighbour: boolean;
}

interface Result {
  joiningBytes: number;
  windowBytes: number;
  neighbours: number[];
  /** In rising order. */
  delays: number[];
  byNeighbour: number;
}

test("fifty browsers, as a mesh and in relay-only mode", async ({ browser }) => {
  test.setTimeout(30 * 60_000);
  const pages: Page[] = [];
  while (pages.length < READERS) {
    const profile = await browser.newContext({ viewport: { width: 800, height: 600 } });
    await profile.addInitScript(capableDevice);
    pages.push(await profile.newPage());
  }
  const mesh = await run(pages, false);
  const alone = await run(pages, true);
  expect(alone.byNeighbour).toBe(0);
  expect(mesh.delays).toHaveLength(alone.delays.length);

  const row = (figure: (result: Result) => number) => ({
    mesh: figure(mesh),
    "relay only": figure(alone),
    ratio: figure(alone) > 0 ? Number((figure(mesh) / figure(alone)).toFixed(3)) : "",
  });
  console.table({
    deliveries: row(({ delays }) => delays.length),
    "by a neighbour": row(({ byNeighbour }) => byNeighbour),
    "mean neighbours": row(({ neighbours }) => neighbours.reduce((a, b) => a + b) / READERS),
    "relay bytes, window": row(({ windowBytes }) => windowBytes),
    "relay bytes, with joining": row(({ joiningBytes, windowBytes }) => joiningBytes + windowBytes),
    "delay p50, ms": row(({ delays }) => percentile(delays, 50)),
    "delay p95, ms": row(({ delays }) => percentile(delays, 95)),
  });
  const behind = percentile(mesh.delays, 95) - percentile(alone.delays, 95);
  console.log(`The mesh's p95 is ${behind} ms behind. The target is at most 500.`);
});

/** A new relay is a new origin, so each run finds the browsers with nothing stored or cached. */
async function run(pages: Page[], relayOnly: boolean): Promise<Result> {
  const [relay, publisher] = [await Relay.start(RELAY_OPTIONS), await Publisher.start()];
  try {
    return await measure(pages, relay, publisher, relayOnly);
  } finally {
    await Promise.all([relay.stop(), publisher.stop()]);
    await Promise.all(pages.map((page) => page.goto("about:blank", { timeout: 0 })));
  }
}

async function measure(
  pages: Page[],
  relay: Relay,
  publisher: Publisher,
  relayOnly: boolean,
): Promise<Result> {
  const feeds = numbered("Feed", FEEDS).map((title, index) => {
    const feed = new Feed(publisher, { title, path: `/${index}.xml` });
    feed.publish(...numbered(`${title}, old`, HISTORY).map((old) => bulky(old, ENTRY_BYTES)));
    return feed;
  });
  const choices = Array.from({ length: READERS }, (_, reader) => choose(feeds, reader));

  let bytes = 0;
  const sightings: Sighting[] = [];
  const sighted = new EventEmitter();
  const join = async (page: Page, followed: Feed[]): Promise<void> => {
    page.on("websocket", (socket) =>
      socket.on("framereceived", ({ payload }) => (bytes += payload.length)),
    );
    page.on("console", (message) => {
      if (message.type() !== "debug") return;
      sightings.push(JSON.parse(message.text()));
      sighted.emit("sighting");
    });
    await page.goto(relay.url, { timeout: 0 });
    const addresses = followed.map(({ url }) => url);
    await page.evaluate(follow, { addresses, relayOnly, entries: FOLLOWED * HISTORY });
    await page.evaluate(watchList);
  };
  const waiting = pages.entries();
  const usher = async (): Promise<void> => {
    for (const [reader, page] of waiting) await join(page, choices[reader]);
  };
  await Promise.all(Array.from({ length: JOINING_AT_ONCE }, usher));
  const neighbours = await settle(pages);
  const joiningBytes = bytes;
  console.log(
    `${relayOnly ? "Relay only" : "Mesh"}: settled, at a load of ${loadavg()[0].toFixed(1)}`,
  );
  const start = performance.now();

  const delays: number[] = [];
  for (const [index, title] of numbered("News", NEWS).entries()) {
    const feed = feeds[index % FEEDS];
    const followers = choices.filter((followed) => followed.includes(feed)).length;
    const fetched = publisher.nextRequest(feed.path, 200);
    feed.publish(bulky(title, ENTRY_BYTES));
    const { time } = await fetched;
    const ingested = Date.now() - (performance.now() - time);
    const seen = (): Sighting[] => sightings.filter((sighting) => sighting.title === title);
    const signal = AbortSignal.timeout(60_000);
    while (seen().length < followers) await once(sighted, "sighting", { signal });
    delays.push(...seen().map(({ time }) => Math.round(time - ingested)));
  }
  const windowBytes = bytes - joiningBytes;
  const seconds = Math.round((performance.now() - start) / 1000);
  console.log(`${NEWS} entries in ${seconds} s, at a load of ${loadavg()[0].toFixed(1)}`);
  return {
    joiningBytes,
    windowBytes,
    neighbours,
    delays: delays.sort((a, b) => a - b),
    byNeighbour: sightings.filter(({ byNeighbour }) => byNeighbour).length,
  };
}

/** A uniform choice, which is the same in every run. */
function choose(feeds: Feed[], reader: number): Feed[] {
  const rank = ({ path }: Feed): number =>
    createHash("sha256").update(`${reader}${path}`).digest().readUInt32BE();
  return feeds.toSorted((a, b) => rank(a) - rank(b)).slice(0, FOLLOWED);
}

/** Runs in the page. Playwright's own clicks wait for frames, which fifty pages are slow to draw. */
async function follow(plan: {
  addresses: string[];
  relayOnly: boolean;
  entries: number;
}): Promise<void> {
  const find = async <T extends HTMLElement>(selector: string): Promise<T> => {
    for (;;) {
      const problem = document.querySelector("[role=alert]");
      if (problem) throw new Error(problem.textContent);
      const element = document.querySelector<T>(selector);
      if (element) return element;
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  };
  await find("[data-connected=true]");
  if (plan.relayOnly) {
    (await find("[role=switch]")).click();
    await find("[role=switch][aria-checked=true]");
  }
  for (const address of plan.addresses) {
    location.hash = "#/subscribe";
    const input = await find<HTMLInputElement>(".subscribe input");
    input.value = address;
    input.dispatchEvent(new Event("input"));
    (await find(".subscribe [type=submit]")).click();
    await find(".entry-list");
  }
  location.hash = "#/";
  await find(`article:nth-of-type(${plan.entries})`);
}

/** Runs in the page, and reports each entry that is added to the open list. */
function watchList(): void {
  new MutationObserver((changes) => {
    const time = Date.now();
    for (const node of changes.flatMap(({ addedNodes }) => [...addedNodes])) {
      if (!(node instanceof Element && node.matches("article"))) continue;
      const title = node.querySelector("h2")?.textContent ?? "";
      const byNeighbour = node.textContent.includes("via neighbour");
      console.debug(JSON.stringify({ title, time, byNeighbour }));
    }
  }).observe(document.body, { childList: true, subtree: true });
}

/** Each reader's count of neighbours, once they have all stopped changing. */
async function settle(pages: Page[]): Promise<number[]> {
  const count = async (page: Page): Promise<number> => {
    const status = await page.evaluate(() => document.querySelector("[role=status]")?.textContent);
    return Number(status?.match(/(\d+) neighbour/)?.[1] ?? 0);
  };
  let counts: number[] = [];
  const isUnchanged = async (): Promise<boolean> => {
    const earlier = counts;
    counts = await Promise.all(pages.map(count));
    return `${counts}` === `${earlier}`;
  };
  await expect.poll(isUnchanged, { intervals: [SETTLED_MS], timeout: 300_000 }).toBe(true);
  return counts;
}

function percentile(sorted: number[], rank: number): number {
  return sorted[Math.ceil((sorted.length * rank) / 100) - 1];
}
