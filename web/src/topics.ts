// A topic is a feed that the relay makes of the listed entries that match a query.

const PREFIX = "https://topic@feedex.invalid/?";
const ATOM = new URL("api/v1/topic?", location.href).href;

export function topicAddress(query: string): string {
  return PREFIX + new URLSearchParams({ q: query.trim().replace(/\s+/g, " ") });
}

export function isTopic(address: string): boolean {
  return address.startsWith(PREFIX);
}

/** Where another reader can follow the feed at `address`. For a topic, that is its Atom address. */
export function publicAddress(address: string): string {
  return isTopic(address) ? ATOM + address.slice(PREFIX.length) : address;
}

/** The reverse, for a topic of this relay. */
export function ownAddress(address: string): string {
  if (!address.startsWith(ATOM)) return address;
  return topicAddress(new URL(address).searchParams.get("q") ?? "");
}
