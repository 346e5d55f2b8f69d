//! Whether anything of a site may be handed to a caller, whichever process decided.

use super::takedowns::Takedowns;
use super::{Result, Store};
use crate::conduct::Time;
use crate::conduct::site::Listing;
use crate::policy::SiteName;

#[derive(Debug)]
pub struct Welcome {
    /// `None` for a site that was never heard of.
    pub listing: Option<Listing>,
    pub opted_out: bool,
    /// Its owner's request waits for a person's verdict.
    pub stopped: bool,
    pub takedowns: Takedowns,
}

impl Store {
    pub fn welcome(&mut self, site: &SiteName) -> Result<Welcome> {
        let (opted_out, stopped) = self.owners_wishes(site)?;
        Ok(Welcome {
            listing: self.listing(site.id())?,
            opted_out,
            stopped,
            takedowns: self.takedowns(site)?,
        })
    }

    /// Lets a site be asked for photos, unless a person has removed it.
    pub fn admit_guest(&mut self, site: &SiteName, now: Time) -> Result<()> {
        if matches!(self.listing(site.id())?, None | Some(Listing::Unlisted)) {
            self.list(site, Listing::Guest, None, now)?;
            self.stir(site, now)?;
        }
        Ok(())
    }
}
