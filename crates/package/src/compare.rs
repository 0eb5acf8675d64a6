//! Whether two objects are the same to Kubernetes.

use std::collections::BTreeSet;

use base64::Engine;
use cuechart_data::{Node, Path, Step, Value, regex, yaml};
use cuechart_helm::Document;

/// The differences that a chart and its package may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Allowance {
    /// A digest in an annotation.
    Digest,
    /// The layout of YAML or JSON in a ConfigMap or a Secret.
    Layout,
    /// `1000000` for `1e+06`.
    Exponent,
}

impl std::fmt::Display for Allowance {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Allowance::Digest => "a checksum annotation has another digest, so its pods restart once",
            Allowance::Layout => "YAML or JSON inside a string is the same data in another layout",
            Allowance::Exponent => "a large number is printed in full, where Helm prints an exponent",
        })
    }
}

/// The first difference between two lists of objects. It names a place and never a
/// value, which may be secret.
pub fn objects(wanted: &[Node], found: &[Node], allowed: &mut BTreeSet<Allowance>) -> Option<String> {
    let found: Vec<Node> = found.iter().flat_map(Document::objects_of).cloned().collect();
    if wanted.len() != found.len() {
        return Some(format!("it gave {} objects for {}", found.len(), wanted.len()));
    }
    wanted.iter().zip(&found).find_map(|(wanted, found)| {
        let mut comparison = Comparison {
            kind: wanted.str_in(&["kind"]).unwrap_or("object"),
            path: Vec::new(),
            allowed: Some(allowed),
            is_part: false,
        };
        (!comparison.is_same(wanted, found))
            .then(|| format!("{} of a {} differed", Path(comparison.path), comparison.kind))
    })
}

/// Whether two parts of an object of this `kind` are the same, but for null fields and the allowances. Where in the
/// object they stand is not known, so a digest may differ anywhere, and any text of a ConfigMap or a Secret is data.
pub fn is_same_part(kind: &str, wanted: &Node, found: &Node) -> bool {
    let mut allowed = BTreeSet::new();
    let [wanted, found] = [wanted, found].map(without_checksums);
    Comparison { kind, path: Vec::new(), allowed: Some(&mut allowed), is_part: true }.is_same(&wanted, &found)
}

/// The data with each SHA-256 digest blanked, except those that name an image.
fn without_checksums(node: &Node) -> Node {
    let blanked = |text: &str| {
        let digest = regex::compile(r"(^|[^:0-9a-f])[0-9a-f]{64}\b").ok()?;
        Some(Node::from(&*digest.replace_all(text, "${1}checksum")))
    };
    let mut node = node.as_str().and_then(blanked).unwrap_or_else(|| node.clone());
    node.as_list_mut().into_iter().flatten().for_each(|item| *item = without_checksums(item));
    let fields = node.as_map_mut().into_iter().flat_map(|map| map.iter_mut());
    fields.for_each(|(_, field)| *field = without_checksums(field));
    node
}

struct Comparison<'a> {
    /// Whether the comparison has started somewhere inside the object.
    is_part: bool,
    kind: &'a str,
    /// Where the comparison stands; after a difference, where that is.
    path: Vec<Step>,
    allowed: Option<&'a mut BTreeSet<Allowance>>,
}

impl Comparison<'_> {
    fn is_same(&mut self, wanted: &Value, found: &Value) -> bool {
        match (wanted, found) {
            (Value::Map(first), Value::Map(second)) => {
                first.keys().chain(second.keys().filter(|key| !first.contains_key(key))).all(|key| {
                    // Only Kubernetes takes null for absent; whatever reads an embedded file may not.
                    if self.allowed.is_none() && first.contains_key(key) != second.contains_key(key) {
                        return false;
                    }
                    let [wanted, found] =
                        [first, second].map(|map| map.get(key).map_or(&Value::Null, |node| &node.value));
                    self.is_same_at(Step::Key(key.clone()), wanted, found)
                })
            }
            (Value::List(first), Value::List(second)) => {
                first.len() == second.len()
                    && first
                        .iter()
                        .zip(second.iter())
                        .enumerate()
                        .all(|(index, (a, b))| self.is_same_at(Step::Index(index), a, b))
            }
            (Value::String(first), Value::String(second)) if first != second && self.allowed.is_some() => {
                let allowance = self.allowance(first, second);
                self.allowed.iter_mut().for_each(|allowed| allowed.extend(allowance));
                allowance.is_some()
            }
            _ => wanted == found,
        }
    }

    fn is_same_at(&mut self, step: Step, wanted: &Value, found: &Value) -> bool {
        self.path.push(step);
        self.is_same(wanted, found) && self.path.pop().is_some()
    }

    fn allowance(&self, wanted: &str, found: &str) -> Option<Allowance> {
        let key = |position: Option<usize>| match self.path.get(position?)? {
            Step::Key(key) => Some(key.as_str()),
            Step::Index(_) => None,
        };
        let parent = key(self.path.len().checked_sub(2));
        let digest = regex::compile("[0-9a-f]{32,64}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").ok()?;
        if parent == Some("annotations")
            && wanted.len() == found.len()
            && digest.replace_all(wanted, "") == digest.replace_all(found, "")
        {
            return Some(Allowance::Digest);
        }
        let in_full = |number: &regex::Captures<'_>| {
            number[0].parse::<f64>().map_or_else(|_| number[0].to_owned(), |number| number.to_string())
        };
        if regex::compile(r"\d(\.\d+)?e\+\d\d").ok()?.replace_all(wanted, in_full) == found {
            return Some(Allowance::Exponent);
        }
        let is_payload = matches!(self.kind, "ConfigMap" | "Secret")
            && (self.is_part || self.path.len() == 2 && matches!(parent, Some("data" | "stringData")));
        let is_encoded = self.kind == "Secret" && parent == Some("data");
        let (wanted, found) =
            (embedded(wanted, is_encoded).filter(|_| is_payload)?, embedded(found, is_encoded)?);
        Comparison { kind: "", path: Vec::new(), allowed: None, is_part: false }
            .is_same(&wanted, &found)
            .then_some(Allowance::Layout)
    }
}

/// The documents in a string, if they are all maps or lists. Nearly any text is a YAML scalar.
fn embedded(text: &str, is_encoded: bool) -> Option<Value> {
    let bytes =
        if is_encoded { base64::engine::general_purpose::STANDARD.decode(text).ok()? } else { text.into() };
    let documents = yaml::parse_all(&*cuechart_data::SourceMap::new().add_bytes("", bytes).ok()?).ok()?;
    let is_data = !documents.is_empty()
        && documents.iter().all(|document| document.as_map().is_some() || document.as_list().is_some());
    is_data.then(|| documents.into())
}
