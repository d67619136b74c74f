// `feedex crawl` as a child process, a site for it, and its archives as warcio reads them.

import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readdir } from "node:fs/promises";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { setting } from "./settings";

export interface WarcRecord {
  version: string;
  type: string;
  url: string | null;
  status: string | null;
  /** The payload, decompressed, with a character for each byte. */
  content: string;
  verified: boolean | null;
}

export interface Site {
  url: string;
  port: number;
  close(): void;
}

export async function serveSite(answer: RequestListener, address = "127.0.0.1"): Promise<Site> {
  const server = createServer(answer).listen(0, address);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  const close = (): void => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${port}/`, port, close };
}

export function crawl(data: string, options: string[]): ChildProcess {
  const command = ["crawl", "--data", data, "--allow-private", ...options];
  return spawn(setting("FEEDEX_BINARY"), command, { stdio: ["ignore", "ignore", "inherit"] });
}

export async function exitCode(child: ChildProcess): Promise<number | null> {
  return (await once(child, "exit"))[0];
}

export async function archives(data: string): Promise<string[]> {
  return (await readdir(join(data, "warc"))).sort().map((name) => join(data, "warc", name));
}

export async function readArchives(files: string[]): Promise<WarcRecord[]> {
  const command = [join(import.meta.dirname, "../warcio/read.py"), ...files];
  const output = await promisify(execFile)(setting("FEEDEX_WARCIO"), command, { maxBuffer: 1e9 });
  return JSON.parse(output.stdout);
}
