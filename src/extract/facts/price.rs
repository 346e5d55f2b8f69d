//! Prices as people write them, in any locale, to decimal strings with one spelling per value.

use super::currency::{self, Sign};

/// Only the start of a longer text is searched for a price.
const MAX_TEXT: usize = 400;
const MAX_WHOLE_DIGITS: usize = 15;
const MAX_DECIMALS: usize = 6;
const FREE: [&str; 12] = [
    "free",
    "free entry",
    "free admission",
    "gratuit",
    "gratuite",
    "entrée libre",
    "entrée gratuite",
    "gratis",
    "gratuito",
    "ingresso libero",
    "ingresso gratuito",
    "kostenlos",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Price {
    /// `1299`, `49.90` or `0.125`: no decimals if whole, else at least two.
    pub amount: String,
    /// The currency sign written next to the number.
    pub sign: Option<Sign>,
}

impl Price {
    /// Reads a value meant for machines: a plain decimal is taken as it is.
    pub fn from_data(text: &str, currency: Option<&str>) -> Option<Price> {
        let text = text.trim();
        let (whole, decimals) = text.split_once('.').unwrap_or((text, ""));
        let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        if whole.is_empty() || !digits(whole) || !digits(decimals) {
            return Price::from_prose(text, currency);
        }
        Some(Price {
            amount: spell(whole, decimals)?,
            sign: None,
        })
    }

    /// Reads text meant for people: the first number with a currency sign, or else the first.
    pub fn from_prose(text: &str, currency: Option<&str>) -> Option<Price> {
        Price::all_in(text, currency).into_iter().next()
    }

    /// Every number in `text` that has a currency sign, or every number if none has.
    pub fn all_in(text: &str, currency: Option<&str>) -> Vec<Price> {
        let text: String = text.chars().take(MAX_TEXT).filter_map(plain_char).collect();
        let mut prices = Vec::new();
        let (mut from, mut signed) = (0, false);
        while let Some(offset) = text[from..].find(|c: char| c.is_ascii_digit()) {
            let start = from + offset;
            let (price, end) = read_at(&text[from..start], &text[start..], currency);
            // In `10 - 25 €` the sign serves both ends of the range.
            let ranged = matches!(text[from..start].trim(), "-" | "–" | "/" | "to" | "à" | "a");
            if let Some(price) = price {
                if let Some(Price {
                    sign: low @ None, ..
                }) = prices.last_mut()
                    && ranged
                {
                    *low = price.sign;
                }
                let sign = price
                    .sign
                    .or(prices.last().filter(|_| ranged).and_then(|low| low.sign));
                signed |= sign.is_some();
                prices.push(Price { sign, ..price });
            }
            from = start + end;
        }
        prices.retain(|price| price.sign.is_some() == signed);
        let words = || {
            text.trim_matches(|c: char| !c.is_alphanumeric())
                .to_lowercase()
        };
        if from == 0 && FREE.contains(&words().as_str()) {
            prices.push(Price {
                amount: "0".into(),
                sign: None,
            });
        }
        prices
    }

    pub fn currency(&self) -> Option<&'static str> {
        self.sign?.code()
    }
}

/// An amount's size, for comparisons only.
pub fn size(amount: &str) -> f64 {
    amount.parse().unwrap_or(0.0)
}

/// Folds the digits, spaces and separators of other scripts into ASCII.
fn plain_char(c: char) -> Option<char> {
    let digit = |zero: char| char::from_digit(c as u32 - zero as u32, 10);
    match c {
        '٠'..='٩' => digit('٠'),
        '۰'..='۹' => digit('۰'),
        '०'..='९' => digit('०'),
        '０'..='９' => digit('０'),
        '٫' | '．' => Some('.'),
        '٬' | '，' => Some(','),
        '’' | '`' | '´' => Some('\''),
        '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{feff}' => None,
        _ if c.is_whitespace() => Some(' '),
        _ => Some(c),
    }
}

/// Reads the number with which `text` starts, and says where it ends.
fn read_at(before: &str, text: &str, currency: Option<&str>) -> (Option<Price>, usize) {
    let (groups, end) = groups(text);
    let after = &text[end..];
    let in_number = groups
        .iter()
        .any(|(mark, _)| *mark == '€')
        .then_some(Sign::Of("EUR"));
    // In `2 - $5` the sign is the next number's.
    let opens_next = after.starts_with(' ')
        && after
            .trim_start_matches([' ', '-', '–'])
            .strip_prefix(['$', '£'])
            .is_some_and(|next| next.starts_with(char::is_numeric));
    let (before_sign, after_sign) = (
        currency::trailing(before),
        currency::leading(after).filter(|_| !opens_next),
    );
    // In `NZD $5` the code says which dollar.
    let qualifier = before
        .trim_end()
        .strip_suffix('$')
        .and_then(currency::trailing);
    let dash = [",-", ",–", ".-", ".–", ":-"]
        .iter()
        .any(|dash| after.starts_with(dash))
        .then_some(Sign::Shared);
    let signs = [in_number, before_sign, qualifier, after_sign, dash];
    let signs = signs.into_iter().flatten();
    let sign = signs
        .clone()
        .find(|sign| sign.code().is_some())
        .or(signs.clone().next());
    if after.trim_start().starts_with('%') || (before == "-" && sign.is_none()) {
        return (None, end);
    }
    // `$.75`, but not `Rs.75`.
    let bare_point =
        before.ends_with('.') && !before.trim_end_matches('.').ends_with(char::is_alphabetic);
    let amount = match groups[..] {
        [(_, cents)] if bare_point && cents.len() <= 2 => spell("0", cents),
        _ => {
            let currency = sign.and_then(Sign::code).or(currency);
            amount(&groups, currency.is_some_and(currency::has_thousandths))
        }
    };
    (amount.map(|amount| Price { amount, sign }), end)
}

/// A number's runs of digits, each with the separator before it, and the number's length.
fn groups(text: &str) -> (Vec<(char, &str)>, usize) {
    fn digits(text: &str) -> &str {
        &text[..text.bytes().take_while(u8::is_ascii_digit).count()]
    }
    let mut groups = vec![('^', digits(text))];
    let mut end = groups[0].1.len();
    loop {
        let rest = &text[end..];
        let gap = rest.len() - rest.trim_start_matches([' ', '.', ',', '\'', '€']).len();
        let (next, after) = (digits(&rest[gap..]), &rest[gap..]);
        let after = &after[next.len()..];
        let (last_mark, last) = groups[groups.len() - 1];
        let has_cents = last_mark != '^' && last.len() != 3;
        // Cents set apart by a space or by the sign, as in `12 99` and `12€99`.
        let goes_on = after.starts_with(['.', ',', '%']) && !digits(&after[1..]).is_empty();
        let cents =
            next.len() == 2 && !has_cents && !goes_on && !after.trim_start().starts_with('%');
        let mark = match rest[..gap].trim_matches(' ') {
            _ if next.is_empty() => break,
            "." if gap == 1 || cents => '.',
            "," if gap == 1 || cents => ',',
            "'" if next.len() == 3 || cents => '\'',
            "" if cents
                || (next.len() == 3 && last.len() <= 3 && matches!(last_mark, '^' | ' ')) =>
            {
                ' '
            }
            "€" if cents && !after.trim_start().starts_with('€') => '€',
            _ => break,
        };
        groups.push((mark, next));
        end += gap + next.len();
    }
    (groups, end)
}

/// Tells the decimal separator from the others. Dates and versions give nothing.
fn amount(groups: &[(char, &str)], thousandths: bool) -> Option<String> {
    let (&(mark, last), others) = groups.split_last()?;
    let is_decimal = match others {
        [] => false,
        _ if last.len() != 3 => true,
        _ if !matches!(mark, '.' | ',') => false,
        [(_, first)] => first.len() > 3 || first.starts_with('0') || (thousandths && mark == '.'),
        [.., (previous, _)] => *previous != mark,
    };
    let (whole, decimals) = if is_decimal {
        (others, last)
    } else {
        (groups, "")
    };
    // India groups by two, except for the last three digits.
    let grouped = match whole {
        [_, middle @ .., (_, last)] => {
            last.len() == 3 && middle.iter().all(|(_, group)| matches!(group.len(), 2 | 3))
        }
        _ => true,
    };
    let whole: String = whole.iter().map(|(_, digits)| *digits).collect();
    spell(&whole, decimals).filter(|_| grouped)
}

/// Rounds to six decimals, which also undoes the error of a shop's floating-point arithmetic.
fn spell(whole: &str, decimals: &str) -> Option<String> {
    let whole = whole.trim_start_matches('0');
    if whole.len() > MAX_WHOLE_DIGITS {
        return None;
    }
    let width = MAX_DECIMALS + 1;
    let scaled: u128 = format!("{whole}{decimals:0<width$.width$}").parse().ok()?;
    let (rounded, unit) = ((scaled + 5) / 10, 10u128.pow(MAX_DECIMALS as u32));
    let decimals = format!("{:0MAX_DECIMALS$}", rounded % unit);
    Some(match decimals.trim_end_matches('0') {
        "" => (rounded / unit).to_string(),
        decimals => format!("{}.{decimals:0<2}", rounded / unit),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prose(text: &str) -> Option<String> {
        Price::from_prose(text, None).map(|price| price.amount)
    }

    #[test]
    fn each_locale_is_read() {
        for (text, amount) in [
            ("1 299,00", "1299"),
            ("1\u{202f}299,5 €", "1299.50"),
            ("1.299 €", "1299"),
            ("$1,299.95", "1299.95"),
            ("1.234.567,89", "1234567.89"),
            ("CHF 2’480.–", "2480"),
            ("₹1,23,456", "123456"),
            ("Rs.45", "45"),
            ("$.45", "0.45"),
            ("0,125 €", "0.125"),
            ("KWD 1.250", "1.25"),
            ("18€50", "18.50"),
            ("18 50 zł", "18.50"),
            ("18 € 15 €", "18"),
            ("18,90 15,90", "18.90"),
            ("٣٤٫٥ ر.س", "34.50"),
            ("-20% 3 for £12", "12"),
            ("de 12 à 30 €", "12"),
            ("Entrée libre", "0"),
        ] {
            assert_eq!(prose(text).as_deref(), Some(amount), "{text}");
        }
    }

    #[test]
    fn what_is_not_a_price_gives_none() {
        for text in [
            "",
            "on request",
            "30 %",
            "02.03.2027",
            "-1",
            "Free delivery",
            &"9".repeat(40),
        ] {
            assert_eq!(prose(text), None, "{text}");
        }
    }

    #[test]
    fn data_has_one_spelling_for_each_value() {
        let data = |text| Price::from_data(text, None).unwrap().amount;
        for text in ["49.9", "49.90", "049.900", " 49,90 ", "49.899999999999999"] {
            assert_eq!(data(text), "49.90");
        }
        assert_eq!(data("1.299"), "1.299");
        assert_eq!(data("1,299"), "1299");
        assert_eq!(data("0.00"), "0");
    }

    #[test]
    fn any_amount_survives_being_written_in_any_style() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..2_000 {
            let (whole, cents) = (
                random.u64(..10u64.pow(9)) >> random.u8(..30),
                random.u8(1..100),
            );
            let (group, point) =
                [(",", "."), (".", ","), (" ", ","), ("'", "."), ("", ",")][random.usize(..5)];
            let mut written = whole.to_string();
            for at in (1..written.len()).rev().skip(2).step_by(3) {
                written.insert_str(at, group);
            }
            let written = format!("{written}{point}{cents:02} €");
            assert_eq!(
                prose(&written),
                Some(format!("{whole}.{cents:02}")),
                "{written}"
            );
        }
    }
}
