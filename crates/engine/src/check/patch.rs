//! Changing rendered objects without forking their chart: strategic merge patches and JSON patches.

use cuechart_data::{Code, Diagnostic, Map, Node, SourceFile, Span, Step, Value, yaml};
use cuechart_helm::{Document, Glob};
use cuechart_schema::{Schema, Schemas};

/// One document of a patch file.
#[derive(Clone, Debug)]
pub struct Patch {
    /// Patterns for the fields that an object must match.
    target: Vec<(&'static [&'static str], Glob)>,
    /// A map to merge, or a list of JSON Patch operations.
    change: Node,
    span: Span,
}

type Result<T> = std::result::Result<T, Diagnostic>;

const SELECTORS: [&[&str]; 4] =
    [&["apiVersion"], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];

fn invalid(message: impl Into<String>, span: Span) -> Diagnostic {
    Diagnostic::error(Code::InvalidPatch, message).at(span)
}

impl Patch {
    /// Reads a file whose documents are each a partial object, or a `target` and a `patch`.
    pub fn read(file: &SourceFile) -> Result<Vec<Patch>> {
        yaml::parse_all(file)?.iter().filter(|document| !document.is_null()).map(Patch::from_node).collect()
    }

    fn from_node(document: &Node) -> Result<Patch> {
        let explicit = document.get("target").zip(document.get("patch"));
        let mut change = explicit.map_or(document, |(_, patch)| patch).clone();
        let mut target = Vec::new();
        for keys in SELECTORS {
            let pattern =
                explicit.map_or(document.get_in(keys), |(target, _)| target.get(keys[keys.len() - 1]));
            let Some(pattern) = pattern else { continue };
            let glob = pattern.as_str().and_then(Glob::new);
            target
                .push((keys, glob.ok_or_else(|| invalid("this is not a name or a pattern", pattern.span))?));
        }
        for entry in explicit.and_then(|(target, _)| target.as_map()).map_or(&[][..], Map::entries) {
            if !SELECTORS.iter().any(|keys| keys.ends_with(&[entry.key.as_str()])) {
                return Err(invalid(
                    "a target may have apiVersion, kind, name and namespace",
                    entry.key_span,
                ));
            }
        }
        if target.is_empty() || !matches!(change.value, Value::Map(_) | Value::List(_)) {
            let help = "give an object's `kind` and `metadata.name` with the fields to change, or a `target` and a `patch`";
            return Err(invalid("this patch does not say what to change", document.span).with_help(help));
        }
        if let (None, Some(fields)) = (explicit, change.as_map_mut()) {
            fields.retain(|key, _| !matches!(key, "apiVersion" | "kind"));
            let metadata = fields.get_mut("metadata").and_then(|metadata| metadata.as_map_mut());
            metadata
                .into_iter()
                .for_each(|metadata| metadata.retain(|key, _| !matches!(key, "name" | "namespace")));
        }
        Ok(Patch { target, change, span: document.span })
    }

    /// Changes every object that it selects, of which there must be one.
    pub(super) fn apply(&self, documents: &mut Vec<Document>, schemas: &Schemas) -> Result<()> {
        let is_selected = |object: &Node| {
            self.target.iter().all(|(keys, glob)| object.str_in(keys).is_some_and(|text| glob.matches(text)))
        };
        let mut patched = Vec::with_capacity(documents.len());
        let mut has_matched = false;
        for document in documents.drain(..) {
            if !document.objects().iter().any(is_selected) {
                patched.push(document);
                continue;
            }
            has_matched = true;
            for mut object in document.objects().iter().cloned() {
                if is_selected(&object) {
                    if directive(&self.change) == "delete" {
                        continue;
                    }
                    change(&mut object, &self.change, schemas)?;
                }
                patched.push(Document::from_node(document.source.clone(), object));
            }
        }
        *documents = patched;
        if has_matched { Ok(()) } else { Err(invalid("no object matches this patch", self.span)) }
    }
}

/// Applies a map to merge, or a list of JSON Patch operations.
pub(crate) fn change(object: &mut Node, patch: &Node, schemas: &Schemas) -> Result<()> {
    if let Some(operations) = patch.as_list() {
        return operations.iter().try_for_each(|operation| operate(object, operation));
    }
    let [api_version, kind] = ["apiVersion", "kind"].map(|key| object.str_in(&[key]).unwrap_or(""));
    let schema = schemas.kind(api_version, kind);
    merge(object, patch, schema, schemas);
    Ok(())
}

fn directive(node: &Node) -> &str {
    node.str_in(&["$patch"]).unwrap_or("")
}

/// Maps merge, null deletes, and the items of a list that has keys merge with those of the same key.
fn merge(target: &mut Node, patch: &Node, schema: Option<&Schema>, schemas: &Schemas) {
    let child = |step: &Step| schemas.child(schema?, step);
    let list_keys = schema.map_or(&[][..], |schema| &schema.list_keys);
    match &patch.value {
        Value::Map(changes) => {
            if target.as_map().is_none() || directive(patch) == "replace" {
                *target = Node::new(Map::new(), patch.span);
            }
            let Some(map) = target.as_map_mut() else { return };
            for entry in changes.entries().iter().filter(|entry| entry.key != "$patch") {
                if entry.node.is_null() || directive(&entry.node) == "delete" {
                    map.remove(&entry.key);
                    continue;
                }
                let mut node = map.get(&entry.key).cloned().unwrap_or_default();
                merge(&mut node, &entry.node, child(&Step::Key(entry.key.clone())), schemas);
                map.insert_entry(cuechart_data::Entry { node, ..entry.clone() });
            }
        }
        Value::List(changes) if !list_keys.is_empty() => {
            let is_marker =
                |item: &Node| directive(item) == "replace" && item.as_map().is_some_and(|map| map.len() == 1);
            let kept = target.as_list().filter(|_| !changes.iter().any(is_marker));
            let mut items = kept.unwrap_or_default().to_vec();
            for change in changes.iter().filter(|item| !is_marker(item)) {
                let agrees = |item: &Node| {
                    let mut pairs =
                        list_keys.iter().filter_map(|key| change.get(key).zip(item.get(key))).peekable();
                    pairs.peek().is_some() && pairs.all(|(a, b)| a == b)
                };
                match items.iter().position(agrees) {
                    _ if directive(change) == "delete" => items.retain(|item| !agrees(item)),
                    Some(at) => merge(&mut items[at], change, child(&Step::Index(at)), schemas),
                    None => merge(items.push_mut(Node::default()), change, child(&Step::Index(0)), schemas),
                }
            }
            *target = Node::new(items, patch.span);
        }
        _ => *target = patch.clone(),
    }
}

/// One operation of RFC 6902. It is done on nodes, so that what it adds keeps its line.
fn operate(object: &mut Node, operation: &Node) -> Result<()> {
    let field = |key: &str| {
        operation.get(key).ok_or_else(|| invalid(format!("this operation needs `{key}`"), operation.span))
    };
    let (name, path) = (field("op")?, field("path")?);
    let done = match name.as_str().unwrap_or("") {
        "add" => put(object, path, field("value")?.clone()),
        "remove" => take(object, path).map(drop),
        "replace" => {
            field("value").map(|value| take(object, path).and_then(|_| put(object, path, value.clone())))?
        }
        "move" => take(object, field("from")?).and_then(|value| put(object, path, value)),
        "copy" => take(&mut object.clone(), field("from")?).and_then(|value| put(object, path, value)),
        "test" if take(&mut object.clone(), path).as_ref() == Some(field("value")?) => Some(()),
        "test" => return Err(invalid("this test does not hold", operation.span)),
        _ => return Err(invalid("`op` must be add, remove, replace, move, copy or test", name.span)),
    };
    done.ok_or_else(|| invalid(format!("{} has no such path", super::objects::describe(object)), path.span))
}

/// The holder of what a JSON pointer names, and the last key.
fn locate<'n>(object: &'n mut Node, pointer: &Node) -> Option<(&'n mut Node, String)> {
    let mut keys: Vec<String> = pointer
        .as_str()?
        .strip_prefix('/')?
        .split('/')
        .map(|key| key.replace("~1", "/").replace("~0", "~"))
        .collect();
    let last = keys.pop()?;
    let step = |node: &'n mut Node, key: &String| match node.value {
        Value::List(_) => node.as_list_mut()?.get_mut(key.parse::<usize>().ok()?),
        _ => node.as_map_mut()?.get_mut(key),
    };
    Some((keys.iter().try_fold(object, step)?, last))
}

fn take(object: &mut Node, pointer: &Node) -> Option<Node> {
    let (holder, key) = locate(object, pointer)?;
    match holder.as_list_mut() {
        Some(items) => key.parse().ok().filter(|&at| at < items.len()).map(|at| items.remove(at)),
        None => holder.as_map_mut()?.remove(&key),
    }
}

fn put(object: &mut Node, pointer: &Node, node: Node) -> Option<()> {
    let (holder, key) = locate(object, pointer)?;
    match holder.as_list_mut() {
        Some(items) if key == "-" => items.push(node),
        Some(items) => items.insert(key.parse().ok().filter(|&at| at <= items.len())?, node),
        None => {
            _ = holder.as_map_mut()?.insert_entry(cuechart_data::Entry {
                key: key.into(),
                key_span: pointer.span,
                node,
            })
        }
    }
    Some(())
}
