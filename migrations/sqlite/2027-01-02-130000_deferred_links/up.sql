-- Links that were found while the writer was behind, and are not yet rows of `pages`.
CREATE TABLE deferred_links (
    site INTEGER PRIMARY KEY,
    found_at BIGINT NOT NULL,
    links BLOB NOT NULL                         -- zstd over JSON, in the order in which they were found
);
