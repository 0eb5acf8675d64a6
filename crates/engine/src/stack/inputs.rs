//! What a stack takes from outside: its `inputs` and its `secrets`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cuechart_cue::syntax::Presence;
use cuechart_cue::{Kinds, Value};
use cuechart_data::{Code, Diagnostic, Diagnostics, Entry, Map, Node, SourceMap, Span, yaml};

/// Something that the stack declares, and that nobody has given a value.
#[derive(Debug)]
pub enum Missing<'a> {
    /// An input that may be text.
    Input(&'a str),
    /// A secret.
    Secret {
        /// Its label in `secrets`.
        name: &'a str,
        /// The environment variable that holds it.
        variable: Option<&'a str>,
        /// The file that holds it, if the variable is not set.
        file: Option<PathBuf>,
        /// The program that prints it, if neither has it.
        program: Option<Program>,
        /// Whether its text is YAML, which is to be read as data.
        is_yaml: bool,
    },
}

/// A program whose output is a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    /// Its name and its arguments.
    pub words: Vec<String>,
    /// The folder to run it in.
    pub folder: PathBuf,
}

/// Gives the text for what is missing, if it has any.
pub type Supplier<'a> = &'a dyn Fn(&Missing<'_>) -> Result<Option<String>, Diagnostic>;

/// What a [`Supplier`] ordinarily does: it reads a secret from the variable that `environment` gives, or else
/// from its file. It runs no program.
pub fn read_secret(
    missing: &Missing<'_>,
    environment: impl Fn(&str) -> Option<String>,
) -> Result<Option<String>, Diagnostic> {
    let Missing::Secret { variable, file, .. } = missing else { return Ok(None) };
    if let Some(text) = variable.and_then(environment) {
        return Ok(Some(text));
    }
    let Some(path) = file.as_ref().filter(|path| path.exists()) else { return Ok(None) };
    let text = std::fs::read_to_string(path).map_err(|error| Diagnostic::io("read", path, &error))?;
    Ok(Some(without_last_break(text.trim_start_matches('\u{feff}')).into()))
}

/// Editors and programs end a text with a line break, which is no part of a password but is part of a PEM key.
pub fn without_last_break(text: &str) -> &str {
    let line = text.trim_end_matches(['\r', '\n']);
    if line.contains('\n') { text } else { line }
}

/// Fills a stack in, and notes what stays open.
pub(super) struct Filler<'a> {
    pub supplier: Supplier<'a>,
    pub folder: &'a Path,
    pub sources: &'a SourceMap,
    /// An error for each thing that has no value. They matter only if the releases need one of them.
    pub open: RefCell<Vec<Diagnostic>>,
    /// The texts of the secrets.
    pub sensitive: RefCell<Vec<String>>,
    /// The secrets that a program gives, each as it is declared. They are read only when something needs them.
    pub late: RefCell<Map>,
    /// What those gave.
    pub results: RefCell<BTreeMap<String, Result<Option<Node>, Diagnostic>>>,
}

impl<'a> Filler<'a> {
    pub fn new(supplier: Supplier<'a>, folder: &'a Path, sources: &'a SourceMap) -> Filler<'a> {
        let (open, sensitive, late, results) = Default::default();
        Filler { supplier, folder, sources, open, sensitive, late, results }
    }

    /// `given` holds the values so far, and `flags` more as `NAME=VALUE`.
    pub fn inputs<'v>(
        &self,
        root: Value<'v>,
        mut given: Node,
        flags: &[String],
    ) -> Result<Value<'v>, Diagnostics> {
        let declared = root.get("inputs").map(Value::fields).unwrap_or_default();
        for flag in flags {
            let file = self.sources.add("--input", flag.as_str());
            let (name, text) = flag.split_once('=').unwrap_or((flag, "true"));
            let kinds = declared
                .iter()
                .find(|field| field.name == name)
                .map_or(Kinds::STRING, |field| field.value.kinds());
            let node = Node::new(
                typed(text, kinds).value,
                Span::new(file.id, flag.len().saturating_sub(text.len()), flag.len()),
            );
            let entry = Entry { key: name.into(), key_span: Span::new(file.id, 0, name.len()), node };
            given.as_map_mut().and_then(|map| map.insert_entry(entry));
        }
        for entry in given.as_map().map(Map::entries).unwrap_or_default() {
            if declared.iter().all(|field| field.name != entry.key) {
                let error =
                    Diagnostic::error(Code::UnknownInput, format!("the stack has no input {}", entry.key))
                        .at(entry.key_span);
                return Err(super::order::suggest(
                    error,
                    &entry.key,
                    declared.iter().map(|field| field.name),
                )
                .into());
            }
        }
        let filled = if declared.is_empty() { root } else { root.fill("inputs", &given) };
        let mut supplied = Map::new();
        for field in filled.get("inputs").map(Value::fields).unwrap_or_default() {
            let has_value = field.presence != Presence::Required && field.value.export().is_ok();
            if has_value || field.presence == Presence::Optional {
                continue;
            }
            let may_be_text = field.value.kinds().admits(Kinds::STRING);
            match may_be_text.then(|| (self.supplier)(&Missing::Input(field.name))).transpose()?.flatten() {
                Some(text) => _ = supplied.insert(field.name, text),
                None => self.open.borrow_mut().push(
                    Diagnostic::error(Code::MissingInput, format!("the input {} has no value", field.name))
                        .at(field.span)
                        .with_help(format!(
                            "pass --input {}=VALUE, or give it one in an environment",
                            field.name
                        )),
                ),
            }
        }
        Ok(if supplied.is_empty() { filled } else { filled.fill("inputs", &supplied.into()) })
    }

    /// Gives each secret its field `value`, but for the late ones.
    pub fn secrets<'v>(&self, root: Value<'v>, schema: Value<'v>) -> Result<Value<'v>, Diagnostics> {
        let mut values = Map::new();
        for field in root.get("secrets").map(Value::fields).unwrap_or_default() {
            let place = Node { span: field.span, ..field.value.unify(schema).export()? };
            if place.get("sops").or(place.get("command")).is_some() {
                self.late.borrow_mut().insert(field.name, place);
            } else if let Some(value) = self.secret(field.name, &place)? {
                values.insert(field.name, Map::from_iter([("value", value)]));
            }
        }
        Ok(if values.is_empty() { root } else { root.fill("secrets", &values.into()) })
    }

    fn secret(&self, name: &str, place: &Node) -> Result<Option<Node>, Diagnostic> {
        let [variable, file, sops] = ["env", "file", "sops"].map(|field| place.str_in(&[field]));
        let is_yaml = place.str_in(&["format"]).map_or(sops.is_some(), |format| format == "yaml");
        let command = place.get("command").and_then(|words| words.as_list());
        let words = match (sops, command) {
            // A name that starts with a dash must not be taken for a flag.
            (Some(path), _) => Some(
                ["sops", "--decrypt", &Path::new(".").join(path).to_string_lossy()].map(String::from).into(),
            ),
            (_, words) => {
                words.map(|words| words.iter().filter_map(|word| word.as_str()).map(String::from).collect())
            }
        };
        let program = words.map(|words| Program { words, folder: self.folder.into() });
        let missing = Missing::Secret {
            name,
            variable,
            file: file.map(|file| self.folder.join(file)),
            program,
            is_yaml,
        };
        let Some(text) = (self.supplier)(&missing).map_err(|error| error.at(place.span))? else {
            let ways = [
                variable.map(|name| format!("set {name}")),
                file.map(|path| format!("write it into {path}")),
            ];
            let help = ways.into_iter().flatten().reduce(|a, b| format!("{a}, or {b}"));
            self.open.borrow_mut().push(
                Diagnostic::error(Code::MissingSecret, format!("the secret {name} has no value"))
                    .at(place.span)
                    .with_help(help.unwrap_or("say where it is, with `env` or `file`".into())),
            );
            return Ok(None);
        };
        let not_yaml =
            |_| Diagnostic::error(Code::InvalidYaml, format!("the secret {name} is not YAML")).at(place.span);
        let value = if is_yaml { yaml::parse_text(&text).map_err(not_yaml)? } else { text.into() };
        collect_texts(&value, &mut self.sensitive.borrow_mut());
        Ok(Some(value))
    }

    /// The result of an export, with the real cause if it failed. A program that failed is an error even if a
    /// default has taken its secret's place.
    pub fn explained<T>(&self, result: Result<T, Diagnostics>) -> Result<T, Diagnostics> {
        let failures =
            self.results.borrow().values().filter_map(|result| result.clone().err()).collect::<Vec<_>>();
        match result {
            _ if !failures.is_empty() => Err(Diagnostics(failures)),
            Err(_) if !self.open.borrow().is_empty() => Err(Diagnostics(self.open.take())),
            result => result,
        }
    }
}

impl cuechart_cue::Natives for Filler<'_> {
    fn call(&self, _: &str, _: &str, arguments: &[Node]) -> Option<Result<Node, Diagnostic>> {
        let name = arguments.first()?.as_str()?;
        let place = self.late.borrow().get(name)?.clone();
        let result =
            self.results.borrow_mut().entry(name.into()).or_insert_with(|| self.secret(name, &place)).clone();
        let absent = || Diagnostic::error(Code::MissingSecret, format!("the secret {name} has no value"));
        Some(result.and_then(|value| value.ok_or_else(absent)))
    }
}

/// A flag's text as the kind of value that the input wants. If text will do, only what is plainly
/// something else is read as such, so that `1.10` stays a version.
fn typed(text: &str, kinds: Kinds) -> Node {
    let parsed = yaml::parse_text(text).unwrap_or_else(|_| text.into());
    let kind = match text {
        "true" | "false" => Kinds::BOOL,
        _ if text.parse::<i64>().is_ok_and(|number| number.to_string() == text) => Kinds::INT,
        _ if text.starts_with('[') => Kinds::LIST,
        _ if text.starts_with('{') => Kinds::STRUCT,
        _ => Kinds::NONE,
    };
    if !kinds.admits(Kinds::STRING) || (kind != Kinds::NONE && kinds.admits(kind)) {
        parsed
    } else {
        text.into()
    }
}

fn collect_texts(node: &Node, texts: &mut Vec<String>) {
    texts.extend(node.as_str().filter(|text| !text.is_empty()).map(String::from));
    node.as_list().into_iter().flatten().for_each(|item| collect_texts(item, texts));
    node.as_map().into_iter().flat_map(Map::iter).for_each(|(_, item)| collect_texts(item, texts));
}
