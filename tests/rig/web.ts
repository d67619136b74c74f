// Sites that link to each other and go on for as long as a test needs, each with a feed.

import { expect } from "@playwright/test";
import { type Hit, page, Site } from "./site";

const FEED = "/feed.xml";
/** Long enough that two robots at once would overlap in a log. */
const ANSWER_MS = 40;

export class Web {
  readonly sites: Site[] = [];
  /** Every address that a page has named. */
  readonly #linked = new Set<string>();
  readonly #news = ["First"];
  #hasEnded = false;

  static async start(count: number, address = "127.0.0.1"): Promise<Web> {
    const web = new Web();
    for (let index = 0; index < count; index++) {
      const behaviour = { page: (path: string) => web.#page(index, path), delay: () => ANSWER_MS };
      web.sites.push(await Site.start(address, behaviour));
    }
    return web;
  }

  /** The options that have a relay crawl it all. */
  get orders(): string[] {
    return ["--crawl", this.sites.map(({ url }) => url).join(), "--crawl-depth", "10000"];
  }

  get feeds(): string[] {
    return this.sites.map(({ url }) => new URL(FEED, url).href);
  }

  /** Adds an entry to every feed, and gives their titles. */
  publish(news: string): string[] {
    this.#news.push(news);
    return this.sites.map((_, index) => `${news} on site ${index}.`);
  }

  /** Each site's requests from robots since `time`, in the order in which they came. */
  crawled(time = 0): Hit[][] {
    return this.#hits(({ isCrawl, start }) => isCrawl && start > time);
  }

  /** Likewise for its feed. */
  polled(): Hit[][] {
    return this.#hits(({ isCrawl, path }) => !isCrawl && path === FEED);
  }

  /** Waits until each site is being crawled, by someone other than `absent`. */
  async expectCrawling(absent = ""): Promise<void> {
    const now = performance.now();
    const isIdle = (hits: Hit[]) => hits.filter(({ robot }) => robot !== absent).length < 3;
    await expect.poll(() => this.crawled(now).filter(isIdle).length, { timeout: 60_000 }).toBe(0);
  }

  /** Names no more pages, and waits until every one that was named has been fetched. */
  async expectNothingLost(): Promise<string[]> {
    this.#hasEnded = true;
    const missing = () => {
      const fetched = this.crawled().flatMap((hits, index) =>
        hits.map(({ path }) => new URL(path, this.sites[index].url).href),
      );
      const known = new Set(fetched);
      return [...this.#linked].filter((url) => !known.has(url));
    };
    await expect.poll(missing, { timeout: 60_000 }).toEqual([]);
    return [...this.#linked];
  }

  /** No request came while another was open, or within `delay` milliseconds of its answer. */
  expectPolite(delay: number): void {
    for (const hits of this.crawled()) {
      const pairs = hits.slice(1).map((hit, index) => [hits[index], hit]);
      expect(pairs.filter(([before, after]) => after.start - before.end < delay)).toEqual([]);
    }
  }

  [Symbol.dispose](): void {
    for (const site of this.sites) site.stop();
  }

  #hits(isWanted: (hit: Hit) => boolean): Hit[][] {
    return this.sites.map(({ hits }) => hits.filter(isWanted).sort((a, b) => a.start - b.start));
  }

  /** Page N names page N + 1, and every fourth also a page that nothing else does, on another site. */
  #page(index: number, path: string): string | undefined {
    if (path === FEED) return this.#feed(index);
    if (path.startsWith("/guest/")) return page([]);
    const number = Number(path.slice(1));
    if (Number.isNaN(number)) return undefined;
    const [own, next] = [this.sites[index], this.sites[(index + 1) % this.sites.length]];
    const links = [`${own.url}${number + 1}`];
    if (number % 4 === 0) links.push(`${next.url}guest/${number}`);
    // A page that is fetched again names what it named before.
    const named = links.filter((link) => !this.#hasEnded || this.#linked.has(link));
    for (const link of named) this.#linked.add(link);
    const feed = `<link rel="alternate" type="application/rss+xml" href="${FEED}">`;
    return page(named, number === 0 ? feed : "");
  }

  #feed(index: number): string {
    const item = (news: string) =>
      `<item><guid>${news} ${index}</guid><title>${news} on site ${index}.</title></item>`;
    const items = this.#news.map(item).reverse().join("");
    return `<rss version="2.0"><channel><title>Site ${index}</title>${items}</channel></rss>`;
  }
}
