//! A worker's rotating files. The one being written ends in `.open`, and only its tail can be torn.

use super::record::warcinfo;
use anyhow::{Context, Result};
use chrono::Utc;
use flate2::bufread::GzDecoder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader, Seek, Write};
use std::path::{Path, PathBuf};

/// The dot is escaped, so that it can end the worker's name.
const ESCAPED_IN_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
const UNFINISHED: &str = ".warc.gz.open";

pub struct Archive {
    folder: PathBuf,
    prefix: String,
    rotate_bytes: u64,
    current: Option<OpenFile>,
}

/// Locked for as long as it is open, which tells a live file from a dead process's.
struct OpenFile {
    file: File,
    path: PathBuf,
    /// Where its last whole record ends.
    length: u64,
}

impl Archive {
    /// Finishes the files that this worker left open when it was killed.
    pub fn open(folder: &Path, worker: &str, rotate_bytes: u64) -> Result<Self> {
        let archive = Self {
            folder: folder.into(),
            prefix: format!("{}.", utf8_percent_encode(worker, ESCAPED_IN_NAMES)),
            rotate_bytes,
            current: None,
        };
        archive.recover().with_context(|| archive.failure())?;
        Ok(archive)
    }

    /// Writes what `encode` gave, whole or not at all. It may be called again after an error.
    pub fn append(&mut self, records: &[u8]) -> Result<()> {
        // Rotating first means that an error never follows a write that succeeded.
        if self
            .current
            .as_ref()
            .is_some_and(|open| open.length >= self.rotate_bytes)
        {
            self.close()?;
        }
        self.write(records).with_context(|| self.failure())
    }

    /// Syncs the current file and gives it its final name. The next `append` starts another.
    pub fn close(&mut self) -> Result<()> {
        self.current
            .take()
            .map_or(Ok(()), OpenFile::finish)
            .with_context(|| self.failure())
    }

    fn write(&mut self, records: &[u8]) -> io::Result<()> {
        let mut open = self.current.take().map_or_else(|| self.create(), Ok)?;
        let written = open.write(records);
        // If the torn tail cannot be cut off now, nothing may follow it: the file is left to `recover`.
        if written.is_ok() || open.file.set_len(open.length).is_ok() {
            self.current = Some(open);
        }
        written
    }

    fn create(&self) -> io::Result<OpenFile> {
        let time = Utc::now().format("%Y%m%dT%H%M%S%9fZ");
        let path = self
            .folder
            .join(format!("{}{time}{UNFINISHED}", self.prefix));
        let file = File::options().append(true).create_new(true).open(&path)?;
        file.lock()?;
        Ok(OpenFile {
            file,
            path,
            length: 0,
        })
    }

    fn recover(&self) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if !name.starts_with(&self.prefix) || !name.ends_with(UNFINISHED) {
                continue;
            }
            let file = File::options().read(true).write(true).open(&path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => continue,
                locked => locked?,
            }
            let length = whole_length(&file)?;
            file.set_len(length)?;
            OpenFile { file, path, length }.finish()?;
        }
        Ok(())
    }

    fn failure(&self) -> String {
        format!("cannot write WARC files in {}", self.folder.display())
    }
}

impl Drop for Archive {
    fn drop(&mut self) {
        if let Err(error) = self.close() {
            log::error!("{error:#}");
        }
    }
}

impl OpenFile {
    fn write(&mut self, records: &[u8]) -> io::Result<()> {
        if self.length == 0 {
            let name = self.path.file_stem().unwrap_or_default().to_string_lossy();
            self.put(&warcinfo(&name, Utc::now()))?;
        }
        self.put(records)
    }

    fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.length += bytes.len() as u64;
        Ok(())
    }

    fn finish(self) -> io::Result<()> {
        if self.length == 0 {
            return fs::remove_file(&self.path);
        }
        self.file.sync_all()?;
        fs::rename(&self.path, self.path.with_extension(""))
    }
}

/// Where the last whole gzip member ends.
fn whole_length(file: &File) -> io::Result<u64> {
    let mut reader = BufReader::with_capacity(1 << 16, file);
    loop {
        let length = reader.stream_position()?;
        match io::copy(&mut GzDecoder::new(&mut reader), &mut io::sink()) {
            // A disk that cannot be read is no reason to cut the file.
            Err(error) if error.raw_os_error().is_some() => return Err(error),
            Err(_) | Ok(0) => return Ok(length),
            Ok(_) => {}
        }
    }
}
