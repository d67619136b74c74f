// The views' one way to the peer. The peer only says that something changed, and these hooks read
// again what a view shows, so the page holds no state that the store does not.

import init, { type Change, Reader, type Status } from "feedex-peer";
import { createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useState } from "preact/hooks";
import { sentence } from "./format";

type Topic = Change | "failure";

/** The peer's reader, with changes that several views can listen to. */
export class LiveReader {
  readonly reader: Reader;
  /** Why the last action or query failed, until that is dismissed. */
  failure: string | undefined;
  readonly #changes: EventTarget;

  private constructor(reader: Reader, changes: EventTarget) {
    this.reader = reader;
    this.#changes = changes;
  }

  static async open(): Promise<LiveReader> {
    await init();
    const relay = new URL("api/v1/link", location.href);
    relay.protocol = relay.protocol.replace("http", "ws");
    const changes = new EventTarget();
    // Deferred, so that no listener calls into the peer while the peer is calling out.
    const announce = (change: Change): void =>
      queueMicrotask(() => changes.dispatchEvent(new Event(change)));
    return new LiveReader(await Reader.open(relay.href, announce), changes);
  }

  /** Returns the function that stops listening. */
  listen(topic: Topic, listener: () => void): () => void {
    this.#changes.addEventListener(topic, listener);
    return () => this.#changes.removeEventListener(topic, listener);
  }

  /** Runs an action whose view has no place of its own for a failure. */
  async attempt(action: (reader: Reader) => Promise<void>): Promise<void> {
    try {
      await action(this.reader);
    } catch (error) {
      this.setFailure(sentence(error));
    }
  }

  setFailure(failure: string | undefined): void {
    this.failure = failure;
    this.#changes.dispatchEvent(new Event("failure"));
  }
}

export const ReaderContext = createContext<LiveReader | undefined>(undefined);

export function useReader(): LiveReader {
  const live = useContext(ReaderContext);
  if (!live) throw new Error("A view was rendered outside ReaderContext.");
  return live;
}

/**
 * The answer to `query`, asked again when the library or one of `inputs` changes. It is undefined
 * until the first answer. Changes that come during a query cost one more query in all.
 */
export function useLibrary<T>(
  query: (reader: Reader) => Promise<T>,
  inputs: unknown[],
): T | undefined {
  const live = useReader();
  const [answer, setAnswer] = useState<T>();
  useLayoutEffect(() => {
    let wanted = true;
    let stale = false;
    let running = false;
    const refresh = async (): Promise<void> => {
      stale = true;
      if (running) return;
      running = true;
      while (stale && wanted) {
        stale = false;
        await live.attempt(async (reader) => {
          const fresh = await query(reader);
          if (wanted) setAnswer(fresh);
        });
      }
      running = false;
    };
    const stop = live.listen("library", refresh);
    refresh();
    return () => {
      wanted = false;
      stop();
    };
  }, [live, ...inputs]);
  return answer;
}

export function useStatus(): Status {
  return useCurrent("status", (live) => live.reader.status());
}

export function useFailure(): string | undefined {
  return useCurrent("failure", (live) => live.failure);
}

function useCurrent<T>(topic: Topic, read: (live: LiveReader) => T): T {
  const live = useReader();
  const [value, setValue] = useState(() => read(live));
  useEffect(() => {
    setValue(read(live));
    return live.listen(topic, () => setValue(read(live)));
  }, [live, topic]);
  return value;
}
