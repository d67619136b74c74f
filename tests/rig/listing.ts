// Feeds that a relay lists, and what it says of them.

import { expect } from "@playwright/test";
import { Feed } from "../publisher/feed.js";
import type { Publisher } from "../publisher/publisher.js";

type Relay = { url: string };

/** Makes a feed of each title, and a home page that names them all and so shows them to be public. */
export function publicFeeds(publisher: Publisher, titles: string[], window = 20): Feed[] {
  const feeds = titles.map(
    (title, at) => new Feed(publisher, { title, path: `/${at}.xml`, window }),
  );
  const links = feeds.map(
    ({ path }) => `<link rel="alternate" type="application/atom+xml" href="${path}">`,
  );
  publisher.serve("/", { type: "text/html", body: `<!doctype html>${links.join("")}` });
  return feeds;
}

export async function directory(relay: Relay, q = ""): Promise<{ size: number; titles: string[] }> {
  const response = await fetch(
    new URL(`api/v1/directory?${new URLSearchParams({ q })}`, relay.url),
  );
  const { size, feeds } = await response.json();
  return { size, titles: feeds.map(({ title }) => title) };
}

export async function expectListed(relay: Relay, count: number): Promise<void> {
  await expect.poll(async () => (await directory(relay)).size).toBe(count);
}
