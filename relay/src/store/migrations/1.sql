-- Times are milliseconds since the Unix epoch.

CREATE TABLE keys (
    name TEXT PRIMARY KEY,
    seed BLOB NOT NULL
) STRICT;

-- The feeds that have been read at least once.
CREATE TABLE feeds (
    id BLOB PRIMARY KEY,
    address TEXT NOT NULL,
    wanted_at INTEGER NOT NULL,
    fetched_at INTEGER NOT NULL,
    interval INTEGER NOT NULL,
    -- Why the last fetch failed.
    error TEXT,
    etag BLOB,
    last_modified BLOB,
    -- Of the last body, for publishers that send no validators.
    digest BLOB,
    moved_to TEXT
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
