//! A schema.org product to one fact for each of its variants.

use super::graph::{Thing, short_name};
use super::offers::{self, Offer};
use super::{MAX_FACTS, Setting, availability, price, tidy};
use crate::extract::fact::Product;
use std::collections::{BTreeMap, HashMap, HashSet};

const GTINS: &str = "gtin gtin13 gtin14 gtin12 gtin8 ean isbn";
const TRAITS: [&str; 11] = [
    "color",
    "size",
    "material",
    "pattern",
    "model",
    "mpn",
    "productid",
    "weight",
    "width",
    "height",
    "depth",
];

pub fn variants(thing: Thing, setting: Setting) -> Vec<Product> {
    let group = describe(thing);
    let mut variants: Vec<Product> = (thing.things("hasvariant"))
        .flat_map(|variant| {
            let own = describe(variant);
            let mut specs = group.specs.clone();
            specs.extend(own.specs);
            let product = Product {
                name: own.name.or_else(|| group.name.clone()),
                brand: own.brand.or_else(|| group.brand.clone()),
                url: own
                    .url
                    .or_else(|| variant.thing("offers")?.text("url").map(str::to_owned)),
                specs,
                ..own
            };
            let seller = if variant.thing("offers").is_some() {
                variant
            } else {
                thing
            };
            let mut offered = with_offers(product, seller, setting);
            offered
                .iter_mut()
                .for_each(|one| one.url = one.url.take().or_else(|| group.url.clone()));
            offered
        })
        .take(MAX_FACTS + 1)
        .collect();
    if variants.iter().all(|variant| variant.price.is_none()) {
        variants = with_offers(group, thing, setting);
    }
    variants
}

fn describe(thing: Thing) -> Product {
    let text = |names| thing.text(names).map(str::to_owned);
    // `productID` and `identifier` may say what they are, as in `sku:A1`.
    let identifier = |scheme: &str| {
        let (named, code) = thing.text("productid identifier")?.split_once(':')?;
        scheme
            .split(' ')
            .any(|name| name.eq_ignore_ascii_case(named))
            .then(|| code.to_owned())
    };
    Product {
        url: text("url"),
        name: text("name"),
        sku: thing
            .text("sku")
            .and_then(tidy::sku)
            .or_else(|| identifier("sku")),
        gtin: thing
            .text(GTINS)
            .and_then(tidy::gtin)
            .or_else(|| identifier(GTINS)),
        brand: thing.label("brand manufacturer").map(str::to_owned),
        specs: specs(thing),
        source: thing.source(),
        ..Product::default()
    }
}

/// One product for each offer with a SKU or GTIN of its own, or else one for the best offer.
fn with_offers(product: Product, seller: Thing, setting: Setting) -> Vec<Product> {
    let offers = offers::of(seller, setting.hints.currency.as_deref());

    let mut seen = HashSet::new();
    let mut offers: Vec<&Offer> = offers.iter().collect();
    let currency = offers.first().and_then(|offer| offer.currency);
    // Variants stay in the page's order, but of one variant's offers the best comes first.
    let mut order = HashMap::new();
    offers.sort_by_cached_key(|offer| {
        let Product { sku, gtin, .. } = offered_by(offer);
        let next = order.len();
        (
            *order.entry((sku, gtin)).or_insert(next),
            rank(offer, currency),
        )
    });
    let mut variants: Vec<(Product, &Offer)> = (offers.iter())
        .map(|offer| (offered_by(offer), *offer))
        .filter(|(own, _)| own.sku.is_some() || own.gtin.is_some())
        .filter(|(own, _)| seen.insert((own.sku.clone(), own.gtin.clone())))
        .collect();
    if variants.is_empty() {
        variants.extend(offers.first().map(|offer| (Product::default(), *offer)));
    }
    if variants.is_empty() {
        return vec![product];
    }
    variants.sort_by_key(|(own, _)| own.sku != product.sku);
    let alone = variants.len() == 1;
    let complete = |(own, offer): (Product, &Offer)| {
        let is_the_product = alone || (own.sku.is_some() && own.sku == product.sku);
        let inherited = |code: &Option<String>| code.clone().filter(|_| is_the_product);
        // An offer's address may be a seller's, on another site.
        let offer_url = offer
            .thing
            .text("url")
            .filter(|url| setting.is_on_site(url));
        let mut urls = [offer_url.map(str::to_owned), product.url.clone()];
        urls.rotate_left(usize::from(alone));
        let mut specs = product.specs.clone();
        specs.extend(own.specs);
        Product {
            url: urls.into_iter().flatten().next(),
            name: variant_name(product.name.as_deref(), own.name.filter(|_| !alone)),
            price: offer.price.clone(),
            list_price: offer.list_price.clone(),
            currency: offer.currency.map(str::to_owned),
            availability: offer.availability.map(str::to_owned),
            sku: own.sku.or_else(|| inherited(&product.sku)),
            gtin: own.gtin.or_else(|| inherited(&product.gtin)),
            brand: product.brand.clone(),
            specs,
            source: product.source,
        }
    };
    variants.into_iter().map(complete).collect()
}

/// Least for the best offer: one that can be bought, in `currency`, at the lowest price.
fn rank(offer: &Offer, currency: Option<&str>) -> impl Ord + use<> {
    let price = offer.price.as_deref().map(price::size);
    let state = offer.availability.and_then(availability::short_name);
    let is_placeholder = price.is_none_or(|price| price == 0.0);
    // The bits of numbers that are not negative are in the numbers' order.
    (
        is_placeholder,
        state.is_some_and(availability::is_gone),
        offer.currency != currency,
        price.map_or(u64::MAX, f64::to_bits),
    )
}

fn offered_by(offer: &Offer) -> Product {
    let own = describe(offer.thing);
    let item = offer
        .thing
        .thing("itemoffered")
        .map(describe)
        .unwrap_or_default();
    Product {
        name: own.name.or(item.name),
        sku: own.sku.or(item.sku),
        gtin: own.gtin.or(item.gtin),
        specs: if own.specs.is_empty() {
            item.specs
        } else {
            own.specs
        },
        ..own
    }
}

/// An offer's name may be the variant's whole name, or just `Large`.
fn variant_name(product: Option<&str>, offer: Option<String>) -> Option<String> {
    match (product, offer) {
        (Some(product), Some(offer)) if !offer.contains(product) => {
            Some(format!("{product} - {offer}"))
        }
        (product, offer) => offer.or(product.map(str::to_owned)),
    }
}

fn specs(thing: Thing) -> BTreeMap<String, String> {
    let quantity = |thing: Thing| {
        let value = thing.label("value name")?;
        Some(match thing.text("unittext unitcode") {
            Some(unit) => format!("{value} {unit}"),
            None => value.to_owned(),
        })
    };
    let traits = TRAITS.into_iter().filter_map(|name| {
        let value = thing.thing(name).and_then(quantity);
        Some((name, value.or_else(|| thing.text(name).map(str::to_owned))?))
    });
    let condition = thing.text("itemcondition").map(short_name);
    let condition =
        condition.map(|name| ("condition", name.trim_end_matches("condition").to_owned()));
    let listed = (thing.things("additionalproperty").take(tidy::MAX_SPECS))
        .filter(|property| property.label("value").is_some())
        .filter_map(|property| Some((property.text("name propertyid")?, quantity(property)?)));
    tidy::specs(traits.chain(condition).chain(listed))
}
