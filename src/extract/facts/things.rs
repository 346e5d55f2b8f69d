//! Which of a graph's things are facts.

use super::graph::{Graph, Thing};
use super::{MAX_FACTS, Setting, event, product, tidy, vehicle};
use crate::extract::fact::Fact;
use crate::policy::rules::Kind;

/// Properties whose values are only mentioned, or are read as a part of the thing that has them.
const ASIDES: [&str; 12] = [
    "isrelatedto",
    "issimilarto",
    "isaccessoryorsparepartfor",
    "isconsumablefor",
    "itemreviewed",
    "predecessorof",
    "successorof",
    "model",
    "hasvariant",
    "addon",
    "recordedat",
    "publication",
];

/// A fact, and what the markup says of its place on the page.
pub struct Found {
    pub fact: Fact,
    /// It is the page's `mainEntity`.
    pub declared_main: bool,
    /// It is one entry of a list.
    pub listed: bool,
    /// The same for all the variants of one product.
    pub family: usize,
    pub is_first_of_family: bool,
}

impl From<Fact> for Found {
    fn from(fact: Fact) -> Found {
        Found {
            fact,
            declared_main: false,
            listed: false,
            family: usize::MAX,
            is_first_of_family: true,
        }
    }
}

/// The kind of fact that a type's short name stands for.
pub fn kind_of_type(name: &str) -> Option<Kind> {
    match name {
        "car" | "vehicle" | "motorcycle" | "busorcoach" | "motorizedbicycle" => Some(Kind::Vehicle),
        "product" | "productgroup" | "productmodel" | "individualproduct" | "someproducts"
        | "productcollection" | "book" => Some(Kind::Product),
        "publicationevent" | "broadcastevent" | "ondemandevent" | "deliveryevent" => None,
        "festival" | "hackathon" | "courseinstance" | "eventseries" => Some(Kind::Event),
        _ => name.ends_with("event").then_some(Kind::Event),
    }
}

/// At most one more than `MAX_FACTS`, in the page's order.
pub fn facts(graph: &Graph, setting: Setting) -> Vec<Found> {
    let found = graph.things().enumerate().flat_map(|(family, thing)| {
        let facts = match kind(thing).filter(|_| !is_aside(thing)) {
            Some(Kind::Product) => product::variants(thing, setting)
                .into_iter()
                .map(Fact::Product)
                .collect(),
            Some(Kind::Vehicle) => vec![Fact::Vehicle(vehicle::read(thing, setting))],
            Some(Kind::Event) => vec![Fact::Event(event::read(thing, setting))],
            None => Vec::new(),
        };
        facts.into_iter().enumerate().map(move |(nth, fact)| Found {
            family,
            is_first_of_family: nth == 0,
            fact: tidy::clean(fact, setting),
            declared_main: thing.role() == "mainentity",
            listed: matches!(thing.role(), "itemlistelement" | "item"),
        })
    });
    found.take(MAX_FACTS + 1).collect()
}

fn kind(thing: Thing) -> Option<Kind> {
    let has = |kind| thing.types().any(|name| kind_of_type(name) == Some(kind));
    let is_lone_offer = || {
        thing.is("offer")
            && thing
                .parent()
                .is_none_or(|parent| parent.types().any(|name| name.ends_with("page")))
            && thing.thing("itemoffered").is_none()
    };
    if has(Kind::Vehicle) {
        Some(Kind::Vehicle)
    } else if has(Kind::Event) {
        thing.text("startdate").map(|_| Kind::Event)
    } else if thing.is("book") && !thing.is("product") && thing.thing("offers").is_none() {
        None
    } else if has(Kind::Product) || is_lone_offer() {
        let odometer = "mileagefromodometer";
        let driven = thing.thing(odometer).is_some() || thing.text(odometer).is_some();
        Some(if driven { Kind::Vehicle } else { Kind::Product })
    } else {
        None
    }
}

fn is_aside(thing: Thing) -> bool {
    let is = |kind, thing: Thing| self::kind(thing) == Some(kind);
    let offered = || thing.thing("offers")?.thing("itemoffered");
    let seller = || {
        thing
            .parent()
            .filter(|offer| offer.role() == "offers")?
            .parent()
    };
    // A reviewed product that is on sale here is the page's own.
    let is_on_sale = || thing.role() == "itemreviewed" && thing.thing("offers").is_some();
    match thing.role() {
        role if ASIDES.contains(&role) => !is_on_sale(),
        "isvariantof" => thing.thing("hasvariant").is_none(),
        "itemoffered" if is(Kind::Product, thing) => {
            seller().is_some_and(|seller| seller != thing && kind(seller).is_some())
        }
        // A product that only wraps the offer of a vehicle.
        _ => is(Kind::Product, thing) && offered().is_some_and(|item| is(Kind::Vehicle, item)),
    }
}

/// Says so if there was more than could be read.
pub fn problem(graph: &Graph, found: &[Found]) -> Option<String> {
    if graph.is_full() || graph.is_spent() {
        return Some("the structured data is too large to be read whole".into());
    }
    too_many(found)
}

pub fn too_many(found: &[Found]) -> Option<String> {
    (found.len() > MAX_FACTS).then(|| format!("only the first {MAX_FACTS} facts were read"))
}
