// The first pane: every list that can be opened, with its unread count.

import type { Feed } from "feedex-peer";
import type { ComponentChildren, JSX } from "preact";
import { feedName } from "../format";
import logo from "../logo.svg";
import { type List, listHref, SUBSCRIBE_HREF } from "../route";
import { Icon } from "./Icon";
import { Monogram } from "./Monogram";

const alphabet = new Intl.Collator(undefined, { numeric: true });

interface Props {
  feeds: Feed[];
  unread: number;
  current: List | undefined;
}

export function FeedList({ feeds, unread, current }: Props): JSX.Element {
  const sorted = feeds.toSorted((a, b) => alphabet.compare(feedName(a), feedName(b)));
  return (
    <nav class="pane feed-list" aria-label="Feeds">
      <header class="bar">
        <img src={logo} alt="" width="24" height="24" />
        <span class="bar-title">FeedEx</span>
        <a class="button" href={SUBSCRIBE_HREF}>
          <Icon name="add" />
          Add feed
        </a>
      </header>
      <div class="scroller">
        <ul>
          <Item list={{ kind: "all" }} current={current} name="All entries">
            <Icon name="all" />
          </Item>
          <Item list={{ kind: "unread" }} current={current} name="Unread" unread={unread}>
            <Icon name="unread" />
          </Item>
        </ul>
        <h2>Feeds</h2>
        <ul>
          {sorted.map((feed) => (
            <Item
              key={feed.id}
              list={{ kind: "feed", feed: feed.id }}
              current={current}
              name={feedName(feed)}
              unread={feed.unread}
              error={feed.error}
            >
              <Monogram feed={feed} />
            </Item>
          ))}
        </ul>
      </div>
    </nav>
  );
}

interface ItemProps {
  list: List;
  current: List | undefined;
  name: string;
  unread?: number;
  error?: string;
  children: ComponentChildren;
}

function Item({ list, current, name, unread = 0, error, children }: ItemProps): JSX.Element {
  const href = listHref(list);
  return (
    <li>
      <a href={href} aria-current={current && listHref(current) === href ? "page" : undefined}>
        {children}
        <span class="feed-name" dir="auto">
          {name}
        </span>
        {unread > 0 && (
          <span class="count">
            {unread}
            <span class="unseen"> unread</span>
          </span>
        )}
        {error && <span class="feed-error">{error}</span>}
      </a>
    </li>
  );
}
