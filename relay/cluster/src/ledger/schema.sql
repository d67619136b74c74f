-- Format 1, in the SQL that SQLite and PostgreSQL share. Records are JSON.

CREATE TABLE IF NOT EXISTS feedex_cluster (
    id BIGINT PRIMARY KEY CHECK (id = 1),
    format BIGINT NOT NULL,
    -- Of the latest manager. No earlier one can commit.
    epoch BIGINT NOT NULL,
    -- The longest, in milliseconds, that a lease may outlast that manager.
    term BIGINT NOT NULL,
    -- The last number given to a ticket, a change of a page or an archive.
    counter BIGINT NOT NULL,
    invitation TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS feedex_members (
    id TEXT PRIMARY KEY,
    profile TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS feedex_hosts (
    name TEXT PRIMARY KEY,
    record TEXT NOT NULL
);

-- Every robot's frontier. Of two copies of a page, the lesser depth and the later visit are kept.
CREATE TABLE IF NOT EXISTS feedex_pages (
    url TEXT PRIMARY KEY,
    host TEXT NOT NULL,
    depth BIGINT NOT NULL,
    -- Milliseconds since the Unix epoch, or 0.
    visited BIGINT NOT NULL,
    visit TEXT NOT NULL,
    changed BIGINT NOT NULL
);

CREATE INDEX IF NOT EXISTS feedex_pages_by_change ON feedex_pages (host, changed);

CREATE TABLE IF NOT EXISTS feedex_feeds (
    url TEXT PRIMARY KEY,
    found_on TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS feedex_archives (
    number BIGINT PRIMARY KEY,
    robot TEXT NOT NULL,
    name TEXT NOT NULL,
    record TEXT NOT NULL,
    UNIQUE (robot, name)
);
