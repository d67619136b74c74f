// A feed's initial on a colour of its own. Unlike a site's icon, it costs no request to the site.

import type { Feed } from "feedex-peer";
import type { JSX } from "preact";
import { feedName } from "../format";

export function Monogram({ feed }: { feed: Feed }): JSX.Element {
  const name = feedName(feed);
  const initial = name.replace(/^the /i, "").match(/[\p{L}\p{N}]/u)?.[0] ?? "";
  const hue = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 359, 0);
  return (
    <span class="monogram" style={{ "--hue": hue }} data-initial={initial} aria-hidden="true" />
  );
}
