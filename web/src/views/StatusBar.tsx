// Whether the relay is in reach, and how many neighbours this browser has.

import type { Status } from "feedex-peer";
import type { JSX } from "preact";
import { useStatus } from "../live";

export function StatusBar(): JSX.Element {
  const status = useStatus();
  return (
    <footer class="status-bar">
      <p role="status" data-connected={status.connected}>
        <span>{status.connected ? "Connected" : "Offline"}</span> ·{" "}
        <span>{neighbours(status)}</span>
      </p>
    </footer>
  );
}

function neighbours({ webrtc, neighbours: { length } }: Status): string {
  const count = length === 1 ? "1 neighbour" : `${length} neighbours`;
  return webrtc ? count : `${count} (no WebRTC)`;
}
