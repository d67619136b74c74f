// `cargo xtask bench neighbours`: one tab outlives 600 neighbours, and can still link to another.
//
// Chromium allows a page 500 connections, and counts closed ones until it collects them. Nothing
// here asks for a collection, or keeps a connection from one.

import { Feed } from "../publisher/feed.js";
import { capableDevice } from "../rig/device";
import { numbered } from "../rig/entries";
import { expect, test } from "../rig/fixtures";
import { severableRelay } from "../rig/socket";

const NEIGHBOURS = 600;
const VISITORS = 6;

declare global {
  var tally: { made: number; refused: number; opened: number };
}

test("a tab that has gone through 600 neighbours can still connect", async ({
  openReader,
  publisher,
  feed,
}) => {
  test.setTimeout(20 * 60_000);
  const tab = await openReader({ prepare: [capableDevice, countConnections, severableRelay] });
  await tab.subscribe(feed.url);
  const start = performance.now();
  const visitors = [];
  // Each has a feed of its own, so that they link to the tab and not to each other.
  for (const [index, title] of numbered("Feed", VISITORS).entries()) {
    const { url } = new Feed(publisher, { title, path: `/${index}.xml` });
    await tab.subscribe(url);
    const visitor = await openReader();
    await visitor.subscribe(url);
    visitors.push(visitor.page);
  }
  for (const page of visitors) {
    await page.addInitScript(keepComingBack);
    await page.reload({ waitUntil: "commit" });
  }

  const counts = () => tab.page.evaluate(() => tally);
  try {
    await expect
      .poll(async () => (await counts()).opened, { intervals: [1000], timeout: 15 * 60_000 })
      .toBeGreaterThanOrEqual(NEIGHBOURS);
  } finally {
    const { made, refused, opened } = await counts();
    const seconds = Math.round((performance.now() - start) / 1000);
    console.log(`${opened} links in ${seconds} s: ${made} connections made, ${refused} refused`);
  }
  for (const page of visitors) await page.context().close();
  await tab.expectExactNeighbours(0);

  const last = await openReader();
  await last.subscribe(feed.url);
  await tab.expectExactNeighbours(1);
  await tab.page.evaluate(() => severRelay());
  await tab.list("The Daily").click();
  feed.publish("News");
  await expect(tab.entry("News")).toContainText("via neighbour");
  console.log("It then linked to one more, and got an entry from it");
});

function countConnections(): void {
  globalThis.tally = { made: 0, refused: 0, opened: 0 };
  const opened = (): number => tally.opened++;
  globalThis.RTCPeerConnection = class extends RTCPeerConnection {
    constructor(configuration?: RTCConfiguration) {
      try {
        super(configuration);
        tally.made++;
      } catch (error) {
        tally.refused++;
        throw error;
      }
    }

    override createDataChannel(label: string, init?: RTCDataChannelInit): RTCDataChannel {
      const channel = super.createDataChannel(label, init);
      channel.addEventListener("open", opened, { once: true });
      return channel;
    }
  };
}

/** Hangs up as soon as a neighbour has spoken, or has been too long about it, and loads afresh. */
function keepComingBack(): void {
  // A reader that has no Web Locks takes a new key at each load.
  Reflect.deleteProperty(Navigator.prototype, "locks");
  setTimeout(() => location.reload(), 10_000);
  globalThis.RTCPeerConnection = class extends RTCPeerConnection {
    override createDataChannel(label: string, init?: RTCDataChannelInit): RTCDataChannel {
      const channel = super.createDataChannel(label, init);
      channel.addEventListener("message", () => channel.close());
      channel.addEventListener("close", () => location.reload());
      return channel;
    }
  };
}
