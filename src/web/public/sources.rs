//! `/sources`: the listed sites that are read, and those that are not, with the reason.

use super::visitor::{Visitor, parameter};
use crate::bot_page::Language;
use crate::conduct::Time;
use crate::conduct::site::{Conduct, Hold};
use crate::report::SiteStanding;
use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use minijinja::context;
use url::Url;

const SITES_A_PAGE: usize = 200;

pub(super) async fn list(visitor: Visitor) -> HttpResponse {
    if !visitor.policy.public.sources {
        return visitor.not_found();
    }
    let (language, after) = (
        visitor.language,
        parameter(&visitor.request, "after")
            .unwrap_or_default()
            .replace('\0', ""),
    );
    let page = visitor.site.service.report(move |store, policy, now| {
        let rows = store.listed_sites_after(&after, SITES_A_PAGE as i64 + 1)?;
        let last = (rows.len() > SITES_A_PAGE).then(|| rows[SITES_A_PAGE - 1].name.clone());
        let (wishes, mut sites) = (store.all_owners_wishes()?, Vec::new());
        let conducts = store.conducts(&rows, &wishes, policy)?;
        for (row, conduct) in rows.iter().zip(&conducts).take(SITES_A_PAGE) {
            let reason = reason(conduct, language, now);
            sites.push(context! { name => row.name.as_str(), reason });
        }
        Ok(context! { title => language.phrase("sources_title"), sites, last })
    });
    match page.await {
        Ok(values) => visitor.page(StatusCode::OK, "sources.html", values),
        Err(error) => visitor.failure(&error),
    }
}

/// Why a site is not read, if it is not.
fn reason(conduct: &Conduct, language: &Language, now: Time) -> Option<String> {
    let key = match (SiteStanding::of(conduct, now), conduct.hold(now)) {
        (SiteStanding::OptedOut, _) => "sources_opted_out",
        (SiteStanding::NotListed, _) => return conduct.settings.not_read.clone(),
        (SiteStanding::Paused, _) => "sources_paused",
        (SiteStanding::Closed, _) => "sources_closed",
        (SiteStanding::Suspended, _) => "sources_suspended",
        (_, Some((Hold::CrawlDelayTooLong, _) | (Hold::Delay, Time::NEVER))) => {
            "sources_crawl_delay"
        }
        _ if is_shut_out(conduct) => "sources_robots",
        _ => return None,
    };
    Some(language.phrase(key).into())
}

/// Whether robots.txt forbids the home page of each origin known, and each seed.
fn is_shut_out(conduct: &Conduct) -> bool {
    let mut origins = conduct
        .origins
        .iter()
        .filter_map(|origin| Some((&origin.base, &origin.robots.as_ref()?.1)))
        .peekable();
    origins.peek().is_some()
        && origins.all(|(base, robots)| {
            let home = Url::parse(base).ok();
            !home
                .iter()
                .chain(&conduct.settings.seeds)
                .any(|url| robots.allows(url))
        })
}
