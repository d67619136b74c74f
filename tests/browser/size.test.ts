// The reader's weight on the wire.

import { expect, test } from "../rig/fixtures";
import { downloads } from "../rig/weight";

test("the peer's wasm is at most 150 KB in brotli", async ({ reader }) => {
  const wasm = (await downloads(reader.page)).find(({ path }) => path.endsWith(".wasm"));
  expect(wasm?.encoding).toBe("br");
  expect(wasm?.bytes).toBeGreaterThan(0);
  expect(wasm?.bytes).toBeLessThanOrEqual(150_000);
});
