//! Removes a `Content-Encoding`, as leniently as browsers do, within a limit of size.

use flate2::{Decompress, FlushDecompress, Status};
use std::borrow::Cow;

pub(super) const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
const WINDOW_BITS: u8 = 15;
/// Each layer or member costs a fresh inflater, so their numbers are bounded.
const MAX_LAYERS: usize = 4;
const MAX_MEMBERS: usize = 100_000;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum UnpackError {
    /// Holds the first `limit` bytes.
    #[error("the body is over {} bytes once unpacked", .0.len())]
    TooLarge(Vec<u8>),
    #[error("the compressed body is damaged or cut short")]
    Corrupt,
    #[error("the body is packed in more than {MAX_LAYERS} layers or {MAX_MEMBERS} pieces")]
    TooIntricate,
    #[error("the body is in the encoding {0:?}, which was not asked for")]
    UnknownEncoding(String),
}

/// The body as it was before `content_encoding`, if that is at most `limit` bytes.
pub fn unpack<'a>(
    body: &'a [u8],
    content_encoding: Option<&str>,
    limit: usize,
) -> Result<Cow<'a, [u8]>, UnpackError> {
    let mut body = Cow::Borrowed(body);
    for (layer, coding) in content_encoding.unwrap_or_default().rsplit(',').enumerate() {
        body = match coding.trim().to_ascii_lowercase().as_str() {
            _ if body.is_empty() => break,
            // Some servers name their character set here.
            "" | "identity" | "none" | "utf-8" => continue,
            _ if layer >= MAX_LAYERS => return Err(UnpackError::TooIntricate),
            "gzip" | "x-gzip" => gunzip(&body, limit)?.into(),
            "deflate" => {
                let mut unpacked = Vec::new();
                inflate(
                    Decompress::new(has_zlib_header(&body)),
                    &body,
                    &mut unpacked,
                    limit,
                )?;
                unpacked.into()
            }
            _ => {
                return Err(UnpackError::UnknownEncoding(
                    content_encoding.unwrap_or_default().into(),
                ));
            }
        };
    }
    if body.len() > limit {
        Err(UnpackError::TooLarge(body[..limit].to_vec()))
    } else {
        Ok(body)
    }
}

fn has_zlib_header(body: &[u8]) -> bool {
    matches!(*body, [first, second, ..] if first & 0x0f == 8 && u16::from_be_bytes([first, second]).is_multiple_of(31))
}

/// What follows the last member is ignored.
fn gunzip(mut packed: &[u8], limit: usize) -> Result<Vec<u8>, UnpackError> {
    // The trailer gives the size. It may lie, so it is trusted only up to a likely ratio.
    let stated = packed
        .last_chunk()
        .map_or(0, |size| u32::from_le_bytes(*size) as usize);
    // The inflater's fast loop needs room for one more match.
    let mut unpacked =
        Vec::with_capacity(stated.min(packed.len().saturating_mul(32)).min(limit) + 320);
    for _ in 0..MAX_MEMBERS {
        packed = &packed[inflate(
            Decompress::new_gzip(WINDOW_BITS),
            packed,
            &mut unpacked,
            limit,
        )?..];
        if !packed.starts_with(GZIP_MAGIC) {
            return Ok(unpacked);
        }
    }
    Err(UnpackError::TooIntricate)
}

/// Appends one stream to `unpacked`, and says how many bytes of `packed` it took.
fn inflate(
    mut inflater: Decompress,
    packed: &[u8],
    unpacked: &mut Vec<u8>,
    limit: usize,
) -> Result<usize, UnpackError> {
    loop {
        if unpacked.len() == unpacked.capacity() {
            let room = (limit - unpacked.len()).saturating_add(1);
            unpacked.reserve_exact(unpacked.len().max(packed.len() * 4).max(1024).min(room));
        }
        let rest = &packed[inflater.total_in() as usize..];
        let status = inflater.decompress_vec(rest, unpacked, FlushDecompress::None);
        if unpacked.len() > limit {
            unpacked.truncate(limit);
            return Err(UnpackError::TooLarge(std::mem::take(unpacked)));
        }
        match status {
            Ok(Status::StreamEnd) => return Ok(inflater.total_in() as usize),
            Ok(_) if unpacked.len() == unpacked.capacity() => {}
            _ => return Err(UnpackError::Corrupt),
        }
    }
}
