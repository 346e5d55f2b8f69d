//! What site owners ask for through the public forms, until a person accepts or rejects it.

use super::decisions::{Author, Decision};
use super::schema::inbox;
use super::{Error, Result, Store};
use crate::conduct::Time;
use crate::policy::{OptOut, Policy, SiteName};
use diesel::prelude::*;
use serde::{Deserialize, Serialize};

const OPT_OUT: &str = "opt-out";
const TAKEDOWN: &str = "takedown";
const COMPLAINT: &str = "complaint";
const ACCEPT: &str = "accept";
const REJECT: &str = "reject";

#[derive(Clone, Debug, PartialEq)]
pub enum Wish {
    OptOut,
    /// Of this URL, in normal form.
    Takedown(String),
    Complaint,
}

/// A form as it was sent.
#[derive(Clone, Debug)]
pub struct Letter {
    pub wish: Wish,
    pub site: SiteName,
    pub email: String,
    pub message: String,
}

/// A request that waits for a person. Its last three texts are a stranger's.
#[derive(Clone, Debug, Queryable, Selectable, Serialize)]
#[diesel(table_name = inbox)]
pub struct Waiting {
    pub id: i64,
    #[diesel(deserialize_as = i64)]
    pub at: Time,
    pub kind: String,
    pub site: String,
    /// Whether the domain is paused meanwhile.
    pub stops: bool,
    pub url: Option<String>,
    pub email: Option<String>,
    pub message: Option<String>,
}

#[derive(Clone, Copy, Debug, clap::Subcommand, Deserialize, Serialize)]
#[serde(tag = "command", rename_all = "kebab-case")]
pub enum Verdict {
    /// Carry out an owner's request: opt the domain out, take the URL down, or close the complaint
    Accept { id: i64 },
    /// Turn an owner's request down, and end the pause that it caused
    Reject { id: i64 },
}

impl Store {
    /// Files a request, and under `stop-first` pauses the domain that an opt-out names.
    pub fn receive(&mut self, letter: &Letter, policy: &Policy, now: Time) -> Result<Waiting> {
        let (kind, url) = match &letter.wish {
            Wish::OptOut => (OPT_OUT, None),
            Wish::Takedown(url) => (TAKEDOWN, Some(url)),
            Wish::Complaint => (COMPLAINT, None),
        };
        self.write_durably(|store| {
            let stops = kind == OPT_OUT
                && policy.public.opt_out == OptOut::StopFirst
                && !store.was_rejected(&letter.site)?;
            let row = (
                inbox::at.eq(now.0),
                inbox::kind.eq(kind),
                inbox::site.eq(letter.site.as_str()),
                inbox::url.eq(url),
                inbox::email.eq(&letter.email),
                inbox::message.eq(&letter.message),
                inbox::stops.eq(stops),
            );
            let insert = diesel::insert_into(inbox::table).values(row);
            let filed: Waiting = on!(store, |connection| insert
                .returning(Waiting::as_returning())
                .get_result(connection))?;
            if stops {
                let owner = Author {
                    who: "the opt-out form".into(),
                    reason: None,
                };
                store.record(
                    "stop-first",
                    &filed.site,
                    Some(&filed.id.to_string()),
                    &owner,
                    now,
                )?;
                store.stir_domain(&letter.site, now)?;
            }
            Ok(filed)
        })
    }

    /// Whether an opt-out was rejected for this domain, or for one above or below it, which would pause the same sites.
    fn was_rejected(&mut self, domain: &SiteName) -> Result<bool> {
        let rejected = inbox::table.filter(inbox::kind.eq(OPT_OUT).and(inbox::verdict.eq(REJECT)));
        let names: Vec<String> = load!(self, rejected.select(inbox::site).distinct())?;
        let mut names = names.iter().map(|name| SiteName::stored(name));
        Ok(names.any(|name| name.is_within(domain) || domain.is_within(&name)))
    }

    /// Oldest first.
    pub fn inbox(&mut self) -> Result<Vec<Waiting>> {
        let waiting = inbox::table.filter(inbox::verdict.is_null());
        Ok(load!(
            self,
            waiting.order(inbox::id).select(Waiting::as_select())
        )?)
    }

    /// Carries a verdict out, and says in a sentence what now holds.
    pub fn answer(
        &mut self,
        verdict: Verdict,
        author: &Author,
        policy: &Policy,
        now: Time,
    ) -> Result<String> {
        let (id, word) = match verdict {
            Verdict::Accept { id } => (id, ACCEPT),
            Verdict::Reject { id } => (id, REJECT),
        };
        let (answer, erased) = self.write_durably(|store| {
            let undecided = inbox::table.find(id).filter(inbox::verdict.is_null());
            let decide = diesel::update(undecided).set(inbox::verdict.eq(word));
            let request: Waiting = find!(store, decide.returning(Waiting::as_returning()))?
                .ok_or_else(|| {
                    Error::Declined(format!(
                        "no request {id} is waiting; `ctl inbox` lists those that are"
                    ))
                })?;
            let site = SiteName::stored(&request.site);
            store.record(word, &request.site, Some(&id.to_string()), author, now)?;
            let decision = match (verdict, request.kind.as_str(), request.url) {
                (Verdict::Reject { .. }, ..) => {
                    return Ok((store.reject(id, &site, &request.kind, author, now)?, false));
                }
                (_, OPT_OUT, _) => Decision::OptOut { site },
                (_, TAKEDOWN, Some(url)) => {
                    // The message may well repeat the URL.
                    run!(
                        store,
                        diesel::update(inbox::table.find(id)).set(inbox::message.eq(None::<&str>))
                    )?;
                    Decision::Takedown { url }
                }
                _ => return Ok((format!("request {id} about {site} is closed"), false)),
            };
            Ok((
                store.apply(&decision, author, policy, now)?,
                request.kind == TAKEDOWN,
            ))
        })?;
        if erased {
            return Ok(answer + self.read(|store| store.scrub(true))?);
        }
        Ok(answer)
    }

    /// Copies of a rejected opt-out still wait for a person, but no longer pause the domain.
    fn reject(
        &mut self,
        id: i64,
        site: &SiteName,
        kind: &str,
        author: &Author,
        now: Time,
    ) -> Result<String> {
        if kind == OPT_OUT {
            let stopping = inbox::stops.and(inbox::verdict.is_null());
            let copies = inbox::table.filter(inbox::site.eq(site.as_str()).and(stopping));
            let lifted: Vec<i64> = load!(
                self,
                diesel::update(copies)
                    .set(inbox::stops.eq(false))
                    .returning(inbox::id)
            )?;
            for copy in lifted {
                self.record("lift", site.as_str(), Some(&copy.to_string()), author, now)?;
            }
            self.stir_domain(site, now)?;
        }
        Ok(format!("request {id} about {site} is rejected"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Desk(Store, Policy);

    impl Desk {
        fn new(opt_out: OptOut) -> Self {
            let mut policy = Policy::default();
            policy.public.opt_out = opt_out;
            Self(Store::create(":memory:").unwrap(), policy)
        }

        fn send(&mut self, wish: Wish, site: &str) -> i64 {
            let letter = Letter {
                wish,
                site: site.parse().unwrap(),
                email: "a@b.example".into(),
                message: "/old".into(),
            };
            self.0.receive(&letter, &self.1, Time(1)).unwrap().id
        }

        fn answer(&mut self, verdict: Verdict) -> Result<String> {
            self.0.answer(verdict, &Author::default(), &self.1, Time(2))
        }

        /// Opted out, and stopped.
        fn state(&mut self) -> (bool, bool) {
            self.0
                .owners_wishes(&"a.shop.example".parse().unwrap())
                .unwrap()
        }
    }

    #[test]
    fn an_opt_out_pauses_only_under_stop_first_and_binds_once_accepted() {
        for (mode, stops) in [(OptOut::Review, false), (OptOut::StopFirst, true)] {
            let mut desk = Desk::new(mode);
            desk.send(Wish::Complaint, "shop.example");
            assert_eq!(desk.state(), (false, false));
            let id = desk.send(Wish::OptOut, "shop.example");
            assert_eq!(desk.state(), (false, stops));
            desk.answer(Verdict::Accept { id }).unwrap();
            assert_eq!(desk.state(), (true, false));
            assert!(desk.answer(Verdict::Reject { id }).is_err());
            assert_eq!(desk.0.inbox().unwrap().len(), 1);
        }
    }

    #[test]
    fn a_rejected_opt_out_cannot_pause_the_site_again_under_any_name() {
        let mut desk = Desk::new(OptOut::StopFirst);
        let [id, _] = [0; 2].map(|_| desk.send(Wish::OptOut, "a.shop.example"));
        desk.answer(Verdict::Reject { id }).unwrap();
        for name in ["a.shop.example", "shop.example"] {
            desk.send(Wish::OptOut, name);
        }
        assert_eq!(desk.state(), (false, false));
        desk.send(Wish::OptOut, "b.shop.example");
        let stops: Vec<_> = desk
            .0
            .inbox()
            .unwrap()
            .iter()
            .map(|request| request.stops)
            .collect();
        assert_eq!(stops, [false, false, false, true]);
    }

    #[test]
    fn an_accepted_takedown_leaves_no_trace_of_its_url() {
        let (mut desk, url) = (Desk::new(OptOut::Review), "https://shop.example/old");
        let id = desk.send(Wish::Takedown(url.into()), "shop.example");
        desk.answer(Verdict::Accept { id }).unwrap();
        assert!(
            desk.0
                .takedowns(&"shop.example".parse().unwrap())
                .unwrap()
                .covers(url)
        );
        let rows: Vec<Waiting> = load!(desk.0, inbox::table.select(Waiting::as_select())).unwrap();
        assert!(!format!("{rows:?}").contains("/old"));
    }

    #[test]
    fn an_owners_address_expires() {
        let mut desk = Desk::new(OptOut::Review);
        desk.send(Wish::OptOut, "shop.example");
        let later = Time(2) + desk.1.public.keep_emails.0;
        desk.0
            .write(|store| store.clean_up(Default::default(), &desk.1, later))
            .unwrap();
        assert_eq!(desk.0.inbox().unwrap()[0].email, None);
    }
}
