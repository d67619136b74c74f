// Bundles the reader. The crate's build script runs this, and names the peer's bindings in
// FEEDEX_PEER.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { defineConfig, type Plugin } from "vite";

const peer = process.env.FEEDEX_PEER;
if (!peer)
  throw new Error("FEEDEX_PEER is unset. Build the reader with `cargo build -p feedex-web`.");

/** Writes NAME.br and NAME.gz beside each file that they are smaller than. */
function precompress(): Plugin {
  return {
    name: "precompress",
    writeBundle({ dir = "." }, bundle): void {
      for (const name of Object.keys(bundle)) {
        const path = join(dir, name);
        const bytes = readFileSync(path);
        const forms = { br: brotliCompressSync(bytes), gz: gzipSync(bytes, { level: 9 }) };
        for (const [suffix, form] of Object.entries(forms)) {
          if (form.length < bytes.length) writeFileSync(`${path}.${suffix}`, form);
        }
      }
    },
  };
}

export default defineConfig({
  // A proxy may serve the relay under any path.
  base: "./",
  resolve: { alias: { "feedex-peer": peer } },
  build: {
    assetsInlineLimit: 0,
    emptyOutDir: true,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
  },
  plugins: [precompress()],
});
