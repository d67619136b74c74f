-- The words of listed feeds and their entries. The text itself stays in the bundles.

-- An id is greater than that of every entry that was indexed before.
CREATE TABLE indexed_entries (
    id INTEGER PRIMARY KEY,
    feed BLOB NOT NULL,
    entry BLOB NOT NULL,
    UNIQUE (feed, entry)
) STRICT;

CREATE TABLE indexed_feeds (
    id INTEGER PRIMARY KEY,
    feed BLOB NOT NULL UNIQUE
) STRICT;

-- The text is already tokens, and `ascii` splits it only at the spaces.
CREATE VIRTUAL TABLE entry_words USING fts5 (
    title, text, content = '', contentless_delete = 1, tokenize = ascii
);

CREATE VIRTUAL TABLE feed_words USING fts5 (
    title, text, content = '', contentless_delete = 1, tokenize = ascii
);

CREATE TRIGGER words_go_with_their_entry AFTER DELETE ON indexed_entries BEGIN
    DELETE FROM entry_words WHERE rowid = old.id;
END;

CREATE TRIGGER words_go_with_their_feed AFTER DELETE ON indexed_feeds BEGIN
    DELETE FROM feed_words WHERE rowid = old.id;
END;
