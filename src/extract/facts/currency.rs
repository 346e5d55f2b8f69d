//! Currency codes, and the signs and words that stand for them.

const ISO_4217: &str = "AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND \
    BOB BRL BSD BTN BWP BYN BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN \
    ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK \
    JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK \
    MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG \
    QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND \
    TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG";

/// Codes that are also everyday words in capitals. They count only as a field's whole value.
const ALSO_WORDS: [&str; 6] = ["ALL", "TOP", "CUP", "PEN", "GEL", "MOP"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sign {
    Of(&'static str),
    /// Several currencies use it, as with `$` and `kr`.
    Shared,
}

impl Sign {
    pub fn code(self) -> Option<&'static str> {
        match self {
            Sign::Of(code) => Some(code),
            Sign::Shared => None,
        }
    }
}

/// The ISO 4217 code that `text` is, in any letter case.
pub fn code(text: &str) -> Option<&'static str> {
    let wanted: [u8; 3] = text.trim().as_bytes().try_into().ok()?;
    let wanted = wanted.map(|byte| byte.to_ascii_uppercase());
    let (codes, _) = ISO_4217.as_bytes().as_chunks::<4>();
    let index = codes.partition_point(|code| code[..3] < wanted[..]);
    let found = &ISO_4217[index * 4..index * 4 + 3];
    (found.as_bytes() == wanted).then_some(found)
}

/// The currency that `text` names without doubt, by its code or its sign.
pub fn named_in(text: &str) -> Option<&'static str> {
    code(text).or_else(|| words(text).find_map(|word| sign(word)?.code()))
}

/// The sign with which `text` starts, for the text after a number.
pub fn leading(text: &str) -> Option<Sign> {
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || ",.-–—".contains(c));
    let word = words(text).next().filter(|word| text.starts_with(word))?;
    // Chinese, Japanese and Korean go on without a space.
    let unit = word.matches(['元', '円', '원']).next();
    sign(unit.filter(|unit| word.starts_with(unit)).unwrap_or(word))
}

/// The sign with which `text` ends, for the text before a number.
pub fn trailing(text: &str) -> Option<Sign> {
    let text = text.trim_end_matches(|c: char| c.is_whitespace() || c == '.');
    words(text)
        .next_back()
        .filter(|word| text.ends_with(word))
        .and_then(sign)
}

/// Whether amounts have three decimals, so that `1.250` is not a thousand and more.
pub fn has_thousandths(code: &str) -> bool {
    matches!(code, "BHD" | "JOD" | "KWD" | "LYD" | "OMR" | "TND")
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !(c.is_alphabetic() || c == '.' || symbol(c).is_some()))
        .map(|word| word.trim_matches('.'))
        .filter(|word| !word.is_empty())
}

fn sign(word: &str) -> Option<Sign> {
    if word.len() > 16 {
        return None;
    }
    let capitals = word.trim_matches('$');
    if capitals.bytes().all(|byte| byte.is_ascii_uppercase())
        && !ALSO_WORDS.contains(&capitals)
        && let Some(code) = code(capitals)
    {
        return Some(Sign::Of(code));
    }
    Some(Sign::Of(match word.to_lowercase().as_str() {
        "eur" | "euro" | "euros" | "евро" => "EUR",
        "us$" | "$us" | "u$s" | "usd" => "USD",
        "ca$" | "$ca" | "can$" | "cdn$" => "CAD",
        "a$" | "au$" => "AUD",
        "nz$" => "NZD",
        "hk$" => "HKD",
        "s$" | "sg$" => "SGD",
        "nt$" => "TWD",
        "mx$" => "MXN",
        "r$" => "BRL",
        "rd$" => "DOP",
        "e£" | "ج.م" => "EGP",
        "gbp" => "GBP",
        "chf" | "sfr" => "CHF",
        "zł" | "zl" | "pln" => "PLN",
        "kč" | "czk" => "CZK",
        "huf" => "HUF",
        "ft" if word == "Ft" => "HUF",
        "ron" => "RON",
        "лв" => "BGN",
        "руб" | "рублей" | "рубля" | "рубль" | "rub" | "rur" => "RUB",
        "б.р" | "бел.руб" => "BYN",
        "грн" => "UAH",
        "тг" | "тенге" => "KZT",
        "дин" | "рсд" => "RSD",
        "ден" => "MKD",
        "tl" => "TRY",
        "rp" => "IDR",
        "rm" => "MYR",
        "đ" | "vnđ" => "VND",
        "บาท" => "THB",
        "円" => "JPY",
        "원" => "KRW",
        "rmb" => "CNY",
        "ksh" => "KES",
        "ر.س" => "SAR",
        "د.إ" => "AED",
        "د.ك" => "KWD",
        "kr" | "lei" | "rs" | "kn" | "din" | "dh" | "dhs" | "fr" | "р" | "сум" | "元" | "ريال"
        | "درهم" | "جنيه" | "تومان" | "dollars" => return Some(Sign::Shared),
        "r" if word == "R" => return Some(Sign::Shared),
        _ => return word.chars().find_map(symbol),
    }))
}

fn symbol(c: char) -> Option<Sign> {
    Some(Sign::Of(match c {
        '€' => "EUR",
        '£' => "GBP",
        '₹' => "INR",
        '₽' => "RUB",
        '₴' => "UAH",
        '₸' => "KZT",
        '₺' => "TRY",
        '₪' => "ILS",
        '₫' => "VND",
        '฿' => "THB",
        '₩' => "KRW",
        '₦' => "NGN",
        '₱' => "PHP",
        '₾' => "GEL",
        '₼' => "AZN",
        '֏' => "AMD",
        '৳' => "BDT",
        '$' | '¥' | '￥' | '﷼' | '\u{20a0}'..='\u{20c0}' => return Some(Sign::Shared),
        _ => return None,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_is_found_in_any_case_and_nothing_else() {
        for listed in ISO_4217.split(' ') {
            assert_eq!(code(&listed.to_lowercase()), Some(listed));
        }
        for other in ["AAA", "ZZZ", "EU", "EURO", "€", ""] {
            assert_eq!(code(other), None);
        }
    }

    #[test]
    fn shared_signs_and_everyday_words_name_no_currency() {
        assert_eq!(named_in("$"), None);
        assert_eq!(named_in("199 kr"), None);
        assert_eq!(named_in("TOP offer, try it"), None);
        assert_eq!(named_in("NZ$ 4"), Some("NZD"));
        assert_eq!(named_in("12 €TTC"), Some("EUR"));
    }
}
