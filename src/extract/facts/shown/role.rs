//! What an element's tag, class and id say of it.

use crate::extract::facts::dom;
use aho_corasick::{AhoCorasick, AhoCorasickKind};
use select::node::Node;
use std::sync::LazyLock;

const MAX_NAMES: usize = 24;
const MAX_NAME: usize = 80;

/// A set of roles.
#[derive(Clone, Copy, Default)]
pub struct Role(u16);

impl Role {
    pub const PRICE: Role = Role(1);
    pub const CURRENT: Role = Role(1 << 1);
    pub const FORMER: Role = Role(1 << 2);
    pub const STRUCK: Role = Role(1 << 3);
    /// Without tax.
    pub const NET: Role = Role(1 << 4);
    /// Some other amount: a saving, a fee, an instalment.
    pub const EXTRA: Role = Role(1 << 5);
    pub const STOCK: Role = Role(1 << 6);
    pub const ASIDE: Role = Role(1 << 7);
    pub const HIDDEN: Role = Role(1 << 8);
    const NONE: Role = Role(0);

    pub fn of(element: Node) -> Role {
        let mut role = match element.name() {
            None => return Role::NONE,
            Some("nav" | "footer" | "select" | "dialog") => Role::ASIDE,

            _ if dom::is_struck(element) => Role::STRUCK,
            _ => Role::NONE,
        };
        for (attribute, value) in element.attrs() {
            if attribute == "hidden" || attribute == "style" && hides(value) {
                role.0 |= Role::HIDDEN.0;
            } else if matches!(attribute, "class" | "id" | "itemprop") || dom::is_hook(attribute) {
                for name in value.split_ascii_whitespace().take(MAX_NAMES) {
                    role.0 |= Role::of_name(name).0;
                }
            }
        }
        role
    }

    fn of_name(name: &str) -> Role {
        let mut padded = [b'^'; MAX_NAME + 4];
        let length = name.len().min(MAX_NAME);
        for (place, byte) in padded[1..]
            .iter_mut()
            .zip(b"-".iter().chain(&name.as_bytes()[..length]).chain(b"-$"))
        {
            *place = if *byte == b'_' {
                b'-'
            } else {
                byte.to_ascii_lowercase()
            };
        }
        let (stems, meanings) = &*SEARCH;
        let (mut given, mut given_to_a_price, mut denied) = (0, 0, 0);
        for found in stems.find_overlapping_iter(&padded[..length + 4]) {
            match meanings[found.pattern()] {
                Meaning::Is(role) => given |= role.0,
                Meaning::OfAPrice(role) => given_to_a_price |= role.0,
                Meaning::IsNot(role) => denied |= role.0,
            }
        }
        // `shipping-price` names no price of the product.
        if Role(given).includes(Role::EXTRA) {
            denied |= Role::PRICE.0;
        } else if Role(given).includes(Role::PRICE) {
            given |= given_to_a_price;
        }
        Role(given & !denied)
    }

    pub fn includes(self, role: Role) -> bool {
        self.0 & role.0 != 0
    }
}

fn hides(style: &str) -> bool {
    let style = style.replace(' ', "");
    style.contains("display:none") || style.contains("visibility:hidden")
}

#[derive(Clone, Copy)]
enum Meaning {
    Is(Role),
    /// Only in a name that also says "price".
    OfAPrice(Role),
    IsNot(Role),
}

/// Searched for in `^-name-$`, so `-cost-` is a whole word and `^-old-$` a whole name.
const STEMS: [(Meaning, &str); 16] = [
    (
        Meaning::Is(Role::PRICE),
        "price prix preis prezz precio preco prijs cena -pret- fiyat amount -cost- -money- -pris-",
    ),
    (
        Meaning::OfAPrice(Role::CURRENT),
        "current now sale final special -our new actual deal main buy offer selling promo",
    ),
    (Meaning::Is(Role::CURRENT), "-sales-"),
    (
        Meaning::OfAPrice(Role::FORMER),
        "old was list regular compare orig before prev retail rrp msrp uvp standard",
    ),
    (
        Meaning::Is(Role::FORMER),
        "^-old-$ ^-was-$ ^-original-$ -rrp- -msrp-",
    ),
    (Meaning::IsNot(Role::FORMER), "bold hold"),
    (
        Meaning::Is(Role::STRUCK),
        "strike line-through linethrough crossed barre",
    ),
    (
        Meaning::Is(Role::NET),
        "ex-tax extax ex-vat exvat excl-tax excl-vat excluding-tax without-tax withouttax netto",
    ),
    (Meaning::OfAPrice(Role::NET), "-tax- -net- -ht-"),
    (Meaning::IsNot(Role::NET), "-inc with-tax"),
    (
        Meaning::Is(Role::EXTRA),
        "shipping deliver saving yousave -save- instal parcel monthly credit financ warranty \
        coupon perunit per-unit unit-price unitprice",
    ),
    (
        Meaning::Is(Role::STOCK),
        "stock availab disponib soldout sold-out inventory",
    ),
    (
        Meaning::Is(Role::HIDDEN),
        "^-hide-$ ^-d-none-$ ^-modal-$ hidden-$",
    ),
    (Meaning::IsNot(Role::HIDDEN), "overflow visually :"),
    (
        Meaning::Is(Role::ASIDE),
        "related recommend similar upsell up-sell crosssell cross-sell carousel slider sponsor \
        product-tile recently also- accessor bundle comparison minicart mini-cart footer navbar megamenu breadcrumb newsletter -review",
    ),
    // As in `has-reviews`, or a blog engine's `product-cat-accessories`.
    (
        Meaning::IsNot(Role::ASIDE),
        "^-has- -with- -no- -cat- -tag- ^-category-",
    ),
];

static SEARCH: LazyLock<(AhoCorasick, Vec<Meaning>)> = LazyLock::new(|| {
    let stems = STEMS
        .iter()
        .flat_map(|(meaning, stems)| stems.split(' ').map(|stem| (stem, *meaning)));
    let (stems, meanings): (Vec<_>, Vec<_>) = stems.unzip();
    let search = AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::DFA))
        .build(stems);
    (search.expect("a short list of words"), meanings)
});
