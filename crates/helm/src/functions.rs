//! The functions that Helm adds to Sprig's, or replaces.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use cuechart_data::{Code, Diagnostic, Node, Str, Value as Data, json, toml, yaml};
use cuechart_template::{Dict, Engine, Error, Function, Library, Numbers, Value, function, types};

/// Every function that a chart can call.
pub fn library() -> &'static Library {
    static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
        let mut library = Library::sprig();
        library.add(FUNCTIONS);
        library
    });
    &LIBRARY
}

/// Answers `lookup`.
pub trait Lookup: Send + Sync + std::fmt::Debug {
    /// The object, or with an empty `name` the list; `None` if there is none.
    fn get(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Node>, Diagnostic>;
}

/// What a rendering depended on, besides its values and its release.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observations {
    /// Whether it used randomness, keys, the clock or `lookup`.
    pub used_volatile: bool,
    /// Whether it read the cluster's version.
    pub read_kube_version: bool,
    /// The APIs whose presence it asked about.
    pub asked_apis: BTreeSet<Str>,
    /// The arguments of each `lookup`: API version, kind, namespace and name.
    pub lookups: BTreeSet<[Str; 4]>,
}

impl Observations {
    /// Adds what another part of the same rendering depended on.
    pub fn add(&mut self, other: Observations) {
        self.used_volatile |= other.used_volatile;
        self.read_kube_version |= other.read_kube_version;
        self.asked_apis.extend(other.asked_apis);
        self.lookups.extend(other.lookups);
    }
}

/// The engine's extension.
pub(crate) struct Session {
    pub lookup: Option<Arc<dyn Lookup>>,
    pub seen: RefCell<Observations>,
}

fn session(engine: &Engine) -> Option<&Session> {
    engine.extension.as_ref()?.downcast_ref()
}

pub(crate) fn observe(engine: &Engine, note: impl FnOnce(&mut Observations)) {
    if let Some(session) = session(engine) {
        note(&mut session.seen.borrow_mut());
    }
}

const FUNCTIONS: &[Function] = &[
    function("include", "sa", |engine, a| {
        let mut out = String::new();
        engine.run_named(a[0].text(), &a[1], &mut out)?;
        Ok(out.into())
    }),
    function("tpl", "sa", |engine, a| {
        let mut out = String::new();
        engine.run_text(a[0].text(), &a[1], &mut out)?;
        Ok(without_no_value(out).into())
    }),
    function("required", "sa", |_, a| match &a[1] {
        Value::Missing | Value::Nil => Err(Error::refusal(a[0].text())),
        Value::String(text) if text.is_empty() => Err(Error::refusal(a[0].text())),
        value => Ok(value.clone()),
    }),
    function("lookup", "ssss", |engine, a| {
        let query = [0, 1, 2, 3].map(|at| Str::from(a[at].text()));
        observe(engine, |seen| _ = seen.lookups.insert(query.clone()));
        let found = match session(engine).and_then(|session| session.lookup.as_ref()) {
            Some(cluster) => cluster.get(&query[0], &query[1], &query[2], &query[3])?,
            None => None,
        };
        Ok(found.map_or_else(|| Dict::new().into(), |node| Value::from_node(&node, &Numbers::Int64)))
    })
    .volatile(),
    function("toYaml mustToYaml", "a", |_, a| Ok(trimmed(&yaml::to_helm_string(&a[0].to_node()?.value)))),
    function("toYamlPretty", "a", |_, a| Ok(trimmed(&yaml::to_pretty_string(&a[0].to_typed_node()?.value)))),
    function("toToml", "a", |_, a| Ok(to_toml(&a[0].to_typed_node()?).map_or_else(Value::from, Value::from))),
    function("mustToToml", "a", |_, a| to_toml(&a[0].to_typed_node()?).map(Value::from).map_err(Error::new)),
    function("fromYaml", "s", |_, a| Ok(map_or_error(read_yaml(&a[0], types::DICT.name)?))).costing(40),
    function("fromYamlArray", "s", |_, a| Ok(list_or_error(read_yaml(&a[0], types::LIST.name)?))).costing(40),
    function("fromJson", "s", |_, a| Ok(map_or_error(read_json(&a[0], types::DICT.name)?))).costing(15),
    function("fromJsonArray", "s", |_, a| Ok(list_or_error(read_json(&a[0], types::LIST.name)?))).costing(15),
    function("fromToml", "s", |_, a| Ok(map_or_error(read_toml(&a[0])?))).costing(40),
];

/// Go prints a missing value as this, and Helm takes it out of the finished text, wherever it came from.
pub const NO_VALUE: &str = "<no value>";

pub(crate) fn without_no_value(text: String) -> String {
    match memchr::memmem::find(text.as_bytes(), NO_VALUE.as_bytes()) {
        Some(_) => text.replace(NO_VALUE, ""),
        None => text,
    }
}

fn trimmed(text: &str) -> Value {
    text.strip_suffix('\n').unwrap_or(text).into()
}

fn to_toml(node: &Node) -> Result<String, &'static str> {
    toml::write(&(&node.value).into(), toml::Layout::Helm)
        .map_err(|_| "toml: cannot encode array with nil element")
}

/// The readers give their complaint as data, in Go's words, since charts print and test it. Only passing a
/// limit is an error.
type Read = Result<Value, String>;

fn read_yaml(text: &Value, go_type: &str) -> Result<Read, Diagnostic> {
    Ok(match yaml::parse_text(text.text()) {
        Ok(node) => of_type(node, go_type)
            .map_err(|error| format!("error unmarshaling JSON: while decoding JSON: {error}")),
        Err(error) if error.code == Code::Limit => return Err(error),
        Err(error) => Err(format!("error converting YAML to JSON: yaml: {error}")),
    })
}

fn read_json(text: &Value, go_type: &str) -> Result<Read, Diagnostic> {
    Ok(match text.text().trim() {
        "" => Err("unexpected end of JSON input".into()),
        "null" if go_type == types::LIST.name => Ok(Value::typed_list(&types::NIL_LIST, [])),
        "null" => Ok(Dict::new().with_type(&types::NIL_DICT).into()),
        text => match json::parse(text) {
            Ok(node) => of_type(node, go_type),
            Err(error) if error.code == Code::Limit => return Err(error),
            Err(error) => Err(error.to_string()),
        },
    })
}

fn read_toml(text: &Value) -> Result<Read, Diagnostic> {
    match toml::parse(text.text()) {
        Ok(node) => Ok(Ok(Value::from_node(&node, &Numbers::Int64))),
        Err(toml::Error::Syntax { message, .. }) => Ok(Err(format!("toml: {message}"))),
        Err(toml::Error::Limit(error)) => Err(error),
    }
}

fn of_type(mut node: Node, go_type: &str) -> Read {
    crate::values::round_large_integers(&mut node);
    let value = Value::from_node(&node, &Numbers::Float);
    let found = match node.value {
        Data::Null => return Ok(value),
        _ if value.type_name() == go_type => return Ok(value),
        Data::Bool(_) => "bool",
        Data::Int(_) | Data::Float(_) => "number",
        Data::String(_) => "string",
        Data::List(_) => "array",
        Data::Map(_) => "object",
    };
    Err(format!("json: cannot unmarshal {found} into Go value of type {go_type}"))
}

fn map_or_error(read: Read) -> Value {
    match read {
        Ok(Value::Nil) => Dict::new().into(),
        Ok(value) => value,
        Err(complaint) => Dict::from_iter([("Error", complaint)]).into(),
    }
}

fn list_or_error(read: Read) -> Value {
    match read {
        Ok(Value::Nil) => Value::list([]),
        Ok(value) => value,
        Err(complaint) => Value::list([complaint.into()]),
    }
}
