//! Pages' text, compressed, with duplicates folded.
//!
//! A text is folded while another stands for it: that of its canonical page, or a shown one with the same words.

use super::changes::{Kind, Subject};
use super::schema::{pages, texts};
use super::visits::Content;
use super::{Result, Store, packed};
use crate::conduct::Time;
use crate::conduct::normal_form::PageKey;
use crate::conduct::page::Page;
use crate::policy::{Policy, SiteId};
use diesel::prelude::*;
use serde::{Deserialize, Serialize};

/// If so many twins of a text each have a live original, those originals stand for it.
const HEIRS_TRIED: i64 = 8;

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

impl StoredArticle {
    pub fn pack(&self) -> Vec<u8> {
        packed::pack(self)
    }

    pub fn unpack(bytes: &[u8]) -> Result<Self> {
        packed::unpack(bytes)
    }
}

#[derive(Debug)]
pub struct Text {
    /// Of the text alone, or `None` if there is too little to call another page its duplicate.
    pub digest: Option<i64>,
    /// The other page that this one names as its original.
    pub canonical: Option<PageKey>,
    pub expires_at: Option<Time>,
    pub packed: Vec<u8>,
}

batch_row!(TextRow<'a> for texts key "site, page" updates [] {
    site: i64,
    page: i64,
    digest: i64,
    folded: bool,
    canonical: Option<i64>,
    expires_at: Option<i64>,
    article: &'a [u8],
});

/// What decides whether a text is folded.
#[derive(Clone, Copy, Queryable, Selectable)]
#[diesel(table_name = texts)]
struct Likeness {
    page: PageKey,
    digest: i64,
    canonical: Option<PageKey>,
    folded: bool,
}

impl Store {
    pub(super) fn write_text(
        &mut self,
        site: SiteId,
        page: &Page,
        content: &Content,
        policy: &Policy,
        now: Time,
    ) -> Result<()> {
        let before = match content.checked_before {
            Some(_) => self.delete_text(site, page.key)?,
            None => None,
        };
        let mut is_shown = false;
        if let Some(text) = &content.text {
            let folds = policy.keep.fold_duplicates;
            let mut new = Likeness {
                page: page.key,
                // With the page's key for a digest, the text has no twin.
                digest: text.digest.filter(|_| folds).unwrap_or(page.key),
                canonical: text.canonical,
                folded: false,
            };
            if folds && new.canonical.is_none() {
                for copy in self.copies_of(site, page.key, false)? {
                    self.set_folded(site, copy.page, true, now)?;
                }
            }
            new.folded = folds && self.is_stood_for(site, new)?;
            is_shown = !new.folded;
            self.insert_all(&[TextRow {
                site,
                page: page.key,
                digest: new.digest,
                folded: new.folded,
                canonical: new.canonical,
                expires_at: text.expires_at.map(|time| time.0),
                article: &text.packed,
            }])?;
        }
        before.map_or(Ok(()), |before| self.unfold_heirs(site, before, now))?;
        let kind = match (before.is_some_and(|before| !before.folded), is_shown) {
            (false, true) => Kind::New,
            (true, true) => Kind::Changed,
            (true, false) => Kind::Gone,
            (false, false) => return Ok(()),
        };
        self.note_change(site, (Subject::Page, page.key), kind, Some(&page.url), now);
        Ok(())
    }

    /// Returns true if the text was shown in exports. Its duplicates then take its place.
    pub(super) fn drop_text(&mut self, site: SiteId, page: PageKey, now: Time) -> Result<bool> {
        let Some(dropped) = self.delete_text(site, page)? else {
            return Ok(false);
        };
        self.unfold_heirs(site, dropped, now)?;
        Ok(!dropped.folded)
    }

    fn delete_text(&mut self, site: SiteId, page: PageKey) -> Result<Option<Likeness>> {
        let delete = diesel::delete(texts::table.find((site, page)));
        Ok(find!(self, delete.returning(Likeness::as_returning()))?)
    }

    fn is_stood_for(&mut self, site: SiteId, text: Likeness) -> Result<bool> {
        // An original names no other page, so two pages that name each other do not both vanish.
        if let Some(canonical) = text.canonical {
            let original = texts::table.find((site, canonical));
            if count!(self, original.filter(texts::canonical.is_null()))? > 0 {
                return Ok(true);
            }
        }
        Ok(text.digest != text.page && self.twin(site, text.digest, false, 0)?.is_some())
    }

    fn twin(
        &mut self,
        site: SiteId,
        digest: i64,
        folded: bool,
        skip: i64,
    ) -> Result<Option<Likeness>> {
        let same = texts::table
            .filter(texts::site.eq(site).and(texts::digest.eq(digest)))
            .filter(texts::folded.eq(folded));
        Ok(find!(
            self,
            same.offset(skip).limit(1).select(Likeness::as_select())
        )?)
    }

    /// The texts that name this page as their original.
    fn copies_of(&mut self, site: SiteId, page: PageKey, folded: bool) -> Result<Vec<Likeness>> {
        let copies = texts::table
            .filter(texts::site.eq(site).and(texts::canonical.eq(page)))
            .filter(texts::folded.eq(folded));
        Ok(load!(self, copies.select(Likeness::as_select()))?)
    }

    /// Erases the pages that say they are copies of this one.
    pub(super) fn erase_copies(&mut self, site: SiteId, page: PageKey, now: Time) -> Result<()> {
        let copies = [
            self.copies_of(site, page, true)?,
            self.copies_of(site, page, false)?,
        ]
        .concat();
        copies
            .iter()
            .try_for_each(|copy| self.erase_page(site, copy.page, None, now))
    }

    /// Erases some texts, which the policy no longer keeps. Gives how many.
    pub(super) fn erase_texts(&mut self, most: i64, now: Time) -> Result<usize> {
        let some: Vec<(SiteId, PageKey)> = load!(
            self,
            texts::table.limit(most).select((texts::site, texts::page))
        )?;
        for &(site, page) in &some {
            if self
                .delete_text(site, page)?
                .is_some_and(|text| !text.folded)
            {
                self.note_change(site, (Subject::Page, page), Kind::Gone, None, now);
            }
            // Should text be kept again, the page must count as changed.
            run!(
                self,
                diesel::update(pages::table.find((site, page)))
                    .set((pages::digest.eq(i64::MIN), pages::recipe.eq(0)))
            )?;
        }
        Ok(some.len())
    }

    /// Shows the texts for which only `dropped` stood.
    fn unfold_heirs(&mut self, site: SiteId, dropped: Likeness, now: Time) -> Result<()> {
        for copy in self.copies_of(site, dropped.page, true)? {
            if !self.is_stood_for(site, copy)? {
                self.set_folded(site, copy.page, false, now)?;
            }
        }
        if self.twin(site, dropped.digest, false, 0)?.is_some() {
            return Ok(());
        }
        for skip in 0..HEIRS_TRIED {
            match self.twin(site, dropped.digest, true, skip)? {
                Some(twin) if self.is_stood_for(site, twin)? => {}
                Some(twin) => return self.set_folded(site, twin.page, false, now),
                None => break,
            }
        }
        Ok(())
    }

    fn set_folded(&mut self, site: SiteId, page: PageKey, folded: bool, now: Time) -> Result<()> {
        let text = texts::table.find((site, page));
        run!(self, diesel::update(text).set(texts::folded.eq(folded)))?;
        let url: Option<String> = find!(self, pages::table.find((site, page)).select(pages::url))?;
        let kind = if folded { Kind::Gone } else { Kind::New };
        self.note_change(site, (Subject::Page, page), kind, url.as_deref(), now);
        Ok(())
    }
}
