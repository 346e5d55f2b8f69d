//! Lists of seeds, as people type them and spreadsheets save them.

use super::Usage;
use crate::policy::parse_web_url;
use std::cmp::Reverse;
use std::io::Read;
use std::path::Path;
use url::Url;

/// A header has one of these words in a cell, and that cell's column holds the seeds. The likeliest is first.
const HEADINGS: [&str; 13] = [
    "url",
    "seed",
    "website",
    "homepage",
    "link",
    "lien",
    "domain",
    "host",
    "site",
    "sito",
    "address",
    "adresse",
    "indirizzo",
];
const SEPARATORS: [char; 4] = ['\t', ';', ',', '|'];
/// A header may stand under a few lines of title.
const LINES_SEARCHED: usize = 10;
const NAME_THE_COLUMN: &str = "name the column \"url\" in a header";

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

pub fn parse(text: &str) -> Result<Vec<Url>, String> {
    let text = text.replace("\r\n", "\n");
    // Comments are emptied and not removed, so that lines keep their numbers.
    let mut lines = Vec::from_iter(
        text.split(['\n', '\r'])
            .map(|line| if is_blank(line) { "" } else { line }),
    );
    let header = find_header(&lines);
    if let Some(header) = &header {
        lines[..=header.line].fill("");
    }
    let cells = match header {
        Some(Header {
            separator: Some(separator),
            column,
            ..
        }) => in_column(&lines.join("\n"), separator, column)?,
        Some(_) => whole_lines(&lines),
        None => unless_a_table(whole_lines(&lines))?,
    };
    if cells.is_empty() {
        return Err("which has no seed; put one URL or domain on each line".into());
    }
    cells
        .iter()
        .map(|(number, cell)| seed(cell).map_err(|fault| format!("line {number}: {fault}")))
        .collect()
}

/// A comment, an empty row, or Excel's note of its separator. `#,` starts a header.
fn is_blank(line: &str) -> bool {
    let line = line.trim_start();
    line.strip_prefix('#')
        .is_some_and(|rest| !rest.starts_with([',', ';']))
        || line.starts_with("sep=")
        || line
            .chars()
            .all(|letter| letter.is_whitespace() || ",;\"".contains(letter))
}

fn seed(cell: &str) -> Result<Url, String> {
    match parse_web_url(cell) {
        _ if cell.contains('\u{fffd}') => {
            Err("it is not UTF-8; save the file again as UTF-8".into())
        }
        _ if cell.contains(char::is_whitespace)
            || cell.contains(",http")
            || cell.contains(";http") =>
        {
            Err(format!(
                "{cell:?} is more than one address; put one on each line, or {NAME_THE_COLUMN}"
            ))
        }
        Ok(url) if !cell.contains(['.', ':']) && url.host_str() != Some("localhost") => Err(
            format!("{cell:?} is not a web address; start a comment with #, or {NAME_THE_COLUMN}"),
        ),
        Err(fault) if cell.contains(SEPARATORS) => Err(format!("{fault}, or {NAME_THE_COLUMN}")),
        parsed => parsed,
    }
}

/// What should be a seed, after the number of its line.
type Cell = (usize, String);

fn whole_lines(lines: &[&str]) -> Vec<Cell> {
    let bare = |line: &str| {
        let before_comment = line.split(" #").flat_map(|line| line.split("\t#")).next();
        let line = before_comment.unwrap_or_default().trim();
        line.trim_end_matches([',', ';'])
            .trim_matches('"')
            .trim()
            .to_owned()
    };
    let filled = (1..).zip(lines).filter(|(_, line)| !line.is_empty());
    filled.map(|(number, line)| (number, bare(line))).collect()
}

/// A URL may hold a comma. One on every line may as well start a second column.
fn unless_a_table(cells: Vec<Cell>) -> Result<Vec<Cell>, String> {
    let is_everywhere = |separator: &char| cells.iter().all(|(_, cell)| cell.contains(*separator));
    match (&cells[..], SEPARATORS.into_iter().find(is_everywhere)) {
        ([(number, _), _, ..], Some(separator)) => Err(format!(
            "line {number}: every line has a {separator:?}, which may part columns; {NAME_THE_COLUMN}, even if it is the only one"
        )),
        _ => Ok(cells),
    }
}

fn in_column(table: &str, separator: char, column: usize) -> Result<Vec<Cell>, String> {
    let has_lone_quote = table.matches('"').count() % 2 == 1;
    let mut cells = Vec::new();
    for row in rows(table, separator) {
        // A row's position is before the empty lines that lead to it.
        let number = row.position().map_or(0, |at| {
            let rest = table.bytes().skip(at.byte() as usize);
            at.line() as usize + rest.take_while(|byte| *byte == b'\n').count()
        });
        match row.get(column).map(str::trim) {
            _ if has_lone_quote && row.as_slice().contains('\n') => {
                return Err(format!("line {number}: a quote is not closed"));
            }
            None => return Err(format!("line {number}: it has fewer cells than the header")),
            Some("") => log::warn!("line {number} of the seeds has no address"),
            Some(cell) => cells.push((number, cell.to_owned())),
        }
    }
    Ok(cells)
}

fn rows(table: &str, separator: char) -> impl Iterator<Item = csv::StringRecord> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator as u8)
        .from_reader(table.as_bytes());
    // With rows of any length, reading a text cannot fail.
    reader.into_records().flatten()
}

struct Header {
    /// Counted from 0.
    line: usize,
    /// With one column there is none, and a comma belongs to the URL.
    separator: Option<char>,
    column: usize,
}

/// Looks above the first address. A cell that is a heading goes before one that only holds one, as `Shop URL` does.
fn find_header(lines: &[&str]) -> Option<Header> {
    let filled = lines
        .iter()
        .enumerate()
        .filter(|(_, text)| !text.is_empty());
    let mut found = Vec::new();
    for (line, text) in filled.take(LINES_SEARCHED) {
        let separator = SEPARATORS
            .into_iter()
            .find(|separator| text.contains(*separator));
        let cells = rows(text, separator.unwrap_or('\t'))
            .next()
            .unwrap_or_default();
        if cells
            .iter()
            .any(|cell| seed(cell.split(" #").next().unwrap_or(cell).trim()).is_ok())
        {
            break;
        }
        for (column, cell) in cells.iter().enumerate() {
            let cell = cell.trim().to_lowercase();
            let rank = cell.split([' ', '_', '-']).filter_map(heading_rank).min();
            let order = rank.map(|rank| (heading_rank(&cell).is_none(), Reverse(line), rank));
            found.extend(order.map(|order| {
                (
                    order,
                    Header {
                        line,
                        separator,
                        column,
                    },
                )
            }));
        }
    }
    let (_, header) = found.into_iter().min_by_key(|(order, _)| *order)?;
    Some(header)
}

fn heading_rank(word: &str) -> Option<usize> {
    HEADINGS.iter().position(|heading| {
        word.strip_prefix(heading)
            .is_some_and(|end| matches!(end, "" | "s" | "e" | "es"))
    })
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
            "Our site list,,\n,,\n#,Name,Shop URL\n1,\"A\nand sons\",a.example\n2,None,\n3,B,\"b.example/x,y\"",
            "Site\tSite web\tWebsite\nA\t\ta.example\nB\t\tb.example/x,y",
            "Domain name\na.example # the first\nb.example/x,y",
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
    fn a_table_is_never_misread() {
        for (table, fault) in [
            ("a.example/,A\nb.example/,B", "line 1: every line has a ','"),
            ("url,name\n\na.example,\"A\nb.example,B", "line 3: a quote"),
            ("name,url\n# note\nA,a.example\n\nB", "line 5: it has fewer"),
        ] {
            let error = parse(table).unwrap_err();
            assert!(error.starts_with(fault), "{error}");
        }
    }

    #[test]
    fn a_bad_line_is_named() {
        for line in [
            "ftp://b.example/",
            "my shops",
            "shops",
            "http://",
            "12.5",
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
