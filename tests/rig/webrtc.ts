// Scripts that run in a page before the reader does, to watch WebRTC, slow it or take it away.

import type { Page } from "@playwright/test";

declare global {
  var watchedConnections: RTCPeerConnection[];
  var watchedChannels: RTCDataChannel[];
  /** Lets this page's data channels send until they have sent `bytes` in all. */
  var allowSending: (bytes: number) => void;
}

export function watchWebRtc(): void {
  globalThis.watchedConnections = [];
  globalThis.watchedChannels = [];
  globalThis.RTCPeerConnection = class extends RTCPeerConnection {
    constructor(configuration?: RTCConfiguration) {
      super(configuration);
      watchedConnections.push(this);
    }

    override createDataChannel(label: string, init?: RTCDataChannelInit): RTCDataChannel {
      const channel = super.createDataChannel(label, init);
      watchedChannels.push(channel);
      return channel;
    }
  };
}

/** Holds frames back, in order, as a slow link would, until `allowSending` lets them go. */
export function meterDataChannels(): void {
  const send = RTCDataChannel.prototype.send as (frame: Uint8Array) => void;
  const held: [RTCDataChannel, Uint8Array][] = [];
  let sent = 0;
  let allowed = Number.POSITIVE_INFINITY;
  globalThis.allowSending = (bytes) => {
    allowed = bytes;
    while (held.length > 0 && sent < allowed) {
      const [[channel, frame]] = held.splice(0, 1);
      sent += frame.length;
      send.call(channel, frame);
    }
  };
  RTCDataChannel.prototype.send = function (this: RTCDataChannel, frame: Uint8Array) {
    // The frame is a view of the wasm's memory, which will be used again.
    held.push([this, frame.slice()]);
    allowSending(allowed);
  } as RTCDataChannel["send"];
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
