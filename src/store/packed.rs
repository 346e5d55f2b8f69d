//! Values that are stored as zstd over JSON.

use super::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::cell::RefCell;
use zstd::bulk::{Compressor, Decompressor};

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> =
        RefCell::new(Compressor::new(1).expect("level 1 is valid"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

pub fn pack(value: &impl Serialize) -> Vec<u8> {
    let json = serde_json::to_vec(value).expect("what is packed is plain data");
    COMPRESSOR
        .with_borrow_mut(|compressor| compressor.compress(&json))
        .expect("compressing to memory cannot fail")
}

pub fn unpack<T: DeserializeOwned>(packed: &[u8]) -> Result<T> {
    // `pack` writes the size. Without one, there is no room, and decompressing fails.
    let size = zstd::zstd_safe::get_frame_content_size(packed).unwrap_or_default();
    let room = size.unwrap_or_default() as usize;
    let json = DECOMPRESSOR.with_borrow_mut(|context| context.decompress(packed, room))?;
    Ok(serde_json::from_slice(&json).map_err(std::io::Error::from)?)
}
