//! `<meta http-equiv="refresh">`.

/// The address in a `content` such as `0; URL='/next'`.
pub fn address(content: &str) -> Option<&str> {
    let content = content.trim_ascii();
    let rest = content.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    if rest.len() == content.len()
        || !rest.starts_with(|c: char| c.is_ascii_whitespace() || c == ';' || c == ',')
    {
        return None;
    }
    let rest = rest.trim_ascii_start();
    let mut address = rest
        .strip_prefix([';', ','])
        .unwrap_or(rest)
        .trim_ascii_start();
    if let Some((key, value)) = address.split_once('=')
        && key.trim_ascii_end().eq_ignore_ascii_case("url")
    {
        address = value.trim_ascii_start();
    }
    if let Some(quote @ ('"' | '\'')) = address.chars().next() {
        address = address[1..].split(quote).next()?;
    }
    (!address.is_empty()).then_some(address)
}
