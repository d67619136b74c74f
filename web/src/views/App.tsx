// Lays out the panes for the present route. The stylesheet decides how many of them fit.

import type { Feed } from "feedex-peer";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { useLibrary } from "../live";
import { type List, listHref, type Route, useRoute } from "../route";
import { EntryList } from "./EntryList";
import { EntryPane } from "./EntryPane";
import { FeedList } from "./FeedList";
import { Network } from "./Network";
import { Notices } from "./Notices";
import { StatusBar } from "./StatusBar";
import { Subscribe } from "./Subscribe";

export function App(): JSX.Element {
  const asked = useRoute();
  const feeds = useLibrary((reader) => reader.feeds(), []);
  const unread = feeds?.reduce((sum, feed) => sum + feed.unread, 0) ?? 0;
  useEffect(() => {
    document.title = unread > 0 ? `(${unread}) FeedEx` : "FeedEx";
  }, [unread]);

  if (!feeds) return <Notices />;
  const first = feeds.length === 0;
  const route: Route =
    first && (asked.view === "list" || asked.view === "feeds") ? { view: "subscribe" } : asked;
  const entry = route.view === "list" ? route.entry : undefined;
  const list: List = route.view === "list" ? route.list : { kind: "all" };
  const byId = new Map<string, Feed>(feeds.map((feed) => [feed.id, feed]));

  return (
    <div class="app" data-view={first ? "welcome" : entry ? "entry" : route.view}>
      <Notices />
      {!first && (
        <FeedList
          feeds={feeds}
          unread={unread}
          current={route.view === "list" || route.view === "feeds" ? list : undefined}
        />
      )}
      <main>
        {route.view === "subscribe" ? (
          <Subscribe offered={route.offered} first={first} />
        ) : route.view === "network" ? (
          <Network feeds={byId} />
        ) : (
          <>
            <EntryList key={listHref(list)} list={list} feeds={byId} open={entry} />
            {entry ? (
              <EntryPane
                key={`${entry.feed}/${entry.id}`}
                entryKey={entry}
                feed={byId.get(entry.feed)}
                list={list}
              />
            ) : (
              <div class="pane entry-pane">
                <p class="empty">Choose an entry to read it here.</p>
              </div>
            )}
          </>
        )}
      </main>
      <StatusBar onNetworkPage={route.view === "network"} />
    </div>
  );
}
