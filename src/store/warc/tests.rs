use super::*;
use chrono::DateTime;
use flate2::bufread::GzDecoder;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

fn capture(status: u16, body: &[u8], same_payload: Option<bool>) -> Vec<u8> {
    encode(&Exchange {
        url: &"https://shop.example:8443/a?b=1#top".parse().unwrap(),
        time: DateTime::from_timestamp(86_400, 0).unwrap(),
        peer: Some([192, 0, 2, 1].into()),
        request_headers: &[("user-agent", b"ExampleBot/1.0")],
        status,
        response_headers: &[
            ("Set-Cookie", b"id=7"),
            ("Transfer-Encoding", b"chunked"),
            ("etag", b"x\r\n\r\ny"),
        ],
        body,
        earlier: same_payload.map(|same_payload| Earlier {
            time: DateTime::UNIX_EPOCH,
            same_payload,
        }),
    })
}

/// The text of each gzip member. Panics on a torn one.
fn records(mut bytes: &[u8]) -> Vec<String> {
    let mut records = Vec::new();
    while !bytes.is_empty() {
        let mut text = String::new();
        GzDecoder::new(&mut bytes)
            .read_to_string(&mut text)
            .unwrap();
        records.push(text);
    }
    records
}

fn field<'a>(record: &'a str, name: &str) -> Option<&'a str> {
    record
        .lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.sort();
    files
}

/// The SHA-1 of `abc`, from FIPS 180.
const ABC_DIGEST: &str = "sha1:VGMT4NSHA2AWVOR6EVYXQUGCNSONBWE5";

#[test]
fn an_exchange_is_a_response_and_its_request() {
    let [response, request] = &records(&capture(200, b"abc", Some(false)))[..] else {
        panic!("not two records");
    };
    let block = "HTTP/1.1 200 OK\r\ncontent-length: 3\r\netag: x    y\r\n\r\nabc";
    assert!(response.ends_with(&format!(
        "Content-Length: {}\r\n\r\n{block}\r\n\r\n",
        block.len()
    )));
    assert_eq!(field(response, "WARC-Type"), Some("response"));
    assert_eq!(field(response, "WARC-Payload-Digest"), Some(ABC_DIGEST));
    assert_eq!(
        field(response, "WARC-Target-URI"),
        Some("https://shop.example:8443/a?b=1")
    );
    assert_eq!(
        field(request, "WARC-Concurrent-To"),
        field(response, "WARC-Record-ID")
    );
    assert_ne!(
        field(request, "WARC-Record-ID"),
        field(response, "WARC-Record-ID")
    );
    assert!(
        request
            .contains("GET /a?b=1 HTTP/1.1\r\nhost: shop.example:8443\r\nuser-agent: ExampleBot")
    );
}

#[test]
fn an_unchanged_page_is_a_revisit_without_a_body() {
    for (bytes, profile, digest) in [
        (capture(304, b"", Some(false)), "/server-not-modified", None),
        (
            capture(200, b"abc", Some(true)),
            "/identical-payload-digest",
            Some(ABC_DIGEST),
        ),
    ] {
        let revisit = &records(&bytes)[0];
        assert_eq!(field(revisit, "WARC-Type"), Some("revisit"));
        assert!(field(revisit, "WARC-Profile").unwrap().ends_with(profile));
        assert_eq!(
            field(revisit, "WARC-Refers-To-Date"),
            Some("1970-01-01T00:00:00Z")
        );
        assert_eq!(field(revisit, "WARC-Payload-Digest"), digest);
        assert!(revisit.ends_with("y\r\n\r\n\r\n\r\n"));
    }
}

#[test]
fn files_rotate_and_each_opens_with_warcinfo() {
    let folder = tempfile::tempdir().unwrap();
    let exchange = capture(200, b"abc", None);
    let mut archive = Archive::open(folder.path(), "../w 1", 2 * exchange.len() as u64).unwrap();
    (0..5).for_each(|_| archive.append(&exchange).unwrap());
    drop(archive);
    let mut counts = Vec::new();
    for path in files(folder.path()) {
        let records = records(&fs::read(&path).unwrap());
        assert_eq!(
            field(&records[0], "WARC-Filename"),
            path.file_name().unwrap().to_str()
        );
        counts.push(records.len());
    }
    assert_eq!(counts, [5, 5, 3]);
}

#[test]
fn a_file_cut_at_any_byte_keeps_its_whole_records() {
    let exchange = capture(200, b"abc", None);
    let folder = tempfile::tempdir().unwrap();
    let finished = folder.path().join("w.1.warc.gz");
    for cut in 0..=exchange.len() {
        fs::write(
            folder.path().join("w.1.warc.gz.open"),
            [&exchange, &exchange[..cut]].concat(),
        )
        .unwrap();
        Archive::open(folder.path(), "w", 1).unwrap();
        assert_eq!(files(folder.path()), [finished.as_path()]);
        let kept = records(&fs::read(&finished).unwrap()).len();
        assert!(
            kept >= 2 && (kept == 4) == (cut == exchange.len()),
            "{kept} records at {cut}"
        );
    }
}

#[test]
fn other_workers_files_and_live_ones_are_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("w-2.1.warc.gz.open"), "torn").unwrap();
    let mut live = Archive::open(folder.path(), "w", 1).unwrap();
    live.append(&capture(200, b"abc", None)).unwrap();
    let before = files(folder.path());
    Archive::open(folder.path(), "w", 1).unwrap();
    assert_eq!(files(folder.path()), before);
}

/// Runs itself again in a process whose files cannot grow past 32 KB.
#[test]
fn a_failed_write_leaves_no_torn_record() {
    if let Some(folder) = std::env::var_os("WARC_TEST_FOLDER") {
        rlimit::Resource::FSIZE.set(32_768, 32_768).unwrap();
        let mut noise = vec![0; 65_536];
        fastrand::Rng::with_seed(3).fill(&mut noise);
        let mut archive = Archive::open(folder.as_ref(), "w", u64::MAX).unwrap();
        archive.append(&capture(200, b"first", None)).unwrap();
        archive.append(&capture(200, &noise, None)).unwrap_err();
        archive.append(&capture(200, b"last", None)).unwrap();
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let child = std::process::Command::new("sh")
        .args([
            "-c",
            "trap '' XFSZ; exec \"$0\" a_failed_write_leaves_no_torn_record",
        ])
        .arg(std::env::current_exe().unwrap())
        .env("WARC_TEST_FOLDER", folder.path())
        .output()
        .unwrap();
    assert!(child.status.success(), "{child:?}");
    let records = records(&fs::read(&files(folder.path())[0]).unwrap());
    assert_eq!(records.len(), 5);
    assert!(records[3].ends_with("last\r\n\r\n"));
}
