// A third party's reader, warcio, judges the robot's archives. No browser takes part.

import type { ChildProcess } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import type { ServerResponse } from "node:http";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "@playwright/test";
import { archives, crawl, exitCode, readArchives, serveSite } from "../rig/crawl";

const HTML = { "content-type": "text/html" };
const links = (paths: string[]): string => paths.map((to) => `<a href="${to}">x</a>`).join("");

test("warcio reads every kind of record and verifies its digests", async () => {
  const binary = randomBytes(300_000);
  const pages: Record<string, (response: ServerResponse) => void> = {
    "/": (it) => it.writeHead(200, { ...HTML, etag: '"1"' }).end(links(Object.keys(pages))),
    "/binary": (it) => it.writeHead(200, { "content-type": "image/png" }).end(binary),
    "/chunked": (it) => it.writeHead(200, HTML).write("Two ", () => it.end("chunks")),
    "/empty": (it) => it.writeHead(204).end(),
    "/gzip": (it) => it.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("Squeezed")),
    "/huge": (it) => it.writeHead(200, { "content-length": 1e9 }).write("Only the start"),
    "/moved": (it) => it.writeHead(301, { location: "/" }).end(),
  };
  const site = await serveSite((request, response) => {
    const page = pages[request.url ?? ""];
    if (request.headers["if-none-match"]) response.writeHead(304).end();
    else if (page) page(response);
    else response.writeHead(404).end();
  });
  const data = test.info().outputPath("data");
  try {
    expect(await exitCode(crawl(data, ["--delay", "0s", site.url]))).toBe(0);
    expect(await exitCode(crawl(data, ["--delay", "0s", site.url]))).toBe(0);
  } finally {
    site.close();
  }

  const [first = "", second = ""] = await archives(data);
  const records = await readArchives([first]);
  const at = (path: string) => records.find(({ url }) => url === site.url + path);
  expect(records.map(({ version, verified }) => [version, verified])).toEqual(
    Array(8).fill(["WARC/1.1", true]),
  );
  expect(records[0]?.type).toBe("warcinfo");
  expect(at("binary")).toMatchObject({ type: "response", content: binary.toString("latin1") });
  expect(at("chunked")?.content).toBe("Two chunks");
  expect(at("gzip")?.content).toBe("Squeezed");
  expect([at("empty")?.status, at("moved")?.status]).toEqual(["204", "301"]);
  expect(at("huge")).toMatchObject({ type: "metadata", content: expect.stringMatching(/large/) });
  expect(await readArchives([second])).toContainEqual(
    expect.objectContaining({ type: "revisit", url: site.url, status: "304" }),
  );

  const forged = test.info().outputPath("forged.warc");
  const plain = gunzipSync(await readFile(first)).toString("latin1");
  await writeFile(forged, plain.replace("Two chunks", "Ten chunks"), "latin1");
  const caught = (await readArchives([forged])).filter(({ verified }) => !verified);
  expect(caught.map(({ url }) => url)).toEqual([`${site.url}chunked`]);
});

test("a crawl that is killed three times loses no page, and leaves only whole archives", async () => {
  const PAGES = 900;
  const KILLS = [250, 500, 750];
  const requested: string[] = [];
  let robot: ChildProcess | undefined;
  // A tree, so that a lost link loses a branch. The filler overflows the robot's write buffer.
  const site = await serveSite((request, response) => {
    const page = Number(request.url?.slice(1));
    const children = [2 * page, 2 * page + 1].filter((child) => child <= PAGES).map(String);
    if (KILLS.includes(requested.push(request.url ?? ""))) robot?.kill("SIGKILL");
    response.writeHead(page ? 200 : 404, HTML);
    response.end(links(children) + randomBytes(4000).toString("hex"));
  });
  const data = test.info().outputPath("data");
  try {
    for (const expected of [...KILLS.map(() => null), 0]) {
      robot = crawl(data, ["--delay", "1ms", `${site.url}1`]);
      expect(await exitCode(robot)).toBe(expected);
    }
  } finally {
    site.close();
  }

  const files = await archives(data);
  expect(files.filter((file) => !file.endsWith(".warc.gz"))).toEqual([]);
  const records = await readArchives(files);
  expect(records.filter(({ verified }) => !verified)).toEqual([]);
  const archived = new Set(records.filter(({ status }) => status === "200").map(({ url }) => url));
  expect(archived.size).toBe(PAGES);
  expect(
    requested.filter((path) => path === "/1"),
    "it resumed",
  ).toHaveLength(1);
});
