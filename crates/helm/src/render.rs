//! Running a chart's templates.

use std::rc::Rc;
use std::sync::Arc;

use cuechart_data::limits::OUTPUT_SIZE;
use cuechart_data::semver::{Constraint, Version};
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, SourceMap, Span, Str, parallel};
use cuechart_template::{Coverage, Dict, Draws, Engine, Numbers, Templates, Value};
use rustc_hash::FxHashMap;

use crate::functions::{Session, observe, without_no_value};
use crate::{
    Capabilities, Chart, KubeVersion, Lookup, Manifest, Observations, Rendered, Tree, UserValues,
    capabilities_value, chart_value, files_value, library, release_value, values_value,
};

/// A loop may refuse each of its items.
const MOST_REFUSALS: usize = 32;

/// The release that is being rendered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Release {
    /// Its name.
    pub name: Str,
    /// Its namespace.
    pub namespace: Str,
    /// Its revision, from 1.
    pub revision: u32,
    /// Whether it replaces an earlier revision.
    pub is_upgrade: bool,
}

impl Default for Release {
    fn default() -> Release {
        Release { name: "release-name".into(), namespace: "default".into(), revision: 1, is_upgrade: false }
    }
}

/// Everything that a rendering depends on, besides the chart and the values.
#[derive(Clone, Debug, Default)]
pub struct RenderOptions {
    /// The release.
    pub release: Release,
    /// The cluster.
    pub capabilities: Capabilities,
    /// Answers `lookup`; without it, nothing is ever found.
    pub lookup: Option<Arc<dyn Lookup>>,
    /// See [`Engine::deterministic`].
    pub deterministic: bool,
    /// See [`Engine::draws`].
    pub draws: Option<Arc<Draws>>,
    /// See [`Engine::coverage`].
    pub coverage: Option<Arc<Coverage>>,
    /// Leaves out the check against `values.schema.json`.
    pub skip_values_schema: bool,
    /// Reports each `fail` and `required` that the values meet, where Helm stops at the first.
    pub all_refusals: bool,
}

/// Whether the chart refused its input on purpose, rather than broke on it.
pub fn is_refusal(error: &Diagnostic) -> bool {
    matches!(error.code, Code::ChartRefused | Code::ValuesSchema | Code::KubeVersion)
}

/// Renders a chart as `helm template` does.
pub fn render(
    chart: &Arc<Chart>,
    user_values: &UserValues,
    options: &RenderOptions,
    sources: &SourceMap,
) -> Result<Rendered, Diagnostics> {
    let metadata = &chart.metadata;
    if metadata.is_library {
        let message = format!("{} is a library chart, which only other charts can use", metadata.name);
        return Err(Diagnostic::error(Code::InvalidChart, message).into());
    }
    let tree = Tree::enabled(chart, &user_values.root)?;
    let values = tree.coalesce(&user_values.root)?;
    let constraint_span = metadata.fields.get("kubeVersion").map_or(Span::NONE, |node| node.span);
    let run = || {
        check_kube_version(&metadata.kube_version, &options.capabilities.kube_version)
            .map_err(|error| error.at(constraint_span))?;
        tree.parse_templates();
        render_files(&tree, &values, &user_values.numbers(), options)
    };
    // Compiling a schema can take as long as all the rest.
    let (result, mistakes) =
        match !options.skip_values_schema && tree.walk().iter().any(|owner| owner.chart.schema.is_some()) {
            true => parallel::both(run, || tree.check_values(&values)),
            false => (run(), Diagnostics::default()),
        };
    if mistakes.has_errors() {
        return Err(mistakes);
    }
    let (mut files, observations) = result.map_err(|error| match error.code {
        Code::ChartRefused if options.all_refusals => {
            with_later_refusals(error, &tree, &values, &user_values.numbers(), options)
        }
        _ => error.into(),
    })?;
    files.sort_by(|a, b| a.source.cmp(&b.source));
    let mut rendered = Rendered { observations, ..Rendered::default() };
    let own_notes = format!("{}/templates/NOTES.txt", tree.path);
    let (notes, manifests): (Vec<&Manifest>, _) =
        files.iter().partition(|file| file.source.ends_with("NOTES.txt"));
    rendered.notes =
        notes.iter().filter(|file| file.source == own_notes).map(|file| file.text.as_str()).collect();
    rendered.documents = Manifest::all_documents(&manifests, sources)?;
    for owner in tree.walk() {
        rendered.crds.extend(owner.chart.crds().map(|file| {
            Manifest {
                source: format!("{}/{}", owner.path, file.path).into(),
                text: String::from_utf8(file.bytes.to_vec())
                    .unwrap_or_else(|_| cuechart_template::bytes::to_text(&file.bytes).into()),
            }
        }));
    }
    Ok(rendered)
}

/// The `first` refusal, and the others that the chart makes if it is let go on.
fn with_later_refusals(
    first: Diagnostic,
    tree: &Tree,
    values: &Node,
    numbers: &Numbers,
    options: &RenderOptions,
) -> Diagnostics {
    let mut all = Diagnostics::from(first);
    let Ok(templates) = tree.templates() else { return all };
    let mut runner = Runner::new(Arc::new(templates), options);
    runner.engine.refusals = Some(Vec::new());
    // A template may well break on values that it has refused, which is nothing new.
    _ = run_files(&mut runner, tree, values, numbers, options, &|_| true);
    for refusal in runner.engine.refusals.take().unwrap_or_default() {
        if all.len() < MOST_REFUSALS && all.iter().all(|known| known.message != refusal.message) {
            all.push(refusal);
        }
    }
    all
}

/// Refuses a cluster that does not meet a chart's `kubeVersion`, which may be empty.
pub fn check_kube_version(constraint: &str, cluster: &KubeVersion) -> Result<(), Diagnostic> {
    let versions = Constraint::parse(constraint).zip(Version::parse(&cluster.plain));
    if constraint.is_empty() || versions.is_some_and(|(constraint, version)| constraint.matches(&version)) {
        return Ok(());
    }
    Err(Diagnostic::error(
        Code::KubeVersion,
        format!("the chart needs Kubernetes {constraint}, not {}", cluster.version),
    ))
}

/// The text of each template that is not a partial, in the order run. `values` are coalesced.
pub fn render_files(
    tree: &Tree,
    values: &Node,
    numbers: &Numbers,
    options: &RenderOptions,
) -> Result<(Vec<Manifest>, Observations), Diagnostic> {
    render_some_files(tree, values, numbers, options, &|_| true)
}

/// The same for the templates whose names `is_wanted` takes. The others do not run.
pub fn render_some_files(
    tree: &Tree,
    values: &Node,
    numbers: &Numbers,
    options: &RenderOptions,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<(Vec<Manifest>, Observations), Diagnostic> {
    run_files(
        &mut Runner::new(Arc::new(tree.templates()?), options),
        tree,
        values,
        numbers,
        options,
        is_wanted,
    )
}

fn run_files(
    runner: &mut Runner,
    tree: &Tree,
    values: &Node,
    numbers: &Numbers,
    options: &RenderOptions,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<(Vec<Manifest>, Observations), Diagnostic> {
    let shared = [
        ("Release", release_value(&options.release)),
        ("Capabilities", capabilities_value(&options.capabilities)),
    ];
    let mut roots = FxHashMap::default();
    build_root(tree, &Value::from_node(values, numbers), &shared, true, &mut roots);
    let (mut files, mut size) = (Vec::new(), 0);
    for unit in tree.units().into_iter().filter(|unit| !unit.file.is_partial() && is_wanted(&unit.name)) {
        let root = &roots[&unit.owner.path];
        let base_path = format!("{}/templates", unit.owner.path).into();
        root.insert(
            "Template",
            values_value(&Dict::from_iter([("Name", unit.name.clone()), ("BasePath", base_path)])),
        );
        // Growing a large text would copy it several times.
        let mut text = String::with_capacity(unit.file.source.text.len());
        runner.engine.run_named(&unit.name, &values_value(root), &mut text)?;
        size += text.len();
        text.shrink_to_fit();
        OUTPUT_SIZE.check(size, "the chart renders too much text")?;
        files.push(Manifest { source: unit.name, text: without_no_value(text) });
    }
    Ok((files, runner.observations()))
}

/// Builds `$` for a chart and those below it. A subchart's `.Values` is a part of its parent's.
fn build_root(
    tree: &Tree,
    values: &Value,
    shared: &[(&str, Value)],
    is_top: bool,
    roots: &mut FxHashMap<Str, Dict>,
) -> Dict {
    let values = values.dict().cloned().unwrap_or_default();
    let subcharts = tree.children.iter().map(|child| {
        (
            child.name.clone(),
            build_root(child, &values.get(&child.name).unwrap_or_default(), shared, false, roots),
        )
    });
    let root = Dict::from_iter(shared.iter().cloned());
    root.insert("Subcharts", subcharts.collect::<Dict>());
    root.insert("Chart", chart_value(tree, is_top));
    root.insert("Files", files_value(&tree.chart.files));
    root.insert("Values", values_value(&values));
    roots.insert(tree.path.clone(), root.clone());
    root
}

/// The template engine with Helm's functions, for running pieces of a chart on their own.
pub struct Runner {
    /// The engine, for work on template values rather than on plain data.
    pub engine: Engine,
}

impl Runner {
    /// A runner whose `include` finds these templates. Of `options`, it uses `lookup`, `deterministic` and `draws`.
    pub fn new(templates: Arc<Templates>, options: &RenderOptions) -> Runner {
        let mut engine = Engine::new(library(), templates);
        engine.deterministic = options.deterministic;
        engine.draws.clone_from(&options.draws);
        engine.coverage.clone_from(&options.coverage);
        engine.extension =
            Some(Rc::new(Session { lookup: options.lookup.clone(), seen: Default::default() }));
        Runner { engine }
    }

    /// Calls any template function on plain data, whose integers count as literals.
    pub fn call(&mut self, name: &str, arguments: &[Node]) -> Result<Node, Diagnostic> {
        let convert =
            |node: &Node| if node.is_null() { Value::Missing } else { Value::from_node(node, &Numbers::Int) };
        let mut arguments: Vec<Value> = arguments.iter().map(convert).collect();
        Ok(self.engine.call(name, &mut arguments)?.to_node()?)
    }

    /// Runs template text, as `tpl` does.
    pub fn run_text(&mut self, text: &str, dot: &Value) -> Result<String, Diagnostic> {
        let mut out = String::new();
        self.engine.run_text(text, dot, &mut out)?;
        Ok(without_no_value(out))
    }

    /// What has been depended on so far.
    pub fn observations(&self) -> Observations {
        let mut observations = Observations::default();
        observe(&self.engine, |seen| observations = seen.clone());
        Observations { used_volatile: self.engine.used_volatile, ..observations }
    }
}
