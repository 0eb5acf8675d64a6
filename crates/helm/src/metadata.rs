//! `Chart.yaml`.

use std::collections::HashMap;

use cuechart_data::semver::Version;
use cuechart_data::{Code, Diagnostic, Entry, Map, Node, Span, Str, Value, yaml};

/// What a chart says about itself.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    /// Its name.
    pub name: Str,
    /// Its version.
    pub version: Str,
    /// The version of what it installs; may be empty.
    pub app_version: Str,
    /// A constraint on the cluster's version; may be empty.
    pub kube_version: Str,
    /// Whether it only holds helpers.
    pub is_library: bool,
    /// The charts that it needs.
    pub dependencies: Vec<Dependency>,
    /// All the fields that Helm knows, with numbers turned into text where Helm wants text.
    pub fields: Node,
}

/// One entry of `dependencies`.
#[derive(Clone, Debug, Default)]
pub struct Dependency {
    /// The name of the chart.
    pub name: Str,
    /// The name to use it under; may be empty.
    pub alias: Str,
    /// A constraint on its version.
    pub version: Str,
    /// Where it is published.
    pub repository: Str,
    /// Paths into the values, of which the first that holds a boolean turns it on or off.
    pub conditions: Vec<Str>,
    /// Keys under `tags` that turn it on or off.
    pub tags: Vec<Str>,
    /// Its defaults that the parent takes over.
    pub imports: Vec<Import>,
    /// Where it was written.
    pub span: Span,
}

/// One entry of `import-values`.
#[derive(Clone, Debug)]
pub struct Import {
    /// The dotted path of a map in the dependency's defaults.
    pub child: Str,
    /// Where it goes in the parent's; `.` is the top.
    pub parent: Str,
}

impl Dependency {
    /// The key of its values in the parent's.
    pub fn key(&self) -> &Str {
        if self.alias.is_empty() { &self.name } else { &self.alias }
    }
}

fn invalid(message: impl Into<String>, span: Span) -> Diagnostic {
    Diagnostic::error(Code::InvalidChart, message).at(span)
}

/// Helm reads `appVersion: 1.10` as the text `1.1`.
fn scalar_text(node: &Node, what: &str) -> Result<Str, Diagnostic> {
    match &node.value {
        Value::Null => Ok(Str::new()),
        value => yaml::coerced_text(value)
            .ok_or_else(|| invalid(format!("`{what}` must be text, not a {}", node.kind_name()), node.span)),
    }
}

fn text(map: &Node, key: &str) -> Result<Str, Diagnostic> {
    map.get(key).map_or(Ok(Str::new()), |node| scalar_text(node, key).map(on_one_line))
}

fn on_one_line(text: Str) -> Str {
    let is_odd = |c: char| c != ' ' && (c.is_whitespace() || c.is_control());
    if !text.contains(is_odd) {
        return text;
    }
    text.chars()
        .filter_map(|c| if c.is_whitespace() { Some(' ') } else { (!is_odd(c)).then_some(c) })
        .collect()
}

fn list<'a>(map: &'a Node, key: &str) -> Result<&'a [Node], Diagnostic> {
    match map.get(key).filter(|node| !node.is_null()) {
        Some(node) => node.as_list().ok_or_else(|| invalid(format!("`{key}` must be a list"), node.span)),
        None => Ok(&[]),
    }
}

fn texts(map: &Node, key: &str) -> Result<Vec<Str>, Diagnostic> {
    list(map, key)?.iter().map(|item| scalar_text(item, key).map(on_one_line)).collect()
}

/// The fields among `keys` that hold text, with their origins.
fn text_fields(map: &Node, keys: &[&str]) -> Result<Map, Diagnostic> {
    let mut fields = Map::new();
    for &key in keys {
        let text = text(map, key)?;
        if let Some(node) = map.get(key).filter(|_| !text.is_empty()) {
            fields.insert(key, Node::new(text, node.span));
        }
    }
    Ok(fields)
}

/// Go matches the fields of `Chart.yaml` whatever their case, so `appversion` is `appVersion`. Of two
/// spellings, the one that sorts last wins.
pub(crate) fn with_known_spelling(node: &Node) -> Node {
    const MIXED_CASE: [&str; 3] = ["apiVersion", "appVersion", "kubeVersion"];
    let Some(map) = node.as_map() else { return node.clone() };
    let mut fields = Map::new();
    let mut winners: HashMap<Str, &Str> = HashMap::new();
    for entry in map.entries() {
        let known = MIXED_CASE.into_iter().find(|known| known.eq_ignore_ascii_case(&entry.key));
        let mut field =
            Entry { key: known.map_or_else(|| entry.key.to_lowercase(), Str::from), ..entry.clone() };
        if let ("dependencies" | "maintainers", Some(items)) = (field.key.as_str(), field.node.as_list_mut())
        {
            items.iter_mut().for_each(|item| *item = with_known_spelling(item));
        }
        if winners.get(&field.key).is_none_or(|&other| *other < entry.key) {
            winners.insert(field.key.clone(), &entry.key);
            fields.insert_entry(field);
        }
    }
    Node::new(fields, node.span)
}

impl Metadata {
    /// Reads and checks the contents of `Chart.yaml`.
    pub fn from_node(node: &Node) -> Result<Metadata, Diagnostic> {
        let span_of = |key: &str| node.get(key).unwrap_or(node).span;
        let (name, version, kind) = (text(node, "name")?, text(node, "version")?, text(node, "type")?);
        if matches!(name.as_str(), "" | "." | "..") || name.contains(['/', '\\']) {
            return Err(invalid("the chart needs a `name`, without slashes", span_of("name")));
        }
        if Version::parse(&version).is_none() {
            return Err(invalid("the chart needs a `version` such as 1.2.3", span_of("version")));
        }
        if !matches!(kind.as_str(), "" | "application" | "library") {
            return Err(invalid("`type` must be application or library", span_of("type")));
        }
        let mut dependencies: Vec<Dependency> = Vec::new();
        for entry in list(node, "dependencies")? {
            let dependency = dependency(entry)?;
            if dependencies.iter().any(|other| other.key() == dependency.key()) {
                return Err(invalid(
                    format!("two dependencies are called {:?}", dependency.key()),
                    entry.span,
                ));
            }
            dependencies.push(dependency);
        }
        Ok(Metadata {
            name,
            version,
            app_version: text(node, "appVersion")?,
            kube_version: text(node, "kubeVersion")?,
            is_library: kind == "library",
            dependencies,
            fields: Node::new(known_fields(node)?, node.span),
        })
    }
}

fn known_fields(node: &Node) -> Result<Map, Diagnostic> {
    let keys = [
        "apiVersion",
        "name",
        "version",
        "appVersion",
        "kubeVersion",
        "description",
        "type",
        "home",
        "icon",
        "condition",
        "tags",
    ];
    let mut fields = text_fields(node, &keys)?;
    fields.get_or_insert_with("apiVersion", || "v1".into());
    let nodes = |texts: Vec<Str>| texts.into_iter().map(Node::from).collect::<Vec<_>>();
    let maintainer = |entry| text_fields(entry, &["name", "email", "url"]).map(Node::from);
    let dependency = |entry: &Node| {
        let mut fields = text_fields(entry, &["name", "version", "repository", "condition", "alias"])?;
        for (key, items) in [
            ("tags", nodes(texts(entry, "tags")?)),
            ("import-values", list(entry, "import-values")?.to_vec()),
        ] {
            if !items.is_empty() {
                fields.insert(key, items);
            }
        }
        Ok(Node::from(fields))
    };
    let lists = [
        ("sources", nodes(texts(node, "sources")?)),
        ("keywords", nodes(texts(node, "keywords")?)),
        ("maintainers", list(node, "maintainers")?.iter().map(maintainer).collect::<Result<_, _>>()?),
        (
            "dependencies",
            list(node, "dependencies")?.iter().map(dependency).collect::<Result<_, Diagnostic>>()?,
        ),
    ];
    for (key, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
        fields.insert(key, items);
    }
    if let Some(annotations) = node.get("annotations").and_then(|node| node.as_map()) {
        let pairs = annotations.iter().map(|(key, value)| Ok((key.clone(), scalar_text(value, key)?)));
        fields.insert("annotations", pairs.collect::<Result<Map, Diagnostic>>()?);
    }
    if node.get("deprecated").and_then(|node| node.as_bool()) == Some(true) {
        fields.insert("deprecated", true);
    }
    Ok(fields)
}

fn dependency(entry: &Node) -> Result<Dependency, Diagnostic> {
    let (name, alias) = (text(entry, "name")?, text(entry, "alias")?);
    if name.is_empty() {
        return Err(invalid("a dependency needs a `name`", entry.span));
    }
    if !alias.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_') {
        return Err(invalid("an alias may hold only letters, digits, `-` and `_`", entry.span));
    }
    let import = |entry: &Node| match entry.as_str() {
        Some(name) => Ok(Import { child: format!("exports.{name}").into(), parent: ".".into() }),
        None => Ok(Import { child: text(entry, "child")?, parent: text(entry, "parent")? }),
    };
    Ok(Dependency {
        name,
        alias,
        version: text(entry, "version")?,
        repository: text(entry, "repository")?,
        conditions: text(entry, "condition")?
            .trim()
            .split(',')
            .filter(|path| !path.is_empty())
            .map(Str::from)
            .collect(),
        tags: texts(entry, "tags")?,
        imports: list(entry, "import-values")?.iter().map(import).collect::<Result<_, Diagnostic>>()?,
        span: entry.get("name").unwrap_or(entry).span,
    })
}
