//! A visit's WARC records are written before the visit is. While that fails so does the commit, and no request leaves.

use super::visits::Visit;
use super::warc::Archive;
use super::{Error, Result, Store};
use crate::policy::{Content, Policy};
use std::path::PathBuf;

#[derive(Default)]
pub(super) struct Archiving {
    worker: String,
    /// With its folder and size, which a reload may change.
    open: Option<(Archive, (PathBuf, usize))>,
}

impl Archiving {
    fn archive(&mut self, policy: &Policy) -> Result<&mut Archive> {
        let wanted = (
            policy.folder.join(&policy.keep.warc_folder),
            policy.keep.warc_size.0,
        );
        let open = match self.open.take() {
            Some(open) if open.1 == wanted => open,
            _ => (
                Archive::open(&wanted.0, &self.worker, wanted.1 as u64).map_err(failure)?,
                wanted,
            ),
        };
        Ok(&mut self.open.insert(open).0)
    }
}

fn failure(error: anyhow::Error) -> Error {
    Error::Declined(format!("{error:#}"))
}

impl Store {
    /// Finishes what a kill left open, and finds out at once if the folder will not do.
    pub(super) fn start_archiving(&mut self, worker: &str, policy: &Policy) -> Result<()> {
        self.archiving.worker = worker.into();
        if policy.keep.content == Content::Warc {
            self.archiving.archive(policy)?;
        }
        Ok(())
    }

    /// Records are let go of once written, so a commit that is tried again does not repeat them.
    pub(super) fn archive(&mut self, visits: &[&Visit], policy: &Policy) -> Result<()> {
        for visit in visits
            .iter()
            .filter(|visit| !visit.records.borrow().is_empty())
        {
            let archive = self.archiving.archive(policy)?;
            archive.append(&visit.records.borrow()).map_err(failure)?;
            visit.records.take();
        }
        Ok(())
    }

    pub(super) fn stop_archiving(&mut self) -> Result<()> {
        let open = self.archiving.open.take();
        open.map_or(Ok(()), |(mut archive, _)| archive.close().map_err(failure))
    }
}
