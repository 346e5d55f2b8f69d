//! What a crawl meets beside pages, each at a usual size and at ten times that.

use crate::crawler::Crawler;
use crate::pages::{self, Pages, reply, word};
use crate::server::Server;

const CATALOG: &str = "preset = 'catalog'";
const URLS_IN_A_SITEMAP: usize = 50_000;

pub fn run() {
    [1, 10].into_iter().for_each(sitemaps);
    [0, 50_000, 500_000].into_iter().for_each(robots);
    for domain in ["localhost", "test"] {
        [2000, 20_000]
            .into_iter()
            .for_each(|count| names(domain, count));
    }
}

fn sitemaps(count: usize) {
    let server = Server::start(|port| {
        let site = format!("http://site0.localhost:{port}");
        let entry = |number| {
            let path = word(number);
            format!("<url><loc>{site}/wide/{path}</loc><lastmod>2020-01-01</lastmod></url>\n")
        };
        let (mut pages, mut robots) = (Pages::new(), String::new());
        for map in 0..count {
            let numbers = map * URLS_IN_A_SITEMAP..(map + 1) * URLS_IN_A_SITEMAP;
            let xml = format!(
                "<urlset>{}</urlset>",
                numbers.map(entry).collect::<String>()
            );
            pages.insert(
                format!("/{}.xml", word(map)),
                reply("text/xml", xml.as_bytes()),
            );
            robots += &format!("Sitemap: {site}/{}.xml\n", word(map));
        }
        pages.insert("/robots.txt".into(), reply("text/plain", robots.as_bytes()));
        pages
    });
    let crawler = Crawler::new(CATALOG, 0, &server.seeds("localhost", 1));
    // Enough pages to take the crawl past the links that are filed first.
    let run = crawler.crawl(&server, &["--max-pages", "500"]);
    let urls = count * URLS_IN_A_SITEMAP;
    println!(
        "sitemaps of {urls} URLs: {:.2} CPU-seconds, {} MB, {} bytes of disk a URL",
        run.cpu,
        run.peak,
        crawler.disk_bytes() / urls as u64
    );
}

fn robots(bytes: usize) {
    let mut file = String::from("User-agent: *\n");
    for number in 0.. {
        let star = if number % 10 == 0 { "*" } else { "" };
        file += &format!("Disallow: /{star}{}/private/\n", word(number));
        if file.len() > bytes {
            break;
        }
    }
    let mut pages = pages::made_up();
    pages.insert("/robots.txt".into(), reply("text/plain", file.as_bytes()));
    let server = Server::start(|_| pages);
    let run = Crawler::new(CATALOG, 0, &server.seeds("localhost", 20)).crawl(&server, &[]);
    println!("robots.txt of {} KB: {run}", bytes / 1000);
}

/// Each site is asked for robots.txt, a sitemap and one page.
fn names(domain: &str, count: usize) {
    let server = Server::start(|_| [("/".into(), reply("text/html", b"<p>Hello"))].into());
    let run = Crawler::new(CATALOG, 0, &server.seeds(domain, count)).crawl(&server, &[]);
    let how = if domain == "localhost" {
        "without"
    } else {
        "with"
    };
    println!("{count} sites of one page, {how} a name server: {run}");
}
