//! A package's files, with the built-in libraries behind them.

use std::cell::OnceCell;
use std::io;
use std::rc::Rc;

use cuechart_cue::Files;

/// The import path of the library that gives CUE the meanings of Helm's functions.
pub const HELM_LIBRARY: &str = "cuechart.dev/helm";
/// The chart's named templates, kept only for template text in users' values to include.
pub const DEFINES: &str = "cue.mod/defines.tpl";
/// The named templates that were not converted.
pub const KEPT_TEMPLATES: &str = "templates.tpl";

const LIBRARY_FOLDER: &str = "cue.mod/pkg/cuechart.dev/helm";
const LIBRARY: [(&str, &str); 6] = [
    ("data.cue", include_str!("../library/data.cue")),
    ("helm.cue", include_str!("../library/helm.cue")),
    ("native.cue", include_str!("../library/native.cue")),
    ("numbers.cue", include_str!("../library/numbers.cue")),
    ("text.cue", include_str!("../library/text.cue")),
    ("yaml.cue", include_str!("../library/yaml.cue")),
];

/// The contents of `cue.mod/` for a new module with this path: its declaration and the `helm` library.
pub fn module_files(module: &str) -> Vec<(String, String)> {
    let declaration = format!("module: \"{module}@v0\"\nlanguage: version: \"v0.16.0\"\n");
    let library = LIBRARY.iter().map(|(name, text)| (format!("{LIBRARY_FOLDER}/{name}"), (*text).to_owned()));
    library.chain([("cue.mod/module.cue".to_owned(), declaration)]).collect()
}

/// A package's own files. A library that it does not carry comes from this program.
pub(crate) struct WithLibraries {
    own: Rc<dyn Files>,
    is_library_unchanged: OnceCell<bool>,
}

impl WithLibraries {
    pub fn new(own: Rc<dyn Files>) -> WithLibraries {
        WithLibraries { own, is_library_unchanged: OnceCell::new() }
    }
}

fn built_in(path: &str) -> Option<&'static str> {
    let name = path.strip_prefix(LIBRARY_FOLDER)?.strip_prefix('/')?;
    LIBRARY.iter().find(|(own, _)| *own == name).map(|(_, text)| *text)
}

impl Files for WithLibraries {
    fn list(&self, folder: &str) -> Vec<String> {
        let own = self.own.list(folder);
        if own.is_empty() && folder == LIBRARY_FOLDER {
            LIBRARY.map(|(name, _)| name.to_owned()).to_vec()
        } else {
            own
        }
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.own.read(path).or_else(|error| built_in(path).map(Vec::from).ok_or(error))
    }

    fn name(&self, path: &str) -> String {
        self.own.name(path)
    }

    /// A function's twin stands for everything that the function calls, so one edit anywhere in the
    /// library turns all the twins off. Line endings do not count as an edit.
    fn is_trusted(&self, path: &str, _: &str) -> bool {
        let is_unchanged = |(name, text): &(&str, &str)| {
            let found = self.read(&format!("{LIBRARY_FOLDER}/{name}")).unwrap_or_default();
            found.into_iter().filter(|&byte| byte != b'\r').eq(text.bytes().filter(|&byte| byte != b'\r'))
        };
        let is_whole =
            || self.list(LIBRARY_FOLDER).len() == LIBRARY.len() && LIBRARY.iter().all(is_unchanged);
        built_in(path).is_some() && *self.is_library_unchanged.get_or_init(is_whole)
    }
}
