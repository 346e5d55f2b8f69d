//! What the server serves: a folder's pages, or made-up ones.

use std::collections::HashMap;
use std::path::Path;

const MADE_UP_PAGES: usize = 1200;

/// Whole replies, by path.
pub type Pages = HashMap<String, Vec<u8>>;

pub fn reply(kind: &str, body: &[u8]) -> Vec<u8> {
    let head = format!(
        "HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nETag: \"1\"\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    [head.as_bytes(), body].concat()
}

pub fn made_up() -> Pages {
    let page = |number| (format!("/{}", word(number)), made_up_page(number));
    with_home((0..MADE_UP_PAGES).map(page).collect(), 100)
}

/// The folder's `.html` files.
pub fn of_folder(folder: &str) -> Pages {
    let mut pages = Pages::new();
    read_folder(Path::new(folder), "", &mut pages);
    with_home(pages, usize::MAX)
}

fn with_home(mut pages: Pages, links: usize) -> Pages {
    let paths = pages.keys().take(links);
    let links: String = paths
        .map(|path| format!("<a href='{path}'>more</a>"))
        .collect();
    let home = reply("text/html", format!("<!doctype html>{links}").as_bytes());
    pages.insert("/".into(), home);
    pages
}

fn read_folder(folder: &Path, path: &str, pages: &mut Pages) {
    let entries = std::fs::read_dir(folder).expect("a folder of pages");
    for entry in entries.flatten() {
        let (file, path) = (
            entry.path(),
            format!("{path}/{}", entry.file_name().display()),
        );
        if file.is_dir() {
            read_folder(&file, &path, pages);
        } else if path.ends_with(".html") {
            pages.insert(path, reply("text/html", &std::fs::read(file).unwrap()));
        }
    }
}

/// A number in letters, since URLs that differ only by a counter would be taken for a trap.
pub fn word(number: usize) -> String {
    let digits = number.to_string().into_bytes().into_iter();
    digits
        .map(|digit| char::from(digit - b'0' + b'a'))
        .collect()
}

/// About 14 KB, with 20 links.
fn made_up_page(number: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(number as u64);
    let mut paragraph = |link: usize| {
        let words: Vec<_> = (0..130).map(|_| word(random.usize(..5000))).collect();
        format!(
            "<div class='part'><p>{}.</p><a href='/{}'>more</a></div>\n",
            words.join(" "),
            word(link % MADE_UP_PAGES)
        )
    };
    let body: String = (0..20)
        .map(|link| paragraph(if link < 10 { link } else { number * 7 + link }))
        .collect();
    reply(
        "text/html",
        format!("<!doctype html><title>Page</title>{body}").as_bytes(),
    )
}
