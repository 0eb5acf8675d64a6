//! Finds and parses packages. An import is parsed when evaluation first needs it.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use cuechart_data::{Code, Diagnostic, Diagnostics, FileId, SourceFile, SourceMap, Span, Str, parallel};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Bindings;
use crate::files::{Files, is_inside, join};
use crate::module::{Dependency, MODULE_FILE, Module, root_of};
use crate::syntax::{self, Expr, File, Import, Skipped};

/// The folders that hold other modules' packages. All of them contribute to a package.
const VENDORED: [&str; 3] = ["cue.mod/gen", "cue.mod/pkg", "cue.mod/usr"];

/// The major and minor version of CUE that this crate implements.
const LANGUAGE: [u32; 2] = [0, 16];

/// Smaller values are parsed at once.
const WORTH_DEFERRING: usize = 400;

/// Parsing less code than this does not repay waking a thread.
const BYTES_PER_THREAD: usize = 24 << 10;

/// The packages of one module. Each is parsed once, however often it is evaluated.
pub struct Program {
    pub(crate) files: Box<dyn Files>,
    sources: SourceMap,
    pub(crate) tags: Vec<(Str, Option<Str>)>,
    pub(crate) used_tags: RefCell<FxHashSet<Str>>,
    module: OnceCell<Result<Module, Diagnostic>>,
    pub(crate) dependencies: OnceCell<Result<Vec<Dependency>, Diagnostic>>,
    /// For each file of a dependency, the folder of its module.
    pub(crate) roots: RefCell<FxHashMap<FileId, String>>,
    /// By first folder and name.
    imported: RefCell<FxHashMap<(Str, Str), Rc<Package>>>,
    listings: RefCell<FxHashMap<String, Rc<[String]>>>,
    /// The package that each file declares, by path. An import looks through every folder above its own.
    declared: RefCell<FxHashMap<String, Option<Str>>>,
    packages: Cell<u32>,
    is_lazy: bool,
}

/// The parsed files of one package.
pub struct Package {
    pub(crate) number: u32,
    pub(crate) path: Str,
    pub(crate) files: Vec<PackageFile>,
    /// Whether it was asked for by name rather than imported, so that tags apply to it.
    pub(crate) is_main: bool,
    /// Which of its functions the host computes.
    pub bindings: Bindings,
}

/// One file of a [`Package`].
pub struct PackageFile {
    /// Its code. Large values may be left out; [`PackageFile::value`] gives them.
    pub syntax: File,
    pub(crate) span: Span,
    pub(crate) folder: String,
    pub(crate) source: Arc<SourceFile>,
    /// The values that `syntax` lacks, in order.
    pub(crate) deferred: Vec<(Skipped, OnceCell<Result<Expr, Diagnostic>>)>,
}

impl Package {
    /// One without files, for an expression that refers only to the standard library.
    pub(crate) fn empty() -> Package {
        let bindings = Bindings::default();
        Package { number: u32::MAX, path: Str::new(), files: Vec::new(), is_main: false, bindings }
    }

    /// The name in its package clauses.
    pub fn name(&self) -> Option<&str> {
        self.files().find_map(|file| file.package.as_ref()).map(|name| name.name.as_str())
    }

    fn files(&self) -> impl Iterator<Item = &File> {
        self.files.iter().map(|file| &file.syntax)
    }

    /// The imports of all its files, less the standard library.
    pub fn imports(&self) -> impl Iterator<Item = &Import> {
        let is_task = |import: &Import| import.path == "tool" || import.path.starts_with("tool/");
        self.files()
            .flat_map(|file| &file.imports)
            .filter(move |one| !crate::is_standard_package(&one.path) && !is_task(one))
    }
}

impl Program {
    /// A module whose files are registered in `sources` as they are read.
    pub fn new(files: impl Files + 'static, sources: SourceMap) -> Program {
        Program {
            files: Box::new(files),
            sources,
            tags: Vec::new(),
            used_tags: RefCell::default(),
            module: OnceCell::new(),
            dependencies: OnceCell::new(),
            roots: RefCell::default(),
            imported: RefCell::default(),
            listings: RefCell::default(),
            declared: RefCell::default(),
            packages: Cell::new(0),
            is_lazy: false,
        }
    }

    /// Sets the tags that `@tag` and `@if` see, each as `name=value` or `name`.
    pub fn with_tags(mut self, tags: impl IntoIterator<Item = impl AsRef<str>>) -> Program {
        self.tags.extend(tags.into_iter().map(|tag| match tag.as_ref().split_once('=') {
            Some((name, value)) => (name.into(), Some(value.into())),
            None => (tag.as_ref().into(), None),
        }));
        self
    }

    /// Parses and compiles large values only when they are needed: those of top-level fields, and within them those
    /// that stand under an `if` or a `for`. A mistake in one that is never needed goes unnoticed.
    pub fn lazily(mut self) -> Program {
        self.is_lazy = true;
        self
    }

    /// The tags that nothing has used, once the main package is instantiated.
    pub fn unused_tags(&self) -> Vec<Str> {
        self.tags
            .iter()
            .map(|(name, _)| name.clone())
            .filter(|name| !self.used_tags.borrow().contains(name))
            .collect()
    }

    /// The text of every file that was read.
    pub fn sources(&self) -> &SourceMap {
        &self.sources
    }

    /// The module's declaration; empty if it has none.
    pub fn module(&self) -> Result<&Module, Diagnostic> {
        self.module.get_or_init(|| self.read_module("")).as_ref().map_err(Clone::clone)
    }

    /// The declaration of the module in `root`.
    pub(crate) fn read_module(&self, root: &str) -> Result<Module, Diagnostic> {
        if !self.list(&join(root, "cue.mod")).iter().any(|name| name == "module.cue") {
            return Ok(Module::default());
        }
        Module::parse(&*self.read(&join(root, MODULE_FILE))?)
    }

    /// A warning if the module is written for a newer version of the language than this one.
    pub fn language_warning(&self) -> Option<Diagnostic> {
        let (declared, span) = self.module().ok()?.language.as_ref()?;
        let numbers: Vec<u32> =
            declared.trim_start_matches('v').split(['.', '-']).map_while(|part| part.parse().ok()).collect();
        (numbers.get(..2)? > &LANGUAGE[..]).then(|| {
            let message = format!(
                "the module is written for CUE {declared}, and cuechart implements v{}.{}",
                LANGUAGE[0], LANGUAGE[1]
            );
            Diagnostic::warning(Code::CueLanguage, message).at(*span)
        })
    }

    /// Loads the package in `folder`, which is `""` for the module's root. `folder:name` picks one of several.
    pub fn load(&self, folder: &str) -> Result<Rc<Package>, Diagnostics> {
        self.load_with(folder, &[])
    }

    /// The same with further files, as in [`Program::load_files`].
    pub fn load_with(
        &self,
        folder: &str,
        extra: &[(Arc<SourceFile>, String)],
    ) -> Result<Rc<Package>, Diagnostics> {
        let (folder, wanted) =
            folder.split_once(':').map_or((folder, None), |(folder, name)| (folder, Some(name)));
        let mut files = self.parse_folder(folder, wanted)?;
        if files.iter().any(|file| file.syntax.package.is_some()) {
            files.retain(|file| file.syntax.package.is_some());
        }
        let Some(first) = files.first() else {
            let message = format!("there are no CUE files in {}", self.files.name(&join(folder, ".")));
            return Err(Diagnostic::error(Code::CueNoPackage, message).into());
        };
        if let Some(name) = first.syntax.package.as_ref().map(|name| name.name.clone()) {
            files.splice(0..0, self.parse_ancestors(folder, &name)?);
        }
        files.extend(self.parse_named(extra)?);
        let path =
            self.module()?.path.as_ref().map(|module| join(module, folder).trim_end_matches('/').into());
        self.package(path.unwrap_or_default(), files, true)
    }

    /// Makes one package of files that are named one by one, each with its folder in the module.
    pub fn load_files(&self, sources: &[(Arc<SourceFile>, String)]) -> Result<Rc<Package>, Diagnostics> {
        self.package(Str::new(), self.parse_named(sources)?, true)
    }

    /// A file of the host's own as a package, whose functions the host may compute.
    pub fn load_bound(
        &self,
        source: Arc<SourceFile>,
        bindings: Bindings,
    ) -> Result<Rc<Package>, Diagnostics> {
        let files = self.parse_named(&[(source, String::new())])?;
        let number = self.packages.replace(self.packages.get() + 1);
        Ok(Rc::new(Package { number, path: Str::new(), files, is_main: true, bindings }))
    }

    /// Loads the package that `path` imports; `span` is where that is written.
    pub fn import(&self, path: &str, span: Span) -> Result<Rc<Package>, Diagnostics> {
        let (folder, name) = Import::split(path);
        let places = self.locate(path, span)?;
        let key = (Str::from(&places[0]), Str::from(name));
        if let Some(package) = self.imported.borrow().get(&key) {
            return Ok(package.clone());
        }
        let mut files = Vec::new();
        for place in places {
            if !VENDORED.iter().any(|root| place.starts_with(root)) {
                files.extend(self.parse_ancestors(&place, name)?);
            }
            files.extend(self.parse_folder(&place, Some(name))?);
        }
        if files.is_empty() {
            let error = Diagnostic::error(
                Code::CueImport,
                format!("no file in \"{folder}\" declares `package {name}`"),
            );
            return Err(error
                .at(span)
                .with_help(format!("name the package, as in \"{folder}:NAME\""))
                .into());
        }
        let package = self.package(folder.into(), files, false)?;
        if let Some(import) = self.way_back(&package, &key, &mut FxHashSet::default()) {
            let message = format!("import cycle: \"{path}\" imports itself");
            return Err(Diagnostic::error(Code::CueImport, message).at(span).at(import).into());
        }
        self.imported.borrow_mut().insert(key, package.clone());
        Ok(package)
    }

    /// An import through which `from` reaches `goal`, among the packages that are loaded.
    fn way_back(&self, from: &Package, goal: &(Str, Str), seen: &mut FxHashSet<u32>) -> Option<Span> {
        from.imports().find_map(|import| {
            let places = self.locate(&import.path, import.span).ok()?;
            let key = (Str::from(&places[0]), Str::from(Import::split(&import.path).1));
            let next = self.imported.borrow().get(&key).cloned().filter(|next| seen.insert(next.number));
            let leads_back =
                key == *goal || crate::with_stack(|| self.way_back(&*next?, goal, seen)).is_some();
            leads_back.then_some(import.span)
        })
    }

    fn package(&self, path: Str, files: Vec<PackageFile>, is_main: bool) -> Result<Rc<Package>, Diagnostics> {
        let mut names = files.iter().filter_map(|file| file.syntax.package.as_ref());
        if let Some(first) = names.next()
            && let Some(other) = names.find(|other| other.name != first.name)
        {
            let message = format!("found two packages, `{}` and `{}`", first.name, other.name);
            return Err(Diagnostic::error(Code::CuePackage, message).at(other.span).at(first.span).into());
        }
        let sources: Vec<_> = files.iter().map(|file| file.source.clone()).collect();
        let bindings = if is_main { Bindings::default() } else { self.files.bindings(&path, &sources) };
        let package = Package {
            number: self.packages.replace(self.packages.get() + 1),
            path,
            files,
            is_main,
            bindings,
        };
        collect(package.imports().map(|import| self.locate(&import.path, import.span)))?;
        Ok(Rc::new(package))
    }

    /// The folders, at least one, that hold the package which is imported at `span`.
    pub fn locate(&self, import: &str, span: Span) -> Result<Vec<String>, Diagnostic> {
        let path = Import::split(import).0;
        if !is_inside(path) {
            return Err(
                Diagnostic::error(Code::CueImport, format!("\"{path}\" is not an import path")).at(span)
            );
        }
        let has_cue = |folder: &String| self.list(folder).iter().any(|name| name.ends_with(".cue"));
        let folders: Vec<_> = match self.module_folders(import, span.file)?.into_iter().find(has_cue) {
            Some(folder) => vec![folder],
            None => VENDORED.iter().map(|root| join(root, path)).filter(has_cue).collect(),
        };
        if folders.is_empty() {
            let error =
                Diagnostic::error(Code::CueImport, format!("cannot find the package \"{path}\"")).at(span);
            return Err(error.with_help(format!(
                "if a registry has it, run `cuechart dependency update`; or put its files in cue.mod/pkg/{path}"
            )));
        }
        Ok(folders)
    }

    pub(crate) fn list(&self, folder: &str) -> Rc<[String]> {
        let sorted = || {
            let mut names = self.files.list(folder);
            names.sort();
            names.into()
        };
        self.listings.borrow_mut().entry(folder.to_string()).or_insert_with(sorted).clone()
    }

    pub(crate) fn read_bytes(&self, path: &str) -> Result<Vec<u8>, Diagnostic> {
        self.files.read(path).map_err(|error| match error.downcast::<Diagnostic>() {
            Ok(diagnostic) => diagnostic,
            Err(error) => Diagnostic::io("read", self.files.name(path).as_ref(), &error),
        })
    }

    pub(crate) fn leads_outside(&self, path: &str) -> bool {
        self.files.leads_outside(path)
    }

    pub(crate) fn read(&self, path: &str) -> Result<Arc<SourceFile>, Diagnostic> {
        self.sources.add_bytes(self.files.name(path), self.read_bytes(path)?)
    }

    /// Files of the same package in the folders above `folder` belong to it too.
    fn parse_ancestors(&self, folder: &str, name: &str) -> Result<Vec<PackageFile>, Diagnostics> {
        let mut files = Vec::new();
        let ends = std::iter::once(0).chain(folder.match_indices('/').map(|(at, _)| at));
        let inside = root_of(folder).len()..folder.len();
        for end in ends.filter(|end| inside.contains(end)) {
            files.extend(self.parse_folder(&folder[..end], Some(name))?);
        }
        Ok(files)
    }

    fn parse_folder(&self, folder: &str, wanted: Option<&str>) -> Result<Vec<PackageFile>, Diagnostics> {
        let is_source = |name: &&String| {
            name.ends_with(".cue")
                && !name.starts_with(['.', '_'])
                && !name.ends_with("_test.cue")
                && !name.ends_with("_tool.cue")
        };
        let names = self.list(folder);
        let members =
            names.iter().filter(is_source).filter_map(|name| self.member(folder, name, wanted).transpose());
        self.parse(&members.collect::<Vec<_>>())
    }

    /// Reads a file, unless it belongs to another package than `wanted` or the tags leave it out.
    fn member<'f>(
        &self,
        folder: &'f str,
        name: &str,
        wanted: Option<&str>,
    ) -> Result<Option<Unparsed<'f>>, Diagnostic> {
        let path = join(folder, name);
        let is_other = |declared: &Option<Str>| wanted.is_some() && wanted != declared.as_deref();
        if self.declared.borrow().get(&path).is_some_and(is_other) {
            return Ok(None);
        }
        let source = self.read(&path)?;
        let header = syntax::parse_header(&source)?;
        let declared = header.package.as_ref().map(|name| name.name.clone());
        self.declared.borrow_mut().insert(path.clone(), declared.clone());
        if is_other(&declared) || !self.is_included(&header)? {
            return Ok(None);
        }
        Ok(Some(Unparsed { is_trusted: self.files.is_trusted(&path, &source.text), source, folder }))
    }

    fn parse_named(&self, sources: &[(Arc<SourceFile>, String)]) -> Result<Vec<PackageFile>, Diagnostics> {
        let files = sources
            .iter()
            .map(|(source, folder)| Ok(Unparsed { source: source.clone(), folder, is_trusted: false }));
        self.parse(&files.collect::<Vec<_>>())
    }

    /// Parses the files on several cores. Errors keep the order of their files, also those from reading.
    fn parse(&self, files: &[Result<Unparsed<'_>, Diagnostic>]) -> Result<Vec<PackageFile>, Diagnostics> {
        let mut bytes = 0;
        for Unparsed { source, folder, .. } in files.iter().flatten() {
            bytes += source.text.len();
            if !root_of(folder).is_empty() {
                self.roots.borrow_mut().insert(source.id, root_of(folder).into());
            }
        }
        let is_lazy = self.is_lazy;
        let parsed = parallel::map(files, bytes / BYTES_PER_THREAD, |file| file.clone()?.parse(is_lazy));
        collect(parsed.into_iter())
    }
}

/// A file of a package that has been read.
#[derive(Clone)]
struct Unparsed<'f> {
    source: Arc<SourceFile>,
    folder: &'f str,
    is_trusted: bool,
}

impl Unparsed<'_> {
    fn parse(self, is_lazy: bool) -> Result<PackageFile, Diagnostic> {
        let least_skipped = match (is_lazy, self.is_trusted) {
            (false, _) => usize::MAX,
            // A trusted file has no mistakes to find.
            (true, true) => 1,
            (true, false) => WORTH_DEFERRING,
        };
        let (syntax, skipped) = syntax::parse_code(&self.source, least_skipped)?;
        Ok(PackageFile {
            syntax,
            deferred: skipped.into_iter().map(|skipped| (skipped, OnceCell::new())).collect(),
            span: Span::new(self.source.id, 0, 0),
            source: self.source,
            folder: self.folder.to_string(),
        })
    }
}

/// Every result, or every error.
fn collect<T>(results: impl Iterator<Item = Result<T, Diagnostic>>) -> Result<Vec<T>, Diagnostics> {
    let mut errors = Diagnostics::default();
    let values = results.filter_map(|result| result.map_err(|error| errors.push(error)).ok()).collect();
    if errors.is_empty() { Ok(values) } else { Err(errors) }
}
