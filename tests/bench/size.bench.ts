// `cargo xtask bench size`: what Chromium downloads on a first visit.

import { expect, test } from "../rig/fixtures";
import { downloads } from "../rig/weight";

test("size of the wasm and of the first load", async ({ reader }) => {
  const files = await downloads(reader.page);
  const total = files.reduce((sum, { bytes }) => sum + bytes, 0);
  expect(new Set(files.map(({ encoding }) => encoding))).toEqual(new Set(["br"]));
  for (const { path, bytes } of [...files, { path: "first load, in brotli", bytes: total }]) {
    console.log(`${(bytes / 1000).toFixed(1).padStart(8)} KB  ${path}`);
  }
});
