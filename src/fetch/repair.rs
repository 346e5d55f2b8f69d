//! Mends the heads of replies that browsers show and awc refuses. Conflicting framing stays an error.

const MOST_HEADERS: usize = 96;
/// When a head has too many lines, those that start like this are the ones to keep.
const NEEDED: &[&str] = &[
    "content-",
    "transfer-encoding",
    "connection",
    "location",
    "etag",
    "last-modified",
    "retry-after",
    "date",
    "x-robots-tag",
    "cf-mitigated",
    "x-amzn-waf",
    "x-dd-",
    "x-vercel-mitigated",
    "x-sucuri-block",
    "sg-captcha",
];

pub enum Head {
    Partial,
    /// A 1xx head of this length. awc would take it for the reply, and give the real one to the next URL.
    Interim(usize),
    Sound,
    /// The head's length, and what to put in its place.
    Mended(usize, Vec<u8>),
}

pub fn inspect(bytes: &[u8]) -> Head {
    let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let mut reply = httparse::Response::new(&mut headers);
    let frames = |header: &&httparse::Header| is_framing(header.name.as_bytes());
    match reply.parse(bytes) {
        Ok(httparse::Status::Partial) => Head::Partial,
        Ok(httparse::Status::Complete(length)) if reply.code < Some(200) => Head::Interim(length),
        Ok(_)
            if matches!(
                reply.headers.iter().filter(frames).collect::<Vec<_>>()[..],
                [] | [_]
            ) && reply.headers.iter().filter(frames).all(is_plain) =>
        {
            Head::Sound
        }
        _ => mend(bytes),
    }
}

fn is_framing(name: &[u8]) -> bool {
    name.eq_ignore_ascii_case(b"content-length") || name.eq_ignore_ascii_case(b"transfer-encoding")
}

fn is_plain(framing: &httparse::Header) -> bool {
    framing.value == b"chunked" || framing.value.iter().all(u8::is_ascii_digit)
}

/// Just past the first empty line.
pub fn end_of_head(bytes: &[u8]) -> Option<usize> {
    let after = |end: &[u8]| memchr::memmem::find(bytes, end).map(|at| at + end.len());
    [after(b"\n\r\n"), after(b"\n\n")]
        .into_iter()
        .flatten()
        .min()
}

fn mend(bytes: &[u8]) -> Head {
    let start = bytes.len() - bytes.trim_ascii_start().len();
    let Some(length) = end_of_head(&bytes[start..]).map(|end| start + end) else {
        return Head::Partial;
    };
    let mut lines = bytes[start..length]
        .split(|byte| *byte == b'\n')
        .map(<[u8]>::trim_ascii_end);
    let mut words = lines
        .next()
        .unwrap_or_default()
        .split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty());
    let (version, status) = (
        words.next().unwrap_or_default(),
        words.next().unwrap_or_default(),
    );
    if status.starts_with(b"1") {
        return Head::Interim(length);
    }
    let mut headers = one_framing(read_headers(lines));
    headers.sort_by_key(|(name, _)| {
        !NEEDED
            .iter()
            .any(|needed| name.starts_with(needed.as_bytes()))
    });
    let mut head = [&version.to_ascii_uppercase(), &b" "[..], status, b" \r\n"].concat();
    for (name, value) in headers.iter().take(MOST_HEADERS) {
        head.extend([name, &b": "[..], value, b"\r\n"].concat());
    }
    head.extend(b"\r\n");
    Head::Mended(length, head)
}

type Header = (Vec<u8>, Vec<u8>);

/// Joins folded lines, and leaves out those with no proper name.
fn read_headers<'a>(lines: impl Iterator<Item = &'a [u8]>) -> Vec<Header> {
    let printable = |text: &[u8]| -> Vec<u8> {
        text.iter()
            .map(|byte| if byte.is_ascii_control() { b' ' } else { *byte })
            .collect()
    };
    let mut headers: Vec<Header> = Vec::new();
    for line in lines {
        if let (Some(b' ' | b'\t'), Some((_, value))) = (line.first(), headers.last_mut()) {
            value.extend([&b" "[..], &printable(line.trim_ascii())].concat());
        } else if let Some(colon) = memchr::memchr(b':', line) {
            headers.push((
                line[..colon].trim_ascii().to_ascii_lowercase(),
                printable(line[colon + 1..].trim_ascii()),
            ));
        }
    }
    // `HeaderName` would let a quote through, which awc's parser then refuses.
    let is_token = |byte: &u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(byte);
    headers.retain(|(name, _)| !name.is_empty() && name.iter().all(is_token));
    headers
}

/// Repeats of one length fold into one, and chunking overrules a length (RFC 9112 §6.3).
fn one_framing(headers: Vec<Header>) -> Vec<Header> {
    let (framing, mut headers): (Vec<_>, Vec<_>) =
        headers.into_iter().partition(|(name, _)| is_framing(name));
    let each_value = |(name, values): &Header| -> Vec<Header> {
        values
            .split(|byte| *byte == b',')
            .map(|value| (name.clone(), value.trim_ascii().to_ascii_lowercase()))
            .collect()
    };
    let mut framing: Vec<_> = framing
        .iter()
        .flat_map(each_value)
        .filter(|(_, value)| value != b"identity")
        .collect();
    if framing.iter().any(|(_, value)| value == b"chunked") {
        framing.retain(|(name, _)| name != b"content-length");
    }
    framing.dedup();
    headers.splice(..0, framing);
    headers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_byte_in_a_header_line_costs_the_reply() {
        for byte in 0..=u8::MAX {
            let lines = [
                &b"HTTP/1.1 200 OK\r\na"[..],
                &[byte],
                b"b: c",
                &[byte],
                b"d\r\n: e\r\nETag: f\r\n\r\n",
            ];
            let Head::Mended(_, head) = inspect(&lines.concat()) else {
                panic!("{byte} is not mended");
            };
            assert!(matches!(inspect(&head), Head::Sound), "{byte}");
            assert!(head.starts_with(b"HTTP/1.1 200 \r\netag: f\r\n"), "{byte}");
        }
    }
}
