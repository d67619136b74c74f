// Scripts that run in a page to come between that one reader and the relay.

declare global {
  /** Ends the page's link to the relay, and lets it make no other. */
  var severRelay: () => void;
}

export function severableRelay(): void {
  const sockets: WebSocket[] = [];
  let severed = false;
  globalThis.WebSocket = class extends WebSocket {
    constructor(url: string) {
      if (severed) throw new Error("The link to the relay is severed.");
      super(url);
      sockets.push(this);
    }
  };
  globalThis.severRelay = () => {
    severed = true;
    for (const socket of sockets) socket.close();
  };
}

/** Loses every `Seek`, so that the relay introduces the page to nobody. */
export function loseSearches(): void {
  const SEEK = 16;
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (message) {
    // A message's number follows the version and the head of its array.
    if ((message as Uint8Array)[2] !== SEEK) send.call(this, message);
  };
}
