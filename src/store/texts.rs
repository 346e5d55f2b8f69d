//! Pages' text, compressed, with duplicates folded.

use super::changes::{Kind, Subject};
use super::schema::{pages, texts};
use super::visits::Content;
use super::{Result, Store};
use crate::conduct::Time;
use crate::conduct::normal_form::PageKey;
use crate::conduct::page::Page;
use crate::policy::{Policy, SiteId};
use diesel::prelude::*;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;

/// What `export pages` gives of a page.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct StoredArticle {
    pub title: Option<String>,
    pub language: Option<String>,
    pub published: Option<String>,
    pub canonical: Option<String>,
    pub text: Option<String>,
    /// Links to other sites.
    pub links: Vec<String>,
    /// What the site says of how the page may be used, such as `noarchive` or `ai-train=no`.
    pub signals: Vec<String>,
}

thread_local! {
    static COMPRESSOR: RefCell<zstd::bulk::Compressor<'static>> = RefCell::new(zstd::bulk::Compressor::new(1).expect("level 1 is valid"));
    static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

impl StoredArticle {
    pub fn pack(&self) -> Vec<u8> {
        let json = serde_json::to_vec(self).expect("an article is plain data");
        COMPRESSOR
            .with_borrow_mut(|compressor| compressor.compress(&json))
            .expect("compressing to memory cannot fail")
    }

    pub fn unpack(packed: &[u8]) -> Result<Self> {
        // `pack` writes the size. Without one, there is no room, and decompressing fails.
        let size = zstd::zstd_safe::get_frame_content_size(packed).unwrap_or_default();
        let room = size.unwrap_or_default() as usize;
        let json = DECOMPRESSOR.with_borrow_mut(|context| context.decompress(packed, room))?;
        Ok(serde_json::from_slice(&json).map_err(std::io::Error::from)?)
    }
}

#[derive(Debug)]
pub struct Text {
    /// Of the text alone, or `None` if there is too little to call another page its duplicate.
    pub digest: Option<i64>,
    pub expires_at: Option<Time>,
    pub packed: Vec<u8>,
}

batch_row!(TextRow<'a> for texts key "site, page" updates [] {
    site: i64,
    page: i64,
    digest: i64,
    folded: bool,
    expires_at: Option<i64>,
    article: &'a [u8],
});

impl Store {
    pub(super) fn write_text(
        &mut self,
        site: SiteId,
        page: &Page,
        content: &Content,
        policy: &Policy,
        now: Time,
    ) -> Result<()> {
        let was_shown = content.checked_before.is_some() && self.drop_text(site, page.key, now)?;
        let mut is_shown = false;
        if let Some(text) = &content.text {
            // With the page's key for a digest, the text has no twin.
            let digest = text
                .digest
                .filter(|_| policy.keep.fold_duplicates)
                .unwrap_or(page.key);
            is_shown = digest == page.key || self.twin(site, digest, false)?.is_none();
            let expires_at = text.expires_at.map(|time| time.0);
            self.insert_all(&[TextRow {
                site,
                page: page.key,
                digest,
                folded: !is_shown,
                expires_at,
                article: &text.packed,
            }])?;
        }
        let kind = match (was_shown, is_shown) {
            (false, true) => Kind::New,
            (true, true) => Kind::Changed,
            (true, false) => Kind::Gone,
            (false, false) => return Ok(()),
        };
        self.note_change(site, (Subject::Page, page.key), kind, Some(&page.url), now);
        Ok(())
    }

    fn twin(&mut self, site: SiteId, digest: i64, folded: bool) -> Result<Option<PageKey>> {
        let same = texts::table.filter(
            texts::site
                .eq(site)
                .and(texts::digest.eq(digest))
                .and(texts::folded.eq(folded)),
        );
        Ok(find!(self, same.limit(1).select(texts::page))?)
    }

    /// Returns true if the text was shown in exports. A duplicate then takes its place.
    pub(super) fn drop_text(&mut self, site: SiteId, page: PageKey, now: Time) -> Result<bool> {
        let dropped: Option<(i64, bool)> = find!(
            self,
            diesel::delete(texts::table.find((site, page)))
                .returning((texts::digest, texts::folded))
        )?;
        let Some((digest, false)) = dropped else {
            return Ok(false);
        };
        if let Some(heir) = self.twin(site, digest, true)? {
            run!(
                self,
                diesel::update(texts::table.find((site, heir))).set(texts::folded.eq(false))
            )?;
            let url: Option<String> =
                find!(self, pages::table.find((site, heir)).select(pages::url))?;
            self.note_change(site, (Subject::Page, heir), Kind::New, url.as_deref(), now);
        }
        Ok(true)
    }
}
