//! A list often shows a product with fewer codes than its own page does. It is one fact, whichever is read first.

use super::facts::Sighting;
use super::schema::{prices, sightings};
use super::{Result, Store};
use crate::conduct::normal_form;
use crate::conduct::page::Page;
use crate::policy::SiteId;
use diesel::prelude::*;

impl Store {
    /// The id that the product's own page gives it, if that page is known.
    pub(super) fn surest_id(&mut self, site: SiteId, page: &Page, fact: &Sighting) -> Result<i64> {
        if fact.url == page.url {
            return Ok(fact.id);
        }
        let own_page = sightings::page.eq(normal_form::key(&fact.url));
        let same = sightings::table
            .filter(sightings::site.eq(site).and(own_page))
            .filter(
                sightings::by_url
                    .eq(fact.id)
                    .or(sightings::by_sku.eq(fact.id)),
            );
        let id: Option<i64> = find!(self, same.limit(1).select(sightings::fact))?;
        Ok(id.unwrap_or(fact.id))
    }

    /// Takes over what lists have shown of this page's product under a vaguer id. Gives the ids that lost sightings.
    pub(super) fn absorb_vaguer(
        &mut self,
        site: SiteId,
        page: &Page,
        fact: &Sighting,
    ) -> Result<Vec<i64>> {
        let mut absorbed = Vec::new();
        for alias in fact.by_url.into_iter().chain(fact.by_sku) {
            let vague =
                sightings::table.filter(sightings::site.eq(site).and(sightings::fact.eq(alias)));
            let lists: Vec<(i64, String)> =
                load!(self, vague.select((sightings::page, sightings::url)))?;
            let leading_here: Vec<_> = lists.iter().filter(|(_, url)| *url == page.url).collect();
            for (list, _) in &leading_here {
                let row = sightings::table.find((site, *list, alias));
                if count!(self, sightings::table.find((site, *list, fact.id)))? > 0 {
                    run!(self, diesel::delete(row))?;
                } else {
                    run!(self, diesel::update(row).set(sightings::fact.eq(fact.id)))?;
                }
            }
            if leading_here.is_empty() {
                continue;
            }
            if leading_here.len() == lists.len() {
                let history =
                    prices::table.filter(prices::site.eq(site).and(prices::fact.eq(alias)));
                run!(self, diesel::update(history).set(prices::fact.eq(fact.id)))?;
            }
            absorbed.push(alias);
        }
        Ok(absorbed)
    }
}
