// What survives a reload, a closed browser and a killed relay.

import { setTimeout } from "node:timers/promises";
import { chromium } from "@playwright/test";
import { Feed } from "../publisher/feed.js";
import { bulky, numbered } from "../rig/entries";
import { expect, test } from "../rig/fixtures";
import { Reader } from "../rig/reader";

test("a reload keeps subscriptions, entries and read marks", async ({ reader, relay, feed }) => {
  feed.publish("Second");
  await reader.subscribe(feed.url);
  await reader.entry("First").click();
  await expect(reader.list("The Daily")).toContainText("1 unread");

  // With its link cut, the page can have them only from its own store.
  await reader.page.routeWebSocket("**/api/v1/link", (link) => link.close());
  await reader.page.goto(relay.url);
  await expect(reader.status).toContainText("Offline");
  await reader.expectTitles(["First", "Second"]);
  await expect(reader.list("The Daily")).toContainText("1 unread");
  await expect(reader.entry("First").getByRole("button")).toHaveAccessibleName("Mark unread");
});

test("a closed browser gets the entries that rolled off the feed meanwhile", async ({
  relay,
  publisher,
  launchOptions,
}, info) => {
  const feed = new Feed(publisher, { title: "The Ticker", window: 3 });
  feed.publish("First");
  const folder = info.outputPath("profile");
  {
    await using profile = await chromium.launchPersistentContext(folder, launchOptions);
    const reader = await Reader.open(profile, relay);
    await reader.subscribe(feed.url);
    await reader.expectTitles(["First"]);
  }

  const missed = numbered("Missed", 12);
  for (const title of missed) {
    feed.publish(title);
    await feed.polled();
  }

  await using profile = await chromium.launchPersistentContext(folder, launchOptions);
  const reader = await Reader.open(profile, relay);
  await reader.expectTitles(["First", ...missed]);
});

test("killing the relay in mid-ingest loses and doubles nothing", async ({
  openReader,
  relay,
  publisher,
}) => {
  const batchSize = 25;
  const feed = new Feed(publisher, { title: "The Firehose", window: batchSize });
  const readers = [await openReader(), await openReader()];
  for (const reader of readers) await reader.subscribe(feed.url);

  const titles: string[] = [];
  const publishBatch = async (name: string): Promise<void> => {
    const batch = numbered(name, batchSize);
    titles.push(...batch);
    feed.publish(...batch.map((title) => bulky(title, 12_000)));
    await publisher.nextRequest(feed.path, 200);
  };

  // One undisturbed ingest shows how long one takes here, so that the kills can be spread over it.
  await publishBatch("Undisturbed");
  const start = performance.now();
  await feed.polled();
  const cycle = performance.now() - start;

  let interrupted = 0;
  for (const fraction of [0.05, 0.2, 0.4, 0.6, 0.8, 0.95]) {
    await publishBatch(`Killed at ${fraction}:`);
    await setTimeout(cycle * fraction);
    await relay.kill();
    for (const reader of readers) await expect(reader.status).toContainText("Offline");

    const [{ status }] = await Promise.all([publisher.nextRequest(feed.path), relay.restart()]);
    // A relay that needs the document again had been sent it, and had not finished with it.
    if (status === 200) interrupted++;
    for (const reader of readers) await reader.expectTitles(titles);
    for (const reader of readers) await expect(reader.status).toContainText("Connected");
  }
  console.log(`${interrupted} of 6 kills interrupted an ingest; ${titles.length} entries`);
  expect(interrupted).toBeGreaterThan(0);

  const newcomer = await openReader();
  await newcomer.subscribe(feed.url);
  feed.publish("Last");
  await expect(newcomer.entry("Last")).toHaveCount(1);
  for (const reader of readers) await reader.expectTitles([...titles, "Last"]);
});
