//! A release's values, built as the provider builds them: the documents of `values`, and then each kind of
//! `set` in turn, through the parser of Helm's `--set`.

use cuechart_data::{
    Code, Diagnostic, FileId, Map, Node, Path, SourceFile, SourceMap, Span, Step, Value as Data, yaml,
};
use cuechart_helm::{SetKind, UserValues};

use super::value::Value;
use super::{Attribute, Context, Declared};
use crate::holes::as_text;
use crate::{Hole, Kind};

/// In the order in which the provider applies them.
pub(super) const ARGUMENTS: [&str; 6] =
    ["values", "set", "set_list", "set_sensitive", "set_string", "set_wo"];

/// The layers of a release's values. There is more than one only around a layer that is not known.
/// With them come the paths at which `set` gives an integer, or may.
pub(super) fn layers(
    context: &Context<'_>,
    declared: &Declared,
) -> Result<(Vec<Node>, Vec<Path>), Diagnostic> {
    let mut builder = Builder {
        context,
        declared,
        sources: SourceMap::new(),
        done: Vec::new(),
        current: UserValues::default(),
        integers: Vec::new(),
        names: Vec::new(),
    };
    let has_write_only =
        declared.get("set_wo_revision").is_some_and(|revision| revision.value.number() != Ok(0.0));
    if has_write_only && declared.get("set_wo").is_none() {
        builder.open_layer(
            &context.secret("", "What `set_wo` sets, which no state holds".into()).into(),
            Span::NONE,
            None,
        );
    }
    for name in ARGUMENTS.into_iter().filter(|name| *name != "set_wo" || has_write_only) {
        for attribute in declared.attributes.iter().filter(|one| one.name == name && one.value != Value::Null)
        {
            for item in attribute.value.items().unwrap_or(std::slice::from_ref(&attribute.value)) {
                builder.add(attribute, item).map_err(|error| {
                    if error.labels.is_empty() { error.at(attribute.span) } else { error }
                })?;
            }
        }
    }
    builder.finish_layer();
    Ok((builder.done, builder.integers))
}

/// The word for a value that must not be written. If it is one secret already, that will do.
pub(super) fn secret(context: &Context<'_>, value: &Value, note: String) -> String {
    match context.whole_hole(value).map(|number| (number, context.holes.borrow().0[number].clone())) {
        Some((number, hole)) if hole.is_secret => crate::holes::word(number),
        Some((_, hole)) if !hole.name.is_empty() => context.secret(&hole.name, hole.note),
        _ => context.secret("", note),
    }
}

struct Builder<'a> {
    context: &'a Context<'a>,
    declared: &'a Declared,
    /// Has each document and each entry, so that a value's origin tells which it is from.
    sources: SourceMap,
    done: Vec<Node>,
    current: UserValues,
    integers: Vec<Path>,
    /// The kinds and names of the `set` blocks so far, with their values.
    names: Vec<(String, String)>,
}

impl Builder<'_> {
    fn finish_layer(&mut self) {
        let UserValues { root: layer, flags, .. } = std::mem::take(&mut self.current);
        self.find_integers(&layer, Path::default(), &flags);
        self.done.extend(layer.as_map().is_some_and(|map| !map.is_empty()).then_some(layer));
    }

    fn find_integers(&mut self, node: &Node, path: Path, flags: &[FileId]) {
        let is_integer = match &node.value {
            Data::Map(map) => {
                return map.iter().for_each(|(key, item)| {
                    self.find_integers(item, path.join(Step::Key(key.clone())), flags)
                });
            }
            Data::List(items) => {
                return items
                    .iter()
                    .zip(0..)
                    .for_each(|(item, at)| self.find_integers(item, path.join(Step::Index(at)), flags));
            }
            Data::String(text) => {
                let holes = self.context.holes.borrow();
                let hole = holes.whole(text).map(|number| &holes.0[number]);
                hole.is_some_and(|hole| !hole.is_secret && hole.kind != Kind::Bool)
            }
            other => matches!(other, Data::Int(_)),
        };
        if is_integer && flags.contains(&node.span.file) && !self.integers.contains(&path) {
            self.integers.push(path);
        }
    }

    /// A layer in place of `value`, which is not known.
    fn open_layer(&mut self, value: &Value, span: Span, cause: Option<Diagnostic>) {
        let context = self.context;
        let whole = context.whole_hole(value).map(|number| context.holes.borrow().0[number].clone());
        let hole = whole.unwrap_or_else(|| Hole {
            note: format!("The document at {}", context.place(span)),
            cause,
            ..Hole::default()
        });
        let note = format!("A layer of values. {}", hole.note);
        let hole = Hole { kind: Kind::Values, is_secret: context.is_secret(value), note, ..hole };
        self.finish_layer();
        self.done.push(context.hole(format!("layer {value:?}"), || hole).to_node());
    }

    fn add(&mut self, attribute: &Attribute, item: &Value) -> Result<(), Diagnostic> {
        let is_sensitive = matches!(attribute.name.as_str(), "set_sensitive" | "set_wo");
        match item {
            Value::Null => Ok(()),
            _ if self.context.whole_hole(item).is_some() => {
                let item = if is_sensitive {
                    secret(self.context, item, String::new()).into()
                } else {
                    item.clone()
                };
                self.open_layer(&item, attribute.span, None);
                Ok(())
            }
            Value::Text(text) if attribute.name == "values" => self.document(text, attribute.span),
            _ => self.set(attribute, item, is_sensitive),
        }
    }

    fn document(&mut self, text: &str, span: Span) -> Result<(), Diagnostic> {
        let (context, sources) = (self.context, self.sources.clone());
        let file = sources.add("", text.trim_start_matches('\u{feff}'));
        let parsed = yaml::Reader::new(&file).next_document().and_then(|document| {
            let mut document = document.unwrap_or_default();
            // In JSON every hole has quotes, which then say nothing.
            if !text.trim_start().starts_with('{') {
                keep_quoted(&mut document, &file);
            }
            let mut whole = UserValues::default();
            whole.add(document).map(|()| whole.root)
        });
        let explain = |error: &Diagnostic| {
            let line =
                error.labels.first().and_then(|label| sources.locate(label.span)).map_or(1, |at| at.line);
            format!("{}: line {line} of a document in `values`: {}", self.declared.address, error.message)
        };
        match parsed {
            Ok(values) => self.current.add(values),
            Err(error) if context.holes_in(&text.into()).is_empty() => {
                Err(Diagnostic::error(Code::InvalidYaml, explain(&error)).at(span))
            }
            Err(error) => {
                let cause = Diagnostic::warning(Code::NotEvaluated, explain(&error)).at(span);
                self.open_layer(
                    &text.into(),
                    span,
                    Some(cause.with_help(
                        "what is not known decides its shape, so the stack has an input in its place",
                    )),
                );
                Ok(())
            }
        }
    }

    fn set(&mut self, attribute: &Attribute, entry: &Value, is_sensitive: bool) -> Result<(), Diagnostic> {
        let (context, address) = (self.context, &self.declared.address);
        let invalid = |cause: String| {
            Diagnostic::error(Code::InvalidSet, format!("{address}: {}: {cause}", attribute.name))
        };
        let name = entry
            .get("name")
            .ok_or("an entry needs a `name`".into())
            .and_then(Value::text)
            .map_err(invalid)?;
        let (value, span) =
            (entry.get("value").cloned().unwrap_or("".into()), self.locate(&name, attribute.span));
        let kind = if attribute.name == "set_string" {
            "string"
        } else {
            entry.get("type").and_then(Value::as_text).unwrap_or("")
        };
        let text = if is_sensitive {
            secret(context, &value, format!("{name} in the {} of {address}", attribute.name))
        } else if attribute.name == "set_list" && context.whole_hole(&value).is_none() {
            // Version 2 drops empty strings too.
            let is_kept =
                |item: &&Value| **item != Value::Null && !(attribute.is_block && item.as_text() == Some(""));
            let items = value.items().map_err(invalid)?.iter().filter(is_kept).map(Value::text);
            format!("{{{}}}", items.collect::<Result<Vec<_>, _>>().map_err(invalid)?.join(","))
        } else {
            value.text().map_err(invalid)?
        };
        self.check_name(attribute, &name, &text, span);
        let sources = self.sources.clone();
        let result = match kind {
            "string" => self.current.set(SetKind::String, &format!("{name}={}", as_text(&text)), &sources),
            // The provider takes the name as one key, and reads the value as YAML.
            "literal" => yaml::parse(&sources.add("", format!("key: {text}"))).map(|parsed| {
                self.current.root.as_map_mut().and_then(|map| {
                    map.insert(name.as_str(), parsed.get("key").cloned().unwrap_or_default())
                });
            }),
            "" | "auto" => {
                if let Some(number) = context.whole_hole(&text.as_str().into()) {
                    let hole = &mut context.holes.borrow_mut().0[number];
                    hole.kind = if hole.kind == Kind::Text { Kind::Scalar } else { hole.kind };
                }
                self.current.set(SetKind::Typed, &format!("{name}={text}"), &sources)
            }
            other => return Err(invalid(format!("{other:?} is not a type")).at(span)),
        };
        result.map_err(|error| {
            let error = invalid(format!(
                "{name}: {}",
                error.message.split_once(": ").map_or(error.message.as_str(), |(_, cause)| cause)
            ))
            .at(span);
            if text.contains(',') {
                error.with_help("the provider refuses this too; write a comma in a value as \\\\,")
            } else {
                error
            }
        })
    }

    /// Where `name` is written within an argument, if it is written out.
    fn locate(&self, name: &str, within: Span) -> Span {
        let quoted = format!("\"{}\"", name.replace('\\', "\\\\"));
        let at = self
            .context
            .sources
            .get(within.file)
            .and_then(|file| file.text.get(within.range())?.find(&quoted));
        at.map_or(within, |at| {
            Span::new(within.file, within.start as usize + at, within.start as usize + at + quoted.len())
        })
    }

    fn check_name(&mut self, attribute: &Attribute, name: &str, text: &str, span: Span) {
        let address = &self.declared.address;
        if let Some((before, key)) = split_key(name) {
            let message = format!(
                "{address}: the dots in {name} make nested maps, where the key {key:?} was probably meant"
            );
            let meant = format!("{before}.{}", key.replace('.', "\\.")).replace('\\', "\\\\");
            let help = format!(
                "the stack has what Terraform installed; there the name would be \"{meant}\", and in the stack the key is \"{key}\""
            );
            self.context.warn(Diagnostic::warning(Code::SplitKey, message).at(span).with_help(help));
        }
        let entry = (format!("{} {name}", attribute.name), text.to_owned());
        if attribute.is_block
            && attribute.name != "set_list"
            && self.names.iter().any(|other| other.0 == entry.0 && other.1 != entry.1)
        {
            let message = format!(
                "{address}: {name} is set twice, and version 2 of the provider applies blocks in no fixed order"
            );
            self.context.warn(
                Diagnostic::warning(Code::SetTwice, message).at(span).with_help("the stack has the last"),
            );
        }
        self.names.push(entry);
    }
}

/// If unescaped dots cut up a key of annotations or labels: the path before that key, and the key.
fn split_key(name: &str) -> Option<(&str, String)> {
    let dots: Vec<usize> =
        name.match_indices('.').map(|(at, _)| at).filter(|at| !name[..*at].ends_with('\\')).collect();
    let holds_keys = |at: &&usize| {
        ["annotations", "labels", "nodeselector"].iter().any(|end| name[..**at].to_lowercase().ends_with(end))
    };
    let start = *dots.iter().rev().skip(1).find(holds_keys)?;
    Some((&name[..start], name[start + 1..].replace("\\.", ".")))
}

/// A hole between quotes is text, whatever fills it.
fn keep_quoted(node: &mut Node, file: &SourceFile) {
    if let Some(text) = node
        .as_str()
        .filter(|_| file.text.get(node.span.range()).is_some_and(|written| written.starts_with(['"', '\''])))
    {
        node.value = as_text(text).into();
    }
    node.as_list_mut().into_iter().flatten().for_each(|item| keep_quoted(item, file));
    node.as_map_mut().into_iter().flat_map(Map::iter_mut).for_each(|(_, item)| keep_quoted(item, file));
}
