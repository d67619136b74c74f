// The third pane: the open entry. Opening it marks it read.

import type { Feed, FullEntry } from "feedex-peer";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { feedName, fullDate } from "../format";
import { useLibrary, useReader } from "../live";
import { type EntryKey, type List, listHref } from "../route";
import { sanitise, webAddress } from "../sanitise";
import { Attachments } from "./Attachments";
import { Icon } from "./Icon";
import { Monogram } from "./Monogram";
import { Via } from "./Via";

interface Props {
  entryKey: EntryKey;
  feed: Feed | undefined;
  list: List;
}

export function EntryPane({ entryKey: { feed: feedId, id }, feed, list }: Props): JSX.Element {
  const live = useReader();
  const entry = useLibrary(async (reader) => (await reader.entry(feedId, id)) ?? null, []);
  const markRead = (read: boolean): Promise<void> =>
    live.attempt((reader) => reader.markRead(feedId, id, read));
  // Only as it first shows, or "Mark unread" would be undone at once.
  useEffect(() => {
    if (entry && !entry.read) markRead(true);
  }, [Boolean(entry)]);

  const original = webAddress(entry?.url);
  return (
    <section class="pane entry-pane" aria-label="Entry">
      <header class="bar">
        <a class="button back" href={listHref(list)} aria-label="Entries">
          <Icon name="back" />
        </a>
        <span class="bar-title" />
        {entry && (
          <button type="button" class="button" onClick={() => markRead(!entry.read)}>
            <Icon name="unread" />
            {entry.read ? "Mark unread" : "Mark read"}
          </button>
        )}
        {original && (
          <a class="button" href={original} target="_blank" rel="noopener noreferrer">
            <Icon name="outward" />
            Open original
          </a>
        )}
      </header>
      <div class="scroller">
        {entry && <Story entry={entry} feed={feed} />}
        {entry === null && <p class="empty">This entry is not stored in this browser.</p>}
      </div>
    </section>
  );
}

function Story({ entry, feed }: { entry: FullEntry; feed: Feed | undefined }): JSX.Element {
  const content = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => content.current?.replaceChildren(sanitise(entry.html)), [entry.html]);
  return (
    <div class="story">
      <header>
        {feed && (
          <a class="story-feed" href={listHref({ kind: "feed", feed: feed.id })}>
            <Monogram feed={feed} />
            <bdi>{feedName(feed)}</bdi>
          </a>
        )}
        {entry.title && (
          <h1 dir="auto" lang={feed?.language}>
            {entry.title}
          </h1>
        )}
        <p class="details">
          {entry.authors.length > 0 && <bdi>{entry.authors.join(", ")}</bdi>}
          <time dateTime={new Date(entry.date).toISOString()}>{fullDate(entry.date)}</time>
          <Via entry={entry} />
        </p>
      </header>
      <Attachments attachments={entry.attachments} />
      <div ref={content} class="prose" dir="auto" lang={feed?.language} />
    </div>
  );
}
