// What a first visit downloads, by the browser's own count.

import type { Page } from "@playwright/test";

export interface Download {
  path: string;
  encoding: string | null;
  bytes: number;
}

/** Each file that `page` has loaded, with the size and encoding of its body as it travelled. */
export function downloads(page: Page): Promise<Download[]> {
  return page.evaluate(() => {
    const loads = ["navigation", "resource"].flatMap(
      (type) => performance.getEntriesByType(type) as PerformanceResourceTiming[],
    );
    const sizes = new Map(loads.map(({ name, encodedBodySize }) => [name, encodedBodySize]));
    return Promise.all(
      [...sizes].map(async ([name, bytes]) => ({
        path: new URL(name).pathname,
        encoding: (await fetch(name)).headers.get("content-encoding"),
        bytes,
      })),
    );
  });
}
