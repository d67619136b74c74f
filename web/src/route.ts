// Every view has an address in the fragment, so Back works and the relay never learns what is read.
//
//   #/   #/unread   #/feed/FEED    a list, which /entry/FEED/ID may follow
//   #/feeds                        the feeds, on a screen too narrow to show them beside a list
//   #/network                      this browser's links to the relay and its neighbours
//   #/subscribe                    the form, which ?subscribe=URL opens with an address filled in

import { useLayoutEffect, useState } from "preact/hooks";

export type List = { kind: "all" } | { kind: "unread" } | { kind: "feed"; feed: string };

export interface EntryKey {
  feed: string;
  id: string;
}

export type Route =
  | { view: "feeds" }
  | { view: "network" }
  | { view: "subscribe"; offered?: string }
  | { view: "list"; list: List; entry?: EntryKey };

export const FEEDS_HREF = "#/feeds";
export const NETWORK_HREF = "#/network";
export const SUBSCRIBE_HREF = "#/subscribe";

export function listHref(list: List): string {
  return href(listPath(list));
}

export function entryHref(list: List, entry: EntryKey): string {
  return href([...listPath(list), "entry", entry.feed, entry.id]);
}

/** Goes to `href` in place of the present view, for when that view is not worth returning to. */
export function replaceRoute(href: string): void {
  history.replaceState(null, "", location.pathname + href);
  dispatchEvent(new Event("hashchange"));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useLayoutEffect(() => {
    const update = (): void => {
      // A link followed away from an offer keeps the query, and with it a feed's address.
      if (location.search && location.hash) {
        history.replaceState(null, "", location.pathname + location.hash);
      }
      setRoute(currentRoute());
    };
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}

function listPath(list: List): string[] {
  if (list.kind === "feed") return ["feed", list.feed];
  return list.kind === "unread" ? ["unread"] : [];
}

function href(path: string[]): string {
  return `#/${path.map(encodeURIComponent).join("/")}`;
}

function currentRoute(): Route {
  const offered = new URLSearchParams(location.search).get("subscribe");
  if (offered !== null && !location.hash.startsWith("#/")) return { view: "subscribe", offered };

  const path = currentPath();
  const [first, feed] = path;
  if (first === "feeds" || first === "network" || first === "subscribe") return { view: first };
  const list: List =
    first === "feed" && feed
      ? { kind: "feed", feed }
      : { kind: first === "unread" ? "unread" : "all" };
  const [marker, entryFeed, id] = path.slice(listPath(list).length);
  const entry = marker === "entry" && entryFeed && id ? { feed: entryFeed, id } : undefined;
  return { view: "list", list, entry };
}

function currentPath(): string[] {
  try {
    return location.hash.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return [];
  }
}
