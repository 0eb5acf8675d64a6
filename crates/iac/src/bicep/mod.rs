//! A release's objects for Bicep's Kubernetes extension.

mod extension;

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cuechart_bundle::decoded;
use cuechart_data::{Map, Node, Value, json};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::holes::word;
use crate::names::{Unique, identifier};
use crate::{Hole, Holes, Written};
pub use extension::write_release;

const CONFIG: &str = "{\n  \"experimentalFeaturesEnabled\": {\n    \"extensibility\": true\n  }\n}\n";
/// The only fields that the extension's types allow in `metadata`.
const TYPED_METADATA: [&str; 4] = ["name", "namespace", "labels", "annotations"];
/// A sensitive text that is shorter turns up by chance, so it counts only as a whole string.
const SHORTEST_TELLING: usize = 4;
/// What `urlquery` escapes.
const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// What to write.
#[derive(Debug)]
pub struct Deployment<'a> {
    /// The release's name.
    pub name: &'a str,
    /// Its namespace.
    pub namespace: &'a str,
    /// Its objects. Each stage waits for the one before.
    pub stages: Vec<Vec<&'a Node>>,
    /// Texts that become parameters wherever they are.
    pub sensitive: &'a [String],
    /// Whether the other data of Secrets is written, rather than made parameters.
    pub includes_secrets: bool,
}

/// `main.bicep` and `bicepconfig.json`, and the parameters that must be given besides `kubeConfig`.
pub fn write(deployment: &Deployment<'_>) -> (Written, Vec<Hole>) {
    let spellings: Vec<_> = deployment.sensitive.iter().flat_map(|text| spellings(text)).collect();
    let mut writer = Writer::new(deployment, &spellings);
    let (mut body, mut earlier) = (String::new(), Vec::new());
    for stage in deployment.stages.iter().filter(|stage| !stage.is_empty()) {
        let symbols = stage.iter().map(|object| writer.resource(object, &earlier, &mut body)).collect();
        earlier = symbols;
    }
    let mut text = format!(
        "// The objects of the release {}. Deploying them makes no Helm record and runs no hooks,\n\
         // and an object that leaves this file stays in the cluster.\n\n\
         @description('The kubeconfig of the cluster, in base64')\n@secure()\nparam kubeConfig string\n",
        deployment.name
    );
    text += &writer.parameters();
    text += &format!(
        "\nextension kubernetes with {{\n  namespace: '{}'\n  kubeConfig: kubeConfig\n}} as k8s\n{body}",
        escaped(deployment.namespace)
    );
    (
        Written {
            files: vec![("main.bicep".into(), text), ("bicepconfig.json".into(), CONFIG.into())],
            warnings: Vec::new(),
        },
        writer.holes.0,
    )
}

struct Writer<'a> {
    deployment: &'a Deployment<'a>,
    spellings: &'a [(String, &'static str)],
    holes: Holes,
    names: Unique,
    /// The sensitive texts that have a parameter, with its number.
    found: Vec<(&'a str, usize)>,
}

impl<'a> Writer<'a> {
    fn new(deployment: &'a Deployment<'a>, spellings: &'a [(String, &'static str)]) -> Writer<'a> {
        let names = Unique::reserving(&["kubeConfig", "k8s", "release"]);
        Writer { deployment, spellings, holes: Holes::default(), names, found: Vec::new() }
    }

    fn parameters(&self) -> String {
        let declare = |hole: &Hole| {
            format!("\n@description('{}')\n@secure()\nparam {} string\n", escaped(&hole.note), hole.name)
        };
        self.holes.0.iter().map(declare).collect()
    }

    /// Appends an object to `out`, and gives its symbolic name.
    fn resource(&mut self, object: &Node, earlier: &[String], out: &mut String) -> String {
        let [api_version, kind, name] = [&["apiVersion"][..], &["kind"], &["metadata", "name"]]
            .map(|path| object.str_in(path).unwrap_or(""));
        let (group, version) = api_version.split_once('/').unwrap_or(("core", api_version));
        let symbol = self.names.take(&identifier(&format!("{} {name}", kind.to_lowercase())), "_");
        let mut fields = Vec::new();
        for (key, value) in
            object.as_map().into_iter().flat_map(Map::iter).filter(|(_, value)| !value.is_null())
        {
            let place = format!("{kind}/{name}");
            let spelt = match (key.as_str(), value.as_map()) {
                ("apiVersion" | "kind" | "status", _) => continue,
                ("data" | "stringData", Some(entries)) if (group, kind) == ("core", "Secret") => {
                    self.secret_data(name, entries, key == "data")
                }
                ("metadata", Some(entries)) => {
                    let present: Map = entries
                        .iter()
                        .filter(|(_, value)| !value.is_null())
                        .map(|(key, value)| (key.clone(), value.clone()))
                        .collect();
                    let is_typed = present.keys().all(|key| TYPED_METADATA.contains(&key.as_str()));
                    let spelt = self.value(&present.into(), 1, &place);
                    if is_typed { spelt } else { format!("any({spelt})") }
                }
                // The extension's types are those of an old Kubernetes, and refuse what servers accept.
                (_, map) if map.is_some() || value.as_list().is_some() => {
                    format!("any({})", self.value(value, 1, &place))
                }
                _ => self.value(value, 1, &place),
            };
            fields.push(format!("{}: {spelt}", self.key(key, &place)));
        }
        fields.extend((!earlier.is_empty()).then(|| format!("dependsOn: {}", lines("[]", earlier, 1))));
        *out += &format!(
            "\nresource {symbol} '{}' = {}\n",
            escaped(&format!("{group}/{kind}@{version}")),
            lines("{}", &fields, 0)
        );
        symbol
    }

    fn secret_data(&mut self, secret: &str, entries: &Map, is_encoded: bool) -> String {
        let mut fields = Vec::new();
        for (key, value) in entries.iter().filter(|(_, value)| !value.is_null()) {
            let (text, place) = (value.as_str().unwrap_or(""), format!("Secret/{secret}"));
            let plain = if is_encoded { decoded(text) } else { Some(text.to_owned()) };
            let is_sensitive = plain.as_ref().is_some_and(|plain| self.deployment.sensitive.contains(plain));
            let spelt = if self.deployment.includes_secrets || text.is_empty() || is_sensitive {
                self.value(value, 2, &place)
            } else {
                let note = format!(
                    "The key {key} of the Secret {secret}{}",
                    if plain.is_none() { ", in base64" } else { "" }
                );
                let number = self.parameter(&format!("secret {secret} {key}"), note);
                let name = &self.holes.0[number].name;
                if is_encoded && plain.is_some() { format!("base64({name})") } else { name.clone() }
            };
            fields.push(format!("{}: {spelt}", self.key(key, &place)));
        }
        lines("{}", &fields, 1)
    }

    fn is_sensitive(&self, text: &str) -> bool {
        self.spellings.iter().any(|(secret, _)| holds(text, secret))
    }

    fn parameter(&mut self, name: &str, note: String) -> usize {
        self.holes.add(Hole {
            name: self.names.take(&identifier(name), "_"),
            is_secret: true,
            note,
            ..Hole::default()
        });
        self.holes.0.len() - 1
    }

    fn value(&mut self, node: &Node, depth: usize, place: &str) -> String {
        match &node.value {
            Value::String(text) => match decoded(text).filter(|plain| self.is_sensitive(plain)) {
                Some(plain) => format!("base64({})", self.text(&plain, place)),
                None => self.text(text, place),
            },
            Value::Int(number) if self.deployment.sensitive.contains(&number.to_string()) => {
                format!("int({})", self.text(&number.to_string(), place))
            }
            // Bicep has no literal for a number with a fraction.
            Value::Float(_) => node
                .as_i64()
                .map_or_else(|| format!("json('{}')", json::to_string(node)), |whole| whole.to_string()),
            Value::List(items) => lines(
                "[]",
                &items.iter().map(|item| self.value(item, depth + 1, place)).collect::<Vec<_>>(),
                depth,
            ),
            Value::Map(map) => {
                let entries = map.iter().map(|(key, item)| {
                    format!("{}: {}", self.key(key, place), self.value(item, depth + 1, place))
                });
                lines("{}", &entries.collect::<Vec<_>>(), depth)
            }
            scalar => json::to_string(scalar),
        }
    }

    fn key(&mut self, key: &str, place: &str) -> String {
        let is_word = key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let is_sensitive = self.is_sensitive(key);
        if is_word && !is_sensitive && !["true", "false", "null", "for", "if"].contains(&key) {
            key.into()
        } else {
            self.quoted(key, place)
        }
    }

    fn text(&mut self, text: &str, place: &str) -> String {
        let quoted = self.quoted(text, place);
        let whole = self.found.iter().find(|(secret, _)| *secret == text);
        whole.map_or(quoted, |(_, number)| self.holes.0[*number].name.clone())
    }

    fn quoted(&mut self, text: &str, place: &str) -> String {
        let mut secrets = Vec::from_iter(self.spellings.iter().filter(|(secret, _)| holds(text, secret)));
        // The longest go first, since one may be part of another.
        secrets.sort_by_key(|(secret, _)| std::cmp::Reverse(secret.len()));
        let mut marked = text.to_owned();
        for (secret, form) in secrets {
            let secret = secret.as_str();
            let known = self.found.iter().find(|(known, _)| *known == secret).map(|(_, number)| *number);
            let number = known.unwrap_or_else(|| {
                self.parameter(
                    "sensitive",
                    format!("The sensitive value that {place} is the first to use{form}"),
                )
            });
            self.found.push((secret, number));
            marked = self.holes.spell(&marked, |plain| plain.replace(secret, &word(number)), word);
        }
        format!(
            "'{}'",
            self.holes.spell(&marked, escaped, |number| format!("${{{}}}", self.holes.0[number].name))
        )
    }
}

/// The ways in which templates put a text inside a longer one, each with what to say of it.
fn spellings(text: &str) -> Vec<(String, &'static str)> {
    let unquoted = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
    let mut all = vec![
        (text.to_owned(), ""),
        (BASE64_STANDARD.encode(text), ", in base64"),
        (unquoted(json::to_string(&text.into())), ", escaped as in JSON"),
        (unquoted(json::to_go_string(&text.into())), ", escaped as by toJson"),
        (text.replace('\'', "''"), ", with its single quotes doubled"),
        (utf8_percent_encode(text, IN_QUERY).to_string().replace("%20", "+"), ", escaped as in a URL"),
    ];
    let mut seen = BTreeSet::new();
    all.retain(|(spelling, form)| {
        (form.is_empty() || text.len() >= SHORTEST_TELLING) && seen.insert(spelling.clone())
    });
    all
}

fn holds(text: &str, secret: &str) -> bool {
    if secret.len() < SHORTEST_TELLING { !text.is_empty() && text == secret } else { text.contains(secret) }
}

/// Members between a pair of brackets, one on each line.
fn lines(brackets: &str, members: &[String], depth: usize) -> String {
    let ((open, close), indent) = (brackets.split_at(1), "  ".repeat(depth));
    let inside: String = members.iter().map(|member| format!("\n{indent}  {member}")).collect();
    if members.is_empty() { brackets.into() } else { format!("{open}{inside}\n{indent}{close}") }
}

fn escaped(text: &str) -> String {
    let spell = |c: char| match c {
        '\\' | '\'' => format!("\\{c}"),
        '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}') => {
            c.escape_unicode().to_string()
        }
        _ => c.into(),
    };
    text.chars().map(spell).collect::<String>().replace("${", "\\${")
}
