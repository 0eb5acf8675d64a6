//! The schemas of one API server, as a file of `schemas/` holds them.
//!
//! Each line is a name, a tab and JSON, and the lines are sorted. A line is parsed when it is first
//! needed, so checking a few objects costs a few lines.

use rustc_hash::{FxBuildHasher, FxHashMap};
use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use cuechart_data::{Code, Diagnostic, Map, Node, SourceFile, Span, Str, json, parallel, yaml};

use crate::Schema;

/// The minor versions of Kubernetes 1 that are built in, oldest first.
const BUILT_IN: [(u32, &str); 7] = [
    (31, include_str!("../schemas/1.31.tsv")),
    (32, include_str!("../schemas/1.32.tsv")),
    (33, include_str!("../schemas/1.33.tsv")),
    (34, include_str!("../schemas/1.34.tsv")),
    (35, include_str!("../schemas/1.35.tsv")),
    (36, include_str!("../schemas/1.36.tsv")),
    (37, include_str!("../schemas/1.37.tsv")),
];

/// The newest of them that was dumped from a real server. The later ones are derived from it.
pub const NEWEST_DUMPED: u32 = 34;

/// The first line of a saved file, up to the minor version.
const HEADING: &str = "# cuechart schemas, format 1, of Kubernetes 1.";

/// From this minor version on, the name of a Service may start with a digit.
pub(crate) const RELAXED_SERVICE_NAMES: u32 = 36;

const CONSTRAINTS: &str = include_str!("../schemas/constraints.yaml");

/// Definitions by name, and kinds by `apiVersion kind`.
#[derive(Debug)]
pub struct Api {
    text: Cow<'static, str>,
    lines: Vec<Line>,
    /// The position of each line, by the hash of its name.
    index: FxHashMap<u64, usize>,
    /// The minor version of Kubernetes that it describes.
    pub minor: u32,
}

#[derive(Debug)]
struct Line {
    name: Range<usize>,
    end: usize,
    schema: OnceLock<Box<Schema>>,
}

impl Api {
    /// The built-in version nearest to Kubernetes 1.`minor`.
    pub fn nearest(minor: u32) -> Arc<Api> {
        static LOADED: [OnceLock<Arc<Api>>; BUILT_IN.len()] = [const { OnceLock::new() }; BUILT_IN.len()];
        let at = BUILT_IN.iter().position(|&(own, _)| own >= minor).unwrap_or(BUILT_IN.len() - 1);
        LOADED[at].get_or_init(|| Arc::new(Api::new(BUILT_IN[at].1, BUILT_IN[at].0))).clone()
    }

    /// Indexes what [`crate::openapi::condense`] wrote.
    pub fn new(text: impl Into<Cow<'static, str>>, minor: u32) -> Api {
        let text = text.into();
        let mut start = 0;
        let lines = memchr::memchr_iter(b'\n', text.as_bytes()).filter_map(|end| {
            let start = std::mem::replace(&mut start, end + 1);
            let tab = memchr::memchr(b'\t', &text.as_bytes()[start..end])?;
            Some(Line { name: start..start + tab, end, schema: OnceLock::new() })
        });
        let lines: Vec<Line> = lines.collect();
        let index =
            lines.iter().map(|line| FxBuildHasher.hash_one(&text[line.name.clone()])).zip(0..).collect();
        Api { lines, index, text, minor }
    }

    /// The text of a file that [`Api::read`] reads.
    pub fn to_text(&self) -> String {
        format!("{HEADING}{}\n{}", self.minor, self.text)
    }

    /// Reads a saved file.
    pub fn read(file: &SourceFile) -> Result<Api, Diagnostic> {
        let invalid = |at: usize| {
            Diagnostic::error(Code::InvalidSchemas, "this is not what `cuechart save-schemas` writes")
                .at(Span::new(file.id, at, at))
        };
        let mut lines = file.text.split_inclusive('\n');
        let heading = lines.next().unwrap_or_default();
        let minor = heading.trim_end().strip_prefix(HEADING).and_then(|minor| minor.parse().ok());
        let (minor, mut text, mut at) = (minor.ok_or_else(|| invalid(0))?, String::new(), heading.len());
        for line in lines {
            line.split_once('\t').and_then(|(_, data)| json::parse(data).ok()).ok_or_else(|| invalid(at))?;
            text.extend([line.trim_end(), "\n"]);
            at += line.len();
        }
        if text.is_empty() { Err(invalid(0)) } else { Ok(Api::new(text, minor)) }
    }

    /// A definition as the JSON Schema that is published for it: types and required keys, and null anywhere. It refers
    /// to others by their names after `prefix`.
    pub fn json_schema(&self, name: &str, prefix: &str) -> Option<Node> {
        fn plain(schema: &Node, prefix: &str) -> Node {
            let keyword = |(key, value): (&Str, &Node)| {
                let value = match (key.as_str(), value.as_str()) {
                    ("$ref", Some(name)) => format!("{prefix}{name}").into(),
                    ("type", Some("quantity")) => {
                        Vec::from(["string", "number", "null"].map(Node::from)).into()
                    }
                    ("type", _) => vec![value.clone(), "null".into()].into(),
                    ("required", _) => value.clone(),
                    ("items" | "additionalProperties", _) => plain(value, prefix),
                    ("properties", _) => Map::from_iter(
                        value.as_map()?.iter().map(|(name, field)| (name.clone(), plain(field, prefix))),
                    )
                    .into(),
                    _ => return None,
                };
                Some((key.clone(), value))
            };
            Map::from_iter(schema.as_map().into_iter().flat_map(Map::iter).filter_map(keyword)).into()
        }
        Some(plain(&self.node(self.line(name)?), prefix))
    }

    fn name(&self, line: &Line) -> &str {
        &self.text[line.name.clone()]
    }

    fn line(&self, name: &str) -> Option<&Line> {
        let line = &self.lines[*self.index.get(&FxBuildHasher.hash_one(name))?];
        std::iter::once(line).chain(&self.lines).find(|line| self.name(line) == name)
    }

    fn node(&self, line: &Line) -> Node {
        json::parse_trusted(&self.text[line.name.end + 1..line.end]).unwrap_or_default()
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Schema> {
        let line = self.line(name)?;
        Some(line.schema.get_or_init(|| {
            let mut schema = Schema { name: Some(name.into()), ..Schema::from_node(&self.node(line)) };
            schema.constrain(&constraints(name));
            if self.minor >= RELAXED_SERVICE_NAMES && name.ends_with(".IngressServiceBackend") {
                let name = schema.fields.iter_mut().find(|field| field.name == "name");
                name.into_iter().for_each(|name| name.schema.format = Some("dns-label".into()));
            }
            Box::new(schema)
        }))
    }

    /// Has an idle core read the built-in definitions that most releases need, ahead of their use.
    pub fn prepare(minor: u32) {
        parallel::ahead(move || {
            let api = Api::nearest(minor);
            for name in usual_names() {
                api.get(&name);
                parallel::give_way();
            }
        });
    }

    pub(crate) fn is_namespaced(&self, api_version: &str, kind: &str) -> Option<bool> {
        self.node(self.line(&format!("{api_version} {kind}"))?).get("namespaced")?.as_bool()
    }

    /// The API version and name of every kind.
    pub fn kinds(&self) -> impl Iterator<Item = (&str, &str)> {
        self.lines.iter().filter_map(|line| self.name(line).split_once(' '))
    }

    /// The name of every definition.
    pub fn definitions(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(|line| self.name(line)).filter(|name| !name.contains(' '))
    }
}

pub(crate) fn is_built_in(name: &str) -> bool {
    name.starts_with("io.k8s.api") || name.starts_with("io.k8s.kube-")
}

/// The definitions that most releases need, those needed soonest first.
fn usual_names() -> impl Iterator<Item = String> {
    const USUAL: &str = "meta.v1: ObjectMeta LabelSelector
        core.v1: PodSpec Container PodTemplateSpec Service ServiceSpec ServicePort ServiceAccount ContainerPort
        apps.v1: Deployment DeploymentSpec
        core.v1: EnvVar Probe HTTPGetAction ResourceRequirements SecurityContext PodSecurityContext Capabilities
        core.v1: Volume VolumeMount ConfigMap Secret EnvVarSource ObjectFieldSelector ConfigMapVolumeSource
        rbac.v1: ClusterRole ClusterRoleBinding PolicyRule RoleRef Subject Role RoleBinding
        core.v1: SeccompProfile EmptyDirVolumeSource SecretVolumeSource SecretKeySelector Affinity
        apps.v1: StatefulSet StatefulSetSpec DeploymentStrategy";
    USUAL.lines().filter_map(|line| line.trim().split_once(": ")).flat_map(|(group, names)| {
        let prefix = if group == "meta.v1" { "io.k8s.apimachinery.pkg.apis" } else { "io.k8s.api" };
        names.split(' ').map(move |name| [prefix, group, name].join("."))
    })
}

/// The last three parts of a built-in definition's name, such as `core.v1.Container`.
pub(crate) fn tail(name: &str) -> &str {
    match memchr::memrchr_iter(b'.', name.as_bytes()).nth(2) {
        Some(at) if is_built_in(name) => &name[at + 1..],
        _ => name,
    }
}

/// Parses only the block of the file that is about one definition.
fn constraints(name: &str) -> Node {
    let heading = format!("\n{}:\n", tail(name));
    let Some(at) = memchr::memmem::find(CONSTRAINTS.as_bytes(), heading.as_bytes()) else {
        return Node::default();
    };
    let rest = &CONSTRAINTS[at + heading.len()..];
    let length = rest.split_inclusive('\n').take_while(|line| line.starts_with(' ')).map(str::len).sum();
    yaml::parse_text(&rest[..length]).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_definition_exists() {
        let api = Api::nearest(34);
        assert_eq!(usual_names().filter(|name| api.get(name).is_none()).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn every_constraint_is_about_a_real_field_and_a_known_format() {
        let api = Api::nearest(34);
        for (name, expected) in yaml::parse_text(CONSTRAINTS).unwrap().as_map().unwrap().iter() {
            let full_name =
                api.definitions().find(|full| tail(full) == name).unwrap_or_else(|| panic!("{name}"));
            assert_eq!(&constraints(full_name), expected, "{name}");
            let schema = api.get(full_name).unwrap();
            for (field, limits) in expected.as_map().unwrap().iter() {
                let alternatives =
                    limits.as_list().unwrap_or_default().iter().filter_map(|name| name.as_str());
                for field in alternatives.chain((!field.starts_with('$')).then_some(field.as_str())) {
                    assert!(schema.field(field).is_some(), "{name}.{field}");
                }
                for format in ["format", "keys"].iter().filter_map(|key| limits.str_in(&[key])) {
                    assert!(crate::formats::problem(format, "\0 %").is_some(), "{name}.{field}: {format}");
                }
            }
        }
    }
}
