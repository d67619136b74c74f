// Entries made to measure.

import { randomBytes } from "node:crypto";
import type { Entry } from "../publisher/feed.js";

/** The titles "PREFIX 1" to "PREFIX count". */
export function numbered(prefix: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${prefix} ${index + 1}`);
}

/** An entry that takes at least `bytes` on the wire, however well it is compressed. */
export function bulky(title: string, bytes: number): Entry {
  const words = randomBytes(bytes).toString("hex").replace(/.{8}/g, "$& ");
  return { title, html: `<p>${words}</p>` };
}
