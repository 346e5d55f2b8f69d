-- The SQLite migration of the same name explains each column.

CREATE TABLE deferred_links (
    site BIGINT PRIMARY KEY,
    found_at BIGINT NOT NULL,
    links BYTEA NOT NULL
);
