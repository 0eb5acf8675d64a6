//! Where a module's files come from.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use cuechart_data::{SourceFile, limits};

use crate::Bindings;

/// The files of one module. Paths are relative to its root, with `/` between the parts and no `..`.
pub trait Files {
    /// The names of the files directly in `folder`, in any order; none if there is no such folder.
    fn list(&self, folder: &str) -> Vec<String>;

    /// The content of a file.
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// What messages call the file.
    fn name(&self, path: &str) -> String {
        path.to_string()
    }

    /// Whether a link leads `path` out of the module.
    fn leads_outside(&self, _path: &str) -> bool {
        false
    }

    /// Whether this file is known to have no mistakes, so that none of it need be parsed until it is used.
    fn is_trusted(&self, _path: &str, _text: &str) -> bool {
        false
    }

    /// Which functions the host computes of the package that has this import path and these files.
    fn bindings(&self, _import: &str, _files: &[Arc<SourceFile>]) -> Bindings {
        Bindings::default()
    }
}

/// A module in a folder.
#[derive(Clone, Debug)]
pub struct DiskFiles(pub PathBuf);

impl Files for DiskFiles {
    fn list(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.join(folder).join(".")).into_iter().flatten().flatten();
        let is_file = |entry: &std::fs::DirEntry| {
            entry
                .file_type()
                .is_ok_and(|kind| kind.is_file() || (kind.is_symlink() && entry.path().is_file()))
        };
        entries.filter(is_file).filter_map(|entry| entry.file_name().into_string().ok()).collect()
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let file = std::fs::File::open(self.0.join(path))?;
        let length = file.metadata()?.len() as usize;
        limits::read(self.name(path).as_ref(), file, length).map_err(io::Error::other)
    }

    fn leads_outside(&self, path: &str) -> bool {
        let [root, file] = [".", path].map(|path| self.0.join(path).canonicalize());
        root.is_ok_and(|root| file.is_ok_and(|file| !file.starts_with(root)))
    }

    fn name(&self, path: &str) -> String {
        let full = self.0.join(path);
        full.strip_prefix(".").unwrap_or(&full).to_string_lossy().into_owned()
    }
}

/// A module in memory.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles(pub BTreeMap<String, Vec<u8>>);

impl MemoryFiles {
    /// Adds or replaces a file.
    pub fn insert(&mut self, path: impl Into<String>, content: impl Into<Vec<u8>>) {
        self.0.insert(path.into(), content.into());
    }
}

impl Files for MemoryFiles {
    fn list(&self, folder: &str) -> Vec<String> {
        let prefix = join(folder, "");
        let below = self.0.range(prefix.clone()..).map_while(|(path, _)| path.strip_prefix(&prefix));
        below.filter(|name| !name.contains('/')).map(String::from).collect()
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.0.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

/// Files in memory, in front of those of a folder if there is one.
#[derive(Clone, Debug)]
pub struct LayeredFiles {
    /// The folder, or what messages call the archive that the files come from.
    pub place: PathBuf,
    /// Whether `place` is a folder to read.
    pub is_folder: bool,
    /// The files in front.
    pub memory: MemoryFiles,
}

impl LayeredFiles {
    /// A folder, with nothing in front of it yet.
    pub fn of_folder(folder: impl Into<PathBuf>) -> LayeredFiles {
        LayeredFiles { place: folder.into(), is_folder: true, memory: MemoryFiles::default() }
    }

    fn disk(&self) -> DiskFiles {
        DiskFiles(self.place.clone())
    }
}

impl Files for LayeredFiles {
    fn list(&self, folder: &str) -> Vec<String> {
        let names = self.memory.list(folder);
        if names.is_empty() && self.is_folder { self.disk().list(folder) } else { names }
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.memory
            .read(path)
            .or_else(|error| if self.is_folder { self.disk().read(path) } else { Err(error) })
    }

    fn name(&self, path: &str) -> String {
        self.disk().name(path)
    }

    fn leads_outside(&self, path: &str) -> bool {
        self.is_folder && self.disk().leads_outside(path)
    }
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_string() } else { format!("{folder}/{name}") }
}

/// Whether `path` stays inside the folder that it is joined to.
pub(crate) fn is_inside(path: &str) -> bool {
    !path.contains(['\\', ':']) && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}
