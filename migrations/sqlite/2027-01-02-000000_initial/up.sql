-- Times are microseconds since 1970, and the start of the year 9999 stands for never.
-- `site`, `page` and `version` keys are hashes of a name, a URL and a body. SMALLINT codes are listed with their
-- enums in src/conduct.

CREATE TABLE sites (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    domain BIGINT NOT NULL,                     -- a hash of the registrable domain
    listing SMALLINT NOT NULL,
    brought_by BIGINT,                          -- the site whose seed or robots.txt led here, if one did
    paused BOOLEAN NOT NULL DEFAULT FALSE,
    slow BIGINT NOT NULL DEFAULT 0,             -- an operator's delay, in microseconds
    suspensions SMALLINT NOT NULL DEFAULT 0,
    suspended_until BIGINT NOT NULL DEFAULT 0,  -- never: closed
    cause SMALLINT,                             -- of the latest suspension
    known INTEGER NOT NULL DEFAULT 0,           -- rows in `pages`
    linkers INTEGER NOT NULL DEFAULT 0,         -- rows in `site_links`
    traps TEXT,                                 -- JSON: shapes of URL, each with its run of fruitless reads
    recipe INTEGER NOT NULL DEFAULT 0,          -- the settings under which its pages were last barred
    yield_dropped_at BIGINT,                    -- NULL unless its pages have stopped giving facts
    plan TEXT,                                  -- JSON: how adaptive revisits spend its budget today
    wake_at BIGINT NOT NULL,                    -- it has no work before this
    holder BIGINT,                              -- the worker that runs it; NULL when it is idle
    stirred BOOLEAN NOT NULL DEFAULT FALSE      -- changed since its holder read it
);
CREATE INDEX sites_by_holder ON sites (holder, wake_at);
CREATE INDEX sites_stirred ON sites (holder) WHERE stirred;
CREATE INDEX sites_brought ON sites (brought_by) WHERE brought_by IS NOT NULL;
CREATE INDEX sites_by_domain ON sites (domain);

-- What changes with every request, apart from `sites` so that a commit touches little.
CREATE TABLE paces (
    site INTEGER PRIMARY KEY,
    last_request BIGINT,
    last_end BIGINT NOT NULL,
    retry_at BIGINT NOT NULL,
    doublings SMALLINT NOT NULL,
    reply_time BIGINT NOT NULL,
    day_end BIGINT NOT NULL,
    requests INTEGER NOT NULL,
    first_reads INTEGER NOT NULL,
    refusals SMALLINT NOT NULL,
    errors BIGINT NOT NULL,                     -- a bit for each recent request
    recent SMALLINT NOT NULL
);

-- The ledger. A row is written before its request leaves. It has no index, which would cost a page of disk for
-- each site in each commit: `previous` chains a site's rows back from paces.last_request.
CREATE TABLE requests (
    id INTEGER PRIMARY KEY,                     -- the time of the intent, times 1024, plus the worker's slot
    site BIGINT NOT NULL,
    previous BIGINT,
    url TEXT NOT NULL,                          -- "hidden:" and a keyed hash, for a search or a takedown
    purpose SMALLINT NOT NULL,
    started_at BIGINT NOT NULL,
    ended_at BIGINT,                            -- NULL: in flight, or the process was killed
    status SMALLINT,                            -- NULL: no status came
    outcome SMALLINT,
    bytes INTEGER NOT NULL,
    retry_after BIGINT,                         -- the wait that the reply asked for, in microseconds
    worker TEXT NOT NULL,
    robots BIGINT,                              -- the version that allowed it; 0: no such file; NULL: none applies
    policy BIGINT NOT NULL,
    forced BOOLEAN NOT NULL                     -- sent outside the window, by --now
);

-- What is left of the ledger once its rows have expired.
CREATE TABLE request_totals (
    site BIGINT NOT NULL,
    day BIGINT NOT NULL,                        -- midnight UTC
    requests BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    PRIMARY KEY (site, day)
) WITHOUT ROWID;

CREATE TABLE pages (
    site BIGINT NOT NULL,
    key BIGINT NOT NULL,
    url TEXT NOT NULL,
    purpose SMALLINT NOT NULL,
    rank SMALLINT NOT NULL,
    due BIGINT NOT NULL,
    bar SMALLINT,                               -- why it is not asked for
    depth SMALLINT NOT NULL,
    hops SMALLINT NOT NULL,
    parent BIGINT,
    leads BOOLEAN NOT NULL DEFAULT FALSE,
    tried_at BIGINT,
    outcome SMALLINT,
    misses SMALLINT NOT NULL DEFAULT 0,
    note TEXT,
    checked_at BIGINT,                          -- NULL unless the page is live; so are the next eight
    etag TEXT,
    last_modified TEXT,
    recipe INTEGER,
    digest BIGINT,
    facts INTEGER,
    event_ends BIGINT,
    captured_at BIGINT,                         -- when its body was last written to a WARC file
    payload BIGINT,                             -- a hash of that body
    history BLOB,                               -- what adaptive revisits have learnt
    PRIMARY KEY (site, key)
) WITHOUT ROWID;
CREATE INDEX pages_in_order ON pages (site, rank, due);

CREATE TABLE origins (
    site BIGINT NOT NULL,
    base TEXT NOT NULL,
    robots BIGINT,                              -- the latest version read; 0: no such file; NULL: never read
    read_at BIGINT NOT NULL,
    failure SMALLINT,                           -- the outcome of the latest try, if it gave no copy
    retry_at BIGINT NOT NULL,
    PRIMARY KEY (site, base)
) WITHOUT ROWID;

-- Each version of a robots.txt or of a site's terms, and when it was seen.
CREATE TABLE evidence (
    site BIGINT NOT NULL,
    url TEXT NOT NULL,
    version BIGINT NOT NULL,
    first_seen BIGINT NOT NULL,
    last_seen BIGINT NOT NULL,
    PRIMARY KEY (site, url, version)
) WITHOUT ROWID;

CREATE TABLE bodies (
    version INTEGER PRIMARY KEY,
    body BLOB NOT NULL
);

CREATE TABLE texts (
    site BIGINT NOT NULL,
    page BIGINT NOT NULL,
    digest BIGINT NOT NULL,                     -- of the text alone
    folded BOOLEAN NOT NULL,                    -- another page of the site stands for this text
    canonical BIGINT,                           -- the other page that it names as its original
    expires_at BIGINT,                          -- unavailable_after
    article BLOB NOT NULL,                      -- zstd over JSON: title, language, text and the rest
    PRIMARY KEY (site, page)
);
CREATE INDEX texts_by_digest ON texts (site, digest, folded);
CREATE INDEX texts_by_canonical ON texts (site, canonical) WHERE canonical IS NOT NULL;
CREATE INDEX texts_expiring ON texts (expires_at) WHERE expires_at IS NOT NULL;

-- A fact as one page shows it.
CREATE TABLE sightings (
    site BIGINT NOT NULL,
    page BIGINT NOT NULL,
    fact BIGINT NOT NULL,
    url TEXT NOT NULL,
    data TEXT NOT NULL,                         -- JSON: the fields that are kept
    crowd INTEGER NOT NULL,                     -- the fewer facts on the page, the more it is the fact's own
    by_url BIGINT,                              -- the id that a list gives this product if it shows no code
    by_sku BIGINT,                              -- the same, if it shows only the SKU
    doubt SMALLINT NOT NULL,                    -- 0: none; 1: the page redirects; 2: it gave no facts; 3: many did
    last_seen BIGINT,                           -- set with a doubt; otherwise it is the page's checked_at
    PRIMARY KEY (site, page, fact)
);
CREATE INDEX sightings_by_fact ON sightings (site, fact, doubt, crowd, page);
CREATE INDEX sightings_in_doubt ON sightings (site, doubt) WHERE doubt > 0;

-- Each fact once, copied from its best sighting.
CREATE TABLE facts (
    id INTEGER PRIMARY KEY,
    site BIGINT NOT NULL,
    page BIGINT NOT NULL,
    url TEXT NOT NULL,
    data TEXT NOT NULL,
    last_seen BIGINT                            -- NULL unless it is stale
);
CREATE INDEX facts_by_site ON facts (site);

CREATE TABLE prices (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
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
    id INTEGER PRIMARY KEY,                     -- the cursor: numbered in the order of commits
    at BIGINT NOT NULL,
    site BIGINT NOT NULL,
    subject SMALLINT NOT NULL,                  -- 0: a fact; 1: a page
    key BIGINT NOT NULL,
    change SMALLINT NOT NULL,                   -- 0: new; 1: changed; 2: gone
    url TEXT                                    -- NULL once it is taken down or has expired
);

CREATE TABLE site_links (
    site BIGINT NOT NULL,
    from_domain BIGINT NOT NULL,
    PRIMARY KEY (site, from_domain)
) WITHOUT ROWID;

CREATE TABLE opt_outs (
    domain TEXT PRIMARY KEY,
    since BIGINT NOT NULL
);

CREATE TABLE takedowns (
    site BIGINT NOT NULL,
    hash BIGINT NOT NULL,                       -- keyed, of the site's name and the path
    PRIMARY KEY (site, hash)
) WITHOUT ROWID;

-- What people decided.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at BIGINT NOT NULL,
    action TEXT NOT NULL,
    site TEXT NOT NULL,                         -- a site's or a domain's name; empty for the whole service
    detail TEXT,
    who TEXT NOT NULL,
    reason TEXT
);

-- What site owners asked for through the public forms.
CREATE TABLE inbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at BIGINT NOT NULL,
    kind TEXT NOT NULL,
    site TEXT NOT NULL,
    url TEXT,
    email TEXT,                                 -- NULL once it has expired, as is the message
    message TEXT,
    stops BOOLEAN NOT NULL,                     -- the domain is paused until a person decides
    verdict TEXT                                -- NULL until then
);
CREATE INDEX inbox_by_site ON inbox (site);

CREATE TABLE policies (
    version INTEGER PRIMARY KEY,
    json TEXT NOT NULL,
    first_used BIGINT NOT NULL
);

CREATE TABLE workers (
    id INTEGER PRIMARY KEY,                     -- new for each life
    slot SMALLINT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    address TEXT NOT NULL,                      -- where its callers go
    started_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL                  -- on PostgreSQL's clock; SQLite goes by a lock file instead
);

-- One row.
CREATE TABLE crawl (
    id INTEGER PRIMARY KEY,
    hash_key BLOB NOT NULL,
    policy BIGINT NOT NULL,                     -- the version in force
    discovered BIGINT NOT NULL,                 -- sites taken on through links
    last_change BIGINT NOT NULL,
    expired_change BIGINT NOT NULL              -- a cursor below this has missed changes
);
