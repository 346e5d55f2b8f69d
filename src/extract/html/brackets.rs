//! Pairs each `<` with its `>`, 64 bytes at a time.
//!
//! Nearly every tag ends at the first `>` and holds no `<`. A few additions on bit masks prove
//! that for a whole block; a tag for which they cannot is left to the tokenizer's exact rules.

use super::masks::{BLOCK, equal, lanes, mask};
use wide::u8x16;

/// Text is counted up to about so many bytes.
pub const TEXT_COUNTED: usize = 1300;

/// Where a `<` stands, and its `>` unless that is in doubt. After a doubt, call `restart`.
pub struct Pair {
    pub open: usize,
    pub close: Option<usize>,
}

#[derive(Default)]
pub struct Brackets<'a> {
    bytes: &'a [u8],
    /// Where the block starts. Bit 0 of each mask is that byte.
    block: usize,
    opens: u64,
    closes: u64,
    doubts: u64,
    before_slash: u64,
    /// The last `<` so far, which is the one that a doubt is about.
    last_open: usize,
    carry: Carry,
    /// The bytes of the block that are outside tags, and no white space.
    text: u64,
    text_passed: usize,
}

/// What is unfinished at the end of a block.
#[derive(Default)]
struct Carry {
    tag: bool,
    double_quote: bool,
    single_quote: bool,
    before_value: bool,
}

impl<'a> Brackets<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut brackets = Self {
            bytes,
            ..Self::default()
        };
        brackets.restart(0);
        brackets
    }

    /// Goes on from `position`, which is outside any tag.
    pub fn restart(&mut self, position: usize) {
        self.carry = Carry::default();
        self.load(position);
    }

    /// The next pair that is in doubt, or that is `wanted` for the position of its `<`.
    /// Without `end_tags`, most of those are passed over unasked.
    #[inline(always)]
    pub fn next(&mut self, end_tags: bool, wanted: impl Fn(usize) -> bool) -> Option<Pair> {
        loop {
            // Nothing after a block's first doubt is kept, so `opens` can be trusted.
            let mut candidates = if end_tags {
                self.opens
            } else {
                self.opens & !self.before_slash
            };
            while candidates != 0 {
                let bit = candidates.trailing_zeros();
                let open = self.block + bit as usize;
                if wanted(open) {
                    self.opens &= !1 << bit;
                    let close = self.close_after(bit);
                    return Some(Pair { open, close });
                }
                candidates &= candidates - 1;
            }
            if self.doubts != 0 {
                return Some(Pair {
                    open: self.last_open,
                    close: None,
                });
            }
            if !self.advance() {
                return None;
            }
        }
    }

    #[inline(always)]
    fn close_after(&mut self, bit: u32) -> Option<usize> {
        let mut closes = self.closes & (u64::MAX << bit);
        while closes == 0 {
            if self.doubts != 0 || !self.advance() {
                return None;
            }
            closes = self.closes;
        }
        Some(self.block + closes.trailing_zeros() as usize)
    }

    /// About how many bytes of text lie behind, white space left out. It errs on the low side.
    pub fn text_passed(&self) -> usize {
        self.text_passed
    }

    /// Says whether there was another block.
    #[inline(always)]
    fn advance(&mut self) -> bool {
        if self.text_passed <= TEXT_COUNTED {
            self.text_passed += self.text.count_ones() as usize;
        }
        self.load(self.block + BLOCK)
    }

    #[inline(always)]
    fn load(&mut self, position: usize) -> bool {
        let rest = self.bytes.get(position..).unwrap_or_default();
        self.block = position;
        match rest.first_chunk() {
            Some(block) => self.classify(block),
            None => self.classify_tail(rest),
        }
        !rest.is_empty()
    }

    #[cold]
    fn classify_tail(&mut self, rest: &[u8]) {
        let mut block = [0; BLOCK];
        block[..rest.len()].copy_from_slice(rest);
        self.classify(&block);
    }

    #[inline(always)]
    fn classify(&mut self, block: &[u8; BLOCK]) {
        let lanes: [u8x16; 4] = lanes(block);
        let places = |byte| mask(lanes.map(|lane| equal(lane, byte)));
        let (less, greater) = (places(b'<'), places(b'>'));
        let before_value =
            mask(lanes.map(|lane| equal(lane, b'=') | lane.min(u8x16::splat(b' ')).simd_eq(lane)));

        let sum = ripple(less, !greater, &mut self.carry.tag);
        let in_tag = !sum & !greater;
        let values = in_tag & (before_value << 1 | u64::from(self.carry.before_value));
        self.carry.before_value = before_value >> 63 != 0;

        // A quote that may open a value must meet its like before it meets a `>`.
        let unclosed = |quotes: u64, carry: &mut bool| {
            let opening = quotes & values;
            ripple(opening, !(quotes | greater) | opening, carry) & greater
        };
        self.doubts = sum & less
            | unclosed(places(b'"'), &mut self.carry.double_quote)
            | unclosed(places(b'\''), &mut self.carry.single_quote);

        self.text = sum & !(greater | before_value);
        let trusted = self.doubts.wrapping_sub(1) & !self.doubts;
        self.opens = less & trusted;
        self.last_open = self
            .opens
            .checked_ilog2()
            .map_or(self.last_open, |bit| self.block + bit as usize);
        self.before_slash = places(b'/') >> 1;
        self.closes = sum & greater & trusted;
    }
}

/// Clears each run of `through` from a bit of `starts` on, and sets the bit that ends the run.
/// A second start within one run stays set.
#[inline(always)]
fn ripple(starts: u64, through: u64, carry: &mut bool) -> u64 {
    let sum;
    (sum, *carry) = through.carrying_add(starts, *carry);
    sum
}
