// The reader's icons, as strokes on a 24-unit grid. Each stands beside a label, never in its place.

import type { JSX } from "preact";

export const ICONS = {
  add: "M12 5v14M5 12h14",
  all: "M4 6h16M4 12h16M4 18h10",
  back: "M15 5l-7 7 7 7",
  browser: "M3 5h18v14H3zM3 9h18M6 7h.01",
  file: "M12 4v11M7 11l5 5 5-5M5 20h14",
  neighbour: "M4 8h15M15 4l4 4-4 4M20 16H5M9 12l-4 4 4 4",
  outward: "M7 17L17 7M9 7h8v8",
  relay: "M4 5h16v6H4zM4 13h16v6H4zM8 8h.01M8 16h.01",
  unread: "M12 5a7 7 0 1 0 0 14 7 7 0 0 0 0-14z",
  warning: "M12 4l9 16H3zM12 10v4M12 17h.01",
};

export function Icon({ name }: { name: keyof typeof ICONS }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}
