//! A package's files, with the built-in libraries behind them.

use std::io;
use std::rc::Rc;
use std::sync::Arc;

use cuechart_cue::{Bindings, Files};
use cuechart_data::SourceFile;
use cuechart_schema::{Schemas, cue};

use crate::bindings;

/// The import path of the library that gives CUE the meanings of Helm's functions.
pub const HELM_LIBRARY: &str = "cuechart.dev/helm";
/// The chart's named templates, kept only for template text in users' values to include.
pub const DEFINES: &str = "cue.mod/defines.tpl";
/// The folder of the chart's other files, kept only for template text in users' values to read.
pub const CHART_FILES: &str = "cue.mod/files";
/// The named templates that were not converted.
pub const KEPT_TEMPLATES: &str = "templates.tpl";

const LIBRARY_FOLDER: &str = "cue.mod/pkg/cuechart.dev/helm";
pub(crate) const LIBRARY: [(&str, &str); 8] = [
    ("data.cue", include_str!("../library/data.cue")),
    ("helm.cue", include_str!("../library/helm.cue")),
    ("native.cue", include_str!("../library/native.cue")),
    ("numbers.cue", include_str!("../library/numbers.cue")),
    ("outside.cue", include_str!("../library/outside.cue")),
    ("text.cue", include_str!("../library/text.cue")),
    ("words.cue", include_str!("../library/words.cue")),
    ("yaml.cue", include_str!("../library/yaml.cue")),
];

/// Whether a file at the top of a chart or a package is for its readers, and so belongs to both.
pub fn is_document(path: &str) -> bool {
    let (stem, ending) = path.split_once('.').unwrap_or((path, ""));
    ["readme", "license", "licence", "copying", "notice", "changelog"].contains(&stem.to_lowercase().as_str())
        && ["", "md", "txt"].contains(&ending)
}

/// The contents of `cue.mod/` for a new module with this path: its declaration and the `helm` library.
pub fn module_files(module: &str) -> Vec<(String, String)> {
    let library = LIBRARY.iter().map(|(name, text)| (format!("{LIBRARY_FOLDER}/{name}"), (*text).to_owned()));
    library.chain([declaration(module)]).collect()
}

/// The path and the text of the file that declares a module.
pub(crate) fn declaration(module: &str) -> (String, String) {
    ("cue.mod/module.cue".to_owned(), format!("module: \"{module}@v0\"\nlanguage: version: \"v0.16.0\"\n"))
}

const CONSTRAINTS_FILE: &str = "cue.mod/pkg/cuechart.dev/k8s/k8s.cue";
const CONSTRAINTS: &str = include_str!("../kubernetes/k8s.cue");
const GENERATED_FILE: &str = "types_gen.cue";
/// The minor version of Kubernetes whose types an import gets, unless they are vendored.
pub const KUBERNETES_MINOR: u32 = cuechart_helm::DEFAULT_KUBE_MINOR;

/// A module's own files. A library that it does not carry comes from this program: `cuechart.dev/helm`,
/// `cuechart.dev/k8s`, and Kubernetes' types under `k8s.io`.
pub struct WithLibraries {
    own: Rc<dyn Files>,
    minor: u32,
}

impl WithLibraries {
    /// Puts the libraries behind `own`.
    pub fn new(own: Rc<dyn Files>) -> WithLibraries {
        WithLibraries { own, minor: KUBERNETES_MINOR }
    }

    /// The libraries alone, with the types of Kubernetes 1.`minor`.
    pub(crate) fn only(minor: u32) -> WithLibraries {
        WithLibraries { minor, ..WithLibraries::new(Rc::new(cuechart_cue::MemoryFiles::default())) }
    }

    fn built_in_names(&self, folder: &str) -> Vec<&'static str> {
        let is_generated = |path: &str| {
            cue::has_package(&Schemas::new(self.minor), path)
                && self.own.list(&format!("cue.mod/pkg/{path}")).is_empty()
        };
        match folder {
            LIBRARY_FOLDER => LIBRARY.map(|(name, _)| name).to_vec(),
            _ if folder.strip_prefix("cue.mod/gen/").is_some_and(is_generated) => vec![GENERATED_FILE],
            _ => CONSTRAINTS_FILE
                .rsplit_once('/')
                .filter(|(own, _)| *own == folder)
                .map(|(_, name)| name)
                .into_iter()
                .collect(),
        }
    }

    fn generated(&self, path: &str) -> Option<String> {
        let import_path =
            path.strip_prefix("cue.mod/gen/")?.strip_suffix(GENERATED_FILE)?.strip_suffix('/')?;
        cue::package_file(&Schemas::new(self.minor), import_path)
    }
}

fn built_in(path: &str) -> Option<&'static str> {
    let name = path.strip_prefix(LIBRARY_FOLDER)?.strip_prefix('/')?;
    LIBRARY.iter().find(|(own, _)| *own == name).map(|(_, text)| *text)
}

impl Files for WithLibraries {
    fn list(&self, folder: &str) -> Vec<String> {
        let own = self.own.list(folder);
        if own.is_empty() { self.built_in_names(folder).into_iter().map(String::from).collect() } else { own }
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.own.read(path).or_else(|error| {
            let fixed = built_in(path).or((path == CONSTRAINTS_FILE).then_some(CONSTRAINTS));
            fixed.map(Vec::from).or_else(|| self.generated(path).map(Vec::from)).ok_or(error)
        })
    }

    fn name(&self, path: &str) -> String {
        self.own.name(path)
    }

    fn leads_outside(&self, path: &str) -> bool {
        self.own.leads_outside(path)
    }

    fn is_trusted(&self, path: &str, text: &str) -> bool {
        path.starts_with(LIBRARY_FOLDER) && bindings::is_built_in(text)
    }

    fn bindings(&self, import: &str, files: &[Arc<SourceFile>]) -> Bindings {
        if import == HELM_LIBRARY { bindings::bind(files) } else { Bindings::default() }
    }
}
