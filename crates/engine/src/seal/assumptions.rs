//! What a rendering assumed, found by experiment: one fact at a time is changed, and the source is
//! rendered again. A fact that changes no object is no assumption.

use std::collections::BTreeSet;
use std::sync::Arc;

use cuechart_bundle::{Assumptions, Generated, Lookup, SECRET_SECTIONS, fingerprint, is_secret, stored_form};
use cuechart_data::{Diagnostic, Diagnostics, Map, Node, Str, json};
use cuechart_helm::{Document, RenderOptions, Rendered, UserValues};

use crate::Source;
use crate::check::Run;

/// The minor versions of Kubernetes between which a change of the objects is looked for.
const MINORS: [u32; 2] = [16, 60];

/// What the rendering of `values` took for granted.
pub(crate) fn assumptions(
    run: &Run<'_>,
    values: &UserValues,
    rendered: &Rendered,
) -> Result<Assumptions, Diagnostics> {
    let render_with = |change: &dyn Fn(&mut RenderOptions)| {
        let mut options = run.options.clone();
        options.render.deterministic = true;
        (options.skip_crds, options.skip_notes) = (true, true);
        change(&mut options.render);
        let documents = Run { options: &options, ..*run }.render(values)?.documents;
        Ok::<Vec<Node>, Diagnostics>(documents.iter().flat_map(Document::objects).cloned().collect())
    };
    let baseline = render_with(&|_| {})?;
    let matters =
        |change: &dyn Fn(&mut RenderOptions)| render_with(change).map_or(true, |other| other != baseline);
    let RenderOptions { release, capabilities, lookup, .. } = &run.options.render;

    let version = &capabilities.kube_version;
    let minor_matters = |minor: u32| {
        let text = version.version.replacen(&format!(".{}", version.minor), &format!(".{minor}"), 1);
        rendered.observations.read_kube_version
            && matters(&|options| options.capabilities.kube_version = text.parse().unwrap_or_default())
    };
    let [oldest_minor, newest_minor] = MINORS.map(|far| last_alike(version.minor, far, minor_matters));

    let is_served = |api: &Str| capabilities.api_versions.contains(api);
    let api_matters = |api: &&Str| {
        matters(&|options| match is_served(api) {
            true => options.capabilities.api_versions.retain(|other| other != *api),
            false => options.capabilities.api_versions.push((*api).clone()),
        })
    };
    let (mut lookups, mut installed) = (Vec::new(), lookup.clone());
    for question @ [api_version, kind, namespace, name] in &rendered.observations.lookups {
        let answer = lookup.as_ref().map(|cluster| cluster.get(api_version, kind, namespace, name));
        let answer_matters = |answer: Option<Node>| {
            let supposed =
                Arc::new(Supposed { question: question.clone(), answer, otherwise: lookup.clone() });
            matters(&|options| options.lookup = Some(supposed.clone()))
        };
        // What another object might hold is unknown, but a source mostly looks up its own Secret.
        let is_named = |object: &&Node| {
            let place = object.str_in(&["metadata", "namespace"]).unwrap_or(&release.namespace);
            (object.str_in(&["kind"]), place, object.str_in(&["metadata", "name"]))
                == (Some(kind), namespace, Some(name))
        };
        let own = baseline
            .iter()
            .find(is_named)
            .filter(|_| matches!(kind.as_str(), "Secret" | "ConfigMap"))
            .map(stored_form);
        let may_find_own = own.is_some() && !answer_matters(own.clone());
        if may_find_own {
            let supposed = Supposed { question: question.clone(), answer: own.clone(), otherwise: installed };
            installed = Some(Arc::new(supposed));
        }
        let is_idle = || {
            let keys = readable_keys(run.source, &run.source.merged_values(values).unwrap_or_default());
            let data = keys.into_iter().map(|key| (key, decoy(&Node::default()))).collect::<Map>();
            !answer_matters(None) && !answer_matters(Some(secret_with(name, data.into())))
        };
        if own.is_none() && kind == "Secret" && !name.is_empty() && is_idle() {
            continue;
        }
        if !may_find_own || answer_matters(None) || answer_matters(own.as_ref().map(decoy)) {
            let [api_version, kind, namespace, name] = question.clone().map(String::from);
            let found = fingerprint(answer.transpose()?.flatten().as_ref());
            lookups.push(Lookup { api_version, kind, namespace, name, found, may_find_own });
        }
    }
    // A source may refuse an upgrade for want of its own Secret, which an installed release has.
    let other_operation = render_with(&|options| options.release.is_upgrade ^= true).ok();
    let operation_matters = other_operation.is_some_and(|other| other != baseline)
        || matters(&|options| {
            options.release.is_upgrade ^= true;
            if options.release.is_upgrade {
                options.lookup.clone_from(&installed);
            }
        });
    Ok(Assumptions {
        is_upgrade: release.is_upgrade,
        operation_matters,
        revision: release.revision,
        revision_matters: matters(&|options| {
            options.release.revision = options.release.revision.wrapping_add(1)
        }),
        kube_version: version.version.to_string(),
        oldest_minor,
        newest_minor,
        apis: rendered
            .observations
            .asked_apis
            .iter()
            .filter(api_matters)
            .map(|api| (api.to_string(), is_served(api)))
            .collect(),
        lookups,
        generated: generated(rendered, &baseline, &release.namespace),
    })
}

/// A cluster that answers one `lookup` differently.
#[derive(Debug)]
struct Supposed {
    question: [Str; 4],
    answer: Option<Node>,
    otherwise: Option<Arc<dyn cuechart_helm::Lookup>>,
}

impl cuechart_helm::Lookup for Supposed {
    fn get(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Node>, Diagnostic> {
        match &self.otherwise {
            _ if self.question == [api_version, kind, namespace, name] => Ok(self.answer.clone()),
            Some(cluster) => cluster.get(api_version, kind, namespace, name),
            None => Ok(None),
        }
    }
}

/// Every key of a Secret that the source could ask for: each is a word of the source or a text of the values.
pub(super) fn readable_keys(source: &Source, values: &Node) -> BTreeSet<String> {
    let files = source.code();
    let values = json::to_string(values);
    let all = files.iter().map(|file| file.text.as_str()).chain([values.as_str()]);
    let words = all.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && !"-._/".contains(c)));
    let keys: BTreeSet<&str> = words.flat_map(|word| word.split('.').chain([word])).collect();
    keys.into_iter().map(String::from).collect()
}

/// A Secret called `name` that has `data`, also as its labels and annotations.
pub(super) fn secret_with(name: &str, data: Node) -> Node {
    let metadata = [("name", name.into()), ("labels", data.clone()), ("annotations", data.clone())];
    let metadata = ["namespace", "uid", "resourceVersion", "creationTimestamp"]
        .map(|key| (key, decoy(&Node::default())))
        .into_iter()
        .chain(metadata);
    let head = [("apiVersion", "v1"), ("kind", "Secret"), ("type", "Opaque")]
        .map(|(key, text)| (key, Node::from(text)));
    head.into_iter()
        .chain([("metadata", Map::from_iter(metadata).into()), ("data", data)])
        .collect::<Map>()
        .into()
}

/// The same fields, each with another text, which is also valid base64.
fn decoy(node: &Node) -> Node {
    match node.as_map() {
        Some(map) => map.iter().map(|(key, inner)| (key.clone(), decoy(inner))).collect::<Map>().into(),
        None => "ZGVjb3k=".into(),
    }
}

/// The last number on the way from `near` to `far` that gives the same objects; `None` if `far` does too.
fn last_alike(mut near: u32, mut far: u32, matters: impl Fn(u32) -> bool) -> Option<u32> {
    if !matters(far) {
        return None;
    }
    while near.abs_diff(far) > 1 {
        let middle = near.midpoint(far);
        *if matters(middle) { &mut far } else { &mut near } = middle;
    }
    Some(near)
}

/// The keys of Secrets that differ from a rendering with other randomness.
fn generated(rendered: &Rendered, other: &[Node], namespace: &str) -> Vec<Generated> {
    let is_secret = |object: &&Node| is_secret(object);
    let secrets = rendered.documents.iter().flat_map(Document::objects).filter(is_secret);
    let of_secret = |(secret, other): (&Node, &Node)| {
        let mut keys = Vec::new();
        for section in SECRET_SECTIONS {
            let entries = secret
                .get(section)
                .and_then(|section| section.as_map())
                .into_iter()
                .flat_map(|map| map.iter());
            keys.extend(
                entries
                    .filter(|&(key, value)| other.get_in(&[section, key]) != Some(value))
                    .map(|(key, _)| key.to_string()),
            );
        }
        let namespace = secret.str_in(&["metadata", "namespace"]).unwrap_or(namespace).into();
        Some(Generated { namespace, name: secret.str_in(&["metadata", "name"])?.into(), keys })
            .filter(|found| !found.keys.is_empty())
    };
    secrets.zip(other.iter().filter(is_secret)).filter_map(of_secret).collect()
}
