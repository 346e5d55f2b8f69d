//! Element names as numbers, so that comparing one is one instruction.

/// A name in lower case: its bytes if there are at most eight, or else a hash of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name(u64);

const LOWER_CASE: u64 = 0x2020_2020_2020_2020;

impl Name {
    pub const fn of(name: &[u8]) -> Self {
        let (mut packed, mut index) = (0u64, 0);
        while index < name.len() {
            let byte = (name[index] | 0x20) as u64;
            packed = match index {
                0..8 => packed | byte << (8 * index),
                _ => (packed.rotate_left(29) ^ byte).wrapping_mul(0x9e37_79b9_7f4a_7c15),
            };
            index += 1;
        }
        Self(packed)
    }

    /// The name that `bytes` start with, and its length.
    #[inline(always)]
    pub fn starting(bytes: &[u8]) -> (Self, usize) {
        if let Some(word) = bytes.first_chunk() {
            let letters = leading_letters(word);
            let word = u64::from_le_bytes(*word);
            if letters < 8 && ends_name(bytes[letters]) {
                return (
                    Self((word | LOWER_CASE) & ((1 << (8 * letters)) - 1)),
                    letters,
                );
            }
        }
        let length = bytes
            .iter()
            .position(|&byte| ends_name(byte))
            .unwrap_or(bytes.len());
        (Self::of(&bytes[..length]), length)
    }

    /// Has no content and no end tag.
    pub fn is_void(self) -> bool {
        matches!(
            self,
            AREA | BASE
                | BR
                | COL
                | EMBED
                | FRAME
                | HR
                | IMG
                | INPUT
                | LINK
                | META
                | PARAM
                | SOURCE
                | TRACK
                | WBR
        )
    }

    pub fn is_heading(self) -> bool {
        matches!(self, H1 | H2 | H3 | H4 | H5 | H6)
    }
}

/// Counts the first bytes that have bit 6 set. Letters do, and nothing that ends a name does.
#[inline(always)]
pub fn leading_letters(word: &[u8; 8]) -> usize {
    (!u64::from_le_bytes(*word) & 0x4040_4040_4040_4040).trailing_zeros() as usize / 8
}

#[inline(always)]
pub fn ends_name(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == b'/' || byte == b'>'
}

macro_rules! names {
    ($($name:ident)*) => {
        $(pub const $name: Name = Name::of(stringify!($name).as_bytes());)*
    };
}

names! {
    A ADDRESS ANNOTATION AREA ARTICLE ASIDE AUDIO B BASE BIG BLOCKQUOTE BODY BR BUTTON CANVAS
    CAPTION CENTER CODE COL DATALIST DD DESC DETAILS DIALOG DIV DL DT EM EMBED FIELDSET FIGCAPTION
    FIGURE FONT FOOTER FOREIGNOBJECT FORM FRAME H1 H2 H3 H4 H5 H6 HEAD HEADER HR HTML I IFRAME IMG
    INPUT LABEL LI LINK LISTING MAIN MATH MENU META MI MN MO MS MTEXT NAV NOBR NOEMBED NOFRAMES
    NOSCRIPT OL P PARAM PLAINTEXT PRE RT RUBY S SCRIPT SECTION SELECT SMALL SOURCE SPAN STRIKE
    STRONG STYLE SUB SUMMARY SUP SVG TABLE TD TEMPLATE TEXTAREA TH TIME TITLE TR TRACK TT U UL VAR
    VIDEO WBR XMP
}
