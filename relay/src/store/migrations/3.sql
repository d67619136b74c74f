-- Which feeds are listed, and why. Migration 2 is the index, in `relay/directory`.

-- A reason to list a feed. `kind` is 'operator', 'crawl', 'home' or 'cluster'.
CREATE TABLE grounds (
    kind TEXT NOT NULL,
    address TEXT NOT NULL,
    -- The feed that the address led to. NULL until it has been checked, and if the check said no.
    feed BLOB,
    checked INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (kind, address)
) STRICT, WITHOUT ROWID;

-- The feeds that have a ground, and have been read.
CREATE TABLE listings (
    feed BLOB PRIMARY KEY
) STRICT, WITHOUT ROWID;

-- What has yet to go into the index, in order. An empty `entry` stands for the feed's description.
CREATE TABLE unindexed (
    feed BLOB NOT NULL,
    entry BLOB NOT NULL
) STRICT;

CREATE TRIGGER listed_feed_is_indexed AFTER INSERT ON listings BEGIN
    INSERT INTO unindexed VALUES (new.feed, x'');
    INSERT INTO unindexed SELECT feed, id FROM entries WHERE feed = new.feed ORDER BY date;
END;

CREATE TRIGGER unlisted_feed_leaves_the_index AFTER DELETE ON listings BEGIN
    DELETE FROM unindexed WHERE feed = old.feed;
    DELETE FROM indexed_entries WHERE feed = old.feed;
    DELETE FROM indexed_feeds WHERE feed = old.feed;
END;

CREATE TRIGGER new_entry_is_indexed AFTER INSERT ON entries WHEN new.feed IN listings BEGIN
    INSERT INTO unindexed VALUES (new.feed, new.id);
END;

CREATE TRIGGER edited_entry_is_indexed AFTER UPDATE OF digest ON entries
WHEN new.digest != old.digest AND new.feed IN listings BEGIN
    INSERT INTO unindexed VALUES (new.feed, new.id);
END;

CREATE TRIGGER edited_description_is_indexed AFTER UPDATE OF digest ON descriptions
WHEN new.digest != old.digest AND new.feed IN listings BEGIN
    INSERT INTO unindexed VALUES (new.feed, x'');
END;

CREATE TRIGGER pruned_entry_leaves_the_index AFTER DELETE ON entries BEGIN
    DELETE FROM indexed_entries WHERE feed = old.feed AND entry = old.id;
END;

CREATE TRIGGER pruned_feed_is_unlisted AFTER DELETE ON descriptions BEGIN
    DELETE FROM listings WHERE feed = old.feed;
END;
