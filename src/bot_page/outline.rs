//! Which phrases are true under a policy, and their numbers. No language file holds a number or a condition.

use super::Language;
use super::document::{Document, escape};
use crate::conduct::{DAY, adaptive, pace, revisit, scope, standing};
use crate::fetch::signature::DIRECTORY_PATH;
use crate::policy::{Content, On429, OnErrors, OnRefusal, OptOut, Policy, Revisit, Span};

/// `public_site` is what links to the forms begin with, if they are served.
pub fn write(policy: &Policy, language: &Language, public_site: Option<&str>) -> String {
    let mut outline = Outline {
        page: Document::new(&policy.identity.name, language),
        policy,
        language,
        public_site,
    };
    outline.who();
    outline.how_to_stop();
    outline.how_to_recognise();
    outline.what_is_read();
    outline.how_fast();
    outline.never();
    outline.when_it_stops();
    outline.what_is_kept();
    outline.exceptions();
    outline.contact();
    outline.page.finish()
}

struct Outline<'a> {
    page: Document<'a>,
    policy: &'a Policy,
    language: &'a Language,
    public_site: Option<&'a str>,
}

impl Outline<'_> {
    fn span(&self, span: Span) -> String {
        self.language.duration(span.0)
    }

    /// An item whose only value is a length of time.
    fn timed(&mut self, key: &str, span: Span) {
        self.page.item(key, &[("time", &self.span(span))]);
    }

    fn link(&self, path: &str) -> Option<String> {
        self.public_site
            .map(|site| format!("<{site}{path}?lang={}>", self.language.code))
    }

    fn who(&mut self) {
        let identity = &self.policy.identity;
        let name = ("name", &*escape(&identity.name));
        match &identity.operator {
            Some(operator) => self.page.paragraph(
                "who",
                &[name, ("operator", &escape(operator.trim_end_matches('.')))],
            ),
            None => self.page.paragraph("who_unnamed", &[name]),
        }
        if let Some(purpose) = &identity.purpose {
            self.page.block(&escape(purpose));
        }
        self.page.paragraph("written_from_settings", &[]);
    }

    fn how_to_stop(&mut self) {
        let Policy {
            identity,
            politeness,
            public,
            ..
        } = self.policy;
        self.page.heading("stop_heading");
        self.page.paragraph("stop_block", &[]);
        self.page
            .code(&format!("User-agent: {}\nDisallow: /", identity.name));
        if let Some(link) = self.link("opt-out") {
            let key = if public.opt_out == OptOut::StopFirst {
                "stop_form_at_once"
            } else {
                "stop_form_reviewed"
            };
            self.page.paragraph(key, &[("link", &link)]);
        }
        let limit = politeness
            .max_crawl_delay
            .map_or(u64::MAX, |limit| limit.0.as_secs());
        let example = (politeness.min_delay.0.as_secs() * 2).max(10).min(limit);
        self.page.paragraph("stop_slow", &[]);
        self.page.code(&format!(
            "User-agent: {}\nCrawl-delay: {example}\nAllow: /",
            identity.name
        ));
        self.timed("stop_takes_effect", politeness.robots_max_age);
        if let Some(limit) = politeness.max_crawl_delay {
            self.timed("stop_delay_limit", limit);
        }
        let others: Vec<_> = identity
            .also_obeys
            .iter()
            .map(|name| format!("`{name}`"))
            .collect();
        if !others.is_empty() {
            self.page
                .item("stop_also_obeys", &[("names", &others.join(", "))]);
        }
        self.page.item("stop_groups", &[]);
        self.page.item("stop_noindex", &[("name", &identity.name)]);
        self.page.item("stop_signal", &[]);
    }

    fn how_to_recognise(&mut self) {
        let Policy {
            identity, public, ..
        } = self.policy;
        self.page.heading("recognise_heading");
        self.page.paragraph("recognise_agent", &[]);
        self.page.code(&identity.user_agent);
        if identity.user_agent.contains("{worker}") {
            self.page
                .paragraph("recognise_worker", &[("worker", "`{worker}`")]);
        }
        self.page.paragraph("recognise_impostors", &[]);
        let ranges: Vec<_> = public
            .addresses
            .iter()
            .map(|range| format!("`{}`", range.trunc()))
            .collect();
        if !ranges.is_empty() {
            self.page.item(
                "recognise_addresses",
                &[("ranges", &self.language.list(&ranges))],
            );
            if let Some(site) = self.public_site {
                self.page
                    .item("recognise_list", &[("link", &format!("<{site}ips.json>"))]);
            }
        }
        if let Some(suffix) = &public.reverse_dns {
            self.page.item(
                "recognise_dns",
                &[("suffix", &escape(suffix.trim_matches('.')))],
            );
        }
        if let Some(url) = identity
            .signing_key
            .as_ref()
            .and(identity.info_url.as_ref())
        {
            let link = format!("<{}{DIRECTORY_PATH}>", url.origin().ascii_serialization());
            self.page.item("recognise_signature", &[("link", &link)]);
        }
        self.page.item("recognise_ledger", &[]);
    }

    fn what_is_read(&mut self) {
        let Policy {
            schedule,
            scope,
            public,
            sites,
            ..
        } = self.policy;
        self.page.heading("read_heading");
        if schedule.revisit == Revisit::Never {
            self.page.item("read_on_demand", &[]);
        } else {
            self.page.item(
                if scope.discover {
                    "read_discovered"
                } else {
                    "read_listed"
                },
                &[],
            );
            match schedule.revisit {
                Revisit::Every(interval) => self.timed("read_every", interval),
                Revisit::Adaptive => self.timed("read_adaptive", Span(adaptive::SHORTEST_GAP)),
                _ => self.page.item("read_daily", &[]),
            }
            if let Some(interval) = schedule.revisit_lists {
                self.timed("read_lists", interval);
            }
            if !schedule.revisit_past_events {
                self.page.item("read_until_past", &[]);
            }
            self.page.item("read_conditional", &[]);
        }
        if sites.values().any(|site| site.search_url.is_some()) {
            self.page.item("read_searches", &[]);
        }
        if self.policy.callers.listen.is_some() || schedule.revisit == Revisit::Never {
            self.page.item("read_photos", &[]);
        }
        if sites.values().any(|site| site.terms_url.is_some()) {
            self.timed("read_terms", Span(revisit::TERMS_INTERVAL));
        }
        if let Some(link) = self.link("sources").filter(|_| public.sources) {
            self.page.item("read_sources", &[("link", &link)]);
        }
    }

    fn how_fast(&mut self) {
        let Policy {
            politeness,
            schedule,
            ..
        } = self.policy;
        self.page.heading("pace_heading");
        if politeness.min_delay.0.is_zero() {
            self.page.item("pace_no_delay", &[]);
        } else {
            self.timed("pace_delay", politeness.min_delay);
        }
        if politeness.reply_time_factor > 0 {
            self.page.item("pace_slow_server", &[]);
        }
        self.page.item(
            "pace_cap",
            &[("cap", &self.language.number(politeness.daily_cap))],
        );
        let zone = ("zone", &*escape(schedule.timezone.name()));
        match schedule.window {
            Some(window) => {
                let [opens, closes] =
                    [window.opens, window.closes].map(|time| time.format("%H:%M").to_string());
                self.page.item(
                    "pace_window",
                    &[("opens", &opens), ("closes", &closes), zone],
                );
            }
            None => self.page.item("pace_any_hour", &[zone]),
        }
        self.page.paragraph("pace_site", &[]);
    }

    fn never(&mut self) {
        self.page.heading("never_heading");
        for key in [
            "never_forms",
            "never_actions",
            "never_disguise",
            "never_challenge",
        ] {
            self.page.item(key, &[]);
        }
    }

    fn when_it_stops(&mut self) {
        let (rules, language) = (&self.policy.politeness, self.language);
        self.page.heading("halt_heading");
        self.page.item("halt_robots", &[]);
        match rules.on_refusal {
            OnRefusal::Close => self.page.item("halt_first_refusal", &[]),
            OnRefusal::Count => self.page.item(
                "halt_refusals",
                &[("count", &language.number(standing::REFUSALS_IN_A_ROW))],
            ),
        }
        match rules.on_429 {
            On429::Close => self.page.item("halt_first_429", &[]),
            On429::RetryOnce => self.timed("halt_429", Span(pace::DEFAULT_RETRY_AFTER)),
        }
        let errors = [
            ("time", &*language.duration(pace::LONGEST_BACK_OFF)),
            ("percent", &language.number(standing::ERROR_PERCENT)),
            ("recent", &language.number(standing::RECENT_REQUESTS)),
            ("fewest", &language.number(standing::FEWEST_REQUESTS)),
        ];
        self.page.item("halt_errors", &errors);
        let [first, second, third] = standing::LADDER.map(|days| language.duration(DAY * days));
        self.page.item(
            "halt_ladder",
            &[("first", &first), ("second", &second), ("third", &third)],
        );
        if rules.on_errors == OnErrors::BackOff {
            self.page
                .item("halt_errors_never_close", &[("time", &third)]);
        }
    }

    fn what_is_kept(&mut self) {
        let (
            Policy {
                keep,
                public,
                extract,
                ..
            },
            language,
        ) = (self.policy, self.language);
        self.page.heading("keep_heading");
        self.page.item(
            if keep.content == Content::Facts {
                "keep_no_text"
            } else {
                "keep_text"
            },
            &[],
        );
        for (kind, all_fields) in crate::policy::KeptFacts::FIELDS {
            let Some(chosen) = keep.facts.0.get(kind) else {
                continue;
            };
            let kept = all_fields
                .iter()
                .filter(|field| chosen.is_empty() || chosen.iter().any(|name| name == *field));
            let fields: Vec<_> = kept
                .map(|field| language.phrase(&format!("field_{field}")).to_owned())
                .collect();
            self.page.item(
                &format!("keep_{kind}"),
                &[("fields", &language.list(&fields))],
            );
        }
        match keep.lifetime.0 {
            Some(lifetime) => self.timed("keep_for", lifetime),
            None => self.page.item("keep_always", &[]),
        }
        if keep.content == Content::Warc {
            self.page.item("keep_archives", &[]);
        }
        if !extract.command.is_empty() {
            self.page.item("keep_other_program", &[]);
        }
        self.timed("keep_ledger", keep.at_most(keep.ledger));
        if self.public_site.is_some() {
            self.timed("keep_emails", public.keep_emails);
        }
    }

    fn exceptions(&mut self) {
        let sites = || self.policy.sites.values();
        let words = || {
            scope::WORDS
                .action_segments
                .iter()
                .chain(&scope::WORDS.action_keys)
        };
        let spells_an_action = |pattern: &String| {
            let pattern = pattern.to_lowercase();
            words().any(|word| pattern.contains(word))
        };
        let exceptions = [
            ("except_own", sites().any(|site| site.own)),
            ("except_api", sites().any(|site| site.api.is_some())),
            ("except_now", self.policy.schedule.window.is_some()),
            (
                "except_actions",
                sites().flat_map(|site| &site.include).any(spells_an_action),
            ),
        ];
        let mut that_apply = exceptions
            .into_iter()
            .filter(|(_, applies)| *applies)
            .peekable();
        if that_apply.peek().is_some() {
            self.page.heading("except_heading");
        }
        that_apply.for_each(|(key, _)| self.page.item(key, &[]));
    }

    fn contact(&mut self) {
        let identity = &self.policy.identity;
        self.page.heading("contact_heading");
        if let Some(contact) = identity
            .contact
            .as_deref()
            .or(identity.info_url.as_ref().map(|url| url.as_str()))
        {
            let is_plain = contact
                .bytes()
                .all(|byte| byte.is_ascii_graphic() && !b"<>".contains(&byte));
            let is_link = contact.starts_with("https://") || contact.starts_with("http://");
            let is_email = contact.contains('@')
                && contact
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"@.+-_".contains(&byte));
            let contact = if is_email || (is_link && is_plain) {
                format!("<{contact}>")
            } else {
                escape(contact)
            };
            self.page
                .paragraph("contact_write", &[("contact", &contact)]);
        }
        for (key, path) in [
            ("contact_opt_out", "opt-out"),
            ("contact_takedown", "takedown"),
            ("contact_complaint", "complaint"),
        ] {
            if let Some(link) = self.link(path) {
                self.page.item(key, &[("link", &link)]);
            }
        }
    }
}
