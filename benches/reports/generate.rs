//! A database as a month of crawling shops would leave it. Each page has a request, a text, a product, a price
//! and a change.

use diesel::connection::SimpleConnection;
use diesel::prelude::*;
use houseguest::conduct::normal_form::key;
use houseguest::conduct::{DAY, Time};
use houseguest::policy::{SiteName, digest};
use houseguest::store::Store;
use houseguest::store::ledger::first_id_at;
use houseguest::store::texts::StoredArticle;

pub const NOW: Time = Time(1_800_000_000_000_000);

pub fn site_name(number: usize) -> SiteName {
    SiteName::stored(&format!("shop{number}.example"))
}

pub fn url(site: &SiteName, page: usize) -> String {
    format!("https://{site}/garden/furniture/table-{page}")
}

fn article() -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let letter = |at| if at % 6 == 0 { ' ' } else { random.lowercase() };
    let article = StoredArticle {
        title: Some("A garden table".into()),
        text: Some((1..600).map(letter).collect()),
        ..StoredArticle::default()
    };
    data_encoding::HEXLOWER.encode(&article.pack())
}

pub fn database(file: &str, sites: usize, pages: usize) -> anyhow::Result<()> {
    Store::create(file)?;
    let connection = &mut SqliteConnection::establish(file)?;
    connection.batch_execute(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;
        CREATE TEMP TABLE names (site, name, number);
        CREATE TEMP TABLE visits (site, key, url, at, id, previous, number)",
    )?;
    let (start, day) = (NOW - DAY * 29, DAY.as_micros());
    let step = (NOW - start) / pages as u32;
    let names = (0..sites).map(|n| format!("({}, '{}', {n})", site_name(n).id(), site_name(n)));
    insert(connection, "names", names)?;
    let mut latest = vec![0; sites];
    let visits = (0..pages).map(|n| {
        let number = if n % 10 == 0 { 0 } else { (n - n / 10) % sites };
        let (site, at) = (site_name(number), start + step * n as u32);
        let (url, id) = (url(&site, n), first_id_at(at));
        let previous = std::mem::replace(&mut latest[number], id);
        format!(
            "({}, {}, '{url}', {}, {id}, NULLIF({previous}, 0), {n})",
            site.id(),
            key(&url),
            at.0
        )
    });
    insert(connection, "visits", visits)?;
    let (now, article) = (NOW.0, article());
    let robots = "User-agent: *\nDisallow: /private\n";
    let version = digest(robots.as_bytes());
    let product = r#"{"kind":"product","name":"A garden table","price":"129.9","currency":"EUR","source":"json-ld"}"#;
    connection.batch_execute(&format!(
        "INSERT INTO sites (id, name, domain, listing, suspended_until, wake_at)
            SELECT site, name, site, 1, IIF(number % 100 = 99, {now} + {day}, 0), {now} FROM names ORDER BY site;
        INSERT INTO bodies VALUES ({version}, CAST('{robots}' AS BLOB));
        INSERT INTO origins SELECT id, 'https://' || name, {version}, {now}, NULL, 0 FROM sites;
        INSERT INTO evidence SELECT site, base || '/robots.txt', robots, read_at, read_at FROM origins;
        INSERT INTO paces SELECT site, MAX(id), MAX(at), 0, 0, 0, 0, 0, 0, 0, 0, 0 FROM visits GROUP BY site;
        INSERT INTO requests
            SELECT id, site, previous, url, 0, at, at + 90000, 200, 0, 30000, NULL, 'main', {version}, 1, FALSE FROM visits;
        INSERT INTO pages (site, key, url, purpose, rank, due, depth, hops, tried_at, outcome, checked_at, facts)
            SELECT site, key, url, 0, 1, at + {day}, 1, 0, at, 0, at, 1 FROM visits ORDER BY site, key;
        UPDATE sites SET known = (SELECT COUNT(*) FROM pages WHERE pages.site = sites.id);
        INSERT INTO texts SELECT site, key, key, FALSE, NULL, x'{article}' FROM visits;
        INSERT INTO facts SELECT key, site, key, url, '{product}', NULL FROM visits ORDER BY key;
        INSERT INTO sightings SELECT site, key, key, url, '{product}', 1, 0, NULL FROM visits;
        INSERT INTO prices SELECT NULL, site, key, url, '129.9', 'EUR', NULL, at FROM visits;
        INSERT INTO changes SELECT number + 1, at, site, number % 2, key, 0, url FROM visits;
        UPDATE crawl SET last_change = {pages};
        COMMIT"
    ))?;
    Ok(())
}

fn insert(
    connection: &mut SqliteConnection,
    table: &str,
    rows: impl Iterator<Item = String>,
) -> QueryResult<()> {
    let mut rows = rows.peekable();
    while rows.peek().is_some() {
        let some: Vec<_> = rows.by_ref().take(1000).collect();
        connection.batch_execute(&format!("INSERT INTO {table} VALUES {}", some.join(",")))?;
    }
    Ok(())
}
