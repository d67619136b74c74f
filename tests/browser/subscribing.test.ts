// Starting and ceasing to follow a feed.

import { publishDemo } from "../demo/site.js";
import { Feed } from "../publisher/feed.js";
import { bulky } from "../rig/entries";
import { expect, test } from "../rig/fixtures";

test("an offered feed is followed with one click, and not before", async ({
  reader,
  relay,
  publisher,
  feed,
}) => {
  await reader.page.goto(`${relay.url}?subscribe=${encodeURIComponent(feed.url)}`);
  await expect(reader.page.getByLabel("Feed or site address")).toHaveValue(feed.url);
  await expect(reader.status).toContainText("Connected");
  expect(publisher.requests(feed.path)).toEqual([]);

  await reader.page.getByRole("button", { name: "Subscribe" }).click();
  await reader.expectTitles(["First"]);
  expect(reader.page.url()).not.toContain("?");
});

test("an offer shows one Subscribe button to a reader who already follows the feed", async ({
  reader,
  relay,
  feed,
}) => {
  await reader.subscribe(feed.url);
  await reader.page.goto(`${relay.url}?subscribe=${encodeURIComponent(feed.url)}`);
  const button = reader.page.getByRole("button", { name: "Subscribe" });
  await expect(button).toHaveCount(1);
  await button.click();
  await reader.expectTitles(["First"]);
  await expect(reader.list("The Daily")).toHaveCount(1);
});

test("a site's address leads to the feed that its page names", async ({
  reader,
  publisher,
  feed,
}) => {
  const body = `<!doctype html><title>Home</title>
    <link rel="alternate" type="application/atom+xml" href="..${feed.path}">`;
  await reader.subscribe(publisher.serve("/blog/", { type: "text/html", body }));
  await reader.expectTitles(["First"]);
  await expect(reader.list("The Daily")).toBeVisible();
});

test("unsubscribing drops one feed for good and leaves the others", async ({
  reader,
  publisher,
  feed,
}) => {
  const other = new Feed(publisher, { title: "The Weekly", path: "/weekly.xml" });
  other.publish("Kept");
  await reader.subscribe(other.url);
  await reader.subscribe(feed.url);
  await reader.expectTitles(["First"]);

  await reader.unsubscribe("The Daily");
  await reader.expectTitles(["Kept"]);

  feed.publish("Unwanted");
  other.publish("Wanted");
  await reader.expectTitles(["Kept", "Wanted"]);
  await reader.page.reload();
  await reader.expectTitles(["Kept", "Wanted"]);
  await expect(reader.list("The Daily")).toHaveCount(0);

  await reader.subscribe(feed.url);
  await reader.expectTitles(["First", "Unwanted"]);
});

test("every feed of the demo has entries", async ({ reader, publisher }) => {
  for (const { url, title, window } of publishDemo(publisher)) {
    await reader.subscribe(url);
    await expect(reader.list(title)).toBeVisible();
    await expect.poll(() => reader.entries.count()).toBeGreaterThanOrEqual(window);
  }
});

test("a feed that moved while the browser was away keeps its history, marks and folder", async ({
  reader,
  relay,
  publisher,
}) => {
  const feed = new Feed(publisher, { title: "The Ticker", window: 1 });
  feed.publish("First");
  await reader.subscribe(feed.url);
  await reader.star("First");
  await reader.place("The Ticker", "News");
  await reader.page.goto("about:blank");

  for (const title of ["Missed 1", "Missed 2"]) {
    feed.publish(bulky(title, 150_000));
    await feed.polled();
  }
  const moved = new Feed(publisher, { title: "The Ticker", path: "/new.xml" });
  moved.publish({ id: "new", title: "Moved" });
  publisher.serve(feed.path, {
    status: 301,
    type: "text/plain",
    body: "",
    headers: { location: moved.url },
  });
  await moved.polled();

  await reader.page.goto(relay.url);
  await reader.list("News").click();
  await reader.expectTitles(["First", "Missed 1", "Missed 2", "Moved"]);
  await expect(reader.list("The Ticker")).toContainText("3 unread");
  await expect(reader.entry("First").getByRole("img", { name: "Starred" })).toBeVisible();
});
