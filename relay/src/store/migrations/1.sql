-- Times are milliseconds since the Unix epoch.

CREATE TABLE keys (
    name TEXT PRIMARY KEY,
    seed BLOB NOT NULL
) STRICT;

-- The feeds that have been read at least once.
CREATE TABLE feeds (
    id BLOB PRIMARY KEY,
    address TEXT NOT NULL,
    -- Whether it is being polled, and so is taken up again after a restart.
    followed INTEGER NOT NULL,
    -- When a tab or a request last wanted it.
    wanted_at INTEGER NOT NULL,
    fetched_at INTEGER NOT NULL,
    -- The policy's choice of the time to the next fetch.
    interval INTEGER NOT NULL,
    -- Of the last fetch, if it had an answer. 410 stops the polling.
    http_status INTEGER,
    -- Why the last fetch failed, and how many have in a row.
    error TEXT,
    failures INTEGER NOT NULL,
    -- What the publisher has asked by Retry-After, by Cache-Control or Expires, and by ttl.
    not_before INTEGER NOT NULL,
    max_age INTEGER NOT NULL,
    ttl INTEGER NOT NULL,
    -- The shortest interval that a reader has asked for.
    wish INTEGER,
    wish_until INTEGER,
    etag BLOB,
    last_modified BLOB,
    -- Of the last body, for publishers that send no validators.
    digest BLOB,
    moved_to TEXT,
    -- The WebSub subscription.
    hub TEXT,
    topic TEXT,
    lease_seed BLOB,
    lease_expires INTEGER,
    lease_renew_at INTEGER
) STRICT;

CREATE TABLE bundles (
    feed BLOB NOT NULL,
    signer BLOB NOT NULL,
    number INTEGER NOT NULL,
    previous INTEGER NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (feed, signer, number)
) STRICT;

-- Where the latest version of each entry is. Its text is kept once, sealed in its bundle.
CREATE TABLE entries (
    feed BLOB NOT NULL,
    id BLOB NOT NULL,
    fingerprint BLOB NOT NULL,
    digest BLOB NOT NULL,
    date INTEGER NOT NULL,
    fetched INTEGER NOT NULL,
    signer BLOB NOT NULL,
    number INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    -- Whether it was in the publisher's document at the last fetch.
    current INTEGER NOT NULL,
    -- Its digest when this relay last fetched it. Another relay may be served another version.
    seen BLOB,
    -- When a fetch first found it gone from the document.
    left_at INTEGER,
    PRIMARY KEY (feed, id)
) STRICT, WITHOUT ROWID;

CREATE INDEX entries_by_fingerprint ON entries (feed, fingerprint);
CREATE INDEX entries_by_date ON entries (feed, date);
CREATE INDEX current_entries ON entries (feed, signer, number) WHERE current;

-- Likewise for each feed's description.
CREATE TABLE descriptions (
    feed BLOB PRIMARY KEY,
    digest BLOB NOT NULL,
    fetched INTEGER NOT NULL,
    signer BLOB NOT NULL,
    number INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    seen BLOB
) STRICT, WITHOUT ROWID;

-- The full text of the entries for which a reader has asked.
CREATE TABLE articles (
    feed BLOB NOT NULL,
    entry BLOB NOT NULL,
    -- The entry's link at the time. The article is void once that changes.
    url TEXT NOT NULL,
    html TEXT NOT NULL,
    PRIMARY KEY (feed, entry)
) STRICT;

CREATE TRIGGER article_goes_with_its_entry AFTER DELETE ON entries BEGIN
    DELETE FROM articles WHERE feed = old.feed AND entry = old.id;
END;

CREATE TABLE icons (
    feed BLOB PRIMARY KEY,
    -- When to look again.
    expires INTEGER NOT NULL,
    -- NULL if none was found.
    bytes BLOB
) STRICT;
