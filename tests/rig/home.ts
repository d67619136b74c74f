// A browser behind a home router, which translates its addresses and drops what nobody asked for.

import { writeFileSync } from "node:fs";
import { type Browser, chromium, test } from "@playwright/test";
import type { Lan } from "./lan";
import { ip, Namespace } from "./namespace";
import { setting } from "./settings";

/** Every home has the same addresses inside, so that they are of no use outside. */
const [GATEWAY, COMPUTER] = ["192.168.1.1", "192.168.1.2"];

const RULES = `table ip home {
  chain translate { type nat hook postrouting priority srcnat; oifname eth0 masquerade; }
  chain input { type filter hook input priority filter; iifname eth0 drop; }
  chain forward { type filter hook forward priority filter; iifname eth0 ct state new drop; }
}`;

export interface Home extends AsyncDisposable {
  /** The router's, on the `Lan`. */
  address: string;
  browser: Browser;
}

/** With `forbidden`, such as "meta l4proto udp", the router passes none of that. */
export async function home(lan: Lan, forbidden?: string): Promise<Home> {
  const [router, computer] = [await lan.plug(), await Namespace.make()];
  ip(`addr add ${GATEWAY}/24 dev ${computer.wire(COMPUTER, router.within)}`, router.within);
  ip(`route add default via ${GATEWAY}`, computer.within);
  router.run(`echo 1 > /proc/sys/net/ipv4/ip_forward; echo '${RULES}' | nft -f -`);
  if (forbidden) router.run(`nft add rule ip home forward ${forbidden} drop`);

  const executablePath = test.info().outputPath(`chromium-${router.address}`);
  const script = `#!/bin/sh\nexec ${computer.within.join(" ")} "${setting("FEEDEX_CHROMIUM")}" "$@"\n`;
  writeFileSync(executablePath, script, { mode: 0o755 });
  const browser = await chromium.launch({ executablePath });
  return {
    address: router.address,
    browser,
    async [Symbol.asyncDispose]() {
      await browser.close();
      computer.close();
    },
  };
}
