/** A subscription, with what is known of its feed. */
export interface Feed {
  id: string;
  address: string;
  /** What the relay asks for before it serves the feed's images, icon and articles. */
  pass: string;
  /** Empty until the first fetch, and for a feed that has no title. */
  title: string;
  homePage?: string;
  description?: string;
  language?: string;
  /** Whether the relay has said how a fetch went. */
  reported: boolean;
  /** Why the relay's last fetch failed, as a sentence. */
  error?: string;
}

/** Who handed this browser an entry's body. */
export type Via = "relay" | "neighbour";

/** An entry as a list shows it. All of its text is plain. */
export interface Entry {
  feed: string;
  /** Distinct within `feed`. */
  id: string;
  /** An entry with the fingerprint of an earlier one is that entry, whatever its `id`. */
  fingerprint: string;
  /** Empty in feeds that give entries no titles. */
  title: string;
  excerpt: string;
  url?: string;
  image?: string;
  authors: string[];
  /** Milliseconds since the epoch: when it was published, or else first fetched. */
  date: number;
  /** Of two versions of an entry, the one fetched later wins. */
  fetched: number;
  via: Via;
  /** The feed that it was published in, if it came by a topic or a search. */
  origin?: { title: string; address: string };
  /** Where its signed form is stored, for `Reader.answer`. */
  proof?: string;
}

/** A file that stays with its publisher, such as a podcast's audio. */
export interface Attachment {
  url: string;
  mimeType: string;
  /** Bytes. */
  size?: number;
  /** Seconds. */
  duration?: number;
}

/** An entry with its content. The relay sanitised `html`, and the page must do so again. */
export interface FullEntry extends Entry {
  html: string;
  attachments: Attachment[];
}

/** A new or changed entry, or the end of a subscription, which may have moved `to` another feed. */
export type Arrival =
  ({ kind: "entry" } & FullEntry) | { kind: "left"; feed: string; title: string; to?: string };

/** A peer with an open data channel to this one. */
export interface Neighbour {
  id: string;
  /** The ids of the feeds that both follow. */
  sharedFeeds: string[];
  bytesSent: number;
  bytesReceived: number;
  /** What this peer has contributed to the neighbour, in weighted deliveries that decay. */
  given: number;
  /** What the neighbour has contributed to this peer. */
  taken: number;
}

/** The state of the peer that this browser profile's tabs share. */
export interface Status {
  /** Whether the link to the relay is up. */
  connected: boolean;
  /** The address of that relay, while it is. */
  relay?: string;
  /** Whether the reader chose to contact no other reader. */
  relayOnly: boolean;
  /** Whether this browser offers WebRTC. */
  webrtc: boolean;
  relayBytesSent: number;
  relayBytesReceived: number;
  neighbours: Neighbour[];
  /** Why entries cannot be stored just now, as a sentence. */
  storageError?: string;
}

/** Whether the asker visits each peer itself, or each peer passes the query on. */
export type Method = "iterative" | "recursive";

/** What the peer tells the tab that runs it. After "nearby", read `nearby()` again. */
export type Discovery =
  | { kind: "asked"; search: string; text: string }
  | { kind: "hit"; search: string; entry: FullEntry; pass: string }
  | { kind: "ended"; search: string }
  | { kind: "nearby" };

export interface Nearby {
  /** The ids of the followed feeds that are listed. */
  listed: string[];
  /** The entries that have votes, best first. */
  popular: { feed: string; id: string; voters: number }[];
}

/** What to read again: `feeds()` and `arrivals()` after "library", `status()` after "status". */
export type Change = "library" | "status" | "discovery";

/** A `WebSocket`, or anything that fires "message" and "close" as one does. */
export interface Socket extends EventTarget {
  /** `bytes` is valid only during the call. */
  send(bytes: Uint8Array<ArrayBuffer>): void;
  close(): void;
}

/** Opens a link to one of the given relays, or to the `ws:` or `wss:` address of a cluster's member. */
export type Dial = (address: string) => Socket;

/** A new or changed entry of a feed that a `Visitor` follows. */
export type Arrived = { kind: "arrived"; entry: FullEntry };

/** A peer that lasts as long as its page and stores nothing, for a widget. */
export class Visitor {
  private constructor();
  /** It can follow feeds from the first "status" on. */
  static open(
    relay: string,
    onChange: (change: Change, news?: Discovery | Arrived) => void,
    dial?: Dial,
  ): Visitor;
  /** The entries in the feed's present document arrive first. */
  follow(address: string): void;
  status(): Status;
}

/** This tab's handle on the peer and the store. A failure rejects with an `Error` that a reader can be shown. */
export class Reader {
  private constructor();
  /**
   * Opens the store, and runs the peer for as long as no other tab does. Of several relays it uses
   * the first that answers. Without `dial`, each is a `ws:` or `wss:` address.
   */
  static open(
    relay: string | string[],
    onChange: (change: Change, discovery?: Discovery) => void,
    dial?: Dial,
  ): Promise<Reader>;
  /** Starts over with these relays. */
  setRelays(relays: string[]): void;
  /**
   * Follows a feed, given its address or its site's, and resolves to the feed's id once the relay
   * has read it. With no relay in reach it resolves at once, and `Feed.error` tells later.
   */
  subscribe(address: string): Promise<string>;
  /** Follows a feed without waiting for the relay, and tells whether it was new. */
  follow(address: string): Promise<boolean>;
  /** The id of the feed at `address`. It throws if that is no web address. */
  identify(address: string): string;
  unsubscribe(feed: string): Promise<void>;
  feeds(): Promise<Feed[]>;
  /** The oldest arrivals that have not been dismissed, each with its number. */
  arrivals(limit: number): Promise<[number, Arrival][]>;
  /** Forgets the arrivals up to and including this number. */
  dismiss(upto: number): Promise<void>;
  /** Drops the bundles from before this time, which are kept only to serve neighbours. */
  prune(before: number): Promise<void>;
  status(): Status;
  setRelayOnly(relayOnly: boolean): Promise<void>;
  /** Asks for all of a feed's past that neighbours or the relay hold. It comes as arrivals. */
  loadHistory(feed: string): Promise<void>;
  /** It is undefined unless this tab runs the peer. The methods below then do nothing. */
  nearby(): Nearby | undefined;
  /** Starts a search, and gives its name. Its hits are genuine, but may not match. */
  search(text: string, method?: Method): string | undefined;
  /** Answers an "asked" with the first `limit` of these entries whose bundles are still kept. */
  answer(search: string, proofs: string[], limit: number): Promise<void>;
  /** Recommends the entry `FEED/ID` as of a time or, with none, stops. */
  vote(entry: string, at: number | undefined): void;
}
