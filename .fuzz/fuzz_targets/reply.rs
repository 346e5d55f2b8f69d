//! A reply as it comes off the wire: its head, its packing, and the sitemap or feed inside.
#![no_main]

use flate2::{Compression, write::GzEncoder};
use houseguest::extract::{UnpackError, unpack};
use houseguest::fetch::{Head, inspect};
use std::io::Write;

const LIMIT: usize = 2000;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check_head(bytes);
    for encoding in ["gzip", "deflate", "deflate, gzip"] {
        match unpack(bytes, Some(encoding), LIMIT) {
            Ok(body) => assert!(body.len() <= LIMIT),
            Err(UnpackError::TooLarge(start)) => assert_eq!(start.len(), LIMIT),
            Err(_) => {}
        }
    }
    // Packing is slow, so only some inputs make the round trip.
    if bytes.len().is_multiple_of(16) {
        check_round_trip(bytes);
    }
    if !bytes.starts_with(b"HTTP") {
        houseguest_fuzz::read(bytes, Some("application/xml"), &Default::default());
    }
});

fn check_head(bytes: &[u8]) {
    match inspect(bytes) {
        Head::Partial | Head::Sound => {}
        Head::Interim(length) => assert!((1..=bytes.len()).contains(&length)),
        Head::Mended(length, head) => {
            // What follows a head has no say in it.
            assert!(matches!(inspect(&bytes[..length]), Head::Mended(_, same) if same == head));
            // Past a sound status line, all of it is a head: none of it can pass for the body.
            let parsed = httparse::Response::new(&mut [httparse::EMPTY_HEADER; 96]).parse(&head);
            match parsed {
                Ok(end) => assert_eq!(end, httparse::Status::Complete(head.len())),
                Err(httparse::Error::Version | httparse::Error::Status) => {}
                Err(error) => panic!("{error}"),
            }
        }
    }
}

fn check_round_trip(bytes: &[u8]) {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    let (two_members, twice) = (encoder.finish().unwrap().repeat(2), bytes.repeat(2));
    match unpack(&two_members, Some("gzip"), LIMIT) {
        Ok(body) => assert_eq!(body, twice),
        Err(error) => assert_eq!(error, UnpackError::TooLarge(twice[..LIMIT].to_vec())),
    }
}
