use super::*;

const TODAY: NaiveDate = NaiveDate::from_ymd_opt(2027, 1, 15).unwrap();

/// Each line is `text => start`, `text => start end` or `text => none`.
fn check(hints: &Hints, table: &str) {
    let mut wrong = Vec::new();
    for (text, wanted) in table.lines().filter_map(|line| line.split_once(" => ")) {
        let got = parse(text, hints, TODAY).map_or("none".into(), |when| {
            format!("{} {}", when.starts_at, when.ends_at.unwrap_or_default())
        });
        if got.trim() != wanted {
            wrong.push(format!("{}: wanted {wanted}, got {got}", text.trim()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn iso_8601_in_loose_spellings() {
    check(
        &Hints::default(),
        "2027-03-13 => 2027-03-13
        2027/3/13 => 2027-03-13
        20270313 => 2027-03-13
        2027-03-13T20:00 => 2027-03-13T20:00:00
        2027-03-13t20 => 2027-03-13T20:00:00
        2027-03-13 20:00:05 => 2027-03-13T20:00:05
        2027-03-13T20:00Z => 2027-03-13T20:00:00+00:00
        2027-03-13T20:00:00.000Z => 2027-03-13T20:00:00+00:00
        2027-03-13T20:00:00+0530 => 2027-03-13T20:00:00+05:30
        2027-3-6T9:00+1:00 => 2027-03-06T09:00:00+01:00
        2027-03-13T20:00-05:00 => 2027-03-13T20:00:00-05:00
        2027-03-13T20:00:00-03 => 2027-03-13T20:00:00-03:00
        2027-03-13 20:00:00 -0330 => 2027-03-13T20:00:00-03:30
        2027-03-13 20:00:00 UTC => 2027-03-13T20:00:00+00:00
        2027-03-13T20:00:00+01:00[Europe/Paris] => 2027-03-13T20:00:00+01:00
        2027-03-13T08:00 PM => 2027-03-13T20:00:00
        20270313T200000Z => 2027-03-13T20:00:00+00:00
        2027-03-13T24:00 => 2027-03-14T00:00:00
        2027-03-13/2027-03-15 => 2027-03-13 2027-03-15
        2027-03-13T20:00Z/2027-03-14T01:00Z => 2027-03-13T20:00:00+00:00 2027-03-14T01:00:00+00:00
        2027-03-13 20:00-22:00 => 2027-03-13T20:00:00 2027-03-13T22:00:00
        1804968000 => 2027-03-13T20:00:00+00:00
        1804968000000 => 2027-03-13T20:00:00+00:00",
    );
}

#[test]
fn english() {
    check(
        &Hints::default(),
        "Sat 13 March, 8pm => 2027-03-13T20:00:00
        Saturday the 13th of March 2027 at 7.30 p.m. => 2027-03-13T19:30:00
        MARCH 13, 2027 @ 12:15 AM => 2027-03-13T00:15:00
        8pm, Sat 13 Mar => 2027-03-13T20:00:00
        13 March - 8pm => 2027-03-13T20:00:00
        March 13 | Doors 7pm | Show 8pm => 2027-03-13T19:00:00
        March 13, 7–9pm => 2027-03-13T19:00:00 2027-03-13T21:00:00
        March 13, 11-1pm EST => 2027-03-13T11:00:00-05:00 2027-03-13T13:00:00-05:00
        March 13, noon to 3pm => 2027-03-13T12:00:00 2027-03-13T15:00:00
        13 March 10pm until 2am => 2027-03-13T22:00:00 2027-03-14T02:00:00
        March 3-5, 2028 => 2028-03-03 2028-03-05
        3–5 June, 10:00–18:00 => 2027-06-03T10:00:00 2027-06-05T18:00:00
        June 3, 8pm – June 5, 6pm => 2027-06-03T20:00:00 2027-06-05T18:00:00
        12/13 March => 2027-03-12 2027-03-13
        13-Mar-2027 => 2027-03-13
        13 March £12.50 => 2027-03-13
        Hall 2, 13 March => 2027-03-13
        Tomorrow, 8pm => 2027-01-16T20:00:00
        Sat, 13 Mar 2027 20:00:00 +0100 => 2027-03-13T20:00:00+01:00
        Sat Mar 13 2027 20:00:00 GMT-0500 (EST) => 2027-03-13T20:00:00-05:00
        Sun Mar 13 20:00:00 CET 2005 => 2005-03-13T20:00:00+01:00",
    );
}

#[test]
fn french_and_italian() {
    check(
        &Hints::default(),
        "du 3 au 5 juin à 20h30 => 2027-06-03T20:30:00 2027-06-05
        Du jeudi 3 au samedi 5 juin => 2027-06-03 2027-06-05
        le 1er AOÛT 2027 de 14h à 18 h 30 => 2027-08-01T14:00:00 2027-08-01T18:30:00
        mar. 2 févr. 20h => 2027-02-02T20:00:00
        3, 4 et 5 juin => 2027-06-03 2027-06-05
        les 3 et 10 juin à 21h => 2027-06-03T21:00:00
        13 mars de 21h à minuit => 2027-03-13T21:00:00 2027-03-14T00:00:00
        13 mars après-midi, 12.50 € => 2027-03-13
        du 30 au 2 juin => 2027-05-30 2027-06-02
        sabato 13 marzo ore 21.00 => 2027-03-13T21:00:00
        venerdì 12 marzo alle ore 21,15 => 2027-03-12T21:15:00
        1° maggio dalle 18 alle 20 => 2027-05-01T18:00:00 2027-05-01T20:00:00
        dall'8 all'11 aprile 2027 => 2027-04-08 2027-04-11
        13.03.2027 h 21.10 => 2027-03-13T21:10:00
        13.03 - 14.03.2027 => 2027-03-13 2027-03-14",
    );
}

#[test]
fn the_year_is_the_coming_one_unless_the_weekday_says_otherwise() {
    check(
        &Hints::default(),
        "20 December => 2026-12-20
        20 October => 2027-10-20
        29 February => 2028-02-29
        Sunday 12 March => 2028-03-12
        Thursday 12 March => 2026-03-12
        Saturday 12 March => 2022-03-12
        1 September - 28 February => 2026-09-01 2027-02-28
        30 December - 2 January 2028 => 2027-12-30 2028-01-02
        30 December 2027 - 2 January => 2027-12-30 2028-01-02",
    );
}

#[test]
fn numeric_dates_need_a_known_order() {
    let site = |language: Option<&str>, country: Option<&str>| Hints {
        language: language.map(Into::into),
        country: country.map(Into::into),
        ..Hints::default()
    };
    check(
        &site(Some("en"), None),
        "03/04/2027 => none
        03/04/2027 - 25/04/2027 => none
        13/04/27 => 2027-04-13
        4/13/2027 8:00 PM => 2027-04-13T20:00:00
        04-04-2027 => 2027-04-04",
    );
    check(&site(None, Some("US")), "03/04/2027 => 2027-03-04");
    check(&site(Some("en-GB"), None), "03/04/2027 => 2027-04-03");
    check(&site(Some("fr"), Some("CA")), "03/04 => 2027-04-03");
    check(&site(None, Some("CA")), "03/04/2027 => none");
}

#[test]
fn the_sites_zone_applies_to_local_times_only() {
    check(
        &Hints {
            timezone: Some(chrono_tz::Europe::Paris),
            ..Hints::default()
        },
        "2027-07-10T20:00 => 2027-07-10T20:00:00+02:00
        2027-07-10T20:00Z => 2027-07-10T20:00:00+00:00
        10 juillet => 2027-07-10
        27 mars de 22h à 4h => 2027-03-27T22:00:00+01:00 2027-03-28T04:00:00+02:00
        2027-03-28T02:30 => 2027-03-28T02:30:00+01:00
        2027-10-31T02:30 => 2027-10-31T02:30:00+02:00",
    );
}

#[test]
fn what_names_no_start_gives_nothing() {
    check(
        &Hints::default(),
        "March 2027 => none
        8pm => none
        31 April => none
        2027-13-01 => none
        0328-04-07 to 2027-04-08 => none
        0000-00-00T00:00:00 => none
        2027-03-13T25:00 => none
        jusqu'au 5 juin => none
        fino al 5 giugno => none",
    );
    let long = format!("13 March {}", "x".repeat(MAX_BYTES));
    assert_eq!(parse(&long, &Hints::default(), TODAY), None);
}

#[test]
fn any_mix_of_pieces_gives_a_well_formed_answer_or_none() {
    let pieces: Vec<_> =
        "0|1|12|31|99|2027|9999|99991231|-|/|.|:|T|Z|+|h|pm| | |mar|dec|sat|à|é|€|ore|et|minuit"
            .split('|')
            .collect();
    let hints = Hints {
        timezone: Some(chrono_tz::Europe::Rome),
        language: Some("it".into()),
        ..Hints::default()
    };
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let text: String = (0..random.usize(1..14))
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect();
        if let Some(When { starts_at, .. }) = parse(&text, &hints, TODAY) {
            let valid = starts_at.parse::<NaiveDate>().is_ok()
                || DateTime::parse_from_rfc3339(&starts_at).is_ok();
            assert!(valid, "{text} gave {starts_at}");
        }
    }
}
