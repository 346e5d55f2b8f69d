use super::*;
use crate::extract::fact::Event;
use crate::policy::rules::Hints;

/// Reads `body` over the year 2027.
fn read_bytes(body: &[u8], hints: &Hints) -> (Vec<Event>, Option<String>) {
    read_reply(body, None, hints)
}

fn read_reply(
    body: &[u8],
    content_type: Option<&str>,
    hints: &Hints,
) -> (Vec<Event>, Option<String>) {
    let since = "2027-01-01".parse().unwrap();
    let until = "2027-12-31".parse().unwrap();
    let wanted = Wanted {
        agents: &[],
        hints,
        facts: true,
        text: false,
        images: false,
        today: since,
        since,
        until,
    };
    let document = Document {
        url: &"https://hall.example/feed.ics".parse().unwrap(),
        content_type,
        robots_tags: &[],
        body,
    };
    let (facts, problem) = events(document, wanted);
    let event = |fact| match fact {
        Fact::Event(event) => event,
        other => panic!("not an event: {other:?}"),
    };
    let mut events: Vec<_> = facts.into_iter().map(event).collect();
    events.sort_by(|a, b| a.starts_at.cmp(&b.starts_at));
    (events, problem)
}

/// A calendar with `head`, then one VEVENT for each of `entries`. `|` is a line break.
fn calendar(head: &str, entries: &[&str]) -> String {
    let entries: String = entries
        .iter()
        .map(|e| format!("BEGIN:VEVENT|{e}|END:VEVENT|"))
        .collect();
    format!("BEGIN:VCALENDAR|{head}|{entries}END:VCALENDAR|").replace('|', "\r\n")
}

fn read_with(head: &str, entries: &[&str]) -> Vec<Event> {
    let (events, problem) = read_bytes(calendar(head, entries).as_bytes(), &Hints::default());
    assert_eq!(problem, None);
    events
}

fn read(entries: &[&str]) -> Vec<Event> {
    read_with("VERSION:2.0", entries)
}

fn column(events: &[Event], field: impl Fn(&Event) -> &Option<String>) -> Vec<&str> {
    events
        .iter()
        .map(|event| field(event).as_deref().unwrap_or("-"))
        .collect()
}

fn starts(events: &[Event]) -> Vec<&str> {
    column(events, |event| &event.starts_at)
}

fn problem(entries: &[&str]) -> String {
    read_bytes(calendar("", entries).as_bytes(), &Hints::default())
        .1
        .unwrap_or_default()
}

const WEEKLY: &str = "UID:w|SUMMARY:Choir|DTSTART;TZID=Europe/Paris:20270320T200000|DURATION:PT2H|RRULE:FREQ=WEEKLY;COUNT=3";

#[test]
fn an_event_gives_its_fields() {
    let events = read(&[
        r"UID:a|SUMMARY:Bach\, Liszt\nand more|LOCATION:Main hall|URL:/e/1|STATUS:TENTATIVE|DTSTART:20270313T190000Z|DTEND:20270313T210000Z",
        "UID:b|URL:javascript:alert(1)|DTSTART:20270314T190000Z",
    ]);
    let wanted = Event {
        url: Some("https://hall.example/e/1".into()),
        uid: Some("a".into()),
        title: Some("Bach, Liszt and more".into()),
        venue: Some("Main hall".into()),
        starts_at: Some("2027-03-13T19:00:00+00:00".into()),
        ends_at: Some("2027-03-13T21:00:00+00:00".into()),
        status: Some("tentative".into()),
        source: crate::extract::fact::Source::Icalendar,
        ..Event::default()
    };
    assert_eq!(events[0], wanted);
    assert_eq!((&events[1].url, &events[1].ends_at), (&None, &None));
}

#[test]
fn a_series_keeps_its_wall_clock_across_a_change_of_clocks() {
    let events = read(&[WEEKLY]);
    assert_eq!(
        starts(&events),
        [
            "2027-03-20T20:00:00+01:00",
            "2027-03-27T20:00:00+01:00",
            "2027-04-03T20:00:00+02:00"
        ]
    );
    assert_eq!(
        events[2].ends_at.as_deref(),
        Some("2027-04-03T22:00:00+02:00")
    );
}

#[test]
fn until_and_exdate_compare_instants_and_count_comes_first() {
    let daily = "DTSTART;TZID=Asia/Tokyo:20270601T200000|RRULE:FREQ=DAILY";
    let count = |rest: &str| read(&[&format!("{daily};{rest}")]).len();
    assert_eq!(count("UNTIL=20270603T110000Z"), 3);
    assert_eq!(count("UNTIL=20270603T105959Z"), 2);
    assert_eq!(count("UNTIL=20270603"), 3);
    assert_eq!(count("UNTIL=20270603T190000"), 2);
    assert_eq!(count("UNTIL=20270531"), 0);
    assert_eq!(count("COUNT=4|EXDATE:20270601T110000Z,20270602T110000Z"), 2);
    assert_eq!(count("COUNT=4|EXDATE;VALUE=DATE:20270602"), 3);
    assert_eq!(count("COUNT=7|EXRULE:FREQ=WEEKLY;BYDAY=SA,SU"), 5);
    assert_eq!(count("COUNT=2|RDATE:20270602T110000Z,20270701T110000Z"), 3);
}

#[test]
fn a_moved_or_cancelled_occurrence_keeps_its_uid() {
    let events = read(&[
        "UID:w|SEQUENCE:4|SUMMARY:Moved|RECURRENCE-ID:20270327T190000Z|DTSTART;TZID=Europe/Paris:20270329T180000",
        "UID:w|SEQUENCE:2|SUMMARY:Older|RECURRENCE-ID:20270327T190000Z|DTSTART:20270328T180000Z",
        WEEKLY,
        "UID:w|STATUS:CANCELLED|RECURRENCE-ID;TZID=Europe/Paris:20270403T200000",
    ]);
    assert_eq!(
        column(&events, |e| &e.uid),
        column(&read(&[WEEKLY]), |e| &e.uid)
    );
    assert_eq!(events[1].uid.as_deref(), Some("w/20270327T190000"));
    assert_eq!(starts(&events)[1], "2027-03-29T18:00:00+02:00");
    assert_eq!(
        column(&events, |e| &e.status),
        ["scheduled", "scheduled", "cancelled"]
    );
}

#[test]
fn an_override_touches_only_its_own_series() {
    let other = WEEKLY.replace("UID:w", "UID:x");
    let moved_out = "UID:w|RECURRENCE-ID:20270327T190000Z|DTSTART:20290101T100000Z";
    assert_eq!(read(&[WEEKLY, &other, moved_out]).len(), 5);
}

#[test]
fn this_and_future_moves_the_rest_of_the_series() {
    let events = read(&[
        WEEKLY,
        "UID:w|SUMMARY:Late|RECURRENCE-ID;RANGE=THISANDFUTURE:20270327T190000Z|DTSTART;TZID=Europe/Paris:20270327T210000",
    ]);
    assert_eq!(column(&events, |e| &e.title), ["Choir", "Late", "Late"]);
    assert_eq!(starts(&events)[2], "2027-04-03T21:00:00+02:00");
}

#[test]
fn a_reused_uid_gives_each_event_and_a_revision_only_the_latest() {
    let (a, b) = (
        "UID:u|DTSTART:20270301T100000Z",
        "UID:u|DTSTART:20270302T100000Z",
    );
    assert_eq!(
        column(&read(&[a, b, a]), |e| &e.uid),
        ["u/20270301T100000", "u/20270302T100000"]
    );
    assert_eq!(
        starts(&read(&[&format!("{b}|SEQUENCE:1"), a])),
        ["2027-03-02T10:00:00+00:00"]
    );
}

#[test]
fn all_day_events_end_on_their_last_day_and_count_while_they_last() {
    let events = read(&[
        "DTSTART;VALUE=DATE:20261230|DTEND;VALUE=DATE:20270101",
        "DTSTART;VALUE=DATE:20201230|DTEND;VALUE=DATE:20210103|RRULE:FREQ=YEARLY;COUNT=7",
        "DTSTART;VALUE=DATE:20271231|DTEND;VALUE=DATE:20280101",
        "DTSTART;VALUE=DATE:20280101",
    ]);
    assert_eq!(starts(&events), ["2026-12-30", "2027-12-31"]);
    assert_eq!(column(&events, |e| &e.ends_at), ["2027-01-02", "-"]);
}

#[test]
fn a_time_labelled_as_a_date_is_kept_unless_it_is_midnight() {
    let events = read(&[
        "DTSTART;VALUE=DATE:20270301T203000",
        "DTSTART;VALUE=DATE:20270302T000000",
    ]);
    assert_eq!(starts(&events), ["2027-03-01T20:30:00", "2027-03-02"]);
}

#[test]
fn zones_are_resolved_by_name_or_flagged() {
    let in_zone = |id: &str| read(&[&format!("DTSTART;TZID={id}:20270710T200000")]).remove(0);
    for id in [
        "Romance Standard Time",
        "Romance Standard Time 1",
        "europe/rome",
        "/example.org/Europe/Rome",
        "/example.org/2020_1/Europe/Paris",
    ] {
        assert_eq!(
            in_zone(id).starts_at.unwrap(),
            "2027-07-10T20:00:00+02:00",
            "{id}"
        );
    }
    for id in ["Narnia", "\"(UTC+05:30) Narnia\""] {
        assert_eq!(in_zone(id).starts_at.unwrap(), "2027-07-10T20:00:00");
        assert_eq!(in_zone(id).unknown_zone.unwrap(), id.trim_matches('"'));
    }
}

#[test]
fn a_zone_that_only_the_file_defines_is_followed() {
    let zone = "BEGIN:VTIMEZONE|TZID:Ours|\
        BEGIN:STANDARD|DTSTART:16010101T030000|TZOFFSETFROM:-0230|TZOFFSETTO:-0330|RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10|END:STANDARD|\
        BEGIN:DAYLIGHT|DTSTART:16010101T020000|TZOFFSETFROM:-0330|TZOFFSETTO:-0230|RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3|END:DAYLIGHT|\
        END:VTIMEZONE";
    let events = read_with(
        zone,
        &["DTSTART;TZID=Ours:20270327T200000|DURATION:PT12H|RRULE:FREQ=DAILY;COUNT=2"],
    );
    assert_eq!(
        starts(&events),
        ["2027-03-27T20:00:00-03:30", "2027-03-28T20:00:00-02:30"]
    );
    assert_eq!(
        events[0].ends_at.as_deref(),
        Some("2027-03-28T09:00:00-02:30")
    );
}

#[test]
fn a_floating_time_takes_the_calendars_zone_then_the_sites_and_never_utc() {
    let rome = Hints {
        timezone: Some(chrono_tz::Europe::Rome),
        ..Hints::default()
    };
    let start = |head, hints| {
        let body = calendar(head, &["DTSTART:20270710T200000"]);
        read_bytes(body.as_bytes(), hints)
            .0
            .remove(0)
            .starts_at
            .unwrap()
    };
    assert_eq!(
        start("X-WR-TIMEZONE:Asia/Tokyo", &rome),
        "2027-07-10T20:00:00+09:00"
    );
    assert_eq!(start("", &rome), "2027-07-10T20:00:00+02:00");
    assert_eq!(start("", &Hints::default()), "2027-07-10T20:00:00");
}

#[test]
fn files_are_read_however_they_were_saved() {
    let clean = calendar("", &[&WEEKLY.replace("Choir", "Chœur")]);
    let wanted = read_bytes(clean.as_bytes(), &Hints::default());
    let (head, tail) = clean.as_bytes().split_at(clean.find('œ').unwrap() + 1);
    for body in [
        [head, b"\r\n ", tail].concat(),
        clean
            .replace("Ch", "C\r\n h")
            .replace("\r\n", "\r")
            .into_bytes(),
        clean.replace("\r\n", " \t\r\n").into_bytes(),
        clean.replace("Ch", "C\u{202e}h").into_bytes(),
        format!("\u{feff}{}", clean.replace("DTST", "DT\r\n ST"))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
        format!("\u{feff}\n{}", clean.replace("\r\n", "\n\n")).into_bytes(),
        clean
            .replace("BEGIN:VEVENT", "begin:vevent")
            .replace("RRULE:FREQ", "rrule:freq")
            .into_bytes(),
    ] {
        assert_eq!(read_bytes(&body, &Hints::default()), wanted);
    }
    let (latin_9, stated) = (
        encoding_rs::ISO_8859_15.encode(&clean).0,
        Some("text/calendar; charset=iso-8859-15"),
    );
    assert_eq!(read_reply(&latin_9, stated, &Hints::default()), wanted);
}

#[test]
fn an_old_series_reaches_the_window() {
    let events = read(&["DTSTART:19000101T090000|RRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,FR"]);
    assert_eq!(
        starts(&events)[..2],
        ["2027-01-01T09:00:00", "2027-01-11T09:00:00"][..]
    );
}

#[test]
fn what_is_left_out_is_named() {
    let rule = |rule: &str| format!("DTSTART:20270101T000000Z|RRULE:FREQ={rule}");
    assert!(problem(&["SUMMARY:When?"]).contains("no readable start"));
    assert!(problem(&[&rule("FORTNIGHTLY")]).contains("not valid"));
    assert!(problem(&[&rule("SECONDLY")]).contains("too dense"));
    assert!(problem(&[&rule("SECONDLY;BYSECOND=1;BYSETPOS=2")]).contains("too dense"));
    assert!(problem(&[rule("HOURLY").as_str(); 7]).contains("more than 50,000"));
    assert!(problem(&[rule("YEARLY;BYMONTH=2;BYMONTHDAY=30").as_str(); 1000]).contains("too long"));
    assert!(
        read_bytes(b"<html>", &Hints::default())
            .1
            .unwrap()
            .contains("no calendar")
    );
}

#[test]
fn damaged_files_never_give_a_malformed_time() {
    let moved = "UID:w|RECURRENCE-ID;RANGE=THISANDFUTURE:20270327T190000Z|DTSTART:20270328T190000Z|DURATION:P1D";
    let monthly = "DTSTART:20270131|DTEND:20270202|RRULE:FREQ=MONTHLY;INTERVAL=2;BYDAY=1MO,-2FR;BYSETPOS=1;UNTIL=20280101";
    let clean = calendar("", &[WEEKLY, moved, monthly]).into_bytes();
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..1000 {
        let mut body = clean.clone();
        for _ in 0..4 {
            let at = random.usize(..body.len());
            let byte = random.choice(*b"0123456789999-;:,\\\"\n \xc3").unwrap();
            if random.bool() {
                body[at] = byte
            } else {
                body.insert(at, byte)
            }
        }
        for event in read_bytes(&body, &Hints::default()).0 {
            for time in event.starts_at.iter().chain(&event.ends_at) {
                assert!(matches!(time.len(), 10 | 19 | 25), "{time}");
            }
        }
    }
}
