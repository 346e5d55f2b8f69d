//! The rules of conduct, as plain structs that are told the time. No I/O, and no clock.

pub mod adaptive;
pub mod day;
pub mod floor;
pub mod frontier;
pub mod normal_form;
pub mod origin;
pub mod outage;
pub mod outcome;
pub mod pace;
pub mod page;
pub mod paging;
pub mod pattern;
pub mod revisit;
pub mod robots;
pub mod scope;
pub mod site;
pub mod standing;
mod time;
pub mod traps;

pub use time::{DAY, HOUR, MINUTE, Time};

/// Declares an enum that is stored as a number and shown as a word. A number is never reused.
macro_rules! coded {
    ($(#[$outer:meta])* $name:ident { $($(#[$meta:meta])* $variant:ident = $code:literal $word:literal,)* }) => {
        $(#[$outer])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$meta])* #[serde(rename = $word)] $variant = $code,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }

            pub fn from_code(code: i16) -> Option<Self> {
                Self::ALL.iter().copied().find(|known| *known as i16 == code)
            }
        }
    };
}
pub(crate) use coded;
