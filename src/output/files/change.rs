//! Changing several files of a folder, wholly or not at all.

use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use cuechart::distribution::COPIES;
use cuechart_data::{Code, Diagnostic};

use crate::report;

/// Who may read a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Whoever the umask allows.
    Shared,
    /// Only its owner.
    Private,
}

impl Access {
    /// For what is made from the file or the folder `source`: private if any file of that is.
    pub fn like(source: &Path) -> Access {
        let mut inner = cuechart_package::Package::paths_in(source).into_iter().map(|path| source.join(path));
        if is_private(source) || inner.any(|path| is_private(&path)) {
            Access::Private
        } else {
            Access::Shared
        }
    }
}

#[cfg(unix)]
fn is_private(file: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    file.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o044 == 0)
}

#[cfg(not(unix))]
fn is_private(_: &Path) -> bool {
    false
}

fn create(path: &Path, bytes: &[u8], access: Access) -> io::Result<std::fs::File> {
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(
        &mut options,
        if access == Access::Private { 0o600 } else { 0o666 },
    );
    let mut file = options.write(true).create_new(true).open(path)?;
    file.write_all(bytes).map(|()| file)
}

/// What to write and to remove, by paths below one folder.
pub struct Change {
    folder: PathBuf,
    writes: Vec<(PathBuf, Vec<u8>, Access)>,
    removals: Vec<PathBuf>,
    warnings: Vec<Diagnostic>,
}

impl Change {
    /// A change that does nothing yet.
    pub fn new(folder: &Path) -> Change {
        Change { folder: folder.into(), writes: Vec::new(), removals: Vec::new(), warnings: Vec::new() }
    }

    /// A change that writes these files.
    pub fn of(
        folder: &Path,
        files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>,
    ) -> Change {
        let mut change = Change::new(folder);
        files.into_iter().for_each(|(path, bytes)| change.write(path, bytes.as_ref(), Access::Shared));
        change
    }

    /// Adds a file. One that is private now stays so.
    pub fn write(&mut self, path: impl AsRef<Path>, bytes: &[u8], access: Access) {
        let access = if is_private(&self.folder.join(&path)) { Access::Private } else { access };
        self.writes.push((path.as_ref().into(), bytes.into(), access));
    }

    /// Removes a file or a folder, if it is there, before anything is written.
    pub fn remove(&mut self, path: impl AsRef<Path>) {
        self.removals.push(path.as_ref().into());
    }

    /// Keeps a copy, below the folder `place`, of each file that would get other contents and `may_be_users`.
    pub fn keep_copies(
        &mut self,
        place: &str,
        may_be_users: impl Fn(&Path) -> bool,
    ) -> Result<(), Diagnostic> {
        let numbered = (1..).map(|number: usize| Path::new(place).join(COPIES).join(number.to_string()));
        let free = numbered.into_iter().find(|path| !self.folder.join(path).exists()).unwrap_or_default();
        let (mut copies, mut names) = (Vec::new(), Vec::new());
        for (path, bytes, _) in self.writes.iter().filter(|(path, ..)| may_be_users(path)) {
            if let Some(old) = read_if_file(&self.folder.join(path))?.filter(|old| old != bytes) {
                // With this ending, no tool takes the copy for code or for a manifest.
                copies.push((free.join(path).with_added_extension("orig"), old, Access::Private));
                names.push(path.display().to_string());
            }
        }
        if !copies.is_empty() {
            let message = format!("replaced what may be your own work: {}", names.join(", "));
            let help = format!("copies are in {}", self.folder.join(free).display());
            self.warnings.push(Diagnostic::warning(Code::FileReplaced, message).with_help(help));
        }
        self.writes.splice(..0, copies);
        Ok(())
    }

    /// Makes the change. All is written aside first, and if a later step fails, the earlier ones are undone.
    pub fn commit(self) -> Result<(), Diagnostic> {
        let failed =
            |error: io::Error| Diagnostic::io("write into", &Path::new(".").join(&self.folder), &error);
        let is_inside = |path: &Path| path.components().all(|part| matches!(part, Component::Normal(_)));
        let mut paths = self.writes.iter().map(|(path, ..)| path).chain(&self.removals);
        if let Some(path) = paths.find(|path| !is_inside(path) || path.as_os_str().is_empty()) {
            return Err(Diagnostic::io("write", &self.folder.join(path), &"it is outside the folder"));
        }
        let top = std::path::absolute(Path::new(".").join(&self.folder)).map_err(failed)?;
        let existing = top.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&top);
        let aside = tempfile::Builder::new().prefix(".cuechart").tempdir_in(existing);
        let aside = aside.map_err(|error| failed(error.kind().into()))?;
        for (number, (_, bytes, access)) in self.writes.iter().enumerate() {
            let file = create(&aside.path().join(number.to_string()), bytes, *access).map_err(failed)?;
            // A lone file, such as a bundle, also outlasts a crash. For a folder's worth that takes too long.
            if self.writes.len() == 1 {
                file.sync_all().map_err(failed)?;
            }
        }
        let mut journal = Journal { aside: aside.path(), steps: Vec::new() };
        if let Err(error) = self.move_into_place(&top, &mut journal) {
            return Err(match journal.undo() {
                Ok(()) => error,
                Err(_) => error.with_help(format!("the earlier files are in {}", aside.keep().display())),
            });
        }
        report::print(&self.warnings, &Default::default());
        Ok(())
    }

    fn move_into_place(&self, top: &Path, journal: &mut Journal<'_>) -> Result<(), Diagnostic> {
        for path in &self.removals {
            let failed = |error| Diagnostic::io("remove", &self.folder.join(path), &error);
            journal.put_aside(&top.join(path)).map_err(failed)?;
            for parent in path.ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty()) {
                journal.remove_if_empty(top.join(parent));
            }
        }
        for (number, (path, ..)) in self.writes.iter().enumerate() {
            let (target, shown) = (top.join(path), self.folder.join(path));
            if target.is_dir() || target.ancestors().skip(1).any(Path::is_file) {
                return Err(Diagnostic::io("write", &shown, &"a folder or a file is in the way"));
            }
            journal.put(number, &target).map_err(|error| Diagnostic::io("write", &shown, &error))?;
        }
        Ok(())
    }
}

/// The contents of a file; `None` if there is none.
pub(super) fn read_if_file(path: &Path) -> Result<Option<Vec<u8>>, Diagnostic> {
    path.is_file()
        .then(|| std::fs::read(path))
        .transpose()
        .map_err(|error| Diagnostic::io("read", path, &error))
}

enum Step {
    Moved { from: PathBuf, to: PathBuf },
    Made(PathBuf),
    Removed(PathBuf),
}

/// Moves files, and notes each step so that it can be undone.
struct Journal<'a> {
    aside: &'a Path,
    steps: Vec<Step>,
}

impl Journal<'_> {
    fn rename(&mut self, from: PathBuf, to: PathBuf) -> io::Result<()> {
        std::fs::rename(&from, &to).map(|()| self.steps.push(Step::Moved { from, to }))
    }

    fn free_name(&self) -> PathBuf {
        self.aside.join(format!("old-{}", self.steps.len()))
    }

    fn put_aside(&mut self, path: &Path) -> io::Result<()> {
        if path.symlink_metadata().is_ok() { self.rename(path.into(), self.free_name()) } else { Ok(()) }
    }

    fn remove_if_empty(&mut self, folder: PathBuf) {
        if std::fs::remove_dir(&folder).is_ok() {
            self.steps.push(Step::Removed(folder));
        }
    }

    /// Moves the staged file `number` to `target`.
    fn put(&mut self, number: usize, target: &Path) -> io::Result<()> {
        let missing: Vec<&Path> = target.ancestors().skip(1).take_while(|folder| !folder.exists()).collect();
        for folder in missing.into_iter().rev() {
            std::fs::create_dir_all(folder)?;
            self.steps.push(Step::Made(folder.into()));
        }
        // A second link, where the file system has those, spares readers a moment without the file.
        let old = self.free_name();
        match std::fs::hard_link(target, &old) {
            Ok(()) => self.steps.push(Step::Moved { from: target.into(), to: old }),
            Err(_) => self.put_aside(target)?,
        }
        self.rename(self.aside.join(number.to_string()), target.into())
    }

    fn undo(self) -> io::Result<()> {
        self.steps.into_iter().rev().try_for_each(|step| match step {
            Step::Moved { from, to } => std::fs::rename(to, from),
            Step::Made(folder) => std::fs::remove_dir(folder),
            Step::Removed(folder) => std::fs::create_dir(folder),
        })
    }
}
