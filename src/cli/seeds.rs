//! Lists of seeds, as people type them and spreadsheets save them.

use super::Usage;
use crate::policy::parse_web_url;
use std::io::Read;
use std::path::Path;
use url::Url;

/// A first line with one of these in a cell is a header, and that cell's column holds the seeds.
const HEADINGS: [&str; 9] = [
    "url", "seed", "site", "website", "domain", "address", "link", "host", "homepage",
];

pub fn read(path: &Path) -> Result<Vec<Url>, Usage> {
    let mut bytes = Vec::new();
    if path == Path::new("-") {
        std::io::stdin()
            .read_to_end(&mut bytes)
            .map_err(|error| Usage(format!("cannot read the seeds: {error}")))?;
    } else {
        bytes = super::context::read_file(path)?;
    }
    parse(&encoding_rs::UTF_8.decode(&bytes).0)
        .map_err(|fault| Usage(format!("{}, {fault}", path.display())))
}

fn parse(text: &str) -> Result<Vec<Url>, String> {
    let text = text.replace("\r\n", "\n");
    let is_blank = |line: &str| {
        line.starts_with('#')
// Excel's note of its separator.
|| line.starts_with("sep=")
            || line
                .chars()
                .all(|letter| letter.is_whitespace() || ",;\"".contains(letter))
    };
    let lines = (1..)
        .zip(text.split(['\n', '\r']))
        .filter(|(_, line)| !is_blank(line.trim_start()));
    let mut lines = lines.peekable();
    let column = lines
        .next_if(|(_, line)| heading(line).is_some())
        .and_then(|(_, line)| heading(line));
    let seed = |line: &str| {
        let cell = match column {
            Some((separator, at)) => cells(line, separator)
                .into_iter()
                .nth(at)
                .unwrap_or_default(),
            None => line
                .split(" #")
                .flat_map(|line| line.split("\t#"))
                .next()
                .unwrap_or_default()
                .trim()
                .trim_end_matches([',', ';'])
                .trim_matches('"')
                .into(),
        };
        let cell = cell.trim();
        match parse_web_url(cell) {
            _ if cell.contains('\u{fffd}') => {
                Err("it is not UTF-8; save the file again as UTF-8".into())
            }
            _ if cell.is_empty() => {
                Err("its address is missing, or a cell before it holds a line break".into())
            }
            _ if cell.contains(char::is_whitespace)
                || cell.contains(",http")
                || cell.contains(";http") =>
            {
                Err(format!(
                    "{cell:?} is more than one address; put one on each line, or name the column \"url\" in a header"
                ))
            }
            Ok(url) if !cell.contains(['.', ':']) && url.host_str() != Some("localhost") => {
                Err(format!(
                    "{cell:?} is not a web address; start a comment with #, or name the column \"url\" in a header"
                ))
            }
            parsed => parsed,
        }
    };
    let seeds: Vec<_> = lines
        .map(|(number, line)| seed(line).map_err(|fault| format!("line {number}: {fault}")))
        .collect::<Result<_, _>>()?;
    if seeds.is_empty() {
        Err("which has no seed; put one URL or domain on each line".into())
    } else {
        Ok(seeds)
    }
}

/// The separator and the column of the seeds, if this line is a header.
fn heading(line: &str) -> Option<(u8, usize)> {
    // With one column, a comma belongs to the URL.
    let separator = [b'\t', b';', b',', b'|']
        .into_iter()
        .find(|separator| line.as_bytes().contains(separator))
        .unwrap_or(b'\t');
    let names: Vec<_> = cells(line, separator)
        .iter()
        .map(|cell| cell.trim().to_lowercase())
        .collect();
    let column = HEADINGS.iter().find_map(|heading| {
        names
            .iter()
            .position(|name| name.strip_suffix('s').unwrap_or(name) == *heading || name == heading)
    });
    Some((separator, column?))
}

fn cells(line: &str, separator: u8) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .delimiter(separator)
        .buffer_capacity(line.len() + 1)
        .from_reader(line.as_bytes());
    reader
        .deserialize()
        .next()
        .and_then(Result::ok)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_as_they_are_saved() {
        let lists = [
            "https://a.example/\nhttps://b.example/x,y",
            "# shops\r\n\r\n  A.example  # the first\r\n\"b.example/x,y\",\r\n,,\r\n",
            "sep=;\nName;URL\nA;a.example\nB;b.example/x,y",
            "URLs\ra.example\rb.example/x,y\r",
            "Name;Website\nShop A;a.example\n\"B; and sons\";b.example/x,y\n",
            "site,url\nA,a.example\nB,\"b.example/x,y\"\n",
        ];
        for list in lists {
            let seeds: Vec<String> = parse(list).unwrap().into_iter().map(Into::into).collect();
            assert_eq!(
                seeds,
                ["https://a.example/", "https://b.example/x,y"],
                "{list:?}"
            );
        }
    }

    #[test]
    fn a_bad_line_is_named() {
        for line in [
            "ftp://b.example/",
            "my shops",
            "shops",
            "http://",
            "b.example,c.example",
            "http://b.example/,http://c.example/",
        ] {
            assert!(
                parse(&format!("a.example\r\n\r\n{line}"))
                    .unwrap_err()
                    .starts_with("line 3: "),
                "{line}"
            );
        }
    }
}
