//! Times `extract::read` on the `.html` files under a folder, or on generated pages.
//!
//!     cargo bench --bench extract -- [FOLDER]

use houseguest::extract::{self, Document, Wanted};
use houseguest::policy::rules::Hints;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use url::Url;

const TIME_FOR_EACH_MODE: Duration = Duration::from_secs(2);

fn main() -> anyhow::Result<()> {
    let pages = match std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with('-'))
    {
        Some(folder) => saved_pages(Path::new(&folder))?,
        None => generated_pages()?,
    };
    anyhow::ensure!(!pages.is_empty(), "the folder holds no .html file");
    let bytes: usize = pages.iter().map(|(_, body)| body.len()).sum();
    println!(
        "{} pages, {} KB on average",
        pages.len(),
        bytes / pages.len() / 1000
    );

    let (agents, hints, today) = (
        ["BenchBot".to_string()],
        Hints::default(),
        chrono::Utc::now().date_naive(),
    );
    for (mode, facts, text) in [
        ("links", false, false),
        ("facts", true, false),
        ("text", false, true),
    ] {
        let wanted = Wanted {
            agents: &agents,
            hints: &hints,
            facts,
            text,
            images: false,
            today,
            since: today,
            until: today,
        };
        let (first, warm) = time(&pages, wanted);
        let each = |total: Duration| total.as_secs_f64() * 1e6 / pages.len() as f64;
        println!(
            "{mode:5} {:8.1} µs a page, {:5.0} MB/s; {:8.1} µs on a first visit",
            each(warm),
            bytes as f64 / 1e6 / warm.as_secs_f64(),
            each(first),
        );
    }
    Ok(())
}

/// The time for all pages while their links are new, and once they are known. Each page counts
/// with its best round, so that other work on the machine does not.
fn time(pages: &[(Url, Vec<u8>)], wanted: Wanted) -> (Duration, Duration) {
    let mut best = [(); 2].map(|()| vec![Duration::MAX; pages.len()]);
    let (began, mut received) = (Instant::now(), Vec::new());
    while began.elapsed() < TIME_FOR_EACH_MODE {
        let mut seen = foldhash::HashSet::default();
        for visit in &mut best {
            for ((url, body), best) in pages.iter().zip(visit) {
                // A crawler reads a body that it has just written, which is still in the cache.
                received.clone_from(body);
                let document = Document {
                    url,
                    content_type: Some("text/html"),
                    robots_tags: &[],
                    body: &received,
                };
                let start = Instant::now();
                black_box(extract::read(document, wanted, &mut |hash| {
                    !seen.insert(hash)
                }));
                *best = start.elapsed().min(*best);
            }
        }
    }
    (best[0].iter().sum(), best[1].iter().sum())
}

fn saved_pages(root: &Path) -> anyhow::Result<Vec<(Url, Vec<u8>)>> {
    let site = Url::parse("https://site.test/")?;
    let (mut pages, mut folders) = (Vec::new(), vec![PathBuf::from(root)]);
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(folder)? {
            let path = entry?.path();
            if path.is_dir() {
                folders.push(path);
            } else if path
                .extension()
                .is_some_and(|extension| extension == "html")
            {
                pages.push((
                    site.join(&path.strip_prefix(root)?.to_string_lossy())?,
                    std::fs::read(&path)?,
                ));
            }
        }
    }
    Ok(pages)
}

/// Articles with a menu that all share, and paragraphs that link to other articles.
fn generated_pages() -> anyhow::Result<Vec<(Url, Vec<u8>)>> {
    const PAGES: usize = 500;
    const WORDS: [&str; 8] = [
        "the ",
        "garden ",
        "of ",
        "tables, ",
        "weather ",
        "<em>café</em> ",
        "&amp; ",
        "lasts. ",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let menu: String = (0..40)
        .map(|n| format!("<li class=\"item\"><a href=\"/topic/{n}\">Topic {n}</a></li>\n"))
        .collect();
    let page = |number| {
        let mut html = format!(
            "<!doctype html><meta charset=\"utf-8\"><title>Article {number}</title>\
             <script>{}</script><nav><ul>{menu}</ul></nav><article><h1>Article {number}</h1>",
            "if (a < b) { go(); }\n".repeat(100),
        );
        for _ in 0..random.usize(5..80) {
            let words: String = (0..60)
                .map(|_| WORDS[random.usize(..WORDS.len())])
                .collect();
            html += &format!(
                "<p>{words}<a href=\"{}\">More</a></p>\n",
                random.usize(..PAGES)
            );
        }
        Ok((
            Url::parse(&format!("https://site.test/article/{number}"))?,
            html.into_bytes(),
        ))
    };
    (0..PAGES).map(page).collect()
}
