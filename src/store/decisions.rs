//! What people decide about sites. Each decision is recorded, and survives a power cut.

use super::erase_url::Reach;
use super::ledger::micros;
use super::schema::{decisions, opt_outs, origins, paces, sites};
use super::{Error, Result, Store};
use crate::conduct::Time;
use crate::conduct::normal_form::normalise;
use crate::conduct::page::Bar;
use crate::conduct::site::Listing;
use crate::policy::{Policy, SiteName, Span, parse_web_url};
use diesel::prelude::*;
use serde::{Deserialize, Serialize};
use url::Url;

#[derive(Clone, Debug, clap::Subcommand, Deserialize, Serialize)]
#[serde(tag = "command", rename_all = "kebab-case")]
pub enum Decision {
    /// List a URL's site, with the URL as a seed
    Add { url: String },
    /// Read a site no more
    Remove {
        site: SiteName,
        /// Also erase its pages, facts and prices
        #[arg(long)]
        #[serde(default)]
        erase: bool,
    },
    /// Stop asking a site, until `resume`
    Pause { site: SiteName },
    /// End a pause, a suspension or a closure, and ask again for refused URLs
    Resume { site: SiteName },
    /// Wait at least this long between requests to a site; 0s ends that
    Slow { site: SiteName, delay: Span },
    /// Never read a domain or its subdomains again, at its owner's wish
    OptOut { site: SiteName },
    /// End an opt-out, at the owner's wish
    OptIn { site: SiteName },
    /// Erase a URL and all that came from it, and never read it again
    Takedown { url: String },
}

/// Who decided, and why.
#[derive(Clone, Debug, Default)]
pub struct Author {
    pub who: String,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Queryable, Serialize)]
pub struct Record {
    #[diesel(deserialize_as = i64)]
    pub at: Time,
    pub action: String,
    pub site: String,
    pub detail: Option<String>,
    pub who: String,
    pub reason: Option<String>,
}

fn web_url(text: &str) -> Result<Url> {
    parse_web_url(text).map(normalise).map_err(Error::Declined)
}

impl Store {
    /// Carries a decision out, and says in a sentence what now holds.
    pub fn decide(
        &mut self,
        decision: &Decision,
        author: &Author,
        policy: &Policy,
        now: Time,
    ) -> Result<String> {
        let answer = self.write_durably(|store| store.apply(decision, author, policy, now))?;
        if matches!(
            decision,
            Decision::Takedown { .. } | Decision::Remove { erase: true, .. }
        ) {
            return Ok(answer + self.read(|store| store.scrub(true))?);
        }
        Ok(answer)
    }

    pub(super) fn apply(
        &mut self,
        decision: &Decision,
        author: &Author,
        policy: &Policy,
        now: Time,
    ) -> Result<String> {
        let (action, site, detail, answer) = match decision {
            Decision::Add { url } => {
                let url = web_url(url)?;
                let site = SiteName::of(&url);
                self.refuse_if_opted_out(&site)?;
                if self.listing(site.id())? == Some(Listing::Removed) {
                    self.list(&site, Listing::Unlisted, None, now)?;
                }
                if !self.add_seeds(&[url], policy, now)?.is_empty() {
                    return Err(Error::Declined(
                        "that URL was taken down, and is never read again".into(),
                    ));
                }
                ("add", site, None, "is listed".into())
            }
            Decision::Remove { site, erase } => {
                self.require_known(site)?;
                self.unlist(site.id(), Listing::Removed)?;
                if *erase {
                    self.erase_site(site.id(), now)?;
                }
                let data = if *erase {
                    "its data is erased"
                } else {
                    "its data stays"
                };
                (
                    "remove",
                    site.clone(),
                    erase.then(|| "erase".into()),
                    format!("is read no more; {data}"),
                )
            }
            Decision::Pause { site } => {
                self.require_known(site)?;
                run!(
                    self,
                    diesel::update(sites::table.find(site.id())).set(sites::paused.eq(true))
                )?;
                (
                    "pause",
                    site.clone(),
                    None,
                    "is paused until `resume`".into(),
                )
            }
            Decision::Resume { site } => (
                "resume",
                site.clone(),
                None,
                self.resume(site, policy, now)?,
            ),
            Decision::Slow { site, delay } => {
                self.require_known(site)?;
                run!(
                    self,
                    diesel::update(sites::table.find(site.id()))
                        .set(sites::slow.eq(micros(delay.0)))
                )?;
                (
                    "slow",
                    site.clone(),
                    Some(micros(delay.0).to_string()),
                    format!("gets at least {delay} between requests"),
                )
            }
            Decision::OptOut { site } => ("opt-out", site.clone(), None, self.opt_out(site, now)?),
            Decision::OptIn { site } => ("opt-in", site.clone(), None, self.opt_in(site, now)?),
            Decision::Takedown { url } => {
                let url = web_url(url)?;
                if url.path() == "/robots.txt" {
                    return Err(Error::Declined(
                        "robots.txt cannot be taken down; `ctl opt-out` stops all requests".into(),
                    ));
                }
                let answer = self.take_down_and_tell(&url, author, now)?;
                (
                    "takedown",
                    SiteName::of(&url),
                    Some(self.hash_key.hide(&url)),
                    answer,
                )
            }
        };
        self.stir(&site, now)?;
        self.record(action, site.as_str(), detail.as_deref(), author, now)?;
        Ok(format!("{site} {answer}"))
    }

    /// Each page that the URL's redirects take with it gets a record of its own.
    fn take_down_and_tell(&mut self, url: &Url, author: &Author, now: Time) -> Result<String> {
        let Reach { taken, spared } = self.take_down(url, now)?;
        let mut answer = String::from("has that URL erased, and it will not be read again");
        for target in taken {
            let (site, hidden) = (SiteName::of(&target), self.hash_key.hide(&target));
            self.stir(&site, now)?;
            self.record("takedown", site.as_str(), Some(&hidden), author, now)?;
            answer += &format!(". So has {target}, to which it redirects");
        }
        for target in spared {
            answer += &format!(
                ". It redirects to {target}, which may serve others too and is kept; take that down if it is meant"
            );
        }
        Ok(answer)
    }

    pub fn record(
        &mut self,
        action: &str,
        site: &str,
        detail: Option<&str>,
        author: &Author,
        now: Time,
    ) -> Result<()> {
        use decisions::dsl as column;
        let what = (
            column::at.eq(now.0),
            column::action.eq(action),
            column::site.eq(site),
            column::detail.eq(detail),
        );
        let by = (
            column::who.eq(&author.who),
            column::reason.eq(&author.reason),
        );
        run!(
            self,
            diesel::insert_into(decisions::table).values((what, by))
        )?;
        Ok(())
    }

    /// Every decision, oldest first. A `slow` has its delay, in microseconds, as its detail.
    pub fn decisions(&mut self) -> Result<Vec<Record>> {
        use decisions::dsl::{action, at, detail, id, reason, site, who};
        Ok(load!(
            self,
            decisions::table
                .order(id)
                .select((at, action, site, detail, who, reason))
        )?)
    }

    fn require_known(&mut self, site: &SiteName) -> Result<()> {
        let unknown = || {
            Error::Declined(format!(
                "{site} is not a known site; `ctl sites` lists them"
            ))
        };
        self.listing(site.id())?.map(drop).ok_or_else(unknown)
    }

    fn refuse_if_opted_out(&mut self, site: &SiteName) -> Result<()> {
        match self.owners_wishes(site)? {
            (true, _) => Err(Error::Declined(format!(
                "{site} has opted out, which only `ctl opt-in` ends"
            ))),
            _ => Ok(()),
        }
    }

    fn resume(&mut self, site: &SiteName, policy: &Policy, now: Time) -> Result<String> {
        self.require_known(site)?;
        self.refuse_if_opted_out(site)?;
        let id = site.id();
        let ladder = (
            sites::suspensions.eq(0),
            sites::suspended_until.eq(0),
            sites::cause.eq(None::<i16>),
        );
        run!(
            self,
            diesel::update(sites::table.find(id)).set((
                ladder,
                sites::paused.eq(false),
                sites::traps.eq(None::<&str>)
            ))
        )?;
        let counts = (
            paces::refusals.eq(0),
            paces::errors.eq(0),
            paces::recent.eq(0),
            paces::doublings.eq(0),
        );
        run!(self, diesel::update(paces::table.find(id)).set(counts))?;
        run!(
            self,
            diesel::update(origins::table.filter(origins::site.eq(id)))
                .set(origins::retry_at.eq(0))
        )?;
        // A Crawl-delay that means never would also keep its own file from being read again.
        for origin in self.origins(id, policy)? {
            if origin
                .robots
                .and_then(|(_, robots)| robots.crawl_delay)
                .is_some_and(|delay| now + delay == Time::NEVER)
            {
                run!(
                    self,
                    diesel::delete(origins::table.find((id, &origin.base)))
                )?;
            }
        }
        self.lift_bars(id, &[Bar::Refused, Bar::Trap, Bar::RobotsUnreadable], now)?;
        self.forgive_refusals(id, now)?;
        self.plant_lists(site, policy, now)?;
        self.note_staleness(id, now)?;
        Ok(match self.owners_wishes(site)? {
            (_, true) => "stays paused: its owner's request waits in `ctl inbox`",
            _ => "is in good standing again",
        }
        .into())
    }

    fn opt_out(&mut self, domain: &SiteName, now: Time) -> Result<String> {
        if domain.is_public_suffix() {
            return Err(Error::Declined(format!(
                "{domain} is a public suffix, not one owner's domain"
            )));
        }
        let record = (
            opt_outs::domain.eq(domain.as_str()),
            opt_outs::since.eq(now.0),
        );
        run!(
            self,
            diesel::insert_into(opt_outs::table)
                .values(record)
                .on_conflict_do_nothing()
        )?;
        self.stir_domain(domain, now)?;
        Ok("has opted out, with its subdomains".into())
    }

    fn opt_in(&mut self, domain: &SiteName, now: Time) -> Result<String> {
        let ended = run!(self, diesel::delete(opt_outs::table.find(domain.as_str())))?;
        if self.owners_wishes(domain)?.0 {
            return Err(Error::Declined(format!(
                "a domain above {domain} has opted out; name that domain"
            )));
        }
        if ended == 0 {
            return Err(Error::Declined(format!("{domain} has not opted out")));
        }
        self.stir_domain(domain, now)?;
        Ok("may be read again".into())
    }

    pub(super) fn stir_domain(&mut self, domain: &SiteName, now: Time) -> Result<()> {
        // Not by `sites.domain`: a subdomain may be a registrable domain of its own, under a private suffix.
        let names: Vec<String> = load!(
            self,
            sites::table
                .filter(sites::name.like(format!("%{domain}")))
                .select(sites::name)
        )?;
        let mut within = names
            .iter()
            .map(|name| SiteName::stored(name))
            .filter(|name| name.is_within(domain));
        within.try_for_each(|name| self.stir(&name, now))
    }
}
