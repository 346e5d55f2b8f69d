//! Identity, pace and caps.

use crate::support::world::AGENT;
use crate::support::*;

#[test]
fn one_identity_and_nothing_else() {
    let world = World::new();
    let site = world.secure_site("shop.test", "shop.test");
    site.on("/", page(&["/a", "/b"]).header("Set-Cookie", "id=1"));
    world.crawl(&[&site]);
    site.assert_read(&["/", "/a", "/b"]);
    site.assert_spaced(20);
    assert_eq!(site.hits()[0].path, "/robots.txt");
    for hit in site.hits() {
        let mut names: Vec<_> = hit.headers.keys().map(String::as_str).collect();
        names.sort_unstable();
        assert_eq!(
            names,
            ["accept", "accept-encoding", "date", "host", "user-agent"]
        );
        assert_eq!(hit.headers["user-agent"], AGENT);
    }
}
