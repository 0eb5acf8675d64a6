//! A release's `values`, `secrets` and `set` as a stack's layers.

use std::path::Path as FilePath;

use cuechart_data::{Code, Diagnostic, Map, Node, Path, Step, Value, yaml};
use cuechart_helm::{SetKind, UserValues};

use super::Context;
use super::context::items;
use super::state::may_lack;
use super::templates::Renderer;
use crate::holes::{map_texts, word};
use crate::{Hole, Kind, Origin};

type Result<T> = std::result::Result<T, Diagnostic>;

/// How a reference to a store of secrets starts.
const REFERENCE: &str = "ref+";

/// The layers, and the paths that `set` gives integers. A plain file stays a file, by its path.
pub(super) fn layers(
    renderer: &Renderer,
    spec: &Node,
    whole: &Node,
    dot: &Node,
) -> Result<(Vec<Node>, Vec<Path>)> {
    let (context, folder) = (&renderer.context, &renderer.folder);
    let is_lenient = may_lack(if spec.get("missingFileHandler").is_some() { spec } else { whole });
    let prefix = context.field(spec, "valuesPathPrefix").unwrap_or_default();
    let find = |name: &Node| {
        context.find(folder, &Node::new(format!("{prefix}{}", context.text(name)), name.span), is_lenient)
    };
    let (mut layers, mut merged) = (Vec::new(), UserValues::default());
    for entry in
        items(spec, "valuesTemplate").iter().chain(items(spec, "values")).filter(|entry| !entry.is_null())
    {
        if entry.as_map().is_some() {
            merged.add(entry.clone())?;
            layers.push(without_references(context, entry));
            continue;
        }
        for path in find(entry)? {
            let (file, mut own) = (Renderer::read(context, &path, dot)?, UserValues::default());
            own.add_file(&file)?;
            context.mark_quoted(&mut own.root);
            merged.add(own.root.clone())?;
            let data = without_references(context, &own.root);
            let stays =
                path.extension().is_none_or(|end| end != "gotmpl" && end != "cue") && data == own.root;
            layers.push(if stays { context.shown(&path).into() } else { data });
        }
    }
    for entry in items(spec, "secrets") {
        if entry.as_map().is_some() {
            return Err(Diagnostic::error(
                Code::NoCounterpart,
                "secrets that are written in a helmfile cannot be imported",
            )
            .at(entry.span)
            .with_help("move them into a file of their own"));
        }
        for path in find(entry)? {
            merged.add(outline(context, &path, false)?)?;
            layers.push(word(secret_file(context, &path)?.0).into());
        }
    }
    let (set, integers) = set_layer(renderer, spec, merged)?;
    layers.push(set);
    layers.retain(|layer| layer.as_map().is_none_or(|map| !map.is_empty()));
    Ok((layers, integers))
}

fn without_references(context: &Context, node: &Node) -> Node {
    let is_reference = |text: &str| text.split_once(REFERENCE).is_some_and(|(_, rest)| rest.contains("://"));
    map_texts(node, &mut |text| {
        if is_reference(text) { context.instead_of(text, node.span) } else { text.into() }
    })
}

/// What the entries of `set` and its kin do to `merged`, as one more layer.
fn set_layer(renderer: &Renderer, spec: &Node, mut merged: UserValues) -> Result<(Node, Vec<Path>)> {
    let context = &renderer.context;
    let escaped = |text: String| text.replace('{', "\\{").replace('}', "\\}").replace(',', "\\,");
    let value = |node: &Node| {
        escaped(context.text(&without_references(context, &Node::new(context.text(node), node.span))))
    };
    let mut alone = UserValues::default();
    for (field, kind) in
        [("setTemplate", SetKind::Typed), ("set", SetKind::Typed), ("setString", SetKind::String)]
    {
        for entry in items(spec, field) {
            let name = escaped(context.field(entry, "name").unwrap_or_default());
            let list: Vec<String> = items(entry, "values").iter().map(value).collect();
            let (kind, text) = match (
                entry.get("value").map(value).filter(|text| !text.is_empty()),
                context.field(entry, "file"),
            ) {
                (Some(text), _) => (kind, text),
                (None, Some(path)) => {
                    let path = renderer.folder.join(path);
                    (
                        SetKind::Literal,
                        std::fs::read_to_string(&path)
                            .map_err(|error| Diagnostic::io("read", &path, &error).at(entry.span))?,
                    )
                }
                _ if list.is_empty() => continue,
                _ => (kind, format!("{{{}}}", list.join(","))),
            };
            // `--set-literal` has no escapes in its name, so the text goes in as JSON.
            let (kind, text) = match kind {
                SetKind::Literal => (SetKind::Json, cuechart_data::json::to_string(&text.into())),
                kind => (kind, text),
            };
            for values in [&mut merged, &mut alone] {
                let failure =
                    |error: Diagnostic| Diagnostic::error(error.code, error.message.clone()).at(entry.span);
                values.set(kind, &format!("{name}={text}"), &context.sources).map_err(failure)?;
            }
        }
    }
    let mut layer = alone.root;
    complete(&mut layer, &merged.root);
    Ok((layer, merged.integers()))
}

/// Gives `layer` each of its lists whole, since `set` can change one item of an earlier layer's.
fn complete(layer: &mut Node, merged: &Node) {
    match layer.as_map_mut() {
        Some(map) => map
            .iter_mut()
            .for_each(|(key, inner)| merged.get(key).into_iter().for_each(|own| complete(inner, own))),
        None => *layer = merged.clone(),
    }
}

/// The hole for all of a file of secrets, and its data, in which SOPS leaves the keys readable.
fn secret_file(context: &Context, path: &FilePath) -> Result<(usize, Node)> {
    // The text stays out of the source map, so that no error can show a line of it.
    let text = std::fs::read_to_string(path).map_err(|error| Diagnostic::io("read", path, &error))?;
    let not_yaml =
        || Diagnostic::error(Code::InvalidYaml, format!("{} is not a map in YAML", path.display()));
    let mut data = yaml::parse_text(text.trim_start_matches('\u{feff}')).map_err(|_| not_yaml())?;
    if data.is_null() {
        data = Map::new().into();
    }
    let (is_encrypted, shown) =
        (data.as_map_mut().ok_or_else(not_yaml)?.remove("sops").is_some(), context.shown(path));
    let name = shown
        .trim_start_matches(['.', '/'])
        .trim_end_matches(".yaml")
        .trim_end_matches(".yml")
        .to_lowercase();
    let origin = if is_encrypted { Origin::Sops(shown) } else { Origin::File(shown) };
    Ok((context.secret_number(Hole { name, kind: Kind::Values, origin, ..Hole::default() }), data))
}

/// The data of a file of secrets, with a hole for each value, for templates to read.
pub(super) fn secret_outline(context: &Context, path: &FilePath) -> Result<Node> {
    outline(context, path, true)
}

fn outline(context: &Context, path: &FilePath, is_for_templates: bool) -> Result<Node> {
    fn blank(node: &mut Node, path: Path, hole: &mut dyn FnMut(&Node, Path) -> String) {
        match &mut node.value {
            Value::Null => {}
            Value::List(_) | Value::Map(_) => {
                let items = node.as_list_mut().into_iter().flatten().enumerate();
                items.for_each(|(at, item)| blank(item, path.join(Step::Index(at)), hole));
                let entries = node.as_map_mut().into_iter().flat_map(Map::iter_mut);
                entries.for_each(|(key, inner)| blank(inner, path.join(Step::Key(key.clone())), hole));
            }
            // SOPS leaves an empty text as it is.
            Value::String(text) if text.is_empty() => {}
            _ => *node = hole(node, path).into(),
        }
    }
    let (whole, mut data) = secret_file(context, path)?;
    blank(&mut data, Path::default(), &mut |leaf, inner| {
        let is_text =
            leaf.as_str().is_some_and(|text| !text.starts_with("ENC[") || text.ends_with("type:str]"));
        if !is_text && is_for_templates {
            let message =
                format!("{inner} of {} is not read, so any condition takes it to be true", path.display());
            context.warn(Diagnostic::warning(Code::NotRead, message));
        }
        let kind = if is_text { Kind::Text } else { Kind::Any };
        context.secret(Hole { kind, origin: Origin::Part(whole, inner), ..Hole::default() })
    });
    Ok(data)
}
