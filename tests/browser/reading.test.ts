// Lists, the open entry and read marks.

import { Feed } from "../publisher/feed.js";
import { numbered } from "../rig/entries";
import { expect, test } from "../rig/fixtures";

test("a new entry appears at the top while another stays open", async ({ reader, feed }) => {
  await reader.subscribe(feed.url);
  await reader.entry("First").click();
  await expect(reader.pane).toContainText("Some words.");

  feed.publish({ title: "Second", date: new Date(Date.now() + 1000) });
  await expect(reader.titles).toHaveText(["Second", "First"]);
  await expect(reader.entry("Second")).toContainText("via relay");
  await expect(reader.pane.getByRole("heading")).toHaveText("First");
});

test("opening an entry marks it read, and that can be undone", async ({ reader, feed }) => {
  feed.publish("Second");
  await reader.subscribe(feed.url);
  await expect(reader.list("The Daily")).toContainText("2 unread");

  await reader.entry("First").click();
  await expect(reader.list("The Daily")).toContainText("1 unread");
  await reader.pane.getByRole("button", { name: "Mark unread" }).click();
  await expect(reader.list("The Daily")).toContainText("2 unread");
  await reader.entry("Second").getByRole("button", { name: "Mark read" }).click();
  await expect(reader.page).toHaveTitle("(1) FeedEx");
});

test("an entry keeps its place in the unread list until the list is left", async ({
  reader,
  feed,
}) => {
  feed.publish("Second");
  await reader.subscribe(feed.url);
  await reader.list("Unread").first().click();
  await reader.entry("First").click();
  await expect(reader.entry("First").getByRole("button")).toHaveAccessibleName("Mark unread");
  await reader.expectTitles(["First", "Second"]);

  await reader.list("All entries").click();
  await expect(reader.page.getByRole("heading", { name: "All entries" })).toBeVisible();
  await reader.list("Unread").first().click();
  await reader.expectTitles(["Second"]);
});

test("an edited entry changes in place and stays read", async ({ reader, feed }) => {
  feed.publish({ id: "story", title: "Draft" });
  await reader.subscribe(feed.url);
  await reader.entry("Draft").click();
  await expect(reader.list("The Daily")).toContainText("1 unread");

  feed.publish({ id: "story", title: "Final", html: "<p>Better words.</p>" });
  await reader.expectTitles(["First", "Final"]);
  await expect(reader.pane).toContainText("Better words.");
  await expect(reader.list("The Daily")).toContainText("1 unread");
});

test("an untitled entry is listed by its text, and its file is a link", async ({
  reader,
  publisher,
  feed,
}) => {
  const enclosure = { url: publisher.url("/talk.mp3"), type: "audio/mpeg", size: 2_500_000 };
  feed.publish({ title: "", html: "<p>Just a <b>thought</b>.</p>", enclosure });
  await reader.subscribe(feed.url);
  await reader.entry("Just a thought.").click();
  const link = reader.pane.getByRole("link", { name: "talk.mp3" });
  await expect(link).toHaveAttribute("href", enclosure.url);
  await expect(link).toContainText("2.5 MB");
  expect(publisher.requests("/talk.mp3")).toEqual([]);
});

test("a long list scrolls to its end, and new entries do not move it", async ({
  reader,
  publisher,
}) => {
  const feed = new Feed(publisher, { title: "The Archive", window: 700 });
  feed.publish(
    ...numbered("Entry", 600).map((title, day) => ({ title, date: new Date(2020, 0, day) })),
  );
  await reader.subscribe(feed.url);
  await expect(reader.list("The Archive")).toContainText("600 unread");
  // A screenful, and eight more on each side.
  await expect(reader.entries).toHaveCount(9 + 16);
  await reader.page.setViewportSize({ width: 1440, height: 2000 });
  await expect(reader.entries).toHaveCount(20 + 16);
  await reader.page.setViewportSize({ width: 1440, height: 900 });
  await reader.page.locator(".rows").evaluate((rows) => rows.scrollTo(0, 1e9));
  await expect(reader.entry("Entry 1")).toBeInViewport();

  await reader.page.locator(".rows").evaluate((rows) => rows.scrollTo(0, 10_000));
  await expect(reader.entry("Entry 502")).toBeInViewport();
  const before = await reader.entry("Entry 502").boundingBox();
  const link = reader.entry("Entry 502").getByRole("link");
  await link.focus();
  feed.publish(...numbered("New", 30));
  await expect(reader.list("The Archive")).toContainText("630 unread");
  expect(await reader.entry("Entry 502").boundingBox()).toEqual(before);
  await expect(link).toBeFocused();
});

test("entries are marked read as they scroll away, if the reader so chooses", async ({
  reader,
  feed,
}) => {
  feed.publish(...numbered("Entry", 19));
  await reader.subscribe(feed.url);
  const scroll = (rows: number) =>
    reader.page.locator(".rows").evaluate((list, rows) => list.scrollBy(0, 104 * rows), rows);
  await expect(reader.entries).toHaveCount(20);
  await scroll(5);
  await reader.go("#/settings");
  await reader.page.getByLabel("Mark entries read as they scroll").check();
  await reader.list("The Daily").click();
  await expect(reader.entries).toHaveCount(20);
  await scroll(3);
  await expect(reader.list("The Daily")).toContainText("17 unread");
});

test("a phone shows one pane, and Back returns to the same place in the list", async ({
  openReader,
  feed,
}) => {
  feed.publish(...numbered("Entry", 19));
  const reader = await openReader({ viewport: { width: 390, height: 780 } });
  await reader.subscribe(feed.url);
  await expect(reader.entries).toHaveCount(20);
  await expect(reader.feeds).toBeHidden();

  await reader.entries.last().click();
  await expect(reader.pane).toContainText("Some words.");
  await expect(reader.entries.last()).toBeHidden();
  await reader.page.goBack();
  await expect(reader.pane).toBeHidden();
  await expect(reader.entries.last()).toBeInViewport();

  await reader.page.getByRole("link", { name: "Feeds", exact: true }).click();
  await expect(reader.list("The Daily")).toContainText("19 unread");
});
