// The `RTCPeerConnection` that libp2p is given, which clears up what libp2p does not.
//
// It never closes a connection that fails to open, and Chromium allows a page only 500. It also
// frees its handlers while they are still set, so that a late event would throw in the page.

/** Under the time after which the wasm gives up. */
const OPENING_MS = 8000;

const Native: typeof RTCPeerConnection = globalThis.RTCPeerConnection ?? Object;

export class Connection extends Native {
  readonly #channels: RTCDataChannel[] = [];

  constructor(configuration?: RTCConfiguration) {
    super(configuration);
    // libp2p sets that handler once its handshake has succeeded.
    setTimeout(() => this.ondatachannel || this.close(), OPENING_MS);
  }

  override createDataChannel(label: string, options?: RTCDataChannelInit): RTCDataChannel {
    const channel = super.createDataChannel(label, options);
    // The handshake's channel is done with, and its handlers freed, when the next is made.
    this.#silence();
    this.#channels.push(channel);
    return channel;
  }

  override close(): void {
    this.ondatachannel = null;
    this.#silence();
    super.close();
  }

  #silence(): void {
    for (const channel of this.#channels.splice(0)) {
      channel.onopen = channel.onmessage = channel.onbufferedamountlow = channel.onclose = null;
    }
  }
}
