// `cargo xtask bench picture`: the README's screenshot, of two readers on the demo's feeds.

import { fileURLToPath } from "node:url";
import { publishDemo } from "../demo/site.js";
import { expect, test } from "../rig/fixtures";

test("picture of the reader", async ({ openReader, publisher }) => {
  const [reader, neighbour] = [await openReader(), await openReader()];
  for (const { url } of publishDemo(publisher)) {
    await neighbour.subscribe(url);
    await reader.subscribe(url);
  }
  await reader.list("All entries").click();
  await expect(reader.entries.filter({ hasText: "via neighbour" }).first()).toBeVisible({
    timeout: 90_000,
  });
  await reader.entries.filter({ hasText: "Glider Gazette" }).first().click();
  await expect(reader.pane.getByRole("img").last()).toHaveJSProperty("complete", true);
  const path = fileURLToPath(new URL("../../docs/images/reader.png", import.meta.url));
  await reader.page.screenshot({ path });
});
