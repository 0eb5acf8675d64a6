//! A loaded package.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use cuechart_cue::{Arena, DiskFiles, Files, LayeredFiles, MemoryFiles, Program, Session, Value};
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, SourceFile, SourceMap};
use cuechart_helm::{Chart, Metadata};
use sha2::{Digest, Sha256};

use crate::files::WithLibraries;
use crate::pruned;
use crate::timoni::Timoni;

/// A parsed package. It can be rendered any number of times.
pub struct Package {
    /// Its `meta`, checked as Helm checks Chart.yaml.
    pub metadata: Metadata,
    pub(crate) program: Program,
    pub(crate) main: Rc<cuechart_cue::Package>,
    /// Set if it is a Timoni module.
    pub(crate) timoni: Option<Timoni>,
    /// See [`Package::parent_of_charts`].
    pub(crate) parent: OnceCell<Result<Option<Arc<Chart>>, Diagnostic>>,
    files: Rc<dyn Files>,
    /// Every file's path, on request.
    paths: Box<dyn Fn() -> Vec<String>>,
}

impl std::fmt::Debug for Package {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Package({} {})", self.metadata.name, self.metadata.version)
    }
}

impl Package {
    /// Whether `path` is a folder with CUE files in it and no chart.
    pub fn is_at(path: &Path) -> bool {
        !path.join("Chart.yaml").exists()
            && DiskFiles(path.into()).list("").iter().any(|name| name.ends_with(".cue"))
    }

    /// Loads the package in a folder. Its large fields are parsed only if they are needed.
    pub fn load(folder: &Path, sources: &SourceMap) -> Result<Package, Diagnostics> {
        Package::open(LayeredFiles::of_folder(folder), sources)
    }

    /// The same for an unpacked archive, or for a folder with the modules that it depends on.
    pub fn open(files: LayeredFiles, sources: &SourceMap) -> Result<Package, Diagnostics> {
        let files = Rc::new(files);
        let listed = Rc::clone(&files);
        let paths = move || {
            let mut paths = if listed.is_folder { Package::paths_in(&listed.place) } else { Vec::new() };
            paths.retain(|path| !listed.memory.0.contains_key(path));
            paths.extend(listed.memory.0.keys().cloned());
            paths
        };
        Package::new(files, Box::new(paths), true, sources)
    }

    /// The paths of the files below `root`, less those whose names start with a dot.
    pub fn paths_in(root: &Path) -> Vec<String> {
        let is_visible = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
        };
        let entries =
            walkdir::WalkDir::new(root).follow_links(true).into_iter().filter_entry(is_visible).flatten();
        let relative = |path: &Path| Some(path.strip_prefix(root).ok()?.to_str()?.replace('\\', "/"));
        entries
            .filter(|entry| entry.file_type().is_file())
            .filter_map(|entry| relative(entry.path()))
            .collect()
    }

    /// Loads a package from memory, by the paths of its files. All of it is parsed.
    pub fn from_files(files: BTreeMap<String, Vec<u8>>, sources: &SourceMap) -> Result<Package, Diagnostics> {
        let paths: Vec<String> = files.keys().cloned().collect();
        Package::new(Rc::new(MemoryFiles(files)), Box::new(move || paths.clone()), false, sources)
    }

    fn new(
        files: Rc<dyn Files>,
        paths: Box<dyn Fn() -> Vec<String>>,
        is_lazy: bool,
        sources: &SourceMap,
    ) -> Result<Package, Diagnostics> {
        let parent = OnceCell::new();
        if let Some((timoni, program)) = Timoni::load(&files, sources)? {
            let (main, metadata) = (program.load("")?, Timoni::metadata(&program)?);
            return Ok(Package { metadata, program, main, timoni: Some(timoni), parent, files, paths });
        }
        let program = Program::new(WithLibraries::new(Rc::clone(&files)), sources.clone());
        let program = if is_lazy { program.lazily() } else { program };
        let main = program.load("")?;
        let mut package =
            Package { metadata: Metadata::default(), program, main, timoni: None, parent, files, paths };
        let mut meta = package.inspect(|root| package.required(root, "meta")?.export())?;
        if let Some(fields) = meta.as_map_mut() {
            fields.get_or_insert_with("apiVersion", || cuechart_data::Value::from("v2").into());
        }
        package.metadata = Metadata::from_node(&meta)?;
        Ok(package)
    }

    /// Its module and its main CUE package, for work on the code itself.
    pub fn code(&self) -> (&Program, &Rc<cuechart_cue::Package>) {
        (&self.program, &self.main)
    }

    /// If it is a Timoni module, the data in its `values.cue`, which lies under the user's values.
    pub fn timoni_values(&self) -> Option<&Node> {
        self.timoni.as_ref().map(|timoni| &timoni.values)
    }

    /// What is odd about the package, whatever its values.
    pub fn warnings(&self) -> Diagnostics {
        Diagnostics(self.program.language_warning().into_iter().collect())
    }

    /// Asks a question of the package as it is written, without values.
    pub fn inspect<T>(
        &self,
        ask: impl FnOnce(Value<'_>) -> Result<T, Diagnostics>,
    ) -> Result<T, Diagnostics> {
        let arena = Arena::new();
        let session = Session::new(&self.program, &arena);
        ask(session.instantiate(&self.main)?)
    }

    /// A field that every package has.
    pub(crate) fn required<'a>(&self, root: Value<'a>, name: &str) -> Result<Value<'a>, Diagnostics> {
        if let Some(field) = root.get(name) {
            return Ok(field);
        }
        root.validate_shallow()?;
        let message = format!("the package in {} has no field {name}", self.files.name("."));
        Err(Diagnostic::error(Code::InvalidPackage, message)
            .with_help("a package has `meta`, `#Values`, `values` and `objects`")
            .into())
    }

    /// The text of one of its files, if it has it.
    pub fn file(&self, path: &str) -> Result<Option<Arc<SourceFile>>, Diagnostic> {
        match self.files.read(path) {
            Ok(bytes) => self.program.sources().add_bytes(self.files.name(path), bytes).map(Some),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Diagnostic::io("read", self.files.name(path).as_ref(), &error)),
        }
    }

    /// The values that have a default.
    pub fn defaults(&self) -> Node {
        fn concrete(value: Value<'_>) -> Option<Node> {
            value.export().ok().or_else(|| {
                let fields = value
                    .fields()
                    .into_iter()
                    .filter(|field| field.presence == cuechart_cue::syntax::Presence::Regular);
                let map: cuechart_data::Map =
                    fields.filter_map(|field| Some((field.name, concrete(field.value)?))).collect();
                (!map.is_empty()).then(|| map.into())
            })
        }
        let found = self.inspect(|root| {
            let root = self.timoni.as_ref().map_or(root, |timoni| root.fill("values", &timoni.values));
            Ok(root.get("values").and_then(concrete))
        });
        pruned(found.ok().flatten().unwrap_or_else(|| cuechart_data::Map::new().into()))
    }

    /// Its files, by path. Those whose names start with a dot are left out.
    pub fn files(&self) -> Result<BTreeMap<String, Vec<u8>>, Diagnostic> {
        let read = |path: String| match self.files.read(&path) {
            Ok(bytes) => Ok((path, bytes)),
            Err(error) => Err(Diagnostic::io("read", self.files.name(&path).as_ref(), &error)),
        };
        (self.paths)().into_iter().map(read).collect()
    }

    /// The text of its own files of CUE.
    pub fn code_files(&self) -> Vec<Arc<SourceFile>> {
        let paths =
            (self.paths)().into_iter().filter(|path| path.ends_with(".cue") && !path.starts_with("cue.mod/"));
        paths.filter_map(|path| self.file(&path).ok()?).collect()
    }

    /// The bytes of the files below `folder`, by their paths in it.
    pub(crate) fn files_in(&self, folder: &str) -> Result<Vec<(String, Vec<u8>)>, Diagnostic> {
        let mut files = Vec::new();
        for path in (self.paths)() {
            if let Some(inner) = path.strip_prefix(folder).and_then(|rest| rest.strip_prefix('/')) {
                let read = self
                    .files
                    .read(&path)
                    .map_err(|error| Diagnostic::io("read", self.name_of(&path).as_ref(), &error));
                files.push((inner.to_owned(), read?));
            }
        }
        files.sort();
        Ok(files)
    }

    /// The names of the files directly in one of its folders.
    pub(crate) fn list(&self, folder: &str) -> Vec<String> {
        self.files.list(folder)
    }

    /// What messages call one of its files or folders.
    pub(crate) fn name_of(&self, path: &str) -> String {
        self.files.name(path)
    }

    /// A SHA-256 digest of its files.
    pub fn digest(&self) -> [u8; 32] {
        let mut paths = (self.paths)();
        paths.sort();
        let mut hash = Sha256::new();
        for path in paths {
            let bytes = self.files.read(&path).unwrap_or_default();
            hash.update(format!("{path}\0{}\0", bytes.len()));
            hash.update(bytes);
        }
        hash.finalize().into()
    }
}
