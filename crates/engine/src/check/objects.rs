//! Checking rendered objects against their schemas.

use std::collections::{BTreeSet, HashSet};

use cuechart_bundle::Role;
use cuechart_data::{Code, Diagnostic, Node, Path, Span, Step, parallel};
use cuechart_helm::{Document, Manifest, Rendered, UserValues};
use cuechart_schema::{Finding, Schemas};

use super::Run;

/// Checking less YAML than this does not repay waking a thread.
const BYTES_PER_THREAD: usize = 3 << 10;

/// Something wrong with one rendering, before its cause is known.
#[derive(Clone, Debug)]
pub(super) enum Problem {
    /// Rendering failed.
    Stopped(Diagnostic),
    /// An object would be refused.
    Refused {
        /// The file that rendered the object.
        source: String,
        object: Node,
        /// Its number among the objects of the rendering. Those of `crds/` have none.
        position: Option<usize>,
        finding: Finding,
        /// The line of a policy that it breaks.
        rule: Span,
    },
}

impl Problem {
    pub fn stops_rendering(&self) -> bool {
        matches!(self, Problem::Stopped(_))
    }

    pub fn ends_the_run(&self) -> Option<&Diagnostic> {
        match self {
            Problem::Stopped(error) if error.ends_the_run() => Some(error),
            _ => None,
        }
    }

    pub fn is_breach(&self) -> bool {
        matches!(self, Problem::Refused { finding, .. } if finding.code == Code::Policy)
    }

    pub fn is_about_a_map(&self) -> bool {
        matches!(self, Problem::Refused { object, finding, .. } if object.at(&finding.path.0).is_some_and(|field| field.as_map().is_some()))
    }

    /// Whether the same field is at fault in one of `others`, whose random parts may differ.
    pub fn is_among(&self, others: &[Problem]) -> bool {
        others.iter().any(|other| match (self, other) {
            (
                Problem::Refused { source, finding: a, .. },
                Problem::Refused { source: other, finding: b, .. },
            ) => (source, a.code, &a.path) == (other, b.code, &b.path),
            _ => self.is(other),
        })
    }

    /// Whether `other`, of a rendering with other values, is this very problem.
    pub fn is(&self, other: &Problem) -> bool {
        // Lines and indexes move when a value is taken out, and names may change.
        let words = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
        let keys = |path: &Path| {
            path.0.iter().filter(|step| matches!(step, Step::Key(_))).cloned().collect::<Vec<_>>()
        };
        match (self, other) {
            (Problem::Stopped(a), Problem::Stopped(b)) => {
                a.code == b.code && a.path == b.path && words(&a.message) == words(&b.message)
            }
            (
                Problem::Refused { source, finding: a, object, .. },
                Problem::Refused { source: other_source, finding: b, object: other, .. },
            ) => {
                let is_same_value =
                    a.code == Code::MissingField || object.at(&a.path.0) == other.at(&b.path.0);
                source == other_source
                    && a.message == b.message
                    && keys(&a.path) == keys(&b.path)
                    && (a.path == b.path || is_same_value)
            }
            _ => false,
        }
    }
}

/// Such as `Deployment web`.
pub(super) fn describe(object: &Node) -> String {
    let name = object.str_in(&["metadata", "name"]).filter(|name| !name.is_empty());
    [object.str_in(&["kind"]).or(Some("an object")), name].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub(super) fn objects(documents: &[Document]) -> impl Iterator<Item = (&Document, &Node)> {
    documents.iter().flat_map(|document| document.objects().iter().map(move |object| (document, object)))
}

fn kind_of(object: &Node) -> (&str, &str) {
    (object.str_in(&["apiVersion"]).unwrap_or(""), object.str_in(&["kind"]).unwrap_or(""))
}

/// The built-in schemas, and the CRDs of the kinds that were rendered.
pub(super) fn schemas(run: &Run<'_>, rendered: &Rendered) -> Result<Schemas, Diagnostic> {
    let mut schemas = match &run.checks.api {
        Some(api) => Schemas::of(api.clone()),
        None => Schemas::new(run.options.render.capabilities.kube_version.minor),
    };
    let is_custom = |&(api_version, kind): &(&str, &str)| {
        api_version.contains('.')
            && schemas.kind(api_version, kind).is_none_or(|schema| !schema.is_built_in())
    };
    let custom: BTreeSet<_> =
        objects(&rendered.documents).map(|(_, object)| kind_of(object)).filter(is_custom).collect();
    let shipped = shipped_crds(run, rendered, &custom.into_iter().map(|(_, kind)| kind).collect())?;
    let others = objects(&rendered.documents).map(|(_, object)| object).chain(&run.checks.crds);
    for object in run.checks.other_crds.iter().chain(&shipped).chain(others) {
        schemas.add_crd(object);
    }
    Ok(schemas)
}

/// The objects of the source's `crds` that may define one of these kinds.
fn shipped_crds(run: &Run<'_>, rendered: &Rendered, kinds: &BTreeSet<&str>) -> Result<Vec<Node>, Diagnostic> {
    if let Some(objects) = &rendered.crd_objects {
        let is_wanted = |object: &&Node| {
            object.str_in(&["spec", "names", "kind"]).is_some_and(|kind| kinds.contains(kind))
        };
        return Ok(objects.iter().flat_map(Document::objects_of).filter(is_wanted).cloned().collect());
    }
    // Files of CRDs run to megabytes, so only those that mention a wanted kind are parsed.
    let is_wanted = |file: &&Manifest| kinds.iter().any(|kind| names_kind(&file.text, kind));
    let documents =
        Manifest::all_documents(&Vec::from_iter(rendered.crds.iter().filter(is_wanted)), run.sources)?;
    Ok(objects(&documents).map(|(_, object)| object.clone()).collect())
}

/// Whether `kind` stands as the value of a key `kind` somewhere in YAML or JSON text.
fn names_kind(text: &str, kind: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), kind).any(|at| {
        let ends_here = !text[at + kind.len()..].starts_with(char::is_alphanumeric);
        ends_here
            && text[..at]
                .trim_end_matches(|c: char| c.is_whitespace() || "\"':".contains(c))
                .ends_with("kind")
    })
}

/// Renders and checks: the result, its problems, and the objects that have no schema.
pub(super) fn examine(run: &Run<'_>, values: &UserValues) -> (Option<Rendered>, Vec<Problem>, Vec<String>) {
    let rendered = match run.render(values) {
        Ok(rendered) => rendered,
        Err(errors) => return (None, errors.into_iter().map(Problem::Stopped).collect(), Vec::new()),
    };
    match run.options.validate.then(|| check(run, &rendered)).transpose() {
        Ok(found) => {
            let (problems, unchecked) = found.unwrap_or_default();
            (Some(rendered), problems, unchecked)
        }
        Err(error) => (None, vec![Problem::Stopped(error)], Vec::new()),
    }
}

fn check(run: &Run<'_>, rendered: &Rendered) -> Result<(Vec<Problem>, Vec<String>), Diagnostic> {
    let schemas = schemas(run, rendered)?;
    let crds = if run.checks.includes_crds { rendered.crd_documents(run.sources)? } else { Vec::new() };
    let (mut problems, mut unchecked, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    let crd_count = objects(&crds).count();
    let all: Vec<(&Document, &Node)> = objects(&crds).chain(objects(&rendered.documents)).collect();
    let threads =
        rendered.documents.iter().map(|document| document.text.len()).sum::<usize>() / BYTES_PER_THREAD;
    let verdicts = parallel::map(&all, threads, |(_, object)| schemas.check(object));
    for (at, (&(document, object), mut verdict)) in all.iter().zip(verdicts).enumerate() {
        let (api_version, kind) = kind_of(object);
        if verdict.is_unchecked {
            unchecked.push(format!(
                "{api_version} {}: there is no schema for its kind; see --crd",
                describe(object)
            ));
        } else if verdict.unchecked_rules > 0 {
            unchecked.push(format!(
                "{api_version} {}: only a server can run {} of its CEL rules",
                describe(object),
                verdict.unchecked_rules
            ));
        }
        let namespace = match schemas.is_namespaced(api_version, kind) {
            Some(false) => "",
            _ => object.str_in(&["metadata", "namespace"]).unwrap_or(&run.options.render.release.namespace),
        };
        let group = api_version.rsplit_once('/').map_or("", |(group, _)| group);
        if let Some(name) = object.str_in(&["metadata", "name"])
            && at >= crd_count
            && Role::of(object) == Role::Object
            && !seen.insert((group, kind, namespace, name))
        {
            verdict.findings.push(Finding {
                code: Code::RepeatedObject,
                path: Path(vec!["metadata".into(), "name".into()]),
                is_about_key: false,
                message: format!("another {kind} is also called {name:?}"),
                help: None,
            });
        }
        let refused = |(finding, rule)| Problem::Refused {
            source: document.source.to_string(),
            object: object.clone(),
            position: at.checked_sub(crd_count),
            finding,
            rule,
        };
        let breaches = run.checks.policies.iter().flat_map(|policy| policy.check(object));
        problems.extend(
            verdict.findings.into_iter().map(|finding| (finding, Span::NONE)).chain(breaches).map(refused),
        );
    }
    Ok((problems, unchecked))
}

/// Where the offending field was written, if a patch or a package put it there as it is.
pub(super) fn own_span(object: &Node, finding: &Finding) -> Span {
    let key_span = match finding.path.0.split_last() {
        Some((Step::Key(key), parent)) => {
            object.at(parent).and_then(|parent| parent.as_map()?.entry(key)).map(|entry| entry.key_span)
        }
        _ => None,
    };
    let span = object.at(&finding.path.0).map_or(Span::NONE, |node| node.span);
    key_span.filter(|_| finding.is_about_key).unwrap_or(span)
}
