// Relays that join by invitation, and share a crawl, its archive and their readers' feeds.

import { createHash } from "node:crypto";
import { gunzipSync } from "node:zlib";
import type { WebSocket } from "@playwright/test";
import { test as base, expect } from "../rig/fixtures";
import { Reader } from "../rig/reader";
import { Relay } from "../rig/relay";
import { Web } from "../rig/web";

const TOKEN = "a-token-for-the-archive";
const DELAY_MS = 50;

type Start = (...options: string[]) => Promise<Relay>;

const test = base.extend<{ start: Start; founder: Relay; relays: Relay[] }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from it.
  start: async ({}, use, info) => {
    const relays: Relay[] = [];
    await use(async (...options) => {
      const contact = `robot-${relays.length}@example.org`;
      relays.push(await Relay.start(["--contact", contact, "--lease", "4s", ...options]));
      return relays[relays.length - 1];
    });
    for (const relay of relays) {
      await relay.stop();
      if (info.status !== info.expectedStatus) await info.attach("relay", { body: relay.log });
    }
  },

  founder: async ({ start }, use) => use(await start("--cluster", "--balance", "hash")),

  relays: async ({ start, founder }, use) => {
    const join = () => start("--join", invitation(founder), "--archive-token", TOKEN);
    const relays = [founder, await join(), await join()];
    for (const relay of relays) await expectLinks(relay, 2);
    await use(relays);
  },
});

function invitation(founder: Relay): string {
  return founder.log.match(/--join (\S+)/)?.[1] ?? "";
}

async function expectLinks(relay: Relay, count: number): Promise<void> {
  await expect.poll(() => new Set(relay.log.match(/linked to a relay peer=\w+/g)).size).toBe(count);
  await expect.poll(() => relay.log).toContain("found the manager");
}

function withToken(url: URL, token = TOKEN): Promise<Response> {
  return fetch(url, { headers: { authorization: `Bearer ${token}` } });
}

test("robots share a crawl, and a search service downloads all of it from one relay", async ({
  start,
  relays: [founder, member],
}) => {
  using web = await Web.start(12);
  await start("--join", invitation(founder), "--crawl-delay", `${DELAY_MS}ms`, ...web.orders);
  await web.expectCrawling();
  const pages = await web.expectNothingLost();
  web.expectPolite(DELAY_MS);
  const robots = new Set(web.crawled().flatMap((hits) => hits.map(({ robot }) => robot)));
  expect(robots.size).toBeGreaterThan(1);

  const list = new URL("api/v1/archive?after=0", member.url);
  const [archived, writers] = [new Set<string>(), new Set<string>()];
  const downloaded: string[] = [];
  const visit = async (): Promise<string[]> => {
    const { files, next } = await (await withToken(list)).json();
    for (const { url, robot, bytes, sha256 } of files) {
      const file = Buffer.from(await (await withToken(new URL(url, list))).arrayBuffer());
      expect([file.length, createHash("sha256").update(file).digest("hex")]).toEqual([
        bytes,
        sha256,
      ]);
      for (const [, target] of `${gunzipSync(file)}`.matchAll(/^WARC-Target-URI: (\S+)/gm)) {
        archived.add(target);
      }
      writers.add(robot);
      expect(downloaded, "a file is listed once").not.toContain(url);
      downloaded.push(url);
    }
    list.searchParams.set("after", next);
    return pages.filter((page) => !archived.has(page));
  };
  await expect.poll(visit).toEqual([]);
  await visit();
  expect(writers.size).toBeGreaterThan(1);

  const secret = new URL(`archive/${[...writers][0]}/..%2Ffeedex.sqlite`, list);
  expect((await withToken(secret)).status).toBe(404);
  for (const url of [list, secret]) {
    expect((await fetch(url)).status).toBe(401);
    expect((await withToken(url, `${TOKEN}x`)).status).toBe(401);
  }
  expect((await withToken(new URL("api/v1/archive", founder.url))).status).toBe(404);
  const found = founder.command("cluster", "feeds").split("\n");
  expect(found.map((line) => line.split("\t")[0])).toEqual(web.feeds.toSorted());
});

test("one relay polls each host, whichever relays its readers are on", async ({
  browser,
  relays,
}) => {
  using web = await Web.start(12);
  await using one = await browser.newContext();
  await using other = await browser.newContext();
  const readers = [await Reader.open(one, relays[1]), await Reader.open(other, relays[2])];
  for (const reader of readers) await reader.follow(web.feeds);

  // Ten polls in a row from one relay, where two used to poll.
  const pollers = () => web.polled().map((hits) => new Set(hits.slice(-10).map((h) => h.robot)));
  await expect.poll(() => pollers().map(({ size }) => size)).toEqual(web.feeds.map(() => 1));
  expect(new Set(pollers().flatMap((robots) => [...robots])).size).toBeGreaterThan(1);
  const titles = web.publish("Second");
  for (const reader of readers) {
    await reader.search("Second");
    await reader.expectTitles(titles);
  }
  expect(web.crawled().flat(), "nobody asked for a crawl").toEqual([]);
});

test("a tab turns to another relay while its own is away, and then goes back", async ({
  browser,
  relays: [, own],
  feed,
}) => {
  await using profile = await browser.newContext();
  const reader = await Reader.open(profile, own);
  await reader.subscribe(feed.url);
  const open = new Set<WebSocket>();
  reader.page.on("websocket", (socket) => {
    socket.once("framesent", () => open.add(socket));
    socket.on("close", () => open.delete(socket));
  });

  await own.kill();
  feed.publish("Second");
  await reader.expectTitles(["First", "Second"]);
  await own.restart();
  await expect
    .poll(() => [...open].map((socket) => new URL(socket.url()).host))
    .toEqual([new URL(own.url).host]);
  feed.publish("Third");
  await reader.expectTitles(["First", "Second", "Third"]);
});

test("a relay with a wrong or withdrawn invitation is refused", async ({ start, founder }) => {
  const first = invitation(founder);
  const stranger = await start("--join", first.replace(/^\w{8}/, "00000000"));
  await expect.poll(() => stranger.log).toContain("the invitation may be wrong or withdrawn");
  const member = await start("--join", first);
  await expectLinks(member, 1);
  const isListed = (relay: Relay) =>
    founder.command("cluster", "status").includes(relay.command("id"));
  expect([stranger, member].map(isListed)).toEqual([false, true]);

  founder.command("cluster", "expel", member.command("id"));
  await expect.poll(() => member.log).toContain("the leases have ended");
  const late = await start("--join", first);
  await expect.poll(() => late.log).toContain("the invitation may be wrong or withdrawn");
  await late.restart(["--join", founder.command("cluster", "invite")]);
  await expectLinks(late, 1);
  expect([member, late].map(isListed)).toEqual([false, true]);
});

test("a relay that crawls alone carries on where it was killed", async ({ start }) => {
  using web = await Web.start(3);
  const options = ["--crawl-delay", `${DELAY_MS}ms`, "--fetch-timeout", "1s"];
  const relay = await start(...options, ...web.orders);
  await web.expectCrawling();
  await relay.restart();
  await web.expectCrawling();
  await web.expectNothingLost();
  web.expectPolite(DELAY_MS);
  for (const hits of web.crawled()) expect(hits.filter(({ path }) => path === "/")).toHaveLength(1);
});
