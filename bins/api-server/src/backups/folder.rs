//! The folder of daily copies. Only files with our own names are ever deleted.

use std::fs;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use jiff::civil::Date;

#[doc(hidden)]
#[derive(Debug)]
pub struct BackupFolder<'a>(pub &'a Path);

impl BackupFolder<'_> {
    /// The day of the newest copy. One dated after `today` is a wrong clock's, and does not count.
    pub fn newest(&self, today: Date) -> io::Result<Option<Date>> {
        Ok(self.copies(today)?.first().copied())
    }

    pub(super) fn create(&self) -> io::Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(self.0)
    }

    pub(super) fn path(&self, day: Date) -> PathBuf {
        self.0.join(format!("shorthop-{day}.db"))
    }

    /// Deletes all but the newest `keep` copies.
    pub(super) fn rotate(&self, today: Date, keep: usize) -> io::Result<()> {
        self.copies(today)?
            .into_iter()
            .skip(keep)
            .try_for_each(|day| fs::remove_file(self.path(day)))
    }

    /// Deletes what a server that was stopped in the middle of a copy left behind.
    pub(super) fn remove_leftovers(&self) -> io::Result<()> {
        let unfinished = self.files()?.into_iter().filter(|(.., rest)| rest.contains(".partial"));
        // Another server on the same file may be writing one now.
        let is_idle = |path: &PathBuf| {
            let age = path.metadata().and_then(|it| it.modified()).map(|at| at.elapsed());
            age.is_ok_and(|age| age.is_ok_and(|age| age.as_secs() > 3600))
        };
        unfinished.map(|(path, ..)| path).filter(is_idle).try_for_each(fs::remove_file)
    }

    /// Newest first.
    fn copies(&self, today: Date) -> io::Result<Vec<Date>> {
        let whole =
            self.files()?.into_iter().filter(|(_, day, rest)| rest.is_empty() && *day <= today);
        let mut days = Vec::from_iter(whole.map(|(_, day, _)| day));
        days.sort_unstable_by(|a, b| b.cmp(a));
        Ok(days)
    }

    /// Each file whose name begins as a copy's does, with its day and the rest of its name.
    fn files(&self) -> io::Result<Vec<(PathBuf, Date, String)>> {
        let ours = |path: PathBuf| {
            let name = path.file_name()?.to_str()?.strip_prefix("shorthop-")?;
            let (text, rest) = name.split_once(".db")?;
            let day = text.parse::<Date>().ok().filter(|day| day.to_string() == text)?;
            Some((path.clone(), day, rest.to_owned()))
        };
        let paths = fs::read_dir(self.0)?.map(|entry| Ok(entry?.path()));
        Ok(paths.collect::<io::Result<Vec<_>>>()?.into_iter().filter_map(ours).collect())
    }
}
