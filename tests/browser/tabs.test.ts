// Tabs of one browser profile, which share one peer and one store.

import { Feed } from "../publisher/feed.js";
import { expect, test } from "../rig/fixtures";
import { Reader } from "../rig/reader";

test("two tabs share one peer, and the second takes over when the first closes", async ({
  reader: first,
  relay,
  publisher,
  feed,
}) => {
  await first.subscribe(feed.url);
  const profile = first.page.context();
  let secondTabLinks = 0;
  profile.on("page", (page) => page.on("websocket", () => secondTabLinks++));
  const second = await Reader.open(profile, relay);

  const other = new Feed(publisher, { title: "The Weekly", path: "/weekly.xml" });
  await second.subscribe(other.url);
  await expect(first.list("The Weekly")).toBeVisible();

  await second.list("The Daily").click();
  feed.publish("Second");
  await second.entry("Second").click();
  await expect(first.entry("Second").getByRole("button")).toHaveAccessibleName("Mark unread");
  expect(secondTabLinks).toBe(0);

  await first.page.close();
  feed.publish("Third");
  await second.expectTitles(["First", "Second", "Third"]);
  await expect(second.status).toContainText("Connected");
  expect(secondTabLinks).toBe(1);
});
