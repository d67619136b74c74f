// The original experiment, with real processes: 7 robots crawl 103 sites, alone and together.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { loadavg } from "node:os";
import { expect, test } from "@playwright/test";
import { Lan, WEB } from "../rig/lan";
import { setting } from "../rig/settings";
import { Site, tree } from "../rig/site";
import { speedUpChart } from "./speed-up-chart";

const INSTANCE = "sim/instances/7-robots-103-hosts-0.json";
const CHART = "../docs/images/cluster.svg";
const PAGE_KB = 10;
/** The instance's sites are cut to this share, so that the slowest robot alone takes minutes. */
const SIZE = 1 / 4;
const RUNS = 3;
const POLICIES = ["random", "tree", "best"];

interface Instance {
  host_kb: number[];
  ms_per_kb: number[][];
  robot_distance: number[][];
  lower_bound_ms: number;
}

const instance: Instance = JSON.parse(await readFile(INSTANCE, "utf8"));
const robots = instance.ms_per_kb.map((_, index) => `robot-${index}`);
const sizes = instance.host_kb.map((kb) => Math.ceil((kb * SIZE) / PAGE_KB));
const PAGES = sizes.reduce((sum, size) => sum + size);

/** Each site's pages form a tree, and each robot waits for them by its own distance. */
function startSites(): Promise<Site[]> {
  const start = (size: number, host: number) =>
    Site.start(WEB, {
      page: tree(size, PAGE_KB * 1000),
      delay: (robot, bytes) =>
        (instance.ms_per_kb[robots.indexOf(robot)][host] * Math.max(bytes, 300)) / 1000,
    });
  return Promise.all(sizes.map(start));
}

/** By the sites' logs, the seconds from the first request to the last page, once all are fetched. */
async function finish(sites: Site[], robot?: string): Promise<number> {
  const logs = () => sites.map(({ hits }) => hits.filter((hit) => !robot || hit.robot === robot));
  const pages = () =>
    logs().map(
      (hits) => new Set(hits.map(({ path }) => path).filter((path) => /^\/\d*$/.test(path))).size,
    );
  await expect.poll(pages, { timeout: 0, intervals: [2000] }).toEqual(sizes);
  const hits = logs().flat();
  return (
    (Math.max(...hits.map(({ end }) => end)) - Math.min(...hits.map(({ start }) => start))) / 1000
  );
}

/** Stands before a robot's port, and holds each packet for half a page's time between the two. */
async function startProxy(lan: Lan, target: number): Promise<Server> {
  const proxy = createServer({ noDelay: true }, (from) => {
    const source = lan.machines.findIndex(({ address }) => address === from.remoteAddress);
    const machine = lan.machines[target];
    if (source < 0 || !machine) return from.destroy();
    const delay = (instance.robot_distance[source][target] * PAGE_KB) / 2;
    const to = connect({ host: machine.address, port: 9080, noDelay: true });
    const pass = (source: Socket, sink: Socket) => {
      source.on("data", (bytes) => setTimeout(() => sink.write(bytes), delay));
      source.on("error", () => {}).on("close", () => setTimeout(() => sink.destroy(), delay));
    };
    pass(from, to);
    pass(to, from);
  });
  await once(proxy.listen(0, WEB), "listening");
  return proxy;
}

async function together(policy: string): Promise<number> {
  await using lan = new Lan();
  const sites = await startSites();
  const proxies = await Promise.all(robots.map((_, index) => startProxy(lan, index)));
  for (const [index, proxy] of proxies.entries()) {
    const invitation = lan.machines[0]?.relay.log.match(/--join (\S+)/)?.[1];
    const { relay } = await lan.add([
      ...(invitation ? ["--join", invitation] : ["--cluster", "--balance", policy]),
      ...["--advertise", `${WEB}:${(proxy.address() as AddressInfo).port}`, "--lease", "4s"],
      ...["--crawl-hosts", "1", "--crawl-delay", "0s"],
      // The crawl begins when the last has joined.
      ...(index === robots.length - 1 ? ["--crawl", sites.map(({ url }) => url).join()] : []),
    ]);
    await expect.poll(() => relay.log).toContain("found the manager");
  }
  const seconds = await finish(sites);
  const logs = sites.map(({ hits }) => hits);
  const moves = logs.flatMap((hits) =>
    hits.filter((hit, at) => at && hit.robot !== hits[at - 1].robot),
  );
  console.log(
    `${policy}: ${seconds.toFixed(1)} s, ${logs.flat().length} requests, ${moves.length} handovers`,
  );
  for (const site of sites) site.stop();
  for (const proxy of proxies) proxy.close();
  return seconds;
}

/** All at once, since they spend their time waiting, and a site's delay is the same however busy. */
async function alone(folder: (name: string) => string): Promise<number[]> {
  await using _lan = new Lan();
  const sites = await startSites();
  const crawl = async (robot: string) => {
    const options = [
      ...["--data", folder(robot), "--warc", folder(`${robot}-warc`), "--allow-private"],
      ...["--contact", `${robot}@example.org`, "--hosts", "1", "--delay", "0s"],
    ];
    const urls = sites.map(({ url }) => url);
    const child = spawn(setting("FEEDEX_BINARY"), ["crawl", ...options, ...urls], {
      stdio: "ignore",
    });
    expect(await once(child, "exit")).toEqual([0, null]);
    return finish(sites, robot);
  };
  const seconds = await Promise.all(robots.map(crawl));
  for (const site of sites) site.stop();
  return seconds;
}

// biome-ignore lint/correctness/noEmptyPattern: Playwright reads a test's needs from it.
test("seven robots beside each one alone", async ({}, info) => {
  test.setTimeout(0);
  const medians = new Map<string, number>();
  for (const policy of POLICIES.toReversed()) {
    const runs: number[] = [];
    while (runs.length < RUNS) runs.push(await together(policy));
    medians.set(policy, runs.sort((a, b) => a - b)[RUNS >> 1]);
  }
  const singles = await alone((name) => info.outputPath(name));
  console.log(
    `${PAGES} pages. Alone: ${singles.map((seconds) => seconds.toFixed(0)).join(", ")} s`,
  );
  const rows = POLICIES.map((name) => ({
    name,
    values: singles.map((s) => s / medians.get(name)),
  }));
  for (const { name, values } of rows) {
    const [least, most] = [Math.min(...values), Math.max(...values)].map((n) => n.toFixed(1));
    console.log(`${name}: median ${medians.get(name).toFixed(1)} s, speed-up ${least} to ${most}`);
  }
  const ratio = medians.get("random") / medians.get("best");
  console.log(`best is ${ratio.toFixed(2)} times as fast as random. Load: ${loadavg()}`);
  await writeFile(CHART, speedUpChart(rows));
  expect(ratio).toBeGreaterThanOrEqual(2);
});
