// A web site to crawl, which keeps its own log of who came and when.

import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

export interface Hit {
  path: string;
  /** The name in the robot's contact address. */
  robot: string;
  /** Whether the crawler asked, rather than the part of a relay that fetches for readers. */
  isCrawl: boolean;
  /** When the request came, and when its answer began, on the clock of `performance.now()`. */
  start: number;
  end: number;
}

export interface Behaviour {
  /** The body at `path`, if there is one. */
  page: (path: string) => string | undefined;
  /** The milliseconds that `robot` waits for so many bytes. */
  delay: (robot: string, bytes: number) => number;
}

export class Site {
  /** In the order in which they were answered. */
  readonly hits: Hit[] = [];
  readonly #behaviour: Behaviour;
  readonly #server = createServer((request, response) => this.#answer(request, response));

  private constructor(behaviour: Behaviour) {
    this.#behaviour = behaviour;
  }

  static async start(address: string, behaviour: Behaviour): Promise<Site> {
    const site = new Site(behaviour);
    await once(site.#server.listen(0, address), "listening");
    return site;
  }

  get url(): string {
    const { address, port } = this.#server.address() as AddressInfo;
    return `http://${address}:${port}/`;
  }

  stop(): void {
    this.#server.close().closeAllConnections();
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [start, path] = [performance.now(), request.url ?? "/"];
    const agent = request.headers["user-agent"] ?? "";
    const [robot, isCrawl] = [agent.match(/([\w-]+)@/)?.[1] ?? "", agent.includes("(robot ")];
    const body = this.#behaviour.page(path);
    await sleep(this.#behaviour.delay(robot, body?.length ?? 0));
    this.hits.push({ path, robot, isCrawl, start, end: performance.now() });
    const type = path.endsWith(".xml") ? "application/rss+xml" : "text/html";
    response.writeHead(body === undefined ? 404 : 200, { "content-type": type }).end(body);
  }
}

export function page(links: string[], text = ""): string {
  const anchors = links.map((link) => `<a href="${link}">More</a>`).join("");
  return `<!doctype html><title>Page</title>${anchors}<p>${text}`;
}

/** A site of `size` pages, each of which names the next 30 that no page has yet. */
export function tree(size: number, bytes: number): Behaviour["page"] {
  return (path) => {
    const number = Number(path.slice(1));
    if (!(number < size)) return undefined;
    const children = Array.from({ length: 30 }, (_, at) => number * 30 + at + 1);
    const links = children.filter((child) => child < size).map((child) => `/${child}`);
    return page(links).padEnd(bytes, "lorem ipsum ");
  };
}
