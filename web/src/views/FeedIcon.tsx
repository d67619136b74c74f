// A feed's icon, by way of the relay. Until that loads, or if there is none, its initial stands in.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Subscription } from "../library/lists";
import { iconAddress } from "../relay";

export function FeedIcon({ feed: { id, name, reported } }: { feed: Subscription }): JSX.Element {
  const [state, setState] = useState<"loading" | "loaded" | "missing">("loading");
  const initial = name.replace(/^the /i, "").match(/[\p{L}\p{N}]/u)?.[0] ?? "";
  const hue = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 359, 0);
  return (
    <span
      class="monogram"
      style={{ "--hue": hue }}
      data-initial={initial}
      data-state={state}
      aria-hidden="true"
    >
      {reported && state !== "missing" && (
        <img
          src={iconAddress(id)}
          alt=""
          loading="lazy"
          fetchPriority="low"
          onLoad={() => setState("loaded")}
          onError={() => setState("missing")}
        />
      )}
    </span>
  );
}
