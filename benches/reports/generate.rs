//! A database as 20 hours of crawling shops would leave it, so that nothing is due. Each site has its own
//! robots.txt, and each page a request, a text, a product, a price and a change.

use diesel::connection::SimpleConnection;
use diesel::prelude::*;
use houseguest::conduct::normal_form::key;
use houseguest::conduct::page::Purpose;
use houseguest::conduct::{DAY, HOUR, Time};
use houseguest::policy::{Policy, SiteName, digest};
use houseguest::store::Store;
use houseguest::store::ledger::first_id_at;
use houseguest::store::texts::StoredArticle;

const PRODUCT: &str = r#"{"kind":"product","name":"A garden table","price":"129.9","currency":"EUR","source":"json-ld"}"#;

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

/// Forty rules, half of them with wildcards.
fn robots_txt(site: &SiteName) -> String {
    let rules: String = (0..20)
        .map(|n| format!("Disallow: /private-{n}/\nDisallow: /*?sort{n}=\n"))
        .collect();
    format!("# {site}\nUser-agent: *\n{rules}")
}

/// The sites count as the policy's own, so any other policy unlists them.
pub fn database(
    file: &str,
    policy: &Policy,
    (sites, pages): (usize, usize),
    now: Time,
) -> anyhow::Result<()> {
    let start = now - HOUR * 20;
    Store::create(file)?.write(|store| store.adopt(policy, start))?;
    let connection = &mut SqliteConnection::establish(file)?;
    connection.batch_execute(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000; BEGIN;
        CREATE TEMP TABLE names (site INTEGER PRIMARY KEY, name, number, version, body);
        CREATE TEMP TABLE asked (site, key, url, at, id, previous, number, purpose)",
    )?;
    let names = (0..sites).map(|number| {
        let site = site_name(number);
        let body = robots_txt(&site);
        let version = digest(body.as_bytes());
        format!("({}, '{site}', {number}, {version}, '{body}')", site.id())
    });
    insert(connection, "names", names)?;

    let step = (now - start) / (sites + pages) as u32;
    let mut latest = vec![0; sites];
    let asked = (0..sites + pages).map(|n| {
        let page = n.checked_sub(sites);
        let owner = |page| {
            if page % 10 == 0 {
                0
            } else {
                (page - page / 10) % sites
            }
        };
        let number = page.map_or(n, owner);
        let (site, at) = (site_name(number), start + step * n as u32);
        let (url, purpose) = match page {
            Some(page) => (url(&site, page), Purpose::Page as i16),
            None => (format!("https://{site}/robots.txt"), Purpose::Robots as i16),
        };
        let (site, key, id, at) = (site.id(), key(&url), first_id_at(at), at.0);
        let (previous, page) = (
            std::mem::replace(&mut latest[number], id),
            page.unwrap_or(0),
        );
        format!("({site}, {key}, '{url}', {at}, {id}, NULLIF({previous}, 0), {page}, {purpose})")
    });
    insert(connection, "asked", asked)?;

    let (now, day, article, version) = (now.0, DAY.as_micros(), article(), policy.version);
    connection.batch_execute(&format!(
        "CREATE TEMP VIEW visits AS SELECT * FROM asked WHERE purpose = 0;
        INSERT INTO sites (id, name, domain, listing, suspended_until, wake_at)
            SELECT site, name, site, 0, IIF(number % 100 = 99, {now} + {day}, 0), {now} + {day} FROM names;
        INSERT INTO bodies SELECT version, CAST(body AS BLOB) FROM names;
        INSERT INTO origins SELECT site, 'https://' || name, version, at, NULL, 0
            FROM asked JOIN names USING (site) WHERE purpose > 0;
        INSERT INTO evidence SELECT site, base || '/robots.txt', robots, read_at, read_at FROM origins;
        INSERT INTO paces SELECT site, MAX(id), MAX(at), 0, 0, 0, 0, 0, 0, 0, 0, 0 FROM asked GROUP BY site;
        INSERT INTO requests SELECT id, site, previous, url, purpose, at, at + 1000, 200, 0, 30000, NULL, 'main',
            IIF(purpose = 0, version, NULL), {version}, FALSE FROM asked JOIN names USING (site);
        INSERT INTO pages (site, key, url, purpose, rank, due, depth, hops, tried_at, outcome, checked_at, facts)
            SELECT site, key, url, 0, 1, at + {day}, 1, 0, at, 0, at, 1 FROM visits ORDER BY site, key;
        UPDATE sites SET known = (SELECT COUNT(*) FROM pages WHERE pages.site = sites.id);
        INSERT INTO texts (site, page, digest, folded, article)
            SELECT site, key, key, FALSE, x'{article}' FROM visits;
        INSERT INTO facts SELECT key, site, key, url, '{PRODUCT}', NULL FROM visits ORDER BY key;
        INSERT INTO sightings (site, page, fact, url, data, crowd, doubt)
            SELECT site, key, key, url, '{PRODUCT}', 1, 0 FROM visits;
        INSERT INTO prices SELECT NULL, site, key, url, '129.9', 'EUR', NULL, at FROM visits;
        INSERT INTO changes SELECT number + 1, at, site, number % 2, key, 0, url FROM visits;
        UPDATE crawl SET last_change = {pages};
        COMMIT; PRAGMA journal_mode = WAL"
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
