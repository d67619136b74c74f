// `cargo xtask bench library`: the reader with 10,000 and with 100,000 entries in 500 feeds.
//
// The entries go into the peer's inbox, and the page files them as it would any others.

import { createHash } from "node:crypto";
import { chromium, type Page } from "@playwright/test";
import { Feed } from "../publisher/feed.js";
import { expect, test } from "../rig/fixtures";
import { Reader } from "../rig/reader";

const [FEEDS, FOLDERS, RUNS] = [500, 10, 9];
/** Words are named for their rank. The first is in every entry, and the last in one in 200. */
const QUERIES = [
  "w1",
  "w30 w70",
  '"w2 w3"',
  "w300",
  "w100 -w50",
  "w1000",
  '"w5 w1"',
  "w20 w400",
  "w3000",
];

function feedId(address: string): string {
  const hash = createHash("sha256");
  for (const part of ["feedex feed id", address]) {
    const length = Buffer.alloc(8);
    length.writeBigUInt64BE(BigInt(part.length));
    hash.update(length).update(part);
  }
  return hash.digest("hex").slice(0, 32);
}

/** Posts entries of 200 words, drawn by Zipf's law from 50,000. */
function post(page: Page, feeds: string[], from: number, to: number): Promise<void> {
  return page.evaluate(
    async ([feeds, from, to]) => {
      let seed = from + 1;
      const random = (): number => {
        seed = (seed * 48271) % 0x7fffffff;
        return seed / 0x7fffffff;
      };
      const words = (count: number): string =>
        Array.from({ length: count }, () => `w${Math.floor(50_000 ** random())}`).join(" ");
      const opening = indexedDB.open("feedex");
      await new Promise((resolve) => opening.addEventListener("success", resolve));
      const transaction = opening.result.transaction("inbox", "readwrite");
      for (let n = from; n < to; n++) {
        const [id, text] = [n.toString(16).padStart(32, "0"), words(200)];
        const date = Date.now() - Math.floor(random() * 60 * 86_400_000);
        transaction.objectStore("inbox").put({
          ...{ kind: "entry", feed: feeds[n % feeds.length], id, fingerprint: id, via: "relay" },
          ...{
            title: words(8),
            excerpt: text.slice(0, 280),
            html: `<p>${text}</p>`,
            date,
            fetched: date,
          },
          ...{ url: `https://example.org/${n}`, authors: [words(2)], attachments: [] },
        });
      }
      await new Promise((resolve) => transaction.addEventListener("complete", resolve));
      new BroadcastChannel("feedex").postMessage("library");
    },
    [feeds, from, to] as const,
  );
}

/** Runs in the page. Keeps hold of the wasm's memory, and notes when each frame ends that has a screenful of rows not seen before. */
function watchRows(): void {
  const { instantiateStreaming } = WebAssembly;
  WebAssembly.instantiateStreaming = async (...given) => {
    const result = await instantiateStreaming(...given);
    Reflect.set(window, "wasmMemory", result.instance.exports.memory);
    return result;
  };
  const seen = new WeakSet<Element>();
  new MutationObserver(() => {
    const rows = document.querySelectorAll("article");
    if (rows.length < 8 || seen.has(rows[0])) return;
    seen.add(rows[0]);
    requestAnimationFrame(() =>
      setTimeout(() => Reflect.set(window, "painted", performance.now())),
    );
  }).observe(document, { childList: true, subtree: true });
}

/** The milliseconds until a list is painted: from going to `hash`, or else from the start of loading. */
async function timeList(page: Page, hash?: string): Promise<number> {
  const time = await page.evaluate(async (hash) => {
    const start = hash ? performance.now() : 0;
    if (hash) location.assign(hash);
    while (!(Reflect.get(window, "painted") > start))
      await new Promise((resolve) => setTimeout(resolve, 20));
    return Reflect.get(window, "painted") - start;
  }, hash);
  await expect(page.getByRole("feed")).toHaveAttribute("aria-busy", "false");
  return time;
}

async function median(measure: (run: number) => Promise<number>): Promise<number> {
  const times: number[] = [];
  while (times.length < RUNS) times.push(await measure(times.length));
  return Math.round(times.sort((a, b) => a - b)[RUNS >> 1]);
}

test("a large library", async ({ relay, publisher, launchOptions, viewport }, info) => {
  test.setTimeout(30 * 60_000);
  await relay.restart(["--min-interval", "4h", "--max-interval", "4h"]);
  await using profile = await chromium.launchPersistentContext(info.outputPath("profile"), {
    ...launchOptions,
    viewport,
  });
  await profile.addInitScript(watchRows);
  const reader = await Reader.open(profile, relay);
  let { page } = reader;
  const urls = Array.from(
    { length: FEEDS },
    (_, n) => new Feed(publisher, { title: `Feed ${n}`, path: `/${n}.xml` }).url,
  );
  const outlines = urls.map(
    (url, n) => `<outline text="Folder ${n % FOLDERS}"><outline xmlUrl="${url}"/></outline>`,
  );
  await reader.upload("Import OPML", `<opml><body>${outlines.join("")}</body></opml>`);
  await expect(page.getByText(`Imported ${FEEDS} feeds.`, { exact: true })).toBeVisible({
    timeout: 120_000,
  });

  const results: Record<number, Record<string, number>> = {};
  let stored = 0;
  for (const size of [10_000, 100_000]) {
    await page.goto(`${relay.url}#/network`);
    const start = performance.now();
    const added = size - stored;
    for (; stored < size; stored += 5000) {
      await post(page, urls.map(feedId), stored, stored + 5000);
      await expect(page).toHaveTitle(`(${stored + 5000}) FeedEx`, { timeout: 300_000 });
    }
    const filing = Math.round((1000 * added) / (performance.now() - start));
    const open = await median(async () => {
      await page.goto("about:blank");
      await page.goto(relay.url);
      return timeList(page);
    });
    // The pages that were just loaded are garbage in that tab's heap, so the rest has a new one.
    await page.close();
    page = await profile.newPage();
    await page.goto(relay.url);
    await timeList(page);
    const folder = await median((run) => timeList(page, `#/folder/Folder%20${run}`));
    const search = await median((run) =>
      timeList(page, `#/search/${encodeURIComponent(QUERIES[run])}`),
    );

    await timeList(page, "#/");
    const longTasks = await page.evaluateHandle(() => {
      const tasks: number[] = [];
      new PerformanceObserver((list) =>
        tasks.push(...list.getEntries().map(({ duration }) => duration)),
      ).observe({ type: "longtask" });
      return tasks;
    });
    await page.locator(".rows").hover();
    const session = await profile.newCDPSession(page);
    let heap = 0;
    for (let step = 0; step < 300; step++) {
      await page.mouse.wheel(0, step % 50 === 49 ? 100_000 : 300);
      const { usedSize, backingStorageSize } = await session.send("Runtime.getHeapUsage");
      heap = Math.max(heap, usedSize + backingStorageSize);
    }
    await expect(page.getByRole("feed")).toHaveAttribute("aria-busy", "false");
    const wasm = Number(await page.evaluate("wasmMemory.buffer.byteLength"));
    results[size] = {
      "filed a second": filing,
      "open, ms": open,
      "folder, ms": folder,
      "search, ms": search,
      "tasks over 50 ms": (await longTasks.jsonValue()).length,
      "peak heaps, MB": Math.round((heap + wasm) / 1e6),
      "disk, MB": Math.round(
        (await page.evaluate(async () => (await navigator.storage.estimate()).usage ?? 0)) / 1e6,
      ),
    };
    console.table(results);
  }
});
