//! Filling a site's `search_url` with a user's values, which stay text wherever they land.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

/// A query pair whose value is not given is left out. Errors name keys, never values.
pub fn fill(template: &str, values: &[(String, String)]) -> Result<String, String> {
    let known: Vec<_> = pieces(template).filter_map(|(_, name)| name).collect();
    if let Some((name, _)) = values.iter().find(|(name, _)| !known.contains(&&**name)) {
        return Err(format!(
            "the site's search_url has no {{{name}}}; it takes {}",
            known.join(", ")
        ));
    }
    let (path, query) = template.split_once('?').unwrap_or((template, ""));
    let path = substitute(path, values).map_err(|name| format!("{name} must be given"))?;
    // Even escaped, these would lead out of the template's path.
    if path
        .split('/')
        .any(|step| step == "%2E" || step == "%2E%2E")
    {
        return Err("a value in the path cannot be . or ..".into());
    }
    let pairs = query.split('&');
    let pairs: Vec<_> = pairs.flat_map(|pair| substitute(pair, values)).collect();
    Ok(format!("{path}?{}", pairs.join("&")))
}

/// Each run of fixed text, and the name in braces that follows it.
fn pieces(text: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    text.split_inclusive('}').map(|piece| {
        let parts = piece
            .strip_suffix('}')
            .and_then(|rest| rest.rsplit_once('{'));
        parts.map_or((piece, None), |(fixed, name)| (fixed, Some(name)))
    })
}

/// An error is the name that has no value.
fn substitute<'a>(text: &'a str, values: &[(String, String)]) -> Result<String, &'a str> {
    let mut filled = String::new();
    for (fixed, name) in pieces(text) {
        filled.push_str(fixed);
        if let Some(name) = name {
            let given = values.iter().find(|(known, _)| known == name);
            let value = given.map(|(_, value)| value.trim());
            let value = value.filter(|value| !value.is_empty()).ok_or(name)?;
            filled.extend(utf8_percent_encode(value, NON_ALPHANUMERIC));
        }
    }
    Ok(filled)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(values: &[(&str, &str)]) -> Result<String, String> {
        let values = values.iter();
        let values: Vec<_> = values
            .map(|&(name, value)| (name.into(), value.into()))
            .collect();
        fill(
            "http://a.example/s/{make}?q={words}&sort=new&max={price}",
            &values,
        )
    }

    #[test]
    fn values_stay_text() {
        assert_eq!(
            filled(&[("make", "a/b?"), ("words", "é &x={price}#"), ("price", "9")]).unwrap(),
            "http://a.example/s/a%2Fb%3F?q=%C3%A9%20%26x%3D%7Bprice%7D%23&sort=new&max=9"
        );
        assert!(filled(&[("make", "..")]).unwrap_err().contains("cannot be"));
    }

    #[test]
    fn only_the_path_needs_its_values() {
        assert_eq!(
            filled(&[("make", "audi"), ("words", " ")]).unwrap(),
            "http://a.example/s/audi?sort=new"
        );
        assert_eq!(filled(&[("words", "x")]).unwrap_err(), "make must be given");
        assert_eq!(
            filled(&[("colour", "red")]).unwrap_err(),
            "the site's search_url has no {colour}; it takes make, words, price"
        );
    }
}
