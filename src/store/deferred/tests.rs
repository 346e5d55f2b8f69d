use super::*;
use crate::conduct::frontier::Draw;
use crate::conduct::normal_form::key;
use crate::store::decisions::{Author, Decision};
use crate::store::visits::Visit;

const NOW: Time = Time(1_800_000_000_000_000);
const HOME: &str = "https://shop.example/";

struct Shop(Store, Policy, SiteName);

fn url(number: usize) -> String {
    format!("{HOME}{number}")
}

impl Shop {
    /// Its home page has been read by a writer that was behind, and gave 100 links.
    fn new() -> Self {
        let mut shop = Self::without_links();
        shop.find(0..100, NOW);
        assert_eq!(shop.filed(), 1 + AT_HAND);
        shop
    }

    fn without_links() -> Self {
        let store = Store::create(":memory:").unwrap();
        let mut shop = Self(store, Policy::default(), HOME.parse().unwrap());
        shop.decide(Decision::Add { url: HOME.into() });
        assert_eq!(shop.read_head(), [HOME]);
        shop
    }

    fn decide(&mut self, decision: Decision) {
        (self.0.decide(&decision, &Author::default(), &self.1, NOW)).unwrap();
    }

    fn write(&mut self, visit: Visit) {
        let write = |store: &mut Store| store.write_visits(&[&[visit]], Filing::MayWait, &self.1);
        self.0.write(write).unwrap();
    }

    fn find(&mut self, numbers: std::ops::Range<usize>, at: Time) {
        self.find_as(numbers, at, |_| {});
    }

    fn find_as(&mut self, numbers: std::ops::Range<usize>, at: Time, mark: fn(&mut Found)) {
        let link = |number| {
            let mut link = Found::new(url(number), Purpose::Page);
            (link.depth, link.parent) = (1, Some(key(HOME)));
            mark(&mut link);
            link
        };
        self.write(Visit {
            links: numbers.map(link).collect(),
            ..Visit::new(self.2.clone(), None, at)
        });
    }

    fn filed(&mut self) -> usize {
        let pages = crate::store::schema::pages::table;
        count!(self.0, pages).unwrap() as usize
    }

    fn read_head(&mut self) -> Vec<String> {
        let draw = Draw::new(Default::default(), (0, 0), 10_000);
        let later = NOW + crate::conduct::HOUR;
        let head = self.0.draw(&self.2, draw, &self.1, later).unwrap();
        let urls = head.pages.iter().map(|page| page.url.clone()).collect();
        for mut page in head.pages {
            (page.rank, page.due) = (Rank::Rest, Time::NEVER);
            self.write(Visit::new(self.2.clone(), Some(page), NOW));
        }
        urls
    }
}

#[test]
fn a_site_that_runs_out_of_pages_gets_the_rest_in_order() {
    let mut shop = Shop::new();
    let first = shop.read_head();
    assert!(shop.0.next_due(shop.2.id()).unwrap() <= NOW);
    let all: Vec<_> = (0..100).map(url).collect();
    assert_eq!([first, shop.read_head()].concat(), all);
    assert_eq!(shop.0.next_due(shop.2.id()).unwrap(), Time::NEVER);
}

#[test]
fn a_second_list_is_filed_at_once_and_the_first_keeps_its_place() {
    let mut shop = Shop::new();
    shop.find(100..200, NOW + crate::conduct::MINUTE);
    assert_eq!(shop.filed(), 101 + AT_HAND);
    let more = shop.0.file_some_deferred(SiteId::MIN, 1000, &shop.1);
    assert_eq!(more.unwrap(), None);
    assert_eq!(shop.read_head(), (0..200).map(url).collect::<Vec<_>>());
}

#[test]
fn a_waiting_link_is_known_until_it_is_taken_down_or_erased() {
    let mut shop = Shop::new();
    let parent_of = |shop: &mut Shop, number| {
        let page = shop.0.known_page(shop.2.id(), key(&url(number))).unwrap();
        page.and_then(|page| page.parent)
    };
    shop.decide(Decision::Takedown { url: url(50) });
    assert_eq!(parent_of(&mut shop, 50), None);
    assert_eq!(parent_of(&mut shop, 51), Some(key(HOME)));
    let site = shop.2.clone();
    shop.decide(Decision::Remove { site, erase: true });
    assert_eq!(parent_of(&mut shop, 51), None);
}

#[test]
fn a_fruitful_lists_new_links_go_before_the_backlog() {
    let mut shop = Shop::without_links();
    shop.find(0..20, NOW);
    shop.find_as(20..120, NOW, |link| link.is_promising = true);
    let expected: Vec<_> = (20..120).chain(0..20).map(url).collect();
    assert_eq!(shop.read_head(), expected);
}

#[test]
fn under_a_low_max_depth_a_link_keeps_its_shortest_way() {
    let mut shop = Shop::without_links();
    shop.1.limits.max_depth = 2;
    shop.find(0..100, NOW);
    shop.find_as(50..51, NOW, |link| link.depth = 2);
    let page = shop.0.known_page(shop.2.id(), key(&url(50))).unwrap();
    assert_eq!(page.unwrap().depth, 1);
}

#[test]
fn waiting_links_keep_within_max_frontier() {
    let mut shop = Shop::new();
    shop.1.limits.max_frontier = 30;
    let read = [shop.read_head(), shop.read_head(), shop.read_head()];
    assert_eq!(read.concat(), (0..29).map(url).collect::<Vec<_>>());
    assert_eq!(shop.0.next_due(shop.2.id()).unwrap(), Time::NEVER);
}

#[test]
fn a_damaged_row_is_its_sites_trouble_and_can_be_erased() {
    let mut shop = Shop::new();
    let damage = diesel::update(deferred_links::table).set(deferred_links::links.eq(&b"?"[..]));
    run!(shop.0, damage).unwrap();
    let page = shop.0.known_page(shop.2.id(), key(&url(50)));
    assert!(page.unwrap_err().is_about_a_row());
    let site = shop.2.clone();
    shop.decide(Decision::Remove { site, erase: true });
    assert!(!shop.0.has_deferred(shop.2.id()).unwrap());
}
