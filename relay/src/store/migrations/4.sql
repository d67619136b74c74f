-- Invitations and widgets' tokens. A token itself is shown once, and is not stored.
CREATE TABLE tokens (
    digest BLOB PRIMARY KEY,
    name TEXT NOT NULL,
    -- A JSON list of the addresses that a widget may read. NULL for an invitation.
    feeds TEXT,
    created INTEGER NOT NULL,
    -- The row stays, so that restoring an older backup does not bring the token back.
    revoked INTEGER NOT NULL DEFAULT FALSE
) STRICT, WITHOUT ROWID;

-- What one start leaves for the next, and for commands. `store/keys.rs` names the rows.
CREATE TABLE notes (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;

-- When `feedex replace-key` replaced this key. An older backup's is then not taken.
ALTER TABLE keys ADD COLUMN replaced INTEGER;
