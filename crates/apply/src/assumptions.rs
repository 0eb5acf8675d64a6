//! Holding what a bundle's rendering took for granted against the cluster.

use cuechart_bundle::{Bundle, fingerprint, stored_form};
use cuechart_data::{Code, Diagnostic, Diagnostics, Node};

use crate::plan::Plan;
use crate::{Client, History, Options, Resource};

const WITH_CLUSTER: &str = "seal it again with `cuechart bundle --cluster`";

fn broken(message: String, help: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::FalseAssumption, message).with_help(help)
}

/// Refuses a bundle that would have had other objects, had it been rendered for this cluster now.
pub fn check_assumptions(
    client: &Client,
    bundle: &Bundle,
    history: &History,
    options: &Options,
) -> Result<(), Diagnostics> {
    if let Some(hole) = bundle.holes.first() {
        let message = format!("the bundle's hole {} has not been filled", hole.name);
        return Err(Diagnostic::error(Code::InvalidBundle, message).into());
    }
    let mut found = about_cluster(client, bundle, &crate::crds::defined(bundle, !options.skip_crds))?;
    // Applying a bundle again finishes or repairs its own revision, and is no new operation.
    if !history.in_force().last().is_some_and(|record| record.has_objects_of(bundle)) {
        found.extend(about_release(client, bundle, history)?);
    }
    if found.is_empty() { Ok(()) } else { Err(Diagnostics(found)) }
}

fn about_cluster(
    client: &Client,
    bundle: &Bundle,
    defined: &[Resource],
) -> Result<Vec<Diagnostic>, Diagnostic> {
    let assumed = &bundle.assumptions;
    let mut found = Vec::new();
    let version = client.version()?;
    let minor = version
        .split(|c: char| !c.is_ascii_digit())
        .filter(|part| !part.is_empty())
        .nth(1)
        .and_then(|part| part.parse().ok());
    let fitting = assumed.oldest_minor.unwrap_or(0)..=assumed.newest_minor.unwrap_or(u32::MAX);
    if minor.is_some_and(|minor| !fitting.contains(&minor)) {
        let message = format!(
            "the bundle was rendered for Kubernetes {}, and renders differently for {version}",
            assumed.kube_version
        );
        found.push(broken(message, format!("{WITH_CLUSTER} or `--kube-version {version}`")));
    }
    for (api, &was_served) in &assumed.apis {
        let (api_version, kind) = match api.rsplit_once('/') {
            Some((api_version, kind)) if kind.starts_with(char::is_uppercase) => (api_version, Some(kind)),
            _ => (api.as_str(), None),
        };
        let fits = |resource: &Resource| {
            resource.api_version == api_version && kind.is_none_or(|kind| resource.kind == kind)
        };
        let is_served = match client.resources(api_version) {
            Ok(resources) => resources.iter().any(fits),
            // An aggregated API that is registered, but down.
            Err(error) if error.status() == Some(503) && kind.is_none() => true,
            Err(error) => return Err(error.into()),
        };
        if was_served && !is_served && !defined.iter().any(fits) {
            found.push(broken(
                format!("the bundle relies on {api}, which the cluster does not serve"),
                WITH_CLUSTER,
            ));
        } else if is_served && !was_served {
            let message =
                format!("the bundle renders differently where {api} is served, as it is in this cluster");
            found.push(broken(message, format!("{WITH_CLUSTER} or `--api-versions {api}`")));
        }
    }
    Ok(found)
}

fn about_release(client: &Client, bundle: &Bundle, history: &History) -> Result<Vec<Diagnostic>, Diagnostic> {
    let assumed = &bundle.assumptions;
    let mut found = Vec::new();
    if assumed.operation_matters && assumed.is_upgrade != history.is_installed() {
        let (sealed, state, flag) = match assumed.is_upgrade {
            true => ("an upgrade", "is not installed", "without `--is-upgrade`"),
            false => ("an install", "exists", "with `cuechart bundle --is-upgrade`"),
        };
        let message = format!(
            "the bundle was sealed as {sealed}, which changes its objects, but the release {} {state}",
            bundle.name
        );
        found.push(broken(message, format!("seal it again {flag}, or with `cuechart bundle --cluster`")));
    }
    let revision = history.next_revision();
    if assumed.revision_matters && assumed.revision != revision {
        let message = format!(
            "the bundle's objects depend on being revision {}, but this would be {revision}",
            assumed.revision
        );
        found.push(broken(message, format!("{WITH_CLUSTER} or `--revision {revision}`")));
    }
    for lookup in &assumed.lookups {
        let answer = client.look_up(&lookup.api_version, &lookup.kind, &lookup.namespace, &lookup.name)?;
        let is_own = |live: &Node| {
            let namespace = live.str_in(&["metadata", "namespace"]);
            bundle.everything().any(|own| {
                (own.kind(), own.name()) == (&lookup.kind, &lookup.name)
                    && namespace.is_none_or(|namespace| namespace == own.namespace(&bundle.namespace))
                    && holds_just(live, &stored_form(&own.node))
            })
        };
        if fingerprint(answer.as_ref()) != lookup.found
            && !(lookup.may_find_own && answer.as_ref().is_some_and(is_own))
        {
            let what = if lookup.name.is_empty() {
                format!("every {}", lookup.kind)
            } else {
                format!("{}/{}", lookup.kind, lookup.name)
            };
            found.push(broken(
                format!("the source looks up {what}, and would now get another answer"),
                WITH_CLUSTER,
            ));
        }
    }
    Ok(found)
}

/// Whether `live` has the contents of `own` and no others, whatever its metadata.
fn holds_just(live: &Node, own: &Node) -> bool {
    let contents = |object: &Node| {
        let mut fields = object.as_map().cloned().unwrap_or_default();
        fields.retain(|key, _| !matches!(key, "metadata" | "type" | "status"));
        Node::from(fields)
    };
    contents(live) == contents(own)
}

/// Refuses to replace a live password or key with one that rendering merely happened to generate.
pub(crate) fn check_generated(bundle: &Bundle, plan: &Plan, options: &Options) -> Result<(), Diagnostics> {
    let mut found = Vec::new();
    for generated in bundle.assumptions.generated.iter().filter(|_| !options.rotate_generated) {
        let identity = ["", "Secret", &generated.namespace, &generated.name].map(String::from);
        let mut targets = plan.stages.iter().flatten().chain(plan.hooks.iter().map(|(_, target)| target));
        let Some(target) = targets.find(|target| target.identity() == identity) else { continue };
        let new = stored_form(&target.object.node);
        let changes = |key: &&String| {
            let old = target.live.as_ref().and_then(|live| live.get_in(&["data", key]));
            old.is_some() && old != new.get_in(&["data", key])
        };
        let keys: Vec<&str> = generated.keys.iter().filter(changes).map(String::as_str).collect();
        if !keys.is_empty() {
            let message = format!(
                "the bundle would replace {} in {} with freshly generated values",
                keys.join(", "),
                target.object
            );
            found.push(broken(
                message,
                format!("{WITH_CLUSTER} to keep the live ones, or pass --rotate-generated"),
            ));
        }
    }
    if found.is_empty() { Ok(()) } else { Err(Diagnostics(found)) }
}
