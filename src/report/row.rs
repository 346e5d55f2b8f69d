//! What the rows of reports and exports share.

use crate::conduct::origin::ABSENT;

/// Declares a row whose fields are also its CSV columns.
macro_rules! row {
    ($(#[$outer:meta])* $name:ident { $($(#[$meta:meta])* $field:ident: $kind:ty,)* }) => {
        $(#[$outer])*
        #[derive(Clone, Debug, serde::Serialize)]
        pub struct $name {
            $($(#[$meta])* pub $field: $kind,)*
        }

        impl $name {
            pub const COLUMNS: &[&str] = &[$(stringify!($field)),*];
        }
    };
}
pub(crate) use row;

/// Keys are shown as text, since many readers of JSON round a 64-bit number.
pub fn hex(key: i64) -> String {
    data_encoding::HEXLOWER.encode(&key.to_be_bytes())
}

/// A robots.txt or terms as text.
pub fn decode(body: &[u8]) -> String {
    encoding_rs::UTF_8.decode(body).0.into()
}

pub fn robots_version(version: i64) -> String {
    if version == ABSENT {
        "absent".into()
    } else {
        hex(version)
    }
}
