// Reaches into a page's IndexedDB, to see what it remembers or to keep it busy.

import type { Page } from "@playwright/test";

/** How many past neighbours the page would call at its next start. */
export function acquaintances(page: Page): Promise<number> {
  return page.evaluate(async () => {
    const result = <T>(request: IDBRequest<T>): Promise<T> =>
      new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
    const database = await result(indexedDB.open("feedex"));
    const settings = database.transaction("settings").objectStore("settings");
    return (await result(settings.get("acquaintances")))?.length ?? 0;
  });
}

/** Keeps the page from storing bundles, as a slow disk would, until the result is called. */
export async function stallStore(page: Page): Promise<() => Promise<void>> {
  const stall = await page.evaluateHandle(async () => {
    const opening = indexedDB.open("feedex");
    await new Promise((resolve) => opening.addEventListener("success", resolve));
    const bundles = opening.result.transaction("bundles", "readwrite").objectStore("bundles");
    const stall = { over: false };
    // A transaction lasts for as long as it has a request pending.
    const spin = (): void => {
      if (!stall.over) bundles.get(0).addEventListener("success", spin);
    };
    spin();
    return stall;
  });
  return () =>
    stall.evaluate((stall) => {
      stall.over = true;
    });
}
