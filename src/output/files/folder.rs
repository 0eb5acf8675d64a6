//! Bringing a folder of generated files up to date, beside the user's own files and edits.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use cuechart::distribution::RECORD;
use cuechart_data::{Code, Diagnostic};
use cuechart_engine::update::ORIGIN;
use cuechart_package::Package;
use cuechart_registry::Digest;

use super::change::read_if_file;
use super::record::{Digests, Record};
use super::{Access, Change};
use crate::report;

/// Where one output goes.
pub struct Folder<'a> {
    /// The folder.
    pub path: &'a Path,
    /// What the output is called in the record. It replaces only an earlier output of that name.
    pub output: &'a str,
    /// The inner folder for the record and for copies, where the output's readers pass them over.
    pub record_in: &'a str,
    /// Who may read the files.
    pub access: Access,
    /// Where there is no record: whether an earlier output may have left the file at this path.
    pub may_be_stale: &'a dyn Fn(&str) -> bool,
}

impl Folder<'_> {
    /// Writes `files`, and removes those of the earlier output that they lack. An edited file stays if
    /// the output has no change for it, and otherwise nothing is written.
    pub fn write(
        &self,
        files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
    ) -> Result<(), Diagnostic> {
        let files: BTreeMap<String, _> =
            files.into_iter().map(|(path, bytes)| (path.as_ref().to_owned(), bytes)).collect();
        let new: Digests =
            files.iter().map(|(path, bytes)| (path.clone(), Digest::of(bytes.as_ref()))).collect();
        let record_path = Path::new(self.record_in).join(RECORD);
        let mut record = Record::read(&self.path.join(&record_path))?;
        let earlier = record.0.remove(self.output);
        if earlier.is_none() {
            self.check_nothing_stale(&new, &record)?;
        }
        let (has_record, earlier) = (earlier.is_some(), earlier.unwrap_or_default());

        let (mut change, mut kept, mut conflicts, mut unknown) =
            (Change::new(self.path), Vec::new(), Vec::new(), BTreeSet::new());
        for path in BTreeSet::from_iter(new.keys().chain(earlier.keys())) {
            let (wanted, written) = (new.get(path), earlier.get(path));
            if wanted.is_none() && record.digests(path).next().is_some() {
                continue;
            }
            let found = read_if_file(&self.path.join(path))?.map(Digest::of);
            let mut generated = wanted.into_iter().chain(written).chain(record.digests(path));
            let is_changed = found.as_ref().is_some_and(|found| generated.all(|digest| digest != found));
            let is_users = is_changed && path != ORIGIN;
            match files.get(path) {
                _ if is_users && wanted == written => kept.push(path.as_str()),
                _ if is_users && has_record => conflicts.push(path.as_str()),
                Some(bytes) => {
                    unknown.extend(is_users.then_some(Path::new(path)));
                    change.write(path, bytes.as_ref(), self.access);
                }
                None if found.is_some() => change.remove(path),
                None => {}
            }
        }
        if !conflicts.is_empty() {
            return Err(self
                .refusal("has work of yours that the new output would replace or remove", &conflicts)
                .with_help("move it out of the folder, run this again, and carry your changes over"));
        }
        change.keep_copies(self.record_in, |path| unknown.contains(path))?;
        record.0.insert(self.output.into(), new.clone());
        change.write(record_path, record.to_text().as_bytes(), self.access);
        change.commit()?;
        if !kept.is_empty() {
            report::note(&format!("kept your edits to {}", kept.join(", ")));
        }
        Ok(())
    }

    /// Makes a `change` that has merged the `files` of a new output into the folder, and notes them as written.
    pub fn commit(&self, mut change: Change, files: &BTreeMap<String, Vec<u8>>) -> Result<(), Diagnostic> {
        let record_path = Path::new(self.record_in).join(RECORD);
        let mut record = Record::read(&self.path.join(&record_path))?;
        let digests = files.iter().map(|(path, bytes)| (path.clone(), Digest::of(bytes)));
        record.0.insert(self.output.into(), digests.collect());
        change.write(record_path, record.to_text().as_bytes(), self.access);
        change.commit()
    }

    /// Without a record, nothing tells a file that is left over from one that the user added.
    fn check_nothing_stale(&self, new: &Digests, others: &Record) -> Result<(), Diagnostic> {
        let paths = Package::paths_in(self.path);
        let is_unknown = |path: &&str| !new.contains_key(*path) && others.digests(path).next().is_none();
        let mut doubtful: Vec<&str> = paths
            .iter()
            .map(String::as_str)
            .filter(is_unknown)
            .filter(|path| (self.may_be_stale)(path))
            .collect();
        doubtful.sort();
        if doubtful.is_empty() {
            return Ok(());
        }
        Err(self.refusal("has files that may be yours, or left from an earlier output", &doubtful).with_help(
            "delete those that are left over, and move your own out of the folder for this one run",
        ))
    }

    fn refusal(&self, reason: &str, paths: &[&str]) -> Diagnostic {
        Diagnostic::error(
            Code::OutputFolder,
            format!("{} {reason}: {}", self.path.display(), paths.join(", ")),
        )
    }
}
