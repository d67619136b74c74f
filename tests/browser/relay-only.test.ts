// The mode in which no other reader learns of this one.

import { numbered } from "../rig/entries";
import { expect, test } from "../rig/fixtures";
import type { Reader } from "../rig/reader";
import { watchWebRtc } from "../rig/webrtc";

const WARNING = "can see your IP address and which public feeds you follow";

function connectionStates({ page }: Reader): Promise<string[]> {
  return page.evaluate(() => watchedConnections.map(({ signalingState }) => signalingState));
}

test("a reader who chooses relay-only on the first screen is nobody's neighbour", async ({
  openReader,
  feed,
}) => {
  const earlier = await openReader({ prepare: watchWebRtc });
  await earlier.subscribe(feed.url);
  const hidden = await openReader({ prepare: watchWebRtc });
  await expect(hidden.page.getByText(WARNING)).toBeVisible();
  await hidden.setRelayOnly(true);
  await hidden.subscribe(feed.url);

  // The others find each other, so they have had their chance to find a third.
  const later = await openReader({ prepare: watchWebRtc });
  await later.subscribe(feed.url);
  for (const other of [earlier, later]) await other.expectExactNeighbours(1);
  for (const title of numbered("Entry", 5)) {
    feed.publish(title);
    await expect(hidden.entry(title)).toContainText("via relay");
  }
  await expect(hidden.status).toHaveText("Connected · Relay only");
  expect(await connectionStates(hidden)).toEqual([]);
  for (const other of [earlier, later]) expect(await connectionStates(other)).toHaveLength(1);
});

test("an offer to a new reader has the switch beside its one Subscribe button", async ({
  openReader,
  relay,
  feed,
}) => {
  await (await openReader()).subscribe(feed.url);
  const reader = await openReader({ prepare: watchWebRtc });
  await reader.page.goto(`${relay.url}?subscribe=${encodeURIComponent(feed.url)}`);
  await expect(reader.page.getByText(WARNING)).toBeVisible();
  const button = reader.page.getByRole("button", { name: "Subscribe" });
  await expect(button).toHaveCount(1);

  await reader.setRelayOnly(true);
  await button.click();
  await reader.expectTitles(["First"]);
  await expect(reader.status).toContainText("Relay only");
  expect(await connectionStates(reader)).toEqual([]);
});

test("switching relay-only on drops the neighbours, and holds until it is switched off", async ({
  openReader,
  feed,
}) => {
  const [reader, other] = [await openReader({ prepare: watchWebRtc }), await openReader()];
  for (const each of [reader, other]) await each.subscribe(feed.url);
  for (const each of [reader, other]) await each.expectExactNeighbours(1);

  await reader.openNetwork();
  await reader.setRelayOnly(true);
  await expect(reader.neighbours).toHaveCount(0);
  expect(await connectionStates(reader)).toEqual(["closed"]);
  await other.expectExactNeighbours(0);

  await reader.page.reload();
  await expect(reader.status).toHaveText("Connected · Relay only");
  const newcomer = await openReader();
  await newcomer.subscribe(feed.url);
  await newcomer.expectExactNeighbours(1);
  feed.publish("Second");
  await reader.list("The Daily").click();
  await expect(reader.entry("Second")).toContainText("via relay");
  expect(await connectionStates(reader)).toEqual([]);

  await reader.openNetwork();
  await reader.setRelayOnly(false);
  await reader.expectExactNeighbours(2);
});
