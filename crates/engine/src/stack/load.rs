//! Evaluating a stack's CUE for one environment.
//!
//! An environment overrides as Helm's values do, which unification cannot. So each release and its
//! override are exported apart, laid over each other, and only then checked against the schema.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use cuechart_bundle::Mask;
use cuechart_cue::syntax::Presence;
use cuechart_cue::{Arena, Bindings, Intrinsic, MemoryFiles, Package, Program, Session, Value};
use cuechart_data::{Code, Diagnostic, Diagnostics, Entry, Map, Node, SourceMap, Span, yaml};
use cuechart_helm::merge_values;
use cuechart_registry::Client;

use super::inputs::Filler;
use super::layers::Layers;
use super::{Release, Stack, Supplier, integers, order};
use crate::distribution::Workspace;

/// The fields of a release that secrets are for.
const LOGIN: [&str; 2] = ["username", "password"];
const VALUES: [&str; 3] = ["values", "valuesFiles", "optionalValuesFiles"];

const SCHEMA_NAME: &str = "the schema of stacks";

/// What the user chooses when a stack is read.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// The environment, unless it is the stack's default.
    pub environment: Option<String>,
    /// YAML files of inputs; later ones win.
    pub input_files: Vec<PathBuf>,
    /// Inputs as `NAME=VALUE`, which outrank the files.
    pub inputs: Vec<String>,
    /// If given, only the releases with these keys get their values and logins, and only their secrets are read.
    pub only: Option<Vec<String>>,
    /// Leaves out the values of those too.
    pub skips_values: bool,
}

fn load_schema(program: &Program, sources: &SourceMap) -> Result<Rc<Package>, Diagnostics> {
    let bindings = Bindings { intrinsics: &[Intrinsic { name: "Run", parameters: &["name"] }], edited: None };
    program.load_bound(sources.add(SCHEMA_NAME, include_str!("schema.cue")), bindings)
}

impl Release {
    /// A release by itself, from the fields that a stack would give it. The whole numbers at `integers` are
    /// integers too, beside those that its field lists.
    pub fn new(
        fields: &Map,
        integers: &[cuechart_data::Path],
        folder: &Path,
        sources: &SourceMap,
    ) -> Result<Release, Diagnostics> {
        let program = Program::new(MemoryFiles(Default::default()), sources.clone());
        let (schema, arena) = (load_schema(&program, sources)?, Arena::new());
        let session = Session::new(&program, &arena);
        let settings = merged("", Span::NONE, &[fields]);
        let checked =
            session.instantiate(&schema)?.lookup(&["#Release"])?.unify(session.value(&settings)).export();
        checked.map_err(|errors| at_release(errors, Span::NONE, sources))?;
        let key = settings.str_in(&["name"]).unwrap_or("").to_owned();
        release(key, Span::NONE, settings, &[fields], integers, &Filler::new(&|_| Ok(None), folder, sources))
    }
}

impl Stack {
    /// The names of the environments that the stack in a file declares.
    pub fn environments(
        path: &Path,
        client: &Client,
        sources: &SourceMap,
    ) -> Result<Vec<String>, Diagnostics> {
        let (folder, file) = (path.parent().unwrap_or(path), sources.read(path)?);
        let workspace = Workspace::open(folder, client, sources)?;
        let package = workspace.program.load_files(&[(file, workspace.inner_path(folder)?)])?;
        let arena = Arena::new();
        let session = Session::new(&workspace.program, &arena);
        let environments = session.instantiate(&package)?.get("environments").map(Value::fields);
        Ok(environments.unwrap_or_default().iter().map(|field| field.name.to_owned()).collect())
    }

    /// Reads a CUE file, or the package in a folder. `client` fetches the modules that it imports.
    pub fn load(
        path: &Path,
        choices: &Choices,
        supplier: Supplier<'_>,
        client: &Client,
        sources: &SourceMap,
    ) -> Result<Stack, Diagnostics> {
        let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
        let file = (!path.is_dir()).then(|| sources.read(path)).transpose()?;
        let workspace = Workspace::open(folder, client, sources)?;
        let (program, inner) = (&workspace.program, workspace.inner_path(folder)?);
        let package =
            file.map_or_else(|| program.load(&inner), |file| program.load_files(&[(file, inner.clone())]))?;
        let (schema, filler) = (load_schema(program, sources)?, Filler::new(supplier, folder, sources));
        let arena = Arena::new();
        let session = Session::new(program, &arena).with_natives(&filler);
        let (root, schema) = (session.instantiate(&package)?, session.instantiate(&schema)?);
        let check = |node: &Node, definition: &str, place: &[&str]| {
            let whole = place.iter().rfold(schema.lookup(&[definition])?, |inner, name| inner.under(name));
            let data =
                place.iter().rfold(node.clone(), |inner, name| Map::from_iter([(*name, inner)]).into());
            whole.unify(session.value(&data)).export().map(drop)
        };

        super::misplaced::check(root, schema.lookup(&["#Release"])?, sources)?;
        let (root, environment) = choose_environment(root, choices.environment.as_deref(), sources)?;
        let name = environment.as_ref().and_then(|name| name.as_str()).unwrap_or("");
        let overriding = |root, field: &str| {
            Value::get(root, "environments")
                .and_then(|all| all.field(name)?.get(field))
                .filter(|_| !name.is_empty())
        };
        let mut given = Layers::default();
        given.add(overriding(root, "inputs").map(Value::export).transpose()?.unwrap_or_default())?;
        for path in &choices.input_files {
            given.add(yaml::parse(&*sources.read(path)?)?)?;
        }
        let root = filler.inputs(root, given.written, &choices.inputs)?;
        let root = filler.secrets(root, schema.lookup(&["#Secret"])?)?;
        root.validate()?;

        let late = Vec::from_iter(filler.late.borrow().keys().map(|name| Node::from(name.clone())));
        let root = match late.is_empty() {
            true => root,
            false => root.unify(schema.lookup(&["late"])?.fill("names", &late.into()).lookup(&["out"])?),
        };

        let exported = (|| {
            let (name, base) = (required(root, "name", path)?.export()?, required(root, "releases", path)?);
            Ok((name, export_releases([Some(base), overriding(root, "releases")], choices)?))
        })();
        let (stack_name, [base, over]) = filler.explained(exported)?;
        let of_environment = root.get("environments").and_then(|all| all.field(name)?.get("kubeContext"));
        let context = of_environment.or(root.get("kubeContext")).map(Value::export).transpose()?;
        let head = [("name", stack_name.clone())]
            .into_iter()
            .chain(context.clone().map(|context| ("kubeContext", context)))
            .chain(environment.clone().map(|name| ("environment", name)));
        check(&head.collect::<Map>().into(), "#Stack", &[])?;

        let (mut releases, mut errors) = (Vec::new(), Diagnostics::default());
        for (key, span, parts) in layers(&base, &over)? {
            let mut fields = merged(&key, span, &parts);
            if let Some((fields, context)) = fields.as_map_mut().zip(context.as_ref()) {
                fields.get_or_insert_with("kubeContext", || context.clone());
            }
            let made = check(&fields, "#Release", &["releases", &key])
                .map_err(|found| at_release(found, span, sources));
            match made.and_then(|()| release(key, span, fields, &parts, &[], &filler)) {
                Ok(release) => releases.push(release),
                Err(found) => errors.extend(found),
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        let (placed, unplaced): (Vec<&Release>, Vec<_>) =
            releases.iter().partition(|release| release.context().is_some());
        if let Some((placed, unplaced)) = placed.first().zip(unplaced.first()) {
            let message = format!(
                "{} names its `kubeContext`, but {} would go to whichever is current",
                placed.key, unplaced.key
            );
            return Err(Diagnostic::error(Code::InvalidStack, message)
                .at(unplaced.span)
                .with_help("give the stack one too")
                .into());
        }
        let disabled =
            releases.iter().filter(|release| release.flag("enabled") == Some(false)).cloned().collect();
        let releases = order::arrange(releases)?;
        Ok(Stack {
            disabled,
            context: context.and_then(|context| context.as_str().map(String::from)),
            name: stack_name.as_str().unwrap_or("").into(),
            environment: name.into(),
            path: path.into(),
            releases,
        })
    }
}

fn required<'v>(root: Value<'v>, field: &str, path: &Path) -> Result<Value<'v>, Diagnostic> {
    root.get(field).ok_or_else(|| {
        Diagnostic::error(Code::InvalidStack, format!("{} has no field `{field}`", path.display()))
            .with_help("a stack has a `name`, and `releases`")
    })
}

/// The stack's `releases` and the environment's as data, without the fields that are not needed.
fn export_releases(layers: [Option<Value<'_>>; 2], choices: &Choices) -> Result<[Node; 2], Diagnostics> {
    let needs = |key: &str, field: &str| {
        let enabled =
            layers.iter().rev().find_map(|all| all.as_ref()?.field(key)?.get("enabled")?.export().ok());
        let is_chosen = choices.only.as_ref().is_none_or(|only| only.iter().any(|one| one == key))
            && enabled.and_then(|flag| flag.as_bool()) != Some(false);
        if VALUES.contains(&field) {
            is_chosen && !choices.skips_values
        } else {
            is_chosen || !LOGIN.contains(&field)
        }
    };
    let of_release = |key: &str, release| {
        export_fields(release, &|field, value| needs(key, field).then(|| value.export()))
    };
    let [base, over] =
        layers.map(|all| all.map(|all| export_fields(all, &|key, release| Some(of_release(key, release)))));
    let empty = || Node::from(Map::new());
    Ok([base.transpose()?.unwrap_or_else(empty), over.transpose()?.unwrap_or_else(empty)])
}

type FieldExport<'f, 'v> = &'f dyn Fn(&str, Value<'v>) -> Option<Result<Node, Diagnostics>>;

/// A struct with those fields that `export` gives.
fn export_fields<'v>(value: Value<'v>, export: FieldExport<'_, 'v>) -> Result<Node, Diagnostics> {
    value.validate_shallow()?;
    let fields = value.fields();
    if fields.is_empty() || fields.iter().any(|field| field.presence == Presence::Required) {
        return value.export();
    }
    let (mut map, mut errors) = (Map::new(), Diagnostics::default());
    for field in fields.iter().filter(|field| field.presence == Presence::Regular) {
        match export(field.name, field.value) {
            Some(Ok(node)) => {
                _ = map.insert_entry(Entry { key: field.name.into(), key_span: field.span, node })
            }
            Some(Err(found)) => errors.extend(found),
            None => {}
        }
    }
    if errors.is_empty() { Ok(Node::new(map, value.span())) } else { Err(errors) }
}

/// The stack with `environment` filled in, and that field's value if it has one.
fn choose_environment<'v>(
    root: Value<'v>,
    chosen: Option<&str>,
    sources: &SourceMap,
) -> Result<(Value<'v>, Option<Node>), Diagnostics> {
    let environments = root.get("environments").map(Value::fields).unwrap_or_default();
    for field in environments.iter().flat_map(|environment| environment.value.fields()) {
        if !["inputs", "releases", "kubeContext"].contains(&field.name) {
            let error = Diagnostic::error(
                Code::InvalidStack,
                format!("an environment cannot override `{}`", field.name),
            );
            return Err(error
                .at(field.span)
                .with_help("it may have `inputs`, `releases` and `kubeContext`")
                .into());
        }
    }
    let Some(chosen) = chosen else {
        let choose = |errors: Diagnostics| {
            Diagnostics(
                errors.into_iter().map(|error| error.with_help("choose one with --environment")).collect(),
            )
        };
        return Ok((root, root.get("environment").map(Value::export).transpose().map_err(choose)?));
    };
    let is_default = root
        .get("environment")
        .and_then(|field| field.export().ok())
        .is_some_and(|name| name.as_str() == Some(chosen));
    let is_free = environments.is_empty() && root.get("environment").is_some();
    if !is_default && !is_free && environments.iter().all(|field| field.name != chosen) {
        let names: Vec<&str> = environments.iter().map(|field| field.name).collect();
        let error =
            Diagnostic::error(Code::NoSuchEnvironment, format!("the stack has no environment {chosen:?}"));
        return Err(if names.is_empty() {
            error
        } else {
            error.with_help(format!("it has {}", names.join(", ")))
        }
        .into());
    }
    let node = Node::new(chosen, Span::new(sources.add("--environment", chosen).id, 0, chosen.len()));
    Ok((root.fill("environment", &node), Some(node)))
}

/// A release's key, where that is written, and its fields in the stack and in the environment.
type Layered<'n> = (String, Span, Vec<&'n Map>);

fn layers<'n>(base: &'n Node, over: &'n Node) -> Result<Vec<Layered<'n>>, Diagnostic> {
    let as_struct = |node: &'n Node, what: &str| {
        node.as_map().ok_or_else(|| {
            Diagnostic::error(
                Code::InvalidStack,
                format!("{what} must be a struct, not a {}", node.kind_name()),
            )
            .at(node.span)
        })
    };
    let mut found: Vec<Layered<'_>> = Vec::new();
    for entry in
        as_struct(base, "`releases`")?.entries().iter().chain(as_struct(over, "`releases`")?.entries())
    {
        let fields = as_struct(&entry.node, "a release")?;
        match found.iter_mut().find(|(key, ..)| *key == entry.key.as_str()) {
            Some((_, _, parts)) => parts.push(fields),
            None => found.push((entry.key.to_string(), entry.key_span, vec![fields])),
        }
    }
    Ok(found)
}

fn merged(key: &str, span: Span, parts: &[&Map]) -> Node {
    let mut fields = Node::new(Map::from_iter([("name", Node::new(key, span))]), span);
    for part in parts {
        let mut part = (*part).clone();
        part.remove("values");
        merge_values(&mut fields, part.into());
    }
    fields
}

/// An error that only the schema has a position for, such as a missing field, belongs to the release.
fn at_release(errors: Diagnostics, span: Span, sources: &SourceMap) -> Diagnostics {
    let relocate = |mut error: Diagnostic| {
        error
            .labels
            .retain(|label| sources.get(label.span.file).is_some_and(|file| file.name != SCHEMA_NAME));
        if error.labels.is_empty() { error.at(span) } else { error }
    };
    Diagnostics(errors.into_iter().map(relocate).collect())
}

fn release(
    key: String,
    span: Span,
    fields: Node,
    parts: &[&Map],
    more_integers: &[cuechart_data::Path],
    filler: &Filler<'_>,
) -> Result<Release, Diagnostics> {
    let is_in_key = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.".contains(c);
    if !key.starts_with(|c: char| c.is_ascii_alphanumeric()) || !key.chars().all(is_in_key) {
        let error =
            Diagnostic::error(Code::InvalidStack, format!("{key:?} cannot be the key of a release")).at(span);
        return Err(error.with_help("use lower-case letters, digits and inner `-` or `.`").into());
    }
    let mut given = Layers::of(&fields)?;
    parts.iter().try_for_each(|part| given.add_part(part, filler.folder, filler.sources))?;
    let Layers { mut values, written, .. } = given;
    integers::mark(
        &mut values,
        &written,
        &[&integers::paths(&fields)?, more_integers].concat(),
        filler.sources,
    );
    // A release's record and bundle hold its sensitive texts, so each gets only those that it uses.
    let is_used = |text: &&String| Mask::of([text]).node(&values.root) != values.root;
    values.sensitive = filler.sensitive.borrow().iter().filter(is_used).cloned().collect();
    let text = |field| fields.str_in(&[field]).map(String::from);
    let needs = fields.get("needs").and_then(|list| list.as_list()).unwrap_or_default();
    Ok(Release {
        name: text("name").unwrap_or_default(),
        namespace: text("namespace").unwrap_or("default".into()),
        needs: needs.iter().filter_map(|need| need.as_str()).map(String::from).collect(),
        folder: filler.folder.into(),
        key,
        values,
        fields,
        span,
    })
}
