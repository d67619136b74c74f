// Bundles the reader. The crate's build script runs this, and names the peer's bindings in
// FEEDEX_PEER.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { defineConfig, type Plugin } from "vite";

const peer = process.env.FEEDEX_PEER;
if (!peer)
  throw new Error("FEEDEX_PEER is unset. Build the reader with `cargo build -p feedex-web`.");

/** Builds sw.js, and opens it with `BUILD`: every other file's hash, and a version made of them. */
function serviceWorker(): Plugin {
  const here = (...path: string[]): string => join(import.meta.dirname, ...path);
  const hash = (content: string | Uint8Array): string =>
    createHash("sha256").update(content).digest("base64");
  return {
    name: "service-worker",
    buildStart(): void {
      this.emitFile({ type: "chunk", id: here("src/offline/worker.ts"), fileName: "sw.js" });
    },
    generateBundle: {
      // The page and the chunks are final only after Vite's own hooks.
      order: "post",
      handler(_, { "sw.js": worker, ...bundle }): void {
        if (worker?.type !== "chunk") throw new Error("sw.js was not built.");
        const files: Record<string, string> = {};
        for (const name of readdirSync(here("public")).sort()) {
          files[name] = `sha256-${hash(readFileSync(here("public", name)))}`;
        }
        for (const name of Object.keys(bundle).sort()) {
          const file = bundle[name];
          files[name] = `sha256-${hash(file.type === "chunk" ? file.code : file.source)}`;
        }
        // The page is cached with its headers, so a new policy in lib.rs is a new version too.
        const version = hash(JSON.stringify(files) + worker.code + readFileSync(here("lib.rs")));
        worker.code = `const BUILD = ${JSON.stringify({ version, files })};\n${worker.code}`;
      },
    },
  };
}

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
  plugins: [serviceWorker(), precompress()],
});
