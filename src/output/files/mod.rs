//! Writing files, so that nothing of the user's is lost and a failure leaves nothing half-written.

mod change;
mod folder;
mod record;

use std::path::{Path, PathBuf};

use cuechart::distribution::RECORD;
use cuechart_data::{Code, Diagnostic};

pub use change::{Access, Change};
pub use folder::Folder;

/// Refuses a folder that is or contains `source` and, without `force`, one that is not empty.
pub fn check_folder(folder: &Path, source: &Path, force: bool) -> Result<(), Diagnostic> {
    let Ok(real) = folder.canonicalize() else { return Ok(()) };
    let refusal =
        |reason: &str| Diagnostic::error(Code::OutputFolder, format!("{} {reason}", folder.display()));
    if source.canonicalize().is_ok_and(|source| source.starts_with(&real)) {
        return Err(refusal("is or contains the source").with_help("choose another folder"));
    }
    let entries = real.read_dir().map_err(|error| Diagnostic::io("write into", folder, &error))?;
    // `rm FOLDER/*` leaves the record.
    if !force && entries.flatten().any(|entry| entry.file_name() != RECORD) {
        return Err(refusal("is not empty")
            .with_help("--force brings it up to date, and keeps your own files and edits"));
    }
    Ok(())
}

/// Refuses to write over one of the files that the command reads.
pub fn check_not_input<'p>(
    path: &Path,
    inputs: impl IntoIterator<Item = &'p PathBuf>,
) -> Result<(), Diagnostic> {
    let Some(real) = path.canonicalize().ok().filter(|real| real.is_file()) else { return Ok(()) };
    if inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == real)) {
        let error = Diagnostic::error(Code::OutputFile, format!("{} is also an input", path.display()));
        return Err(error.with_help("choose another file"));
    }
    Ok(())
}

/// Whether `path` is a file with something in it that `is_own` does not recognise.
pub fn is_foreign(path: &Path, is_own: impl Fn(std::fs::File) -> bool) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0)
        && !std::fs::File::open(path).is_ok_and(is_own)
}

/// Writes one file, and the folders above it.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    write_one(path, bytes, Access::Shared, false)
}

/// Writes a file that only its owner can read.
pub fn write_private_file(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    write_one(path, bytes, Access::Private, false)
}

/// Like [`write_private_file`], where the file may hold the user's work. A copy of that is kept.
pub fn replace_private_file(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    write_one(path, bytes, Access::Private, true)
}

fn write_one(path: &Path, bytes: &[u8], access: Access, keeps_copy: bool) -> Result<(), Diagnostic> {
    // Moving a file onto a device or a pipe would replace that.
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return std::fs::write(path, bytes).map_err(|error| Diagnostic::io("write", path, &error));
    }
    // A link stays, and what it leads to is replaced.
    let real = path.canonicalize().ok().filter(|_| path.is_symlink());
    let path = real.as_deref().unwrap_or(path);
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
        return Err(Diagnostic::io("write", path, &"it is not the name of a file"));
    };
    let mut change = Change::new(folder);
    change.write(name, bytes, access);
    if keeps_copy {
        change.keep_copies("", |_| true)?;
    }
    change.commit()
}

#[cfg(test)]
mod tests;
