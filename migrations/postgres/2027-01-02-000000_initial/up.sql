-- The SQLite migration of the same name explains each column.

CREATE TABLE sites (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL,
    domain BIGINT NOT NULL,
    listing SMALLINT NOT NULL,
    brought_by BIGINT,
    paused BOOLEAN NOT NULL DEFAULT FALSE,
    slow BIGINT NOT NULL DEFAULT 0,
    suspensions SMALLINT NOT NULL DEFAULT 0,
    suspended_until BIGINT NOT NULL DEFAULT 0,
    cause SMALLINT,
    known INTEGER NOT NULL DEFAULT 0,
    linkers INTEGER NOT NULL DEFAULT 0,
    traps TEXT,
    recipe INTEGER NOT NULL DEFAULT 0,
    yield_dropped_at BIGINT,
    plan TEXT,
    wake_at BIGINT NOT NULL,
    holder BIGINT,
    stirred BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX sites_by_holder ON sites (holder, wake_at);
CREATE INDEX sites_stirred ON sites (holder) WHERE stirred;
CREATE INDEX sites_brought ON sites (brought_by) WHERE brought_by IS NOT NULL;
CREATE INDEX sites_by_domain ON sites (domain);

CREATE TABLE paces (
    site BIGINT PRIMARY KEY,
    last_request BIGINT,
    last_end BIGINT NOT NULL,
    retry_at BIGINT NOT NULL,
    doublings SMALLINT NOT NULL,
    reply_time BIGINT NOT NULL,
    day_end BIGINT NOT NULL,
    requests INTEGER NOT NULL,
    first_reads INTEGER NOT NULL,
    refusals SMALLINT NOT NULL,
    errors BIGINT NOT NULL,
    recent SMALLINT NOT NULL
);

CREATE TABLE requests (
    id BIGINT PRIMARY KEY,
    site BIGINT NOT NULL,
    previous BIGINT,
    url TEXT NOT NULL,
    purpose SMALLINT NOT NULL,
    started_at BIGINT NOT NULL,
    ended_at BIGINT,
    status SMALLINT,
    outcome SMALLINT,
    bytes INTEGER NOT NULL,
    retry_after BIGINT,
    worker TEXT NOT NULL,
    robots BIGINT,
    policy BIGINT NOT NULL,
    forced BOOLEAN NOT NULL
);

CREATE TABLE request_totals (
    site BIGINT NOT NULL,
    day BIGINT NOT NULL,
    requests BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    PRIMARY KEY (site, day)
);

CREATE TABLE pages (
    site BIGINT NOT NULL,
    key BIGINT NOT NULL,
    url TEXT NOT NULL,
    purpose SMALLINT NOT NULL,
    rank SMALLINT NOT NULL,
    due BIGINT NOT NULL,
    bar SMALLINT,
    depth SMALLINT NOT NULL,
    hops SMALLINT NOT NULL,
    parent BIGINT,
    leads BOOLEAN NOT NULL DEFAULT FALSE,
    tried_at BIGINT,
    outcome SMALLINT,
    misses SMALLINT NOT NULL DEFAULT 0,
    note TEXT,
    checked_at BIGINT,
    etag TEXT,
    last_modified TEXT,
    recipe INTEGER,
    digest BIGINT,
    facts INTEGER,
    event_ends BIGINT,
    captured_at BIGINT,
    payload BIGINT,
    history BYTEA,
    PRIMARY KEY (site, key)
);
CREATE INDEX pages_in_order ON pages (site, rank, due);

CREATE TABLE origins (
    site BIGINT NOT NULL,
    base TEXT NOT NULL,
    robots BIGINT,
    read_at BIGINT NOT NULL,
    failure SMALLINT,
    retry_at BIGINT NOT NULL,
    PRIMARY KEY (site, base)
);

CREATE TABLE evidence (
    site BIGINT NOT NULL,
    url TEXT NOT NULL,
    version BIGINT NOT NULL,
    first_seen BIGINT NOT NULL,
    last_seen BIGINT NOT NULL,
    PRIMARY KEY (site, url, version)
);

CREATE TABLE bodies (
    version BIGINT PRIMARY KEY,
    body BYTEA NOT NULL
);

CREATE TABLE texts (
    site BIGINT NOT NULL,
    page BIGINT NOT NULL,
    digest BIGINT NOT NULL,
    folded BOOLEAN NOT NULL,
    canonical BIGINT,
    expires_at BIGINT,
    article BYTEA NOT NULL,
    PRIMARY KEY (site, page)
);
CREATE INDEX texts_by_digest ON texts (site, digest, folded);
CREATE INDEX texts_by_canonical ON texts (site, canonical) WHERE canonical IS NOT NULL;
CREATE INDEX texts_expiring ON texts (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE sightings (
    site BIGINT NOT NULL,
    page BIGINT NOT NULL,
    fact BIGINT NOT NULL,
    url TEXT NOT NULL,
    data TEXT NOT NULL,
    crowd INTEGER NOT NULL,
    by_url BIGINT,
    by_sku BIGINT,
    doubt SMALLINT NOT NULL,
    last_seen BIGINT,
    PRIMARY KEY (site, page, fact)
);
CREATE INDEX sightings_by_fact ON sightings (site, fact, doubt, crowd, page);
CREATE INDEX sightings_in_doubt ON sightings (site, doubt) WHERE doubt > 0;

CREATE TABLE facts (
    id BIGINT PRIMARY KEY,
    site BIGINT NOT NULL,
    page BIGINT NOT NULL,
    url TEXT NOT NULL,
    data TEXT NOT NULL,
    last_seen BIGINT
);
CREATE INDEX facts_by_site ON facts (site);

CREATE TABLE prices (
    id BIGSERIAL PRIMARY KEY,
    site BIGINT NOT NULL,
    fact BIGINT NOT NULL,
    url TEXT NOT NULL,
    price TEXT,
    currency TEXT,
    availability TEXT,
    seen_at BIGINT NOT NULL
);
CREATE INDEX prices_by_fact ON prices (site, fact, id);

CREATE TABLE changes (
    id BIGINT PRIMARY KEY,
    at BIGINT NOT NULL,
    site BIGINT NOT NULL,
    subject SMALLINT NOT NULL,
    key BIGINT NOT NULL,
    change SMALLINT NOT NULL,
    url TEXT
);

CREATE TABLE site_links (
    site BIGINT NOT NULL,
    from_domain BIGINT NOT NULL,
    PRIMARY KEY (site, from_domain)
);

CREATE TABLE opt_outs (
    domain TEXT PRIMARY KEY,
    since BIGINT NOT NULL
);

CREATE TABLE takedowns (
    site BIGINT NOT NULL,
    hash BIGINT NOT NULL,
    PRIMARY KEY (site, hash)
);

CREATE TABLE decisions (
    id BIGSERIAL PRIMARY KEY,
    at BIGINT NOT NULL,
    action TEXT NOT NULL,
    site TEXT NOT NULL,
    detail TEXT,
    who TEXT NOT NULL,
    reason TEXT
);

CREATE TABLE inbox (
    id BIGSERIAL PRIMARY KEY,
    at BIGINT NOT NULL,
    kind TEXT NOT NULL,
    site TEXT NOT NULL,
    url TEXT,
    email TEXT,
    message TEXT,
    stops BOOLEAN NOT NULL,
    verdict TEXT
);
CREATE INDEX inbox_by_site ON inbox (site);

CREATE TABLE policies (
    version BIGINT PRIMARY KEY,
    json TEXT NOT NULL,
    first_used BIGINT NOT NULL
);

CREATE TABLE workers (
    id BIGINT PRIMARY KEY,
    slot SMALLINT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    address TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE crawl (
    id BIGINT PRIMARY KEY,
    hash_key BYTEA NOT NULL,
    policy BIGINT NOT NULL,
    discovered BIGINT NOT NULL,
    last_change BIGINT NOT NULL,
    expired_change BIGINT NOT NULL
);
