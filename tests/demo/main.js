// The publisher behind `cargo xtask demo`. It runs until its standard input closes.

import { Publisher } from "../publisher/publisher.js";
import { publishDemo } from "./site.js";

// Always the same port where it can be, so that subscriptions outlive a restart.
const publisher = await Publisher.start(8090).catch(() => Publisher.start());
const feeds = publishDemo(publisher);

console.log(`The demo's site is at ${publisher.url("/")} with these feeds:`);
for (const { title, url } of feeds) console.log(`  ${title.padEnd(20)}${url}`);

process.stdin.on("end", () => publisher.stop()).resume();
