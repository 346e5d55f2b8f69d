//! Availability, from schema.org's names or a shop's own words, to schema.org's short names.

use super::graph;

const NAMES: [&str; 12] = [
    "InStock",
    "OutOfStock",
    "SoldOut",
    "Discontinued",
    "PreOrder",
    "PreSale",
    "BackOrder",
    "LimitedAvailability",
    "InStoreOnly",
    "OnlineOnly",
    "MadeToOrder",
    "Reserved",
];

/// In order, since `not available` holds `available`.
const PHRASES: [(&str, &str); 6] = [
    (
        "Discontinued",
        "discontinued|no longer available|n'est plus disponible|fuori produzione|\
        nicht mehr verfügbar|nicht mehr lieferbar|descatalogado|снят с производства",
    ),
    (
        "SoldOut",
        "sold out|épuisé|esaurito|ausverkauft|agotado|esgotado|uitverkocht|vyprodáno",
    ),
    (
        "OutOfStock",
        "out of stock|not in stock|unavailable|when available|when back in stock|when in stock|not available|rupture|indisponible|\
        non disponible|pas disponible|retour en stock|pas en stock|plus en stock|hors stock|non disponibile|nicht verfügbar|\
        nicht lieferbar|nicht auf lager|nicht vorrätig|no disponible|sin stock|indisponível|\
        fora de estoque|niet op voorraad|niet leverbaar|niet beschikbaar|niedostępny|\
        brak w magazynie|není skladem|stoc epuizat|indisponibil|slut i lager|ej i lager|\
        stokta yok|tükendi|нет в наличии|немає в наявності|在庫切れ|缺货|غير متوفر",
    ),
    (
        "PreOrder",
        "pre-order|preorder|précommande|preordine|vorbestell|preventa|предзаказ",
    ),
    (
        "BackOrder",
        "backorder|back order|back-order|sur commande|su ordinazione|под заказ",
    ),
    (
        "InStock",
        "in stock|available|en stock|disponible|disponibile|disponibilità immediata|\
        auf lager|lieferbar|verfügbar|vorrätig|disponível|em estoque|op voorraad|dostępny|\
        skladem|în stoc|in stoc|i lager|på lager|stokta|в наличии|в наявності|在庫あり|متوفر",
    ),
];

/// Reads a field that is known to hold availability.
pub fn short_name(text: &str) -> Option<&'static str> {
    let mut name = graph::short_name(text);
    name.retain(|c| c.is_alphanumeric());
    match name.as_str() {
        "true" | "yes" | "availablefororder" => Some("InStock"),
        "false" | "no" | "oos" | "0" | "notavailable" => Some("OutOfStock"),
        _ if name.parse::<u32>().is_ok() && !text.starts_with('-') => Some("InStock"),
        _ => (NAMES
            .into_iter()
            .find(|known| known.eq_ignore_ascii_case(&name)))
        .or_else(|| said_in(text)),
    }
}

/// Reads a sentence, in any of a dozen languages.
pub fn said_in(text: &str) -> Option<&'static str> {
    let text = text.to_lowercase().replace('’', "'").replace('_', " ");
    let says = |phrases: &str| phrases.split('|').any(|phrase| text.contains(phrase));
    PHRASES
        .into_iter()
        .find(|(_, phrases)| says(phrases))
        .map(|(name, _)| name)
}

pub fn is_gone(name: &str) -> bool {
    matches!(name, "OutOfStock" | "SoldOut" | "Discontinued")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_short_name() {
        for (text, name) in [
            ("http://schema.org/InStock", Some("InStock")),
            (
                "https://schema.org/limitedavailability/",
                Some("LimitedAvailability"),
            ),
            ("out_of_stock", Some("OutOfStock")),
            ("Currently not available", Some("OutOfStock")),
            ("Disponibilité : en stock", Some("InStock")),
            ("Non disponibile", Some("OutOfStock")),
            ("false", Some("OutOfStock")),
            ("12", Some("InStock")),
            ("ask us", None),
        ] {
            assert_eq!(short_name(text), name, "{text}");
        }
    }
}
