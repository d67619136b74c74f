// Entries made to measure.

import { randomBytes, randomInt } from "node:crypto";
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

/** An entry at the relay's limits that hardly compresses, and so takes a megabyte on the wire. */
export function largest(title: string): Entry {
  // Characters of each length in UTF-8, in the shares that make their bytes most even.
  const kinds = [
    [0x3f, 0x7f],
    [0x28, 0x3c],
    [0xa1, 0x800],
    [0x1000, 0xd000],
  ];
  const shares = [
    ...Array(52).fill(0),
    ...Array(16).fill(1),
    ...Array(22).fill(2),
    ...Array(10).fill(3),
  ];
  const noise = (bytes: number): string => {
    const character = () => String.fromCodePoint(randomInt(...kinds[shares[randomInt(100)]]));
    return Buffer.from(Array.from({ length: bytes }, character).join("")).toString(
      "utf8",
      0,
      bytes,
    );
  };
  const enclosures = Array.from({ length: 16 }, () => ({
    url: `https://example.org/${randomBytes(3000).toString("base64url")}`,
    type: "audio/mpeg",
    size: 1,
  }));
  return { title, html: `<p>${noise(999_900)}</p>`, enclosure: enclosures };
}

/** An image that is 40 pixels wide. */
export const PICTURE = {
  type: "image/svg+xml",
  body: '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><script>document.title="ran"</script></svg>',
};

/** A page whose article is about a lighthouse keeper, under a menu. */
export const STORY = {
  type: "text/html",
  body: `<!doctype html><html><title>Story</title><body><nav>Menu</nav><article>${"<p>The lighthouse keeper wrote at length about the weather, the ships and the gulls.</p>".repeat(12)}</article></body></html>`,
};
