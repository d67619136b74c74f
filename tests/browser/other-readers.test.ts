// The relay's HTTP API, as other programs see it.

import { execFile } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { PICTURE, STORY } from "../rig/entries";
import { expect, test } from "../rig/fixtures";
import { expectListed, publicFeeds } from "../rig/listing";
import { needs } from "../rig/program";
import { setting } from "../rig/settings";

const run = promisify(execFile);

test("newsboat reads a feed and a topic, and then asks only whether they changed", async ({
  relay,
  publisher,
}) => {
  needs("newsboat");
  const [birds] = publicFeeds(publisher, ["Birds & <bees>"]);
  birds.publish("A heron", "A wren in an <oak>");
  const urls = [
    `${relay.url}api/v1/feed?${new URLSearchParams({ url: birds.url, format: "atom" })}`,
    `${relay.url}api/v1/topic?q=oak`,
  ];
  await fetch(urls[0]);
  await expectListed(relay, 1);
  await expect.poll(async () => (await fetch(urls[1])).text()).toContain("wren");

  const [cache, list, log] = ["cache.db", "urls", "log"].map((name) =>
    test.info().outputPath(name),
  );
  await writeFile(list, urls.join("\n"));
  const options = ["-C", "/dev/null", "-u", list, "-c", cache, "-d", log, "-l", "6"];
  const env = { ...process.env, HOME: test.info().outputDir, LC_ALL: "C.UTF-8" };
  const reload = () => run("newsboat", [...options, "-x", "reload", "print-unread"], { env });
  expect((await reload()).stdout).toContain("3 unread");
  const query = `import json, sqlite3, sys
rows = sqlite3.connect(sys.argv[1]).execute("SELECT feedurl, title FROM rss_item ORDER BY 1, 2")
print(json.dumps(rows.fetchall()))`;
  expect(JSON.parse((await run(setting("FEEDEX_PYTHON"), ["-c", query, cache])).stdout)).toEqual([
    [urls[0], "A heron"],
    [urls[0], "A wren in an <oak>"],
    [urls[1], "A wren in an <oak>"],
  ]);

  birds.publish("A swift");
  await expect.poll(async () => (await reload()).stdout).toContain("4 unread");
});

test("schemathesis finds no fault against the OpenAPI document", async ({ relay, publisher }) => {
  test.setTimeout(300_000);
  const [feed] = publicFeeds(publisher, ["Birds"]);
  const picture = publisher.serve("/favicon.ico", PICTURE);
  const url = publisher.serve("/story", STORY);
  const enclosure = { url: publisher.url("/song.mp3"), type: "audio/mpeg", size: 10 };
  feed.publish({ title: "A heron", html: `<img src="${picture}">`, url, author: "A", enclosure });
  // Whatever address is made up, the relay fetches only this feed.
  const token = "the operator's token";
  const robot = ["--crawl", publisher.url("/"), "--archive-token", token];
  await relay.restart(["--allow-feed", feed.url, "--operator-token", token, ...robot]);
  const body = new URLSearchParams({ url: feed.url });
  const known = await (
    await fetch(`${relay.url}api/v1/headlines`, { method: "POST", body })
  ).json();
  await expectListed(relay, 1);

  const env = {
    ...process.env,
    TOKEN: token,
    FEED_URL: feed.url,
    PICTURE_URL: picture,
    FEED: known.feeds[0].id,
    PASS: known.feeds[0].pass,
    ENTRY: known.entries[0].id,
  };
  const folder = join(test.info().project.testDir, "../schemathesis");
  const options = ["--config-file", join(folder, "schemathesis.toml"), "--no-color", "run"];
  const {
    stdout,
    stderr,
    code = 0,
  } = await run(
    setting("FEEDEX_SCHEMATHESIS"),
    ["-m", "schemathesis.cli", ...options, `${relay.url}api/v1/openapi.yaml`, "--url", relay.url],
    { env, cwd: test.info().outputPath() },
  ).catch((failure) => failure);
  const report = stdout.slice(Math.max(0, stdout.search(/=+ (ERRORS|FAILURES|WARNINGS|SUMMARY)/)));
  console.log(report);
  expect(code, stderr).toBe(0);
});
