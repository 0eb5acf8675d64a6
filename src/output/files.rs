//! Writing files, so that a failure leaves nothing half-written.

use std::io::Write;
use std::path::{Component, Path};

use cuechart_data::Diagnostic;

/// Refuses a folder that is or contains `source` and, without `force`, one that is not empty.
pub fn check_folder(folder: &Path, source: &Path, force: bool) -> Result<(), Diagnostic> {
    let Ok(real) = folder.canonicalize() else { return Ok(()) };
    let refusal = |reason: &str| Diagnostic::error("output-folder", format!("{} {reason}", folder.display()));
    if source.canonicalize().is_ok_and(|source| source.starts_with(&real)) {
        return Err(refusal("is or contains the source").with_help("choose another folder"));
    }
    let mut entries = real.read_dir().map_err(|error| Diagnostic::io("write into", folder, &error))?;
    if !force && entries.next().is_some() {
        return Err(refusal("is not empty")
            .with_help("--force replaces the files that are written, and deletes nothing"));
    }
    Ok(())
}

/// Writes files below `folder`. All are written aside first, and only then moved into place.
pub fn write_folder(
    folder: &Path,
    files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>,
) -> Result<(), Diagnostic> {
    let failed = |error: std::io::Error| Diagnostic::io("write into", folder, &error);
    let folder = std::path::absolute(folder).map_err(failed)?;
    let existing = folder.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&folder);
    let aside = tempfile::Builder::new().prefix(".cuechart").tempdir_in(existing).map_err(failed)?;
    let mut moves = Vec::new();
    for (path, bytes) in files {
        let target = folder.join(&path);
        if !path.as_ref().components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(Diagnostic::io("write", &target, &"it is outside the folder"));
        }
        if target.is_dir() || target.ancestors().skip(1).any(Path::is_file) {
            return Err(Diagnostic::io("write", &target, &"a folder or a file is in the way"));
        }
        let staged = aside.path().join(moves.len().to_string());
        std::fs::write(&staged, bytes).map_err(failed)?;
        moves.push((staged, target));
    }
    for (staged, target) in moves {
        std::fs::create_dir_all(target.parent().unwrap_or(&folder)).map_err(failed)?;
        std::fs::rename(staged, &target).map_err(|error| Diagnostic::io("write", &target, &error))?;
    }
    Ok(())
}

/// Whether `path` is something like a device or a pipe, which moving a file onto it would replace.
fn is_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file())
}

/// Writes one file, and the folders above it. It appears whole or not at all.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    if is_device(path) {
        return std::fs::write(path, bytes).map_err(|error| Diagnostic::io("write", path, &error));
    }
    // A link stays, and what it leads to is replaced.
    let real = path.canonicalize().ok().filter(|_| path.is_symlink());
    let path = real.as_deref().unwrap_or(path);
    let name =
        path.file_name().ok_or_else(|| Diagnostic::io("write", path, &"it is not the name of a file"))?;
    write_folder(&Path::new(".").join(path).with_file_name(""), [(name, bytes)])
}

/// Writes a file that only its owner can read. It appears whole or not at all.
pub fn write_private_file(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    let failed = |error: std::io::Error| Diagnostic::io("write", path, &error);
    std::fs::create_dir_all(path.parent().unwrap_or(path)).map_err(failed)?;
    if is_device(path) {
        return std::fs::write(path, bytes).map_err(failed);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(failed)?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))
        .map_err(|error| failed(error.kind().into()))?;
    file.write_all(bytes).and_then(|()| file.as_file().sync_all()).map_err(failed)?;
    file.persist(&path).map(drop).map_err(|error| failed(error.error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_nothing_if_one_path_leaves_the_folder() {
        let top = tempfile::tempdir().unwrap();
        let error = write_folder(&top.path().join("out"), [("a", "1"), ("b/../../c", "2")]).unwrap_err();
        assert!(error.message.ends_with("it is outside the folder"), "{error}");
        assert_eq!(top.path().read_dir().unwrap().count(), 0);
    }
}
