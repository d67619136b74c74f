/** Fetches and starts the wasm. */
export default function init(): Promise<unknown>;

/** Throws an `Error` that says what is wrong with a WebRTC-direct address, if anything is. */
export function check(address: string): void;

/** A connection to a relay, which carries one link and any number of HTTP requests. */
export class Tunnel {
  private constructor();
  /** It rejects with a `NotSupportedError` if the browser will not even try. */
  static open(
    address: string,
    onMessage: (message: Uint8Array<ArrayBuffer>) => void,
    onClose: () => void,
  ): Promise<Tunnel>;
  /** Starts the link. When that ends, so does the tunnel. */
  join(token: string | undefined): void;
  send(message: Uint8Array): void;
  /** A `POST` of `form` or else a `GET`. It waits its turn, and rejects if the tunnel closes. */
  request(
    target: string,
    form: string | undefined,
  ): Promise<[status: number, type: string, body: Uint8Array<ArrayBuffer>]>;
  close(): void;
}
