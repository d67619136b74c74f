// The second pane: a live list of entries, which grows as its end comes into sight.

import type { Entry, Feed } from "feedex-peer";
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { feedName } from "../format";
import { useLibrary } from "../live";
import { type EntryKey, entryHref, FEEDS_HREF, type List } from "../route";
import { EntryRow } from "./EntryRow";
import { Icon } from "./Icon";
import { Unsubscribe } from "./Unsubscribe";

const PAGE = 200;

interface Props {
  list: List;
  feeds: Map<string, Feed>;
  open: EntryKey | undefined;
}

export function EntryList({ list, feeds, open }: Props): JSX.Element {
  const [limit, setLimit] = useState(PAGE);
  const entries = useEntries(list, limit);
  const now = useNow();
  const feed = list.kind === "feed" ? feeds.get(list.feed) : undefined;
  const title = { all: "All entries", unread: "Unread", feed: feed ? feedName(feed) : "Feed" };

  return (
    <section class="pane entry-list" aria-label="Entries">
      <header class="bar">
        <a class="button back" href={FEEDS_HREF} aria-label="Feeds">
          <Icon name="back" />
        </a>
        <h1 class="bar-title" dir="auto">
          {title[list.kind]}
        </h1>
        {feed && <Unsubscribe feed={feed} />}
      </header>
      {feed?.error && (
        <p class="problem" role="alert">
          <Icon name="warning" />
          {feed.error}
        </p>
      )}
      <div class="scroller">
        {entries?.map((entry) => (
          <EntryRow
            key={keyOf(entry)}
            entry={entry}
            feed={feed ? undefined : feeds.get(entry.feed)}
            href={entryHref(list, entry)}
            open={open !== undefined && keyOf(open) === keyOf(entry)}
            now={now}
          />
        ))}
        {entries?.length === 0 && <p class="empty">{emptiness(list, feed)}</p>}
        {entries && entries.length >= limit && (
          <End key={limit} onSight={() => setLimit(limit + PAGE)} />
        )}
      </div>
    </section>
  );
}

function keyOf({ feed, id }: EntryKey): string {
  return `${feed}/${id}`;
}

function emptiness(list: List, feed: Feed | undefined): string {
  if (list.kind === "unread") return "You have read everything.";
  if (list.kind === "feed" && !feed) return "You do not follow this feed.";
  return "No entries yet. They appear here as they arrive.";
}

/** An entry that is read while the unread list is open keeps its place, so no row jumps away. */
function useEntries(list: List, limit: number): Entry[] | undefined {
  const shown = useRef<Entry[]>([]);
  return useLibrary(
    async (reader) => {
      if (list.kind === "all") return reader.entries({ limit });
      if (list.kind === "feed") return reader.entries({ feed: list.feed, limit });

      const unread = await reader.entries({ unreadOnly: true, limit });
      const fresh = new Map(unread.map((entry) => [keyOf(entry), entry]));
      const known = new Set(shown.current.map(keyOf));
      const kept = await Promise.all(
        shown.current.map(
          (entry) =>
            fresh.get(keyOf(entry)) ?? (entry.read ? entry : reader.entry(entry.feed, entry.id)),
        ),
      );
      shown.current = unread
        .filter((entry) => !known.has(keyOf(entry)))
        .concat(kept.filter((entry) => entry !== undefined))
        .sort((a, b) => b.date - a.date)
        .slice(0, limit);
      return shown.current;
    },
    [limit],
  );
}

/** The time, fresh enough for ages that are shown in minutes. */
function useNow(): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick((tick) => tick + 1), 30_000);
    return () => clearInterval(timer);
  }, []);
  return Date.now();
}

function End({ onSight }: { onSight: () => void }): JSX.Element {
  const marker = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!marker.current) return;
    const observer = new IntersectionObserver(
      (sightings) => sightings.some(({ isIntersecting }) => isIntersecting) && onSight(),
      { root: marker.current.parentElement, rootMargin: "100%" },
    );
    observer.observe(marker.current);
    return () => observer.disconnect();
  }, [onSight]);
  return <div ref={marker} />;
}
