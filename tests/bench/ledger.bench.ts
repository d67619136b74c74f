// How many pages a second a manager can keep in PostgreSQL, with its own robot fetching them.

import { expect, test } from "@playwright/test";
import { Postgres } from "../rig/postgres";
import { Relay } from "../rig/relay";
import { Site, tree } from "../rig/site";

const [SITES, PAGES, PAGE_BYTES] = [100, 300, 20_000];

test("pages a second through one manager", async () => {
  test.setTimeout(0);
  await using database = await Postgres.start("127.0.0.1");
  const behaviour = { page: tree(PAGES, PAGE_BYTES), delay: () => 0 };
  const sites = await Promise.all(
    Array.from({ length: SITES }, () => Site.start("127.0.0.1", behaviour)),
  );
  const relay = await Relay.start([
    ...["--database", database.url, "--lease", "4s", "--crawl-delay", "0s"],
    ...["--crawl", sites.map(({ url }) => url).join()],
  ]);
  await expect.poll(() => relay.log).toContain("found the manager");
  const visited = () => database.count("SELECT count(*) FROM feedex_pages WHERE visited > 0");
  await expect.poll(visited, { timeout: 0, intervals: [500] }).toBe(SITES * PAGES);
  const seconds = (performance.now() - Math.min(...sites.map(({ hits }) => hits[0].start))) / 1000;
  console.log(
    `${SITES * PAGES} pages in ${seconds.toFixed(1)} s: ${((SITES * PAGES) / seconds) | 0} a second`,
  );
  await relay.stop();
  for (const site of sites) site.stop();
});
