use super::{Export, Format, Table, parse_time};
use crate::conduct::{DAY, HOUR};
use crate::policy::Span;
use crate::report::sample::{START, Sample, site_of, text};
use crate::store::cleanup::Sweep;
use crate::store::decisions::Decision;
use crate::store::texts::Text;
use clap::ValueEnum;
use serde_json::{Value, json};

const TABLE: &str = "https://shop.example/table";
const CHAIR: &str = "https://shop.example/chair";
const CONCERT: &str = "https://hall.example/concert";

fn product(price: &str) -> Value {
    json!({"kind": "product", "source": "json-ld", "name": "=Table", "price": price, "currency": "EUR"})
}

fn event() -> Value {
    json!({"kind": "event", "source": "rule", "title": "Trio", "starts_at": "2027-06-03"})
}

fn column(rows: &[Value], name: &str) -> Value {
    rows.iter().map(|row| row[name].clone()).collect()
}

fn changes_after(cursor: i64) -> Export {
    Export {
        after: Some(cursor),
        ..Export::of(Table::Changes)
    }
}

fn filled(settings: &str) -> Sample {
    let mut sample = Sample::new(settings);
    sample.robots(
        "https://shop.example",
        b"User-agent: *\nDisallow: /private\n",
    );
    sample.read(TABLE, text("oak"), &[product("10")]);
    sample.read(CONCERT, text("music"), &[event()]);
    sample.read(CHAIR, None, &[product("5")]);
    sample
}

#[test]
fn rows_come_oldest_first_and_are_narrowed_by_site_and_time() {
    let mut sample = filled("");
    sample.skip(DAY);
    sample.read(TABLE, text("oak"), &[product("12")]);
    for (table, all) in [
        (Table::Pages, json!([CONCERT, CHAIR, TABLE])),
        (Table::Facts, json!([CONCERT, CHAIR, TABLE])),
        (Table::Prices, json!([TABLE, CHAIR, TABLE])),
        (Table::Requests, json!([TABLE, CONCERT, CHAIR, TABLE])),
    ] {
        assert_eq!(column(&sample.rows(table), "url"), all, "{table:?}");
        let recent = Export {
            since: Some(START + HOUR),
            ..Export::of(table)
        };
        assert_eq!(column(&sample.rows_of(&recent), "url"), json!([TABLE]));
        let hall = Export {
            site: Some(site_of(CONCERT)),
            ..Export::of(table)
        };
        assert_eq!(
            sample.rows_of(&hall).len(),
            usize::from(table != Table::Prices)
        );
    }
    let misspelt = Export {
        site: Some(site_of("shpo.example")),
        ..Export::of(Table::Facts)
    };
    assert!(
        sample
            .written(&misspelt)
            .unwrap_err()
            .to_string()
            .contains("not a known site")
    );
}

#[test]
fn a_fact_has_each_kept_field_and_no_other() {
    let mut sample = filled("[keep]\nfacts = ['product.price', 'product.sku']");
    let facts = sample.rows(Table::Facts);
    let id = &sample.rows(Table::Prices)[0]["id"];
    assert_eq!(id.as_str().unwrap().len(), 16);
    assert_eq!(facts.len(), 2);
    let wanted = json!({
        "id": id, "kind": "product", "site": "shop.example", "url": TABLE, "checked_at": "2027-01-15T08:00:01.000000Z",
        "stale": false, "source": "json-ld", "price": "10", "sku": null,
    });
    assert_eq!(facts[0], wanted);
}

#[test]
fn a_fact_takes_the_shortest_of_the_urls_that_show_only_it() {
    let mut sample = Sample::new("");
    let endings = [
        "/reviews/add",
        "?from=home",
        "",
        "/print",
        "/reviews",
        "?size=2",
    ];
    for ending in endings {
        sample.read_as(&format!("{TABLE}{ending}"), TABLE, None, &[product("10")]);
    }
    assert_eq!(column(&sample.rows(Table::Facts), "url"), json!([TABLE]));
}

#[test]
fn a_suspension_leaves_facts_stale_until_they_are_checked_again() {
    let mut sample = filled("");
    (0..3).for_each(|_| sample.request(TABLE, 403));
    assert_eq!(
        column(&sample.rows(Table::Facts), "stale"),
        json!([true, false, true])
    );
    sample.skip(DAY * 2);
    sample.read(TABLE, None, &[product("10")]);
    let facts = sample.rows(Table::Facts);
    assert_eq!(column(&facts, "url"), json!([CONCERT, CHAIR, TABLE]));
    assert_eq!(column(&facts, "stale"), json!([false, true, false]));
}

#[test]
fn the_feed_says_when_a_fact_becomes_stale_and_when_it_is_fresh_again() {
    let mut sample = Sample::new("");
    sample.read(TABLE, None, &[product("10")]);
    (0..3).for_each(|_| sample.request(TABLE, 403));
    assert_eq!(sample.rows_of(&changes_after(1))[0]["fact"]["stale"], true);
    for _ in 0..2 {
        sample.skip(DAY * 2);
        sample.read(TABLE, None, &[product("10")]);
    }
    let changes = sample.rows_of(&changes_after(2));
    assert_eq!(
        (changes.len(), &changes[0]["fact"]["stale"]),
        (1, &json!(false))
    );
}

#[test]
fn a_fact_that_its_page_stopped_showing_keeps_its_date() {
    let mut sample = filled("");
    let before = sample.rows(Table::Facts).remove(0);
    sample.skip(DAY);
    sample.read(TABLE, None, &[]);
    let after = sample.rows(Table::Facts).remove(0);
    assert_eq!(
        (&after["checked_at"], &after["stale"]),
        (&before["checked_at"], &json!(true))
    );
}

#[test]
fn what_has_expired_is_left_out_before_any_clean_up() {
    let mut sample = filled("[keep]\nfor = '10d'\nledger = '2d'");
    let brief = text("offer").map(|text| Text {
        expires_at: Some(START + DAY),
        ..text
    });
    sample.read("https://shop.example/offer", brief, &[product("1")]);
    let tables = [
        Table::Pages,
        Table::Facts,
        Table::Prices,
        Table::Requests,
        Table::Changes,
    ];
    let mut counts_after = |days| {
        sample.now = START + HOUR + DAY * days;
        tables.map(|table| sample.rows(table).len())
    };
    assert_eq!(counts_after(0), [4, 4, 3, 4, 7]);
    assert_eq!(counts_after(2), [3, 3, 2, 0, 7]);
    assert_eq!(counts_after(10), [0; 5]);
    let Sample {
        store, policy, now, ..
    } = &mut sample;
    store
        .write(|store| store.clean_up(Sweep::default(), policy, *now))
        .unwrap();
    assert_eq!(
        sample.rows(Table::Totals)[1],
        json!({"site": "shop.example", "day": "2027-01-15", "requests": 3, "bytes": 300})
    );
}

#[test]
fn duplicates_are_folded_and_a_page_without_text_is_still_live() {
    let mut sample = filled("[keep]\nfold_duplicates = true");
    sample.read("https://shop.example/table?print", text("oak"), &[]);
    assert_eq!(
        column(&sample.rows(Table::Pages), "text"),
        json!(["oak", "music", null])
    );
}

#[test]
fn a_full_export_and_the_changes_after_its_cursor_skip_nothing() {
    let mut sample = filled("");
    let cursor = sample.rows(Table::Cursor)[0]["cursor"].as_i64().unwrap();
    let (pages, facts) = (sample.rows(Table::Pages), sample.rows(Table::Facts));
    assert!(sample.rows_of(&changes_after(cursor)).is_empty());
    sample.read(TABLE, text("teak"), &[product("12")]);
    sample.fail(CONCERT, 404);
    let changes = sample.rows_of(&changes_after(cursor));
    assert_eq!(
        column(&changes, "change"),
        json!(["changed", "changed", "gone", "gone"])
    );
    assert_eq!(
        column(&changes, "id"),
        json!([
            facts[0]["id"],
            pages[0]["id"],
            facts[1]["id"],
            pages[1]["id"]
        ])
    );
    assert_eq!(changes[0]["fact"]["price"], "12");
    assert_eq!(changes[1]["page"]["text"], "teak");
    assert_eq!(
        (&changes[2]["fact"], &changes[3]["page"]),
        (&Value::Null, &Value::Null)
    );
}

#[test]
fn a_long_feed_is_whole() {
    let mut sample = Sample::new("");
    sample.read(TABLE, None, &vec![product("1"); 1234]);
    let changes = sample.rows(Table::Changes);
    assert_eq!(column(&changes, "cursor"), (1..=1234).collect::<Value>());
    assert!(changes.iter().all(|row| row["fact"]["id"] == row["id"]));
}

#[test]
fn a_cursor_that_has_missed_changes_is_refused() {
    let mut sample = filled("");
    sample.skip(DAY * 31);
    sample.read(CHAIR, None, &[product("6")]);
    for (cursor, fault) in [(4, "has expired"), (7, "is past the latest")] {
        let message = sample
            .written(&changes_after(cursor))
            .unwrap_err()
            .to_string();
        assert!(
            message.contains(fault) && message.contains("export cursor"),
            "{message}"
        );
    }
    assert_eq!(
        column(&sample.rows_of(&changes_after(5)), "cursor"),
        json!([6])
    );
}

#[test]
fn a_url_that_was_taken_down_is_in_no_export() {
    let mut sample = filled("");
    sample.decide(Decision::Takedown { url: TABLE.into() });
    for table in Table::value_variants() {
        assert!(
            !sample
                .written(&Export::of(*table))
                .unwrap()
                .contains("/table"),
            "{table:?}"
        );
    }
}

#[test]
fn csv_has_a_header_even_when_empty_and_the_rows_of_the_json() {
    for mut sample in [Sample::new(""), filled("")] {
        for &table in Table::value_variants() {
            let text = sample
                .written(&Export {
                    format: Format::Csv,
                    ..Export::of(table)
                })
                .unwrap();
            let mut reader = csv::Reader::from_reader(text.as_bytes());
            let header = reader.headers().unwrap().clone();
            let records: Vec<_> = reader.records().map(Result::unwrap).collect();
            let rows = sample.rows(table);
            assert!(
                !header.is_empty() && records.len() == rows.len(),
                "{table:?}"
            );
            let mut keys = rows.iter().flat_map(|row| row.as_object().unwrap().keys());
            assert!(
                keys.all(|key| header.iter().any(|name| name == key)),
                "{table:?}"
            );
            assert!(records.iter().flatten().all(|cell| !cell.starts_with('=')));
        }
    }
}

#[test]
fn a_calendar_holds_only_the_events() {
    let export = Export {
        format: Format::Ics,
        ..Export::of(Table::Facts)
    };
    let text = filled("").written(&export).unwrap();
    assert_eq!(text.matches("BEGIN:VEVENT").count(), 1);
    assert!(text.contains("SUMMARY:Trio\r\n") && text.contains(CONCERT));
    assert!(
        Export {
            table: Table::Pages,
            ..export
        }
        .check()
        .is_err()
    );
}

#[test]
fn evidence_and_decisions_are_dated() {
    let mut sample = filled("");
    sample.skip(DAY);
    sample.robots("https://shop.example", b"\xEF\xBB\xBFUser-agent: *\n");
    assert_eq!(
        column(&sample.rows(Table::Evidence), "body"),
        json!(["User-agent: *\nDisallow: /private\n", "User-agent: *\n"])
    );
    sample.decide(Decision::Slow {
        site: site_of(TABLE),
        delay: Span::seconds(10),
    });
    sample.decide(Decision::OptOut {
        site: site_of(CONCERT),
    });
    assert_eq!(sample.rows(Table::Decisions)[2]["detail"], "10s");
    let below = Export {
        site: Some(site_of("tickets.hall.example")),
        ..Export::of(Table::Decisions)
    };
    assert_eq!(
        column(&sample.rows_of(&below), "action"),
        json!(["opt-out"])
    );
}

#[test]
fn a_closed_pipe_is_a_quiet_end() {
    let mut sample = Sample::new("");
    sample.read(TABLE, None, &vec![product("1"); 1000]);
    for format in Format::value_variants() {
        let (_, closed) = std::io::pipe().unwrap();
        let export = Export {
            format: *format,
            ..Export::of(Table::Facts)
        };
        export
            .write(&mut sample.store, &sample.policy, sample.now, closed)
            .unwrap();
    }
}

#[test]
fn times_as_people_write_them() {
    assert_eq!(parse_time("2027-01-15T09:00:00+01:00"), Ok(START));
    assert_eq!(parse_time(" 2027-01-15 "), Ok(START - HOUR * 8));
    assert!(parse_time("15/01/2027").unwrap_err().contains("2027-03-01"));
}
