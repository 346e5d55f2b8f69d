//! `Content-Encoding`.

use super::*;
use flate2::Compression;
use flate2::read::{DeflateEncoder, ZlibEncoder};
use std::io::Read;

fn all(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn what_browsers_unpack_is_unpacked_up_to_the_limit() {
    let page = b"<p>Hello</p>".repeat(5000);
    for (coding, body) in [
        ("identity", page.clone()),
        ("GZIP", gzip(&page)),
        ("x-gzip", [gzip(&page), b"\n".to_vec()].concat()),
        ("gzip", [gzip(&page[..7]), gzip(&page[7..])].concat()),
        ("gzip, gzip", gzip(gzip(&page))),
        (
            "deflate",
            all(ZlibEncoder::new(&page[..], Compression::fast())),
        ),
        (
            "deflate",
            all(DeflateEncoder::new(&page[..], Compression::fast())),
        ),
    ] {
        assert_eq!(
            unpack(&body, Some(coding), page.len()).as_deref(),
            Ok(&page[..]),
            "{coding}"
        );
        for limit in [page.len() - 1, 5000] {
            assert_eq!(
                unpack(&body, Some(coding), limit),
                Err(UnpackError::TooLarge(page[..limit].to_vec()))
            );
        }
    }
    assert_eq!(unpack(b"", Some("gzip"), 10).as_deref(), Ok(&b""[..]));
}

#[test]
fn a_bomb_takes_no_more_room_than_the_limit() {
    let bomb = gzip(vec![0; 5_000_000]);
    assert!(
        matches!(unpack(&bomb, Some("gzip"), 700_000), Err(UnpackError::TooLarge(head)) if head.capacity() < 701_000)
    );
}

#[test]
fn damage_and_unknown_encodings_are_errors() {
    let packed = gzip("some words to pack");
    for length in 1..packed.len() {
        assert_eq!(
            unpack(&packed[..length], Some("gzip"), 100),
            Err(UnpackError::Corrupt)
        );
    }
    assert_eq!(
        unpack(b"x", Some("br"), 100),
        Err(UnpackError::UnknownEncoding("br".into()))
    );
}

#[test]
fn layers_are_counted() {
    let in_layers = |layers| {
        let body = (0..layers).fold(b"a".to_vec(), |body, _| gzip(body));
        unpack(&body, Some(&vec!["gzip"; layers].join(",")), 1000).map(Vec::from)
    };
    assert_eq!(in_layers(4), Ok(b"a".to_vec()));
    assert_eq!(in_layers(5), Err(UnpackError::TooIntricate));
}
