use super::super::{AccessLog, Attribution, Verdict, attribute};
use super::*;
use crate::conduct::DAY;
use std::io::Write;

const LOG: &str = r#"192.0.2.1 - - [04/Jan/2027:03:00:00 +0100] "GET /robots.txt HTTP/1.1" 404 - "-" "Bot/1.0 (+bot@example.org)"
198.51.100.7 - - [04/Jan/2027:03:00:01 +0100] "GET /a?b=1 HTTP/2.0" 200 9 "https://x.example/\"" "Mozilla/5.0"
203.0.113.9 - - [04/Jan/2027:03:00:03 +0100] "GET /a?b=1 HTTP/1.1" 200 9 "-" "Bot/1.0 (+bot@example.org)"
192.0.2.1 - - [03/Jan/2027:21:00:03 -0500] "GET /a?b=1 HTTP/1.1" 200 9 "-" "Bot/1.0 (+bot@example.org)"
203.0.113.9 - - [04/Jan/2027:03:00:09 +0100] "GET /secret HTTP/1.1" 200 9 "-" "Mozilla/5.0 (compatible; bot/1.0)"
"#;

fn crawl() -> Ledger {
    let mut ledger = Ledger::open("");
    ledger.get(3.0, "/a?b=1", 200);
    ledger.write();
    ledger
}

fn judge(ledger: &mut Ledger, log: impl AsRef<[u8]>) -> Attribution {
    let log = AccessLog::read(log.as_ref(), &ledger.store.bot_names().unwrap()).unwrap();
    attribute(
        &mut ledger.store,
        &Scope::default(),
        &ledger.site,
        log,
        &["192.0.2.0/28".parse().unwrap()],
    )
    .unwrap()
}

fn verdicts(found: &Attribution) -> Vec<(&str, &str, Verdict)> {
    found
        .lines
        .iter()
        .map(|line| (&*line.address, &*line.target, line.verdict))
        .collect()
}

#[test]
fn each_request_accounts_for_one_line_however_the_log_was_sent() {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(LOG.as_bytes()).unwrap();
    let folded = LOG
        .replace(" \"-\"", "\n\"-\"")
        .replace("/a?b", "/a\n?b")
        .replace(" +0100", "\n+0100");
    let quoted: String = folded
        .lines()
        .map(|line| format!("> > {line}\r\n"))
        .collect();
    let prefixed: String = LOG
        .lines()
        .map(|line| format!("access.log:shop.example:443 {line} 0.02\n"))
        .collect();
    let forms = [
        LOG.into(),
        packed.finish().unwrap(),
        format!("\u{feff}{LOG}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
        format!("Hello,\n\nis this \"you\"?\n{quoted}\nRegards").into_bytes(),
        LOG.replace(" \"", " “")
            .replace("\" ", "” ")
            .replace(' ', "\u{a0}")
            .into_bytes(),
        LOG.replace('\n', "\r").into_bytes(),
        prefixed.into_bytes(),
    ];
    for form in forms {
        let found = judge(&mut crawl(), &form);
        let expected = [
            ("192.0.2.1", "/robots.txt", Verdict::Ours),
            ("203.0.113.9", "/a?b=1", Verdict::Impostor),
            ("192.0.2.1", "/a?b=1", Verdict::Ours),
            ("203.0.113.9", "/secret", Verdict::Impostor),
        ];
        assert_eq!(
            verdicts(&found),
            expected,
            "{}",
            String::from_utf8_lossy(&form)
        );
        assert_eq!((found.ours, found.impostors, found.others), (2, 2, 1));
    }
}

#[test]
fn a_clock_may_be_minutes_off_and_a_wrong_zone_is_pointed_at() {
    let line = |time| {
        format!(r#"192.0.2.1 - - [04/Jan/2027:{time} +0000] "GET /a?b=1 HTTP/1.1" 499 0 "-" "Bot""#)
    };
    assert_eq!(judge(&mut crawl(), line("01:57:00")).ours, 1);
    let text = judge(&mut crawl(), line("03:00:03")).to_string();
    assert!(
        text.contains("Not ours") && text.contains("was at 2027-01-04 02:00:03 UTC"),
        "{text}"
    );
}

#[test]
fn a_taken_down_url_is_still_known_for_ours() {
    let mut ledger = crawl();
    ledger.decide(
        "takedown",
        serde_json::json!({"url": "https://a.shop.example/a?b=1"}),
    );
    assert_eq!(judge(&mut ledger, LOG).ours, 2);
}

#[test]
fn nobody_is_accused_once_the_ledger_has_expired() {
    let mut ledger = crawl();
    ledger
        .store
        .write(|store| store.clean_up(Default::default(), &ledger.policy, START + DAY * 100))
        .unwrap();
    let found = judge(&mut ledger, LOG);
    assert_eq!((found.too_old, found.impostors), (4, 0));
}

#[test]
fn a_log_cannot_steer_the_terminal() {
    let text = judge(&mut crawl(), LOG.replace("/secret", "/\x1b[2J\u{202e}")).to_string();
    assert!(text.contains("[2J") && !text.contains(['\x1b', '\u{202e}']));
}

#[test]
fn another_format_is_named_as_the_fault() {
    let error = AccessLog::read(&b"{\"path\": \"/\"}"[..], &[]).unwrap_err();
    assert!(error.to_string().contains("combined format"));
}

#[test]
fn an_endless_log_is_refused() {
    let error = AccessLog::read(std::io::repeat(b'\n'), &[]).unwrap_err();
    assert!(error.to_string().contains("over 256 MB"));
}
