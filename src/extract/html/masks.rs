//! Tests many bytes at once, and gives one bit for each.

use wide::u8x16;

pub const BLOCK: usize = 64;

#[inline(always)]
pub fn lanes<const BYTES: usize, const LANES: usize>(block: &[u8; BYTES]) -> [u8x16; LANES] {
    const { assert!(BYTES == 16 * LANES) };
    std::array::from_fn(|lane| u8x16::from_array(block.as_chunks().0[lane]))
}

#[inline(always)]
pub fn equal(lane: u8x16, byte: u8) -> u8x16 {
    lane.simd_eq(u8x16::splat(byte))
}

/// Bit 0 stands for the first byte.
#[inline(always)]
pub fn mask<const LANES: usize>(tested: [u8x16; LANES]) -> u64 {
    tested
        .iter()
        .rev()
        .fold(0, |bits, lane| bits << 16 | u64::from(lane.to_bitmask()))
}

/// For a byte that is most often near, where a call to `memchr` costs more than the search.
#[inline(always)]
pub fn find(needle: u8, bytes: &[u8]) -> Option<usize> {
    match bytes
        .first_chunk()
        .map(|head| mask(lanes::<48, 3>(head).map(|lane| equal(lane, needle))))
    {
        Some(found @ 1..) => Some(found.trailing_zeros() as usize),
        _ => memchr::memchr(needle, bytes),
    }
}
