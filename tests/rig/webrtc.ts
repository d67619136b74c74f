// Scripts that run in a page before the reader does, to watch WebRTC or to take it away.

import type { Page } from "@playwright/test";

declare global {
  var watchedConnections: RTCPeerConnection[];
}

export function watchWebRtc(): void {
  globalThis.watchedConnections = [];
  globalThis.RTCPeerConnection = class extends RTCPeerConnection {
    constructor(configuration?: RTCConfiguration) {
      super(configuration);
      watchedConnections.push(this);
    }
  };
}

export function removeWebRtc(): void {
  Reflect.deleteProperty(globalThis, "RTCPeerConnection");
  Reflect.deleteProperty(globalThis, "webkitRTCPeerConnection");
}

/** The bytes that a watched page's open data channels have received, by the browser's own count. */
export function dataChannelBytes(page: Page): Promise<number> {
  return page.evaluate(async () => {
    let bytes = 0;
    for (const connection of watchedConnections) {
      if (connection.signalingState === "closed") continue;
      for (const stats of (await connection.getStats()).values()) {
        if (stats.type === "data-channel") bytes += stats.bytesReceived;
      }
    }
    return bytes;
  });
}
