//! A chart and its subcharts, as the passes see them.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use cuechart_data::{Diagnostic, Map, Node, SourceFile, Span, Str, Value, yaml};
use cuechart_helm::{Glob, RenderOptions, Runner, Tree, capabilities_value, split_documents};
use cuechart_template::bytes;
use cuechart_template::syntax::{self, Item};
use rustc_hash::FxHashMap;

use crate::ir::Folder;

/// One use of a chart, which becomes one CUE package.
pub struct Unit {
    pub tree: Tree,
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
    pub subcharts: Vec<Unit>,
    pub helm_version: Node,
}

pub struct Template {
    /// Such as `shop/templates/service.yaml`.
    pub name: Str,
    pub syntax: Arc<syntax::File>,
    pub span: Span,
}

impl Template {
    pub fn is_manifest(&self) -> bool {
        !self.name.ends_with("NOTES.txt")
    }
}

impl Unit {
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

    /// The key in `objects` for a template file.
    pub fn label_of(&self, file: &str) -> String {
        let inner = file.strip_prefix(&format!("{}/templates/", self.path)).unwrap_or(file);
        inner.strip_suffix(".yaml").unwrap_or(inner).to_owned()
    }

    /// The files that the values can choose from: text, other than the chart's own manual and tests.
    pub fn readable_files(&self) -> Map {
        let is_about_chart = |path: &str| {
            path.starts_with("ci/")
                || path.starts_with("crds/")
                || !path.contains('/') && path.contains(".md")
        };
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

    pub fn files_matching(&self, pattern: &str) -> Map {
        let glob = Glob::new(pattern);
        let mut files = self.files.clone();
        files.retain(|path, _| glob.as_ref().is_none_or(|glob| glob.matches(path)));
        files
    }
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

/// A named template, or a file that can be included by its path.
pub struct Define {
    template: cuechart_template::Template,
    pub source: Arc<SourceFile>,
    /// The path of its file in its chart.
    pub file: Str,
    /// The name of its chart, and whether that is a library chart.
    pub chart: Str,
    pub is_in_library: bool,
    /// Whether its file holds nothing but named templates.
    pub is_in_partial: bool,
    /// The comment above it.
    pub comment: String,
}

impl Define {
    pub fn body(&self) -> &[Item] {
        self.template.body()
    }

    pub fn is_file(&self) -> bool {
        matches!(self.template, cuechart_template::Template::File(_))
    }

    /// Text that defines it under `name`.
    pub fn text(&self, name: &str) -> String {
        match &self.template {
            cuechart_template::Template::Define(define) => self.source.text[define.span.range()].to_owned(),
            cuechart_template::Template::File(file) => {
                // A definition cannot hold others, so each gives way to a comment that trims alike.
                let mut text = self.source.text.to_string();
                for item in file.body.iter().rev().filter(|item| matches!(item, Item::Define(_))) {
                    let written = &text[item.span().range()];
                    let (open, close) = (
                        if written.starts_with("{{-") { "- " } else { "" },
                        if written.ends_with("-}}") { " -" } else { "" },
                    );
                    text.replace_range(item.span().range(), &format!("{{{{{open}/* moved */{close}}}}}"));
                }
                format!("{{{{ define {name:?} }}}}{text}{{{{ end }}}}")
            }
        }
    }
}

/// The templates that win their names across the whole tree of charts.
pub type Defines = FxHashMap<Str, Define>;

pub fn defines(tree: &Tree) -> Result<Defines, Diagnostic> {
    let templates = tree.templates()?;
    let mut found = Defines::default();
    for unit in tree.units() {
        let file = unit.file.syntax()?;
        let define = |template: &cuechart_template::Template, comment: String| Define {
            template: template.clone(),
            source: unit.file.source.clone(),
            file: unit.file.path.clone(),
            chart: unit.owner.chart.metadata.name.clone(),
            is_in_library: unit.owner.chart.metadata.is_library,
            is_in_partial: unit.file.is_partial(),
            comment,
        };
        found.extend(
            templates.get(&unit.name).map(|template| (unit.name.clone(), define(template, String::new()))),
        );
        for own in &file.defines {
            if let Some(template @ cuechart_template::Template::Define(winner)) = templates.get(&own.name)
                && Arc::ptr_eq(own, winner)
            {
                found.insert(own.name.clone(), define(template, comment_above(&file.body, own.span)));
            }
        }
    }
    Ok(found)
}

/// The comment directly before an item, without the lines that show template syntax.
fn comment_above(items: &[Item], span: Span) -> String {
    let before = items.iter().take_while(|item| item.span() != span);
    let last = before.filter(|item| !matches!(item, Item::Text(text) if text.text.trim().is_empty())).last();
    let Some(Item::Comment(comment)) = last else { return String::new() };
    let is_prose = |line: &&str| {
        !line.contains("{{") && !line.starts_with("vim:") && !line.eq_ignore_ascii_case("usage:")
    };
    comment.text.lines().map(str::trim).filter(is_prose).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// Runs functions on constants with the template engine itself.
pub fn folder() -> Folder {
    let runner = RefCell::new(Runner::new(Arc::default(), &RenderOptions::default()));
    Rc::new(move |name, args| {
        let text = || args.first()?.as_str();
        match name {
            "parse" => yaml::parse_text(text()?).ok(),
            "parseAll" => {
                let documents =
                    split_documents(text()?).into_iter().map(|document| yaml::parse_text(document).ok());
                Some(Value::from(documents.collect::<Option<Vec<Node>>>()?).into())
            }
            _ => cuechart_package::call_function(&mut runner.borrow_mut(), name, args).ok(),
        }
    })
}
