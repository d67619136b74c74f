// One entry in a list.

import type { Entry, Feed } from "feedex-peer";
import type { JSX } from "preact";
import { age, entryName, feedName, fullDate } from "../format";
import { useReader } from "../live";
import { Via } from "./Via";

interface Props {
  entry: Entry;
  /** Given where the list holds several feeds. */
  feed: Feed | undefined;
  href: string;
  open: boolean;
  now: number;
}

export function EntryRow({ entry, feed, href, open, now }: Props): JSX.Element {
  const live = useReader();
  const toggle = entry.read ? "Mark unread" : "Mark read";
  return (
    <article class="entry-row" data-read={entry.read} data-open={open}>
      <h2 dir="auto" data-untitled={!entry.title}>
        <a href={href} aria-current={open ? "page" : undefined}>
          {entryName(entry)}
        </a>
      </h2>
      {entry.title && entry.excerpt && (
        <p class="excerpt" dir="auto">
          {entry.excerpt}
        </p>
      )}
      <p class="details">
        {feed && (
          <span class="source" dir="auto">
            {feedName(feed)}
          </span>
        )}
        <time dateTime={new Date(entry.date).toISOString()} title={fullDate(entry.date)}>
          {age(entry.date, now)}
        </time>
        <Via entry={entry} />
      </p>
      <button
        type="button"
        class="read-dot"
        aria-label={toggle}
        title={toggle}
        onClick={() => live.attempt((reader) => reader.markRead(entry.feed, entry.id, !entry.read))}
      />
    </article>
  );
}
