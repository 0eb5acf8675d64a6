//! Finding the module that a folder of CUE belongs to.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use cuechart_cue::{LayeredFiles, Program};
use cuechart_data::{Diagnostic, Diagnostics, SourceMap};
use cuechart_package::WithLibraries;
use cuechart_registry::Client;

use super::modules::complete;

/// A folder of CUE, and the module around it.
pub struct Workspace {
    /// The module's packages, with its dependencies and the built-in libraries.
    pub program: Program,
    root: PathBuf,
}

impl Workspace {
    /// The module of the nearest folder from `start` up that has a `cue.mod`, or else `start` alone.
    pub fn open(start: &Path, client: &Client, sources: &SourceMap) -> Result<Workspace, Diagnostics> {
        let real_start = real(start)?;
        let root =
            match real_start.ancestors().enumerate().find(|(_, folder)| folder.join("cue.mod").is_dir()) {
                None | Some((0, _)) => start.to_path_buf(),
                Some((_, root)) => root.strip_prefix(real("".as_ref())?).unwrap_or(root).to_path_buf(),
            };
        let files = complete(LayeredFiles::of_folder(&root), client, sources)?;
        Ok(Workspace { program: Program::new(WithLibraries::new(Rc::new(files)), sources.clone()), root })
    }

    /// The path of `folder` in the module.
    pub fn inner_path(&self, folder: &Path) -> Result<String, Diagnostic> {
        let folder = real(folder)?;
        let parts = folder.strip_prefix(real(&self.root)?).unwrap_or("".as_ref()).iter();
        Ok(parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
    }
}

fn real(folder: &Path) -> Result<PathBuf, Diagnostic> {
    Path::new(".").join(folder).canonicalize().map_err(|error| Diagnostic::io("read", folder, &error))
}
