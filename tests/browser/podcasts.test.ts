// A long history, which must not hold up the news of another feed.

import { Feed } from "../publisher/feed.js";
import { bulky, numbered } from "../rig/entries";
import { test as base, expect } from "../rig/fixtures";
import type { Reader } from "../rig/reader";
import { severableRelay } from "../rig/socket";
import { stallStore } from "../rig/store";
import { dataChannelBytes, meterDataChannels, watchWebRtc } from "../rig/webrtc";

const EPISODES = 500;
const HISTORY_BYTES = 5_000_000;
const AUDIO = "/episode.mp3";

interface Crossing {
  /** Holds the podcast, and has sent the first 500 KB of it. */
  sender: Reader;
  /** Has the sender's channel and no other link, and shows the list of "The Daily". */
  receiver: Reader;
}

const test = base.extend<{ crossing: Crossing }>({
  crossing: async ({ openReader, publisher, feed }, use) => {
    const podcast = new Feed(publisher, { title: "Talk", path: "/talk.xml", window: EPISODES });
    const enclosure = { url: publisher.url(AUDIO), type: "audio/mpeg", size: 60e6 };
    for (const title of numbered("Episode", EPISODES)) {
      podcast.publish({ ...bulky(title, 8500), enclosure });
    }
    // Written once, since the relay asks for it five times a second.
    publisher.serve(podcast.path, podcast.document());

    const sender = await openReader({ prepare: meterDataChannels });
    const receiver = await openReader({ prepare: [watchWebRtc, severableRelay] });
    for (const reader of [sender, receiver]) await reader.subscribe(feed.url);
    await sender.subscribe(podcast.url);
    await expect(sender.list("Talk")).toContainText(`${EPISODES} unread`);
    await sender.list("The Daily").click();
    await receiver.expectExactNeighbours(1);

    await receiver.page.evaluate(() => severRelay());
    await sender.page.evaluate(() => allowSending(500_000));
    await receiver.subscribe(podcast.url);
    await receiver.list("The Daily").click();
    await expectReceived(receiver, 490_000);
    await use({ sender, receiver });
  },
});

async function expectReceived({ page }: Reader, bytes: number): Promise<void> {
  await expect.poll(() => dataChannelBytes(page)).toBeGreaterThanOrEqual(bytes);
}

test("a new entry overtakes a 5 MB history on their one data channel", async ({
  crossing: { sender, receiver },
  publisher,
  feed,
}) => {
  feed.publish("News");
  await expect(sender.entry("News")).toBeVisible();
  await sender.page.evaluate(() => allowSending(1_000_000));
  await expect(receiver.entry("News")).toContainText("via neighbour");
  expect(await dataChannelBytes(receiver.page)).toBeLessThan(HISTORY_BYTES / 4);

  await sender.page.evaluate(() => allowSending(Number.POSITIVE_INFINITY));
  await expect(receiver.list("Talk")).toContainText(`${EPISODES} unread`);
  await expectReceived(receiver, HISTORY_BYTES);
  expect(publisher.requests(AUDIO)).toEqual([]);
});

test("a new entry overtakes a 5 MB history that is waiting to be stored", async ({
  crossing: { sender, receiver },
  feed,
}) => {
  const resume = await stallStore(receiver.page);
  const body = await receiver.page.evaluateHandle(watchForBundle);
  await sender.page.evaluate(() => allowSending(Number.POSITIVE_INFINITY));
  await expectReceived(receiver, HISTORY_BYTES);
  feed.publish("News");
  await body.evaluate(({ arrived }) => arrived);

  const listing = await receiver.page.evaluateHandle(watchForListing);
  await resume();
  expect(await listing.evaluate(({ unreadThen }) => unreadThen)).toBeLessThan(EPISODES / 2);
  await receiver.expectTitles(["First", "News"]);
  await expect(receiver.list("Talk")).toContainText(`${EPISODES} unread`);
});

/** Runs in the page, and waits for a small `Bundle` message. History comes in another kind. */
function watchForBundle(): { arrived: Promise<void> } {
  // The frame's flags, the version, the head of the array, and the message's number.
  const start = [2, 1, 0x82, 11].join();
  const arrived = new Promise<void>((resolve) =>
    watchedChannels[0].addEventListener("message", ({ data }) => {
      if (new Uint8Array(data).subarray(0, 4).join() === start) resolve();
    }),
  );
  return { arrived };
}

/** Runs in the page, and gives the count of unread entries as a second entry is listed. */
function watchForListing(): { unreadThen: Promise<number> } {
  const unreadThen = new Promise<number>((resolve) =>
    new MutationObserver(() => {
      if (document.querySelectorAll("article").length < 2) return;
      resolve(
        Number.parseInt(document.querySelector('[href="#/unread"] .count')?.textContent ?? "", 10),
      );
    }).observe(document.body, { childList: true, subtree: true }),
  );
  return { unreadThen };
}
