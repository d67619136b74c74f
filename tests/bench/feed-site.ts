// Many distinct feeds, made from a few real ones and served by nginx on loopback.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, readFile, truncate, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { expect } from "@playwright/test";

/** The XML feeds of `real-feeds.test.ts`. Two repeat, to give 300 feeds 47 MB and 8,000 entries. */
const SOURCES = [
  ...["DaringFireball.atom", "aktuality.rss", "atp.rss", "bio.rdf", "cloudblog.rss"],
  ...["kc0011.rss", "livemint.xml", "macworld.rss", "scriptingNews.rss"],
  ...Array<string>(3).fill("russcox.atom"),
  ...Array<string>(4).fill("theomnishow.rss"),
];

/** Marks every id, link, title and text, so that no copy shares an entry with another. */
function copy(source: string, mark: string): string {
  return source
    .replace(/(\]\]>)?\s*<\/(?:guid|id|link)>/g, (end) => `#${mark}${end.trim()}`)
    .replace(/<\/(?:title|description|summary|content|content:encoded)>/g, ` ${mark}$&`)
    .replace(/(rdf:(?:about|resource)="[^"]*)"/g, `$1#${mark}"`);
}

export class FeedSite {
  readonly urls: string[] = [];
  bytes = 0;
  entries = 0;
  /** Entries whose guid another of the same feed has already used. */
  repeats = 0;
  readonly #folder: string;
  #nginx: ChildProcess | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  async start(realFeeds: string, count: number): Promise<void> {
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const host = `127.0.0.1:${(probe.address() as AddressInfo).port}`;
    await once(probe.close(), "close");

    await mkdir(join(this.#folder, "site"));
    // Latin-1 keeps every byte as it is, whatever the feed's own encoding.
    const read = (name: string): Promise<string> => readFile(join(realFeeds, name), "latin1");
    const sources = await Promise.all(SOURCES.map(read));
    for (let n = 0; n < count; n++) {
      const feed = copy(sources[n % sources.length] ?? "", `copy${n}`);
      await writeFile(join(this.#folder, `site/${n}.xml`), feed, "latin1");
      this.urls.push(`http://${host}/${n}.xml`);
      this.bytes += feed.length;
      this.entries += feed.match(/<(?:item|entry)[\s>]/g)?.length ?? 0;
      const guids = feed.match(/<guid.*?<\/guid>/g) ?? [];
      this.repeats += guids.length - new Set(guids).size;
    }

    const scratch = ["client_body", "fastcgi", "proxy", "scgi", "uwsgi"];
    await writeFile(
      join(this.#folder, "nginx.conf"),
      `daemon off; master_process off; pid nginx.pid;
      events { worker_connections 1000; }
      http {
        ${scratch.map((name) => `${name}_temp_path scratch;`).join(" ")}
        log_format answers '$status $uri';
        access_log access.log answers;
        default_type application/xml;
        log_not_found off;
        sendfile on;
        server { listen ${host}; root site; }
      }`,
    );
    const options = ["-p", this.#folder, "-c", "nginx.conf", "-e", "stderr"];
    this.#nginx = spawn("nginx", options, { stdio: "inherit" });
    await expect(() => fetch(`http://${host}/ready`)).toPass();
  }

  /** Checks that each feed has had one request since the last check, and that it got `status`. */
  async expectAnswers(status: number): Promise<void> {
    const log = join(this.#folder, "access.log");
    const lines = (await readFile(log, "utf8")).split("\n").filter((line) => line.endsWith(".xml"));
    expect(lines.sort()).toEqual(this.urls.map((_, n) => `${status} /${n}.xml`).sort());
    await truncate(log);
  }

  async stop(): Promise<void> {
    if (this.#nginx?.kill()) await once(this.#nginx, "exit");
  }
}
