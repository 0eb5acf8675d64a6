//! Finding every release in a folder of files, wherever its values are written, and checking them all.
//!
//! Each kind of declaration has a module that turns it into a [`Release`]: a source, and layers of values that keep
//! their lines. What cannot be found is never guessed. It becomes a warning with the code `unresolved`.

mod argo;
mod flux;
mod kustomize;
mod loader;
mod mapping;
mod own;
mod release;
mod vet;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cuechart_data::yaml::{Reader, Remark};
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, SourceFile, SourceMap, Span};
use cuechart_helm::{Document, KubeVersion};
use cuechart_registry::Client;

pub(crate) use loader::Loader;
pub use mapping::MAPPING_FILE;
use mapping::{Mapping, Target};
pub(crate) use release::Place;
pub use release::Release;
pub use vet::{Verdict, Vetting};

/// The kinds of object that a release is made from.
const KINDS: [&str; 12] = [
    "HelmRelease",
    "HelmRepository",
    "HelmChart",
    "OCIRepository",
    "GitRepository",
    "Kustomization",
    "Component",
    "Application",
    "ApplicationSet",
    "ConfigMap",
    "Secret",
    CRD,
];
const CRD: &str = "CustomResourceDefinition";

/// The files below one folder. All its paths are canonical.
pub struct Repository {
    root: PathBuf,
    /// Messages name files by their paths from here.
    here: PathBuf,
    sources: SourceMap,
    mapping: Mapping,
    files: BTreeMap<PathBuf, Scanned>,
    /// The folders of charts and packages.
    folders: Vec<PathBuf>,
    /// What each stack declares.
    stacks: BTreeMap<PathBuf, Declared>,
}

/// What one file of YAML holds.
#[derive(Default)]
struct Scanned {
    objects: Vec<Node>,
    remarks: Vec<Remark>,
    /// The source that its first line names.
    target: Option<Target>,
    problem: Option<Diagnostic>,
}

/// Releases, and what stood in the way of others.
#[derive(Clone, Default)]
pub struct Declared {
    /// The releases, in the order of their files.
    pub releases: Vec<Release>,
    /// Each problem, with the files that it comes from.
    problems: Vec<(Vec<PathBuf>, Diagnostic)>,
}

impl Declared {
    fn add(&mut self, files: impl IntoIterator<Item = PathBuf>, found: Result<Release, Diagnostic>) {
        match found {
            Ok(mut release) => {
                release.inputs.extend(files);
                self.releases.push(release);
            }
            Err(problem) => self.problems.push((files.into_iter().collect(), problem)),
        }
    }

    /// The problems that come from files at or below one of the canonical `paths`.
    pub(crate) fn problems_in<'d>(&'d self, paths: &'d [PathBuf]) -> impl Iterator<Item = &'d Diagnostic> {
        let is_wanted = |file: &PathBuf| paths.iter().any(|path| file.starts_with(path));
        self.problems.iter().filter(move |(files, _)| files.iter().any(is_wanted)).map(|(_, problem)| problem)
    }
}

fn unresolved(message: impl Into<String>, span: Span) -> Diagnostic {
    Diagnostic::warning(Code::Unresolved, message).at(span)
}

/// The text at `keys`, unless it is empty.
fn text<'n>(node: &'n Node, keys: &[&str]) -> Option<&'n str> {
    node.str_in(keys).filter(|text| !text.is_empty())
}

fn items<'n>(node: &'n Node, keys: &[&str]) -> &'n [Node] {
    node.get_in(keys).and_then(|list| list.as_list()).unwrap_or_default()
}

fn is_true(node: &Node, keys: &[&str]) -> bool {
    node.get_in(keys).and_then(|flag| flag.as_bool()) == Some(true)
}

/// The canonical form of a path that must exist.
pub fn canonical(path: &Path) -> Result<PathBuf, Diagnostic> {
    path.canonicalize().map_err(|error| Diagnostic::io("read", path, &error))
}

impl Repository {
    /// The nearest folder around the canonical `path` that has `.cuechart.yaml` or `.git`.
    pub fn marked_root(path: &Path) -> Option<&Path> {
        path.ancestors().find(|folder| [MAPPING_FILE, ".git"].iter().any(|name| folder.join(name).exists()))
    }

    /// The folder to read for some canonical `paths`: the marked one, or else the least that holds them all. For a
    /// file, that includes the working folder if the file is in it.
    pub fn root_for(paths: &[PathBuf]) -> Result<PathBuf, Diagnostic> {
        let here = canonical(".".as_ref())?;
        let own = |path: &PathBuf| match Repository::marked_root(path) {
            Some(root) => root.to_owned(),
            None if path.is_dir() => path.clone(),
            None if path.starts_with(&here) => here.clone(),
            None => path.with_file_name(""),
        };
        let shared = |a: PathBuf, b: PathBuf| {
            a.ancestors().find(|above| b.starts_with(above)).unwrap_or(&a).to_owned()
        };
        Ok(paths.iter().map(own).reduce(shared).unwrap_or(here.clone()))
    }

    /// Reads the files below the canonical `root`, less hidden ones and those that git ignores. `client` fetches the
    /// modules that stacks import.
    pub fn read(root: &Path, client: &Client, sources: &SourceMap) -> Result<Repository, Diagnostics> {
        let mut this = Repository {
            root: root.to_owned(),
            here: canonical(".".as_ref())?,
            sources: sources.clone(),
            mapping: Mapping::default(),
            files: BTreeMap::new(),
            folders: Vec::new(),
            stacks: BTreeMap::new(),
        };
        if root.join(MAPPING_FILE).exists() {
            this.mapping = Mapping::read(&*this.open(&root.join(MAPPING_FILE))?, root)?;
        }
        // These belong to the chart or the package above them.
        let is_inner = |path: &Path| {
            let is_named = |names: &[&str]| names.iter().any(|name| path.ends_with(name));
            is_named(&["cue.mod"])
                || is_named(&["templates", "charts", "chart", "tests", "unittests"])
                    && path.parent().is_some_and(own::is_source)
        };
        let mut walk = ignore::WalkBuilder::new(root);
        walk.parents(false)
            .git_global(false)
            .sort_by_file_name(Ord::cmp)
            .filter_entry(move |entry| !is_inner(entry.path()));
        for entry in walk.build() {
            let entry = entry.map_err(|error| Diagnostic::io("read", root, &error))?;
            match entry.file_type() {
                Some(kind) if kind.is_dir() => {
                    this.folders.extend(own::is_source(entry.path()).then(|| entry.into_path()))
                }
                Some(kind) if kind.is_file() => this.scan(entry.path(), client),
                _ => {}
            }
        }
        Ok(this)
    }

    /// Reads the file at the canonical `path` again, and the stacks that use it.
    pub(crate) fn refresh(&mut self, path: &Path, client: &Client) {
        let uses = |declared: &Declared| {
            !declared.problems.is_empty()
                || declared.releases.iter().any(|release| release.inputs.contains(path))
        };
        let stale = self.stacks.iter().filter(|(_, declared)| uses(declared)).map(|(stack, _)| stack.clone());
        stale.chain([path.to_owned()]).collect::<Vec<_>>().iter().for_each(|path| self.scan(path, client));
    }

    fn scan(&mut self, path: &Path, client: &Client) {
        if path.ends_with(own::STACK_FILE) {
            self.stacks.insert(path.to_owned(), own::stack(self, path, client));
        } else if path.extension().is_some_and(|end| end == "yaml" || end == "yml") {
            let unreadable = |error: Diagnostic| Scanned {
                problem: Some(unresolved(&error.message, Span::NONE)),
                ..Scanned::default()
            };
            let scanned = self.open(path).map_or_else(unreadable, |file| scan(&file, path));
            self.files.insert(path.to_owned(), scanned);
        }
    }

    /// What messages call the file at a canonical path.
    fn shown(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.here) {
            Ok(rest) if rest.as_os_str().is_empty() => ".".into(),
            rest => rest.unwrap_or(path).to_owned(),
        }
    }

    fn open(&self, path: &Path) -> Result<Arc<SourceFile>, Diagnostic> {
        self.sources.read(&self.shown(path))
    }

    /// The canonical path of what a manifest in `folder` names, if that is in the repository.
    fn find(&self, folder: &Path, name: &str) -> Option<PathBuf> {
        folder
            .join(name.trim_start_matches('/'))
            .canonicalize()
            .ok()
            .filter(|path| path.starts_with(&self.root))
    }

    /// Whether the canonical `path` is a file of a chart or a package that it has.
    pub(crate) fn is_in_source(&self, path: &Path) -> bool {
        self.folders.iter().any(|folder| path.starts_with(folder))
    }

    /// The version of Kubernetes that `.cuechart.yaml` names.
    pub fn kube_version(&self) -> Option<&KubeVersion> {
        self.mapping.kube_version.as_ref()
    }

    /// The CustomResourceDefinitions among its files, each with its file.
    pub(crate) fn crds(&self) -> impl Iterator<Item = (&PathBuf, &Node)> {
        let all =
            self.files.iter().flat_map(|(path, file)| file.objects.iter().map(move |object| (path, object)));
        all.filter(|(_, object)| object.str_in(&["kind"]) == Some(CRD))
    }

    /// Every release. Nothing is fetched.
    pub fn declared(&self) -> Declared {
        let mut declared = Declared::default();
        let objects = kustomize::objects(self, &mut declared);
        for object in &objects {
            flux::declare(self, object, &objects, &mut declared);
            argo::declare(self, object, &mut declared);
        }
        for (path, file) in &self.files {
            file.problem.iter().for_each(|problem| declared.add([path.clone()], Err(problem.clone())));
            if let Some(target) = &file.target {
                declared.add([path.clone()], target.release(self, path));
            } else if let Some(target) = self.mapping.target_of(path.strip_prefix(&self.root).unwrap_or(path))
            {
                declared.add([path.clone(), self.root.join(MAPPING_FILE)], target.release(self, path));
            }
        }
        self.folders.iter().for_each(|folder| own::declare(self, folder, &mut declared));
        for stack in self.stacks.values().cloned() {
            declared.releases.extend(stack.releases);
            declared.problems.extend(stack.problems);
        }
        declared
    }
}

fn scan(file: &SourceFile, path: &Path) -> Scanned {
    let mut scanned = Scanned::default();
    match Target::of_comment(file, &path.with_file_name("")) {
        Ok(None) => {}
        Ok(target) => return Scanned { target, ..scanned },
        Err(problem) => return Scanned { problem: Some(problem), ..scanned },
    }
    let is_kustomization = kustomize::FILES.iter().any(|name| path.ends_with(name));
    if !is_kustomization && !KINDS.iter().any(|kind| file.text.contains(kind)) {
        return scanned;
    }
    let mut reader = Reader::new(file);
    loop {
        match reader.next_document() {
            Ok(None) => break,
            Ok(Some(document)) => {
                let is_wanted = |object: &&Node| {
                    is_kustomization || object.str_in(&["kind"]).is_some_and(|kind| KINDS.contains(&kind))
                };
                scanned.objects.extend(Document::objects_of(&document).iter().filter(is_wanted).cloned());
            }
            Err(error) => {
                let declares = ["helm.toolkit.fluxcd.io/", "argoproj.io/v1"]
                    .iter()
                    .any(|group| file.text.contains(group));
                let span = error.labels.first().map_or(Span::NONE, |label| label.span);
                scanned.problem = match file.text.contains("{{") {
                    _ if !declares && !is_kustomization => None,
                    true => Some(unresolved(format!("this file may be a template: {}", error.message), span)),
                    false => Some(error),
                };
                break;
            }
        }
    }
    Scanned { remarks: reader.remarks, ..scanned }
}
