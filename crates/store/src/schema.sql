-- One row. The log ends at `position`; the files are free of everything removed up to epoch `swept`.
CREATE TABLE state (
    position INTEGER NOT NULL,
    scrubbed INTEGER NOT NULL,
    epoch    INTEGER NOT NULL,
    swept    INTEGER NOT NULL,
    hash_key BLOB NOT NULL
) STRICT;

-- Runs of encoded events. `padding` is one page of zeros. It keeps the events out of the B-tree's own pages, where
-- rebalancing can leave stale copies that `secure_delete` never overwrites.
CREATE TABLE block (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    padding BLOB NOT NULL,
    events  BLOB NOT NULL
) STRICT;

-- The order of the blocks. `import` is 0 for those in the log, and otherwise names the unfinished import.
CREATE TABLE entry (
    import    INTEGER NOT NULL,
    position  INTEGER NOT NULL,
    block     INTEGER NOT NULL,
    size      INTEGER NOT NULL,
    checksum  INTEGER NOT NULL,
    earliest  INTEGER NOT NULL,
    latest    INTEGER NOT NULL,
    stored_at INTEGER NOT NULL,
    unsettled INTEGER NOT NULL, -- holds a delete, a forget, or something that one of them erases
    PRIMARY KEY (import, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX unsettled_entry ON entry (import, position) WHERE unsettled;

-- Keyed hashes of the ids of deleted posts and forgotten users.
CREATE TABLE erased (
    id   INTEGER PRIMARY KEY,
    hash BLOB NOT NULL
) STRICT;

-- Sources' cursors, access tokens and the like. `owner` and `subject` are hashes as in `erased`.
CREATE TABLE record (
    space   TEXT NOT NULL,
    key     TEXT NOT NULL,
    value   TEXT NOT NULL,
    owner   BLOB,
    subject BLOB,
    dated   INTEGER,
    PRIMARY KEY (space, key)
) STRICT, WITHOUT ROWID;

-- At most one row: what the snapshot file should hold.
CREATE TABLE snapshot (
    version  TEXT NOT NULL,
    position INTEGER NOT NULL,
    epoch    INTEGER NOT NULL,
    checksum INTEGER NOT NULL
) STRICT;

-- At most one row: the published model.
CREATE TABLE model (
    serial   INTEGER PRIMARY KEY AUTOINCREMENT,
    checksum INTEGER NOT NULL,
    bytes    BLOB NOT NULL
) STRICT;
