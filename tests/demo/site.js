// The demo's web site. Each entry is computed from its place in time, so the feeds never run dry,
// and a restart carries on where the last run would have been.

import { escapeText, Feed } from "../publisher/feed.js";
import { drawBoard, life } from "./life.js";
import { notes } from "./notes.js";
import { primes } from "./primes.js";

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} path
 * @property {string} about
 * @property {number} seconds Between two entries.
 * @property {number} window
 * @property {(slot: number, site: string) => { title: string, html: string }} write
 */

const COLUMNS = [primes, life, notes];

/**
 * @param {import("../publisher/publisher.js").Publisher} publisher
 * @returns {Feed[]}
 */
export function publishDemo(publisher) {
  publisher.serve("/", { type: "text/html; charset=utf-8", body: homePage(publisher.url("")) });
  publisher.serve("/board.svg", (query) => ({
    type: "image/svg+xml",
    body: drawBoard(Number(query.get("seed"))),
  }));
  return COLUMNS.map((column) => {
    const feed = new Feed(publisher, column);
    publisher.serve(column.path, () => {
      catchUp(feed, column);
      return feed.document();
    });
    return feed;
  });
}

/**
 * @param {Feed} feed
 * @param {Column} column
 */
function catchUp(feed, { seconds, window, write }) {
  const now = Math.floor(Date.now() / 1000 / seconds);
  const newest = Number(feed.entries[0]?.id ?? 0);
  for (let slot = Math.max(newest, now - window) + 1; slot <= now; slot++) {
    const site = feed.publisher.url("/");
    const date = new Date(slot * seconds * 1000);
    feed.publish({ id: `${slot}`, date, url: site, ...write(slot, site) });
  }
}

/**
 * @param {string} origin
 * @returns {string}
 */
function homePage(origin) {
  const links = COLUMNS.map(
    ({ title, path }) =>
      `<link rel="alternate" type="application/atom+xml" title="${escapeText(title)}" href="${path}">`,
  );
  const sections = COLUMNS.map(
    ({ title, path, about }) =>
      `<h2>${escapeText(title)}</h2><p>${escapeText(about)}<br><code>${origin}${path}</code></p>`,
  );
  return `<!doctype html>
<html lang="en">
<head>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>The FeedEx demo</title>
${links.join("\n")}
<style>body { max-width: 36rem; margin: 4rem auto; padding: 0 1rem; font: 1rem/1.6 system-ui }</style>
</head>
<body>
<h1>The FeedEx demo</h1>
<p>Give the reader one of these addresses, or the address of this page.</p>
${sections.join("\n")}
</body>
</html>`;
}
