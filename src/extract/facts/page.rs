//! Asks a page's sources in turn: rules, JSON-LD, microdata and RDFa, Open Graph, what it shows.

use super::dom::Dom;
use super::graph::Graph;
use super::main_thing::Judge;
use super::price::Price;
use super::shown::Shown;
use super::shown::outline::Outline;
use super::things::{self, Found};
use super::{Page, Setting, json_ld, markup, merge, open_graph, price, rules, shown, tidy};
use crate::extract::Wanted;
use crate::extract::fact::{Fact, Product, Source};
use crate::policy::rules::{Kind, Rule};
use std::cell::OnceCell;
use std::ops::RangeInclusive;

/// A shown price against a marked one: from half off to the highest rate of tax added.
const PLAUSIBLE_CHANGE: RangeInclusive<f64> = 0.5..=1.28;

/// The page's facts, its main thing first, and why any were left unread.
pub fn from_html(page: &Page, wanted: Wanted) -> (Vec<Fact>, Option<String>) {
    let setting = Setting::new(page.base, wanted);
    let parsed = Parsed {
        page,
        outline: OnceCell::new(),
        slim: OnceCell::new(),
        whole: OnceCell::new(),
    };
    let mut reader = Reader {
        parsed: &parsed,
        setting,
        found: Vec::new(),
        has_subject: false,
        problem: None,
    };
    reader.read_structured_data();
    reader.read_open_graph();
    for (kind, rule) in wanted.hints.rules() {
        reader.apply(kind, rule);
    }
    // A rule that stops matching must show as missing facts, not be papered over by a guess.
    let rules_price =
        |(kind, rule): (Kind, &Rule)| kind != Kind::Event && !rule.field("price").is_empty();
    if !wanted.hints.rules().any(rules_price) {
        reader.check_against_what_is_shown();
        reader.read_unmarked_product();
    }
    reader.complete_name_and_codes();
    (tidy::finish_all(reader.found, wanted.hints), reader.problem)
}

/// The costly views of a page, each made on first use.
struct Parsed<'a> {
    page: &'a Page<'a>,
    outline: OnceCell<Outline<'a>>,
    slim: OnceCell<Result<Dom, String>>,
    whole: OnceCell<Result<Dom, String>>,
}

impl<'a> Parsed<'a> {
    fn outline(&self) -> &Outline<'a> {
        self.outline.get_or_init(|| Outline::of(self.page))
    }

    /// The first call settles how much of the page is parsed.
    fn slim(&self, length: usize) -> Result<&Dom, String> {
        let heading = self
            .outline()
            .heading
            .as_ref()
            .map(|heading| heading.offset);
        self.slim
            .get_or_init(|| Dom::slim(&self.page.html[..length], heading))
            .as_ref()
            .map_err(String::clone)
    }

    fn whole(&self) -> Result<&Dom, String> {
        self.whole
            .get_or_init(|| Dom::whole(self.page.html))
            .as_ref()
            .map_err(String::clone)
    }
}

struct Reader<'a> {
    parsed: &'a Parsed<'a>,
    setting: Setting<'a>,
    found: Vec<Found>,
    /// The first fact is what the page is about.
    has_subject: bool,
    problem: Option<String>,
}

impl Reader<'_> {
    fn read_structured_data(&mut self) {
        let page = self.parsed.page;
        let mut graph = Graph::default();
        // One block may refer to a thing in another, so all are read or none.
        if page
            .json_ld
            .iter()
            .any(|block| json_ld::is_promising(block))
        {
            for block in page.json_ld {
                self.note(json_ld::add_block(&mut graph, block).map_err(|error| error.to_string()));
            }
            self.add(graph);
        }
        let is_complete = self.subject().is_some_and(|own| {
            own.price.is_some() && (own.sku.is_some() || !markup::has_sku(page.html))
        });
        let adds_more = |kind| kind != Kind::Product || !is_complete;
        if page.has_markup
            && markup::kinds(page.html).into_iter().any(adds_more)
            && let Some(dom) = self.note(self.parsed.slim(page.html.len()))
        {
            let mut graph = Graph::default();
            markup::add(&mut graph, dom);
            if let Some(graph) = self.note(dom.vouch_for(graph)) {
                self.add(graph);
            }
        }
    }

    fn add(&mut self, mut graph: Graph) {
        graph.link();
        let known = self
            .found
            .iter()
            .map(|found| found.family + 1)
            .max()
            .unwrap_or(0);
        let found = things::facts(&graph, self.setting);
        self.problem = self.problem.take().or(things::problem(&graph, &found));
        self.found.extend(found.into_iter().map(|found| Found {
            family: known + found.family,
            ..found
        }));
        self.found = merge::duplicates(std::mem::take(&mut self.found));
        let judge = Judge::new(self.parsed.page, self.setting);
        let titles = || self.parsed.outline().titles();
        match &self.found[..] {
            [] | [_] => {}
            [first, others @ ..] if others.iter().all(|other| other.family == first.family) => {
                judge.put_first(&mut self.found, &[]);
            }
            _ => judge.put_first(&mut self.found, &titles()),
        }
        self.has_subject = judge.is_subject(&self.found, titles);
    }

    fn read_open_graph(&mut self) {
        if let Some(product) = open_graph::product(self.parsed.page)
            && (self.has_subject || product.price.is_some())
        {
            self.complete_subject(product);
        }
    }

    /// A rule with `item` replaces the markup's facts. One without corrects the page's own thing.
    fn apply(&mut self, kind: Kind, rule: &Rule) {
        let ruled = rules::on_page(
            rule,
            kind,
            self.parsed.page.html,
            || self.parsed.whole(),
            self.setting,
        );
        let mut ruled = self.note(ruled).unwrap_or_default();
        let is_fact = |fact: &Fact| tidy::finish(fact.clone(), self.setting.hints).is_some();
        if rule.item.is_none() && ruled.len() == 1 {
            let mut fact = ruled.remove(0);
            // To its markup, a listed car may be a mere product.
            let is_same_thing =
                |own: Kind| own == kind || (own, kind) == (Kind::Product, Kind::Vehicle);
            let replaces = self.has_subject && is_same_thing(self.found[0].fact.kind());
            if replaces {
                merge::fill(&mut fact, self.found[0].fact.clone());
            }
            if !is_fact(&fact) {
                return;
            }
            if let Fact::Event(event) = &mut fact {
                event.title = event.title.take().or_else(|| self.parsed.outline().name());
            }
            self.found.splice(
                ..usize::from(replaces),
                [tidy::clean(fact, self.setting).into()],
            );
            self.has_subject = true;
        } else if ruled.iter().any(is_fact) {
            let ruled: Vec<Found> = ruled.into_iter().map(Found::from).collect();
            self.problem = self.problem.take().or(things::too_many(&ruled));
            let mut ruled = merge::duplicates(ruled);
            Judge::new(self.parsed.page, self.setting).put_first(&mut ruled, &[]);
            self.found.retain(|found| found.fact.kind() != kind);
            self.found.splice(..0, ruled);
            self.has_subject = false;
        }
    }

    /// Finds a product that nothing else has described.
    fn read_unmarked_product(&mut self) {
        let (parsed, page) = (self.parsed, self.parsed.page);
        let stated = open_graph::product(page);
        let looks_like_one = || shown::may_be_a_shop(page) && parsed.outline().is_of_a_product();
        if !self.has_subject
            && (stated.is_some() || looks_like_one())
            && let Some(shown) = self.shown(stated.as_ref())
        {
            for product in [shown.product].into_iter().chain(stated) {
                self.complete_subject(product);
            }
        }
    }

    /// What is shown stands in for a price that markup leaves out, or that the page itself belies.
    fn check_against_what_is_shown(&mut self) {
        let stated = match self.found.first().map(|found| &found.fact) {
            _ if !self.has_subject || self.has_variants() => return,
            Some(Fact::Product(own)) => own.clone(),
            Some(Fact::Vehicle(car)) if car.price.is_none() => Product::default(),
            _ => return,
        };
        let lacks_stock = self.subject().is_some_and(|own| own.availability.is_none());
        let (currency, outline) = (&stated.currency, self.parsed.outline());
        let marked = stated.price.clone().filter(|price| price != "0");
        let second_opinion = open_graph::product(self.parsed.page)
            .and_then(|product| Price::from_data(&product.price?, currency.as_deref()))
            .map(|price| price.amount)
            .filter(|price| Some(price) != marked.as_ref());
        // A price of 0 is a placeholder, unless the page shows it too.
        if marked.is_none()
            && outline.heading.is_some()
            && !outline.says_free()
            && let Some(own) = self.subject_mut()
        {
            own.price = None;
        }
        let is_unseen = marked.as_ref().is_some_and(|price| !outline.shows(price));
        let is_worth_a_look = is_unseen
            || second_opinion.is_some()
            || marked
                .as_ref()
                .is_none_or(|price| outline.shows_less_than(price))
            || lacks_stock && outline.says_gone();
        let Some(Shown {
            product,
            is_certain,
        }) = is_worth_a_look.then(|| self.shown(Some(&stated))).flatten()
        else {
            return;
        };
        // Markup is often left without tax, or as it was before a sale.
        let is_outdated = |(marked, shown): (&String, &String)| {
            let is_comparable =
                product.currency.is_none() || currency.is_none() || product.currency == *currency;
            let is_plausible =
                PLAUSIBLE_CHANGE.contains(&(price::size(shown) / price::size(marked)));
            is_comparable
                && (product.list_price.as_ref() == Some(marked)
                    || second_opinion.as_ref() == Some(shown)
                    || is_unseen && is_certain && is_plausible)
        };
        if let Some(own) = self.subject_mut()
            && product.price.is_some()
            && marked
                .as_ref()
                .zip(product.price.as_ref())
                .is_none_or(is_outdated)
        {
            own.price = None;
        }
        self.complete_subject(product);
    }

    fn shown(&mut self, stated: Option<&Product>) -> Option<Shown> {
        let outline = self.parsed.outline();
        let dom = self.note(self.parsed.slim(outline.end_of_offer()?))?;
        let shown = shown::read(outline, dom, stated, self.setting.hints);
        self.note(dom.vouch_for(shown))?
    }

    fn complete_name_and_codes(&mut self) {
        let (parsed, setting, has_variants) = (self.parsed, self.setting, self.has_variants());
        let is_on_sale = |own: &&mut Product| {
            own.price.is_some() || own.availability.is_some() || own.source == Source::Page
        };
        let Some(own) = self.subject_mut().filter(is_on_sale) else {
            return;
        };
        own.name = own.name.take().or_else(|| parsed.outline().name());
        let is_ruled = setting
            .hints
            .product
            .as_ref()
            .is_some_and(|rule| !rule.field("sku").is_empty());
        if !has_variants && !is_ruled {
            shown::codes::complete(own, parsed.outline(), parsed.page.url);
        }
        self.found[0].fact = tidy::clean(self.found[0].fact.clone(), setting);
    }

    fn has_variants(&self) -> bool {
        matches!(&self.found[..], [first, second, ..] if first.family == second.family && first.fact.kind() == second.fact.kind())
    }

    /// Fills the gaps of the page's own thing, or makes `product` that thing.
    fn complete_subject(&mut self, product: Product) {
        let product = tidy::clean(Fact::Product(product), self.setting);
        if self.has_subject {
            merge::fill(&mut self.found[0].fact, product);
        } else {
            self.found.insert(0, product.into());
            self.found = merge::duplicates(std::mem::take(&mut self.found));
            self.has_subject = true;
        }
    }

    fn subject(&self) -> Option<&Product> {
        match &self.found.first().filter(|_| self.has_subject)?.fact {
            Fact::Product(product) => Some(product),
            _ => None,
        }
    }

    fn subject_mut(&mut self) -> Option<&mut Product> {
        match &mut self.found.first_mut().filter(|_| self.has_subject)?.fact {
            Fact::Product(product) => Some(product),
            _ => None,
        }
    }

    /// Keeps the first problem for the operator.
    fn note<T>(&mut self, result: Result<T, String>) -> Option<T> {
        result
            .map_err(|problem| self.problem.get_or_insert(problem))
            .ok()
    }
}
