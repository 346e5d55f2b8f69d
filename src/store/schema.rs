//! The tables, for both databases. The SQLite migrations explain each column.

diesel::table! {
    sites (id) {
        id -> BigInt,
        name -> Text,
        domain -> BigInt,
        listing -> SmallInt,
        brought_by -> Nullable<BigInt>,
        paused -> Bool,
        slow -> BigInt,
        suspensions -> SmallInt,
        suspended_until -> BigInt,
        cause -> Nullable<SmallInt>,
        known -> Integer,
        linkers -> Integer,
        traps -> Nullable<Text>,
        recipe -> Integer,
        yield_dropped_at -> Nullable<BigInt>,
        plan -> Nullable<Text>,
        wake_at -> BigInt,
        holder -> Nullable<BigInt>,
        stirred -> Bool,
    }
}

diesel::table! {
    paces (site) {
        site -> BigInt,
        last_request -> Nullable<BigInt>,
        last_end -> BigInt,
        retry_at -> BigInt,
        doublings -> SmallInt,
        reply_time -> BigInt,
        day_end -> BigInt,
        requests -> Integer,
        first_reads -> Integer,
        refusals -> SmallInt,
        errors -> BigInt,
        recent -> SmallInt,
    }
}

diesel::table! {
    requests (id) {
        id -> BigInt,
        site -> BigInt,
        previous -> Nullable<BigInt>,
        url -> Text,
        purpose -> SmallInt,
        started_at -> BigInt,
        ended_at -> Nullable<BigInt>,
        status -> Nullable<SmallInt>,
        outcome -> Nullable<SmallInt>,
        bytes -> Integer,
        retry_after -> Nullable<BigInt>,
        worker -> Text,
        robots -> Nullable<BigInt>,
        policy -> BigInt,
        forced -> Bool,
    }
}

diesel::table! {
    request_totals (site, day) {
        site -> BigInt,
        day -> BigInt,
        requests -> BigInt,
        bytes -> BigInt,
    }
}

diesel::table! {
    pages (site, key) {
        site -> BigInt,
        key -> BigInt,
        url -> Text,
        purpose -> SmallInt,
        rank -> SmallInt,
        due -> BigInt,
        bar -> Nullable<SmallInt>,
        depth -> SmallInt,
        hops -> SmallInt,
        parent -> Nullable<BigInt>,
        leads -> Bool,
        tried_at -> Nullable<BigInt>,
        outcome -> Nullable<SmallInt>,
        misses -> SmallInt,
        note -> Nullable<Text>,
        checked_at -> Nullable<BigInt>,
        etag -> Nullable<Text>,
        last_modified -> Nullable<Text>,
        recipe -> Nullable<Integer>,
        digest -> Nullable<BigInt>,
        facts -> Nullable<Integer>,
        event_ends -> Nullable<BigInt>,
        captured_at -> Nullable<BigInt>,
        payload -> Nullable<BigInt>,
        history -> Nullable<Binary>,
    }
}

diesel::table! {
    deferred_links (site) {
        site -> BigInt,
        found_at -> BigInt,
        links -> Binary,
    }
}

diesel::table! {
    origins (site, base) {
        site -> BigInt,
        base -> Text,
        robots -> Nullable<BigInt>,
        read_at -> BigInt,
        failure -> Nullable<SmallInt>,
        retry_at -> BigInt,
    }
}

diesel::table! {
    evidence (site, url, version) {
        site -> BigInt,
        url -> Text,
        version -> BigInt,
        first_seen -> BigInt,
        last_seen -> BigInt,
    }
}

diesel::table! {
    bodies (version) {
        version -> BigInt,
        body -> Binary,
    }
}

diesel::table! {
    texts (site, page) {
        site -> BigInt,
        page -> BigInt,
        digest -> BigInt,
        folded -> Bool,
        canonical -> Nullable<BigInt>,
        expires_at -> Nullable<BigInt>,
        article -> Binary,
    }
}

diesel::table! {
    sightings (site, page, fact) {
        site -> BigInt,
        page -> BigInt,
        fact -> BigInt,
        url -> Text,
        data -> Text,
        crowd -> Integer,
        by_url -> Nullable<BigInt>,
        by_sku -> Nullable<BigInt>,
        doubt -> SmallInt,
        last_seen -> Nullable<BigInt>,
    }
}

diesel::table! {
    facts (id) {
        id -> BigInt,
        site -> BigInt,
        page -> BigInt,
        url -> Text,
        data -> Text,
        last_seen -> Nullable<BigInt>,
    }
}

diesel::table! {
    prices (id) {
        id -> BigInt,
        site -> BigInt,
        fact -> BigInt,
        url -> Text,
        price -> Nullable<Text>,
        currency -> Nullable<Text>,
        availability -> Nullable<Text>,
        seen_at -> BigInt,
    }
}

diesel::table! {
    changes (id) {
        id -> BigInt,
        at -> BigInt,
        site -> BigInt,
        subject -> SmallInt,
        key -> BigInt,
        change -> SmallInt,
        url -> Nullable<Text>,
    }
}

diesel::table! {
    site_links (site, from_domain) {
        site -> BigInt,
        from_domain -> BigInt,
    }
}

diesel::table! {
    opt_outs (domain) {
        domain -> Text,
        since -> BigInt,
    }
}

diesel::table! {
    takedowns (site, hash) {
        site -> BigInt,
        hash -> BigInt,
    }
}

diesel::table! {
    decisions (id) {
        id -> BigInt,
        at -> BigInt,
        action -> Text,
        site -> Text,
        detail -> Nullable<Text>,
        who -> Text,
        reason -> Nullable<Text>,
    }
}

diesel::table! {
    inbox (id) {
        id -> BigInt,
        at -> BigInt,
        kind -> Text,
        site -> Text,
        url -> Nullable<Text>,
        email -> Nullable<Text>,
        message -> Nullable<Text>,
        stops -> Bool,
        verdict -> Nullable<Text>,
    }
}

diesel::table! {
    policies (version) {
        version -> BigInt,
        json -> Text,
        first_used -> BigInt,
    }
}

diesel::table! {
    workers (id) {
        id -> BigInt,
        slot -> SmallInt,
        name -> Text,
        address -> Text,
        started_at -> BigInt,
        expires_at -> BigInt,
    }
}

diesel::table! {
    crawl (id) {
        id -> BigInt,
        hash_key -> Binary,
        policy -> BigInt,
        discovered -> BigInt,
        last_change -> BigInt,
        expired_change -> BigInt,
    }
}

diesel::allow_tables_to_appear_in_same_query!(
    bodies,
    changes,
    deferred_links,
    evidence,
    facts,
    origins,
    paces,
    pages,
    request_totals,
    requests,
    sightings,
    sites,
    texts
);
