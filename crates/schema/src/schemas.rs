//! The schemas that one run checks against.

use std::collections::BTreeMap;
use std::sync::Arc;

use cuechart_data::{Code, Node, Step, Str, nearest};

use crate::check::Checker;
use crate::{Api, Schema, Verdict};

const REMOVED: &str = include_str!("../schemas/removed.tsv");

pub(crate) const OBJECT_META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";

/// The built-in kinds of one version of Kubernetes, and any CRDs.
#[derive(Debug)]
pub struct Schemas {
    /// The built-in kinds.
    pub api: Arc<Api>,
    /// The minor version asked for, which decides what has been removed.
    minor: u32,
    crds: BTreeMap<(Str, Str), Crd>,
}

#[derive(Debug)]
struct Crd {
    is_namespaced: bool,
    /// The OpenAPI of each served version, read when first needed.
    versions: Vec<(Str, Node, std::sync::OnceLock<Schema>)>,
}

fn split(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

impl Schemas {
    /// For Kubernetes 1.`minor`, with the nearest built-in schemas.
    pub fn new(minor: u32) -> Schemas {
        Schemas { api: Api::nearest(minor), minor, crds: BTreeMap::new() }
    }

    /// With the schemas of a particular server.
    pub fn of(api: Arc<Api>) -> Schemas {
        Schemas { minor: api.minor, api, crds: BTreeMap::new() }
    }

    /// Learns a kind from its CustomResourceDefinition, and tells whether `object` is one.
    pub fn add_crd(&mut self, object: &Node) -> bool {
        let names = object.str_in(&["spec", "group"]).zip(object.str_in(&["spec", "names", "kind"]));
        let Some((group, kind)) =
            names.filter(|_| object.str_in(&["kind"]) == Some("CustomResourceDefinition"))
        else {
            return false;
        };
        let versions =
            object.get_in(&["spec", "versions"]).and_then(|node| node.as_list()).unwrap_or_default();
        let served = versions
            .iter()
            .filter(|version| version.get("served").and_then(|flag| flag.as_bool()) != Some(false));
        let versions = served.filter_map(|version| {
            let schema = version.get_in(&["schema", "openAPIV3Schema"]).cloned().unwrap_or_default();
            Some((version.str_in(&["name"])?.into(), schema, Default::default()))
        });
        let is_namespaced = object.str_in(&["spec", "scope"]) != Some("Cluster");
        self.crds.insert((group.into(), kind.into()), Crd { is_namespaced, versions: versions.collect() });
        true
    }

    fn crd(&self, api_version: &str, kind: &str) -> Option<&Crd> {
        self.crds.get(&(split(api_version).0.into(), kind.into()))
    }

    /// The schema of a kind.
    pub fn kind(&self, api_version: &str, kind: &str) -> Option<&Schema> {
        match self.crd(api_version, kind) {
            Some(crd) => {
                let (_, node, schema) =
                    crd.versions.iter().find(|version| version.0 == split(api_version).1)?;
                Some(schema.get_or_init(|| Schema { is_resource: true, ..Schema::from_node(node) }))
            }
            None => self.api.get(&format!("{api_version} {kind}")).map(|line| self.resolve(line)),
        }
    }

    /// Whether objects of a kind live in namespaces, if the kind is known.
    pub fn is_namespaced(&self, api_version: &str, kind: &str) -> Option<bool> {
        self.crd(api_version, kind)
            .map(|crd| crd.is_namespaced)
            .or_else(|| self.api.is_namespaced(api_version, kind))
    }

    /// The definition called `name`, such as `io.k8s.api.core.v1.Container`.
    pub fn definition(&self, name: &str) -> Option<&Schema> {
        self.api.get(name)
    }

    /// The definition that `schema` refers to, or else `schema` itself.
    pub fn resolve<'s>(&'s self, schema: &'s Schema) -> &'s Schema {
        let follow = |schema: &&'s Schema| self.api.get(schema.reference.as_deref()?);
        std::iter::successors(Some(schema), follow).take(4).last().unwrap_or(schema)
    }

    /// The schema one step inside `schema`, resolved; `None` if that is unknown or free-form.
    pub fn child<'s>(&'s self, schema: &'s Schema, step: &Step) -> Option<&'s Schema> {
        let schema = self.resolve(schema);
        let inner = match step {
            Step::Key(key) if key == "metadata" && schema.is_resource => self.api.get(OBJECT_META),
            Step::Key(_) if schema.kind == crate::Type::List => None,
            Step::Key(key) => schema.field(key).map(|field| &field.schema).or(schema.element.as_deref()),
            Step::Index(_) => schema.element.as_deref().filter(|_| schema.kind == crate::Type::List),
        };
        inner.map(|inner| self.resolve(inner))
    }

    /// The schema of the field at `path` in objects of a kind, resolved. Any index will do.
    pub fn field(&self, api_version: &str, kind: &str, path: &[Step]) -> Option<&Schema> {
        path.iter().try_fold(self.kind(api_version, kind)?, |schema, step| self.child(schema, step))
    }

    /// Everything for which a server-side apply of `object` would be refused, as far as is known.
    pub fn check(&self, object: &Node) -> Verdict {
        let mut checker = Checker::new(self, object);
        let [api_version, kind] = ["apiVersion", "kind"].map(|key| object.str_in(&[key]).unwrap_or(""));
        if api_version.is_empty() || kind.is_empty() {
            checker.report(&[], Code::MissingField, "an object needs an `apiVersion` and a `kind`");
            return Verdict { findings: checker.findings, ..Verdict::default() };
        }
        let removal = self.removal(api_version, kind);
        let schema =
            self.kind(api_version, kind).filter(|_| removal.is_none_or(|(minor, _)| minor > self.minor));
        match (schema, removal) {
            (Some(schema), _) => checker.object(schema),
            (None, Some((minor, successor))) if minor <= self.minor => {
                let message = format!("{api_version} {kind} was removed in Kubernetes 1.{minor}");
                let finding = checker.report(&["apiVersion".into()], Code::RemovedApi, message);
                finding.help = (!successor.is_empty()).then(|| format!("use {successor}"));
            }
            (None, Some(_)) => {}
            (None, None) => self.explain_unknown_kind(api_version, kind, &mut checker),
        }
        let is_unchecked = schema.is_none() && checker.findings.is_empty();
        if is_unchecked {
            checker.object(&Schema { is_resource: true, ..Schema::default() });
        }
        Verdict { findings: checker.findings, is_unchecked, unchecked_rules: checker.unchecked_rules }
    }

    /// The minor version that dropped a kind's API version, and what replaces it.
    fn removal(&self, api_version: &str, kind: &str) -> Option<(u32, &'static str)> {
        REMOVED.lines().filter(|line| line.starts_with(api_version)).find_map(|line| {
            let [own, kinds, minor, successor] = line.split('\t').collect::<Vec<_>>()[..] else {
                return None;
            };
            let applies = own == api_version && (kinds == "*" || kinds.split(',').any(|own| own == kind));
            Some((minor.strip_prefix("1.")?.parse().ok()?, successor.trim_matches('-'))).filter(|_| applies)
        })
    }

    /// Refuses a kind only where it cannot exist; another cluster may well serve more than ours.
    fn explain_unknown_kind(&self, api_version: &str, kind: &str, checker: &mut Checker<'_>) {
        let (group, version) = split(api_version);
        let is_stable = !version.contains("alpha") && !version.contains("beta");
        let is_core = |own: &str| split(own).0.ends_with(".k8s.io") || !split(own).0.contains('.');
        let home = self.api.kinds().find(|&(own, known)| {
            known == kind && (split(own).0 == group || !group.contains('.')) && is_core(own)
        });
        let siblings = self.api.kinds().filter(|&(own, _)| own == api_version).map(|(_, known)| known);
        let (field, help) = match (self.crd(api_version, kind), home, nearest(kind, siblings)) {
            (Some(crd), ..) => {
                let versions: Vec<&str> = crd.versions.iter().map(|version| version.0.as_str()).collect();
                ("apiVersion", format!("its CRD serves {}", versions.join(", ")))
            }
            (_, Some((own, _)), _) if is_stable && self.minor == self.api.minor => {
                ("apiVersion", format!("use {own}"))
            }
            (_, _, Some(near)) if self.minor <= self.api.minor => ("kind", format!("did you mean {near}?")),
            _ => return,
        };
        checker
            .report(&[field.into()], Code::UnknownKind, format!("{api_version} has no kind {kind}"))
            .help(help);
    }
}
