//! A quick look for microdata and RDFa, which every page pays for when facts are wanted.

use super::masks::{BLOCK, equal, lanes, mask};
use wide::u8x16;

/// How `itemtype=`, `itemprop=` and `typeof=` end. Few other words have an `m` or a `y` so far
/// before an `=`.
const ENDINGS: [&[u8; 6]; 3] = [b"mtype=", b"mprop=", b"ypeof="];

/// Whether the page may have an `itemtype`, `itemprop` or `typeof` attribute, in any letter case.
pub fn is_present(html: &str) -> bool {
    let (firsts, lasts) = (
        html.as_bytes(),
        html.as_bytes().get(5..).unwrap_or_default(),
    );
    let is_at = |at: usize| {
        ENDINGS
            .iter()
            .any(|ending| firsts[at..at + 6].eq_ignore_ascii_case(*ending))
    };
    let blocks = firsts
        .as_chunks::<BLOCK>()
        .0
        .iter()
        .zip(lasts.as_chunks::<BLOCK>().0);
    for (index, (firsts, lasts)) in blocks.enumerate() {
        let [firsts, lasts]: [[u8x16; 4]; 2] = [lanes(firsts), lanes(lasts)];
        let hits = [0, 1, 2, 3].map(|lane| {
            let lower = firsts[lane] | u8x16::splat(0x20);
            (equal(lower, b'm') | equal(lower, b'y')) & equal(lasts[lane], b'=')
        });
        if (hits[0] | hits[1] | hits[2] | hits[3]).to_bitmask() != 0 {
            let mut bits = mask(hits);
            while bits != 0 {
                if is_at(index * BLOCK + bits.trailing_zeros() as usize) {
                    return true;
                }
                bits &= bits - 1;
            }
        }
    }
    (lasts.len() / BLOCK * BLOCK..lasts.len()).any(is_at)
}

#[cfg(test)]
mod tests {
    #[test]
    fn attributes_are_found_at_any_offset_and_in_any_case() {
        for (before, after) in (0..140).flat_map(|before| [(before, 0), (before, 70)]) {
            let is_found = |word| {
                super::is_present(&format!(
                    "{}{word}{}",
                    " ".repeat(before),
                    " ".repeat(after)
                ))
            };
            assert!(
                ["itemType=", "ITEMPROP=", "typeof="]
                    .into_iter()
                    .all(is_found)
            );
            assert!(
                !["", "type=", "typeof x", "my-own="]
                    .into_iter()
                    .any(is_found)
            );
        }
    }
}
