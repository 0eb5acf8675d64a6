//! A chart and its subcharts, as the passes see them.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use cuechart_data::{Diagnostic, Map, Node, Span, Step, Str, Value, yaml};
use cuechart_helm::{Glob, RenderOptions, Runner, Tree, capabilities_value, split_documents};
use cuechart_template::bytes;
use cuechart_template::syntax;

use cuechart_term::{Folder, Function};

/// One use of a chart, which becomes one CUE package.
pub struct Unit {
    /// The chart as Helm loads it.
    pub tree: Tree,
    /// Its alias, or else its own name.
    pub name: Str,
    /// Such as `shop/charts/cache`.
    pub path: Str,
    /// Chart.yaml, under the name that the parent gives the chart.
    pub meta: Node,
    /// What `.Values` is when the user sets nothing.
    pub defaults: Node,
    /// The files that `.Files` holds.
    pub files: Map,
    /// The files that run, in the order that they do.
    pub templates: Vec<Template>,
    /// All of them, whether or not they are on.
    pub subcharts: Vec<Unit>,
    /// `.Capabilities.HelmVersion`.
    pub helm_version: Node,
}

/// A file that Helm runs.
pub struct Template {
    /// Such as `shop/templates/service.yaml`.
    pub name: Str,
    /// Its parsed text.
    pub syntax: Arc<syntax::File>,
    /// Its start.
    pub span: Span,
}

impl Template {
    /// Whether it gives objects, and not notes.
    pub fn is_manifest(&self) -> bool {
        !self.name.ends_with("NOTES.txt")
    }
}

impl Unit {
    /// The top chart of a tree.
    pub fn new(tree: &Tree) -> Result<Unit, Diagnostic> {
        let mut defaults = tree.coalesce(&Map::new().into())?;
        cuechart_package::normalise_numbers(&mut defaults);
        Unit::with_defaults(tree, tree, defaults)
    }

    fn with_defaults(top: &Tree, tree: &Tree, defaults: Node) -> Result<Unit, Diagnostic> {
        let mut templates = Vec::new();
        for unit in
            top.units().into_iter().filter(|unit| unit.owner.path == tree.path && !unit.file.is_partial())
        {
            let span = Span::new(unit.file.source.id, 0, 0);
            templates.push(Template { name: unit.name, syntax: unit.file.syntax()?.clone(), span });
        }
        let mut subcharts = Vec::new();
        for child in &tree.children {
            let own = defaults.get(&child.name).cloned().unwrap_or_else(|| Map::new().into());
            subcharts.push(Unit::with_defaults(top, child, own)?);
        }
        let mut meta = tree.chart.metadata.fields.clone();
        meta.as_map_mut().map(|meta| meta.insert("name", tree.name.clone()));
        let texts =
            tree.chart.files.iter().map(|file| (file.path.clone(), Str::from(bytes::to_text(&file.bytes))));
        Ok(Unit {
            tree: tree.clone(),
            name: tree.name.clone(),
            path: tree.path.clone(),
            meta,
            defaults,
            files: texts.collect(),
            templates,
            subcharts,
            helm_version: helm_version(),
        })
    }

    /// Whether it only lends named templates.
    pub fn is_library(&self) -> bool {
        self.tree.chart.metadata.is_library
    }

    /// This chart and those below it that have templates of their own, parents first.
    pub fn walk(&self) -> Vec<&Unit> {
        std::iter::once(self)
            .chain(self.subcharts.iter().filter(|unit| !unit.is_library()).flat_map(Unit::walk))
            .collect()
    }

    /// Its package's folder in the module, with a final slash unless it is the top.
    pub fn folder(&self) -> String {
        self.path.split_once('/').map_or_else(String::new, |(_, rest)| format!("{rest}/"))
    }

    /// The keys that lead from the top chart's values to this one's.
    pub fn keys(&self) -> Vec<Str> {
        self.path.split("/charts/").skip(1).map(Str::from).collect()
    }

    /// The same as a path.
    pub fn place(&self) -> Vec<Step> {
        self.keys().into_iter().map(Step::Key).collect()
    }

    /// The key in `objects` for a template file.
    pub fn label_of(&self, file: &str) -> String {
        let inner = file.strip_prefix(&format!("{}/templates/", self.path)).unwrap_or(file);
        inner.strip_suffix(".yaml").unwrap_or(inner).to_owned()
    }

    /// The files that the values can choose from: text, other than the chart's own manual and tests.
    pub fn readable_files(&self) -> Map {
        let is_text = |path: &str| {
            self.tree
                .chart
                .files
                .iter()
                .any(|file| file.path == path && std::str::from_utf8(&file.bytes).is_ok())
        };
        let mut files = self.files.clone();
        files.retain(|path, _| !is_about_chart(path) && is_text(path));
        files
    }

    /// What `.Files.Glob` gives.
    pub fn files_matching(&self, pattern: &str) -> Map {
        let glob = Glob::new(pattern);
        let mut files = self.files.clone();
        files.retain(|path, _| glob.as_ref().is_none_or(|glob| glob.matches(path)));
        files
    }
}

/// Whether a file is one of the chart's tests, CRDs or manuals, which templates have no use for.
pub fn is_about_chart(path: &str) -> bool {
    ["ci/", "crds/", "tests/", "unittests/"].iter().any(|folder| path.starts_with(folder))
        || !path.contains('/') && path.contains(".md")
}

fn helm_version() -> Node {
    let options = RenderOptions::default();
    let mut runner = Runner::new(Arc::default(), &options);
    let mut field = |name: &'static str| {
        let text = runner
            .run_text(&format!("{{{{ .HelmVersion.{name} }}}}"), &capabilities_value(&options.capabilities));
        (name, text.unwrap_or_default())
    };
    Map::from_iter(["Version", "GitCommit", "GitTreeState", "GoVersion"].map(&mut field)).into()
}

/// Runs functions on constants with the template engine itself.
pub fn folder() -> Folder {
    let runner = RefCell::new(Runner::new(Arc::default(), &RenderOptions::default()));
    Rc::new(move |name, args| {
        let text = || args.first()?.as_str();
        match name {
            Function::Parse => yaml::parse_text(text()?).ok(),
            Function::ParseAll => {
                let documents =
                    split_documents(text()?).into_iter().map(|document| yaml::parse_text(document).ok());
                Some(Value::from(documents.collect::<Option<Vec<Node>>>()?).into())
            }
            _ => cuechart_package::call_function(&mut runner.borrow_mut(), name.name(), args).ok(),
        }
    })
}
