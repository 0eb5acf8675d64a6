//! What applying a bundle would change in the cluster, field by field and without secrets.

mod between;
mod display;
mod ignore;
mod markdown;

use cuechart_bundle::{
    Bundle, Event, HIDDEN, HookObject, Mask, Object, SECRET_SECTIONS, is_secret, stored_form,
};
use cuechart_data::{Diagnostics, Node, Severity};

pub use between::compare;
pub use display::View;

use crate::compare::{FieldChange, changes};
use crate::handover::Fate;
use crate::ownership::essence;
use crate::plan::Planner;
use crate::target::{Target, Work};
use crate::{Client, History, Listener, Options, Progress, Record, handover};

/// The difference between a release as it is and as a bundle would make it.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Diff {
    /// The user's values that differ from those of the current revision.
    pub values: Vec<FieldChange>,
    /// The objects that would be written or deleted.
    pub objects: Vec<ObjectChange>,
    /// The hooks that would run, and differ from those of the current revision.
    pub hooks: Vec<ObjectChange>,
}

/// What would happen to one object.
#[derive(Clone, Debug, serde::Serialize)]
pub struct ObjectChange {
    /// `Kind/name`.
    pub object: String,
    /// Its namespace; empty if its kind has none.
    pub namespace: String,
    /// What is done to it.
    pub action: Action,
    /// The fields that change; for a new object, all of them.
    pub fields: Vec<FieldChange>,
}

/// What is done to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// It is new to the release.
    Create,
    /// It was deleted in the cluster, and is made again.
    Restore,
    /// Some of its fields change.
    Change,
    /// It is deleted.
    Delete,
    /// It leaves the release, and stays in the cluster.
    Keep,
}

/// [`diff`] for a bundle that was sealed earlier. Each of its assumptions that is false is a warning too.
pub fn review(
    client: &Client,
    bundle: &Bundle,
    history: &History,
    options: &Options,
    progress: Listener<'_>,
) -> Result<Diff, Diagnostics> {
    for mut warning in crate::check_assumptions(client, bundle, history, options).err().unwrap_or_default() {
        warning.severity = Severity::Warning;
        progress(Progress::Warning(warning));
    }
    diff(client, bundle, history, options, progress)
}

/// How the objects in the cluster differ from those of the release's current revision.
pub fn drift(client: &Client, history: &History) -> Result<Vec<ObjectChange>, Diagnostics> {
    let Some(current) = history.current() else { return Ok(Vec::new()) };
    let (bundle, options) = (current.as_bundle()?, Options { no_hooks: true, ..Options::default() });
    Ok(diff(client, &bundle, history, &options, &|_| {})?.objects)
}

/// Compares `bundle` with the cluster, writing nothing. What an apply would refuse is a warning here.
pub fn diff(
    client: &Client,
    bundle: &Bundle,
    history: &History,
    options: &Options,
    progress: Listener<'_>,
) -> Result<Diff, Diagnostics> {
    client.check_interrupt()?;
    let mut mask = bundle.mask();
    for record in &history.records {
        mask.add_sensitive(record.sensitive());
        mask.add_values(&record.values());
    }
    let mut planner = Planner::new(client, bundle, options);
    planner.asks_always = true;
    let plan = planner
        .plan(history, history.in_force(), &Event::around(history.is_installed()))
        .map_err(|errors| mask.diagnostics(errors))?;
    let live = plan.targets().chain(&plan.dropped).filter_map(|target| target.live.as_ref());
    live.chain(plan.targets().flat_map(|target| &target.earlier)).for_each(|object| mask.add_object(object));
    let earlier_hooks = history.current().map(Record::hooks).transpose()?.unwrap_or_default();
    earlier_hooks.iter().for_each(|hook| mask.add_object(&hook.object.node));
    let values =
        history.current().map(|record| changes(&record.values(), &bundle.values, &[])).unwrap_or_default();
    let changed = values.iter().flat_map(|change| change.old.iter().chain(&change.new));
    changed.for_each(|value| mask.add_what_feeds_secrets(value));
    let replaced = crate::assumptions::check_generated(bundle, &plan, options).err().unwrap_or_default();
    for mut warning in plan.warnings.iter().chain(plan.refusals.iter()).chain(replaced.iter()).cloned() {
        warning.severity = Severity::Warning;
        progress(Progress::Warning(mask.diagnostic(warning)));
    }

    let mut objects = Vec::new();
    for target in plan.targets().filter(|target| !target.is_unchanged()) {
        let (action, fields) = match &target.live {
            Some(live) => (Action::Change, changed_fields(target, live, options)),
            None if !target.earlier.is_empty() => (Action::Restore, Vec::new()),
            None => (Action::Create, new_fields(target)),
        };
        if let Work::Recreate { keeps_pods } = target.work {
            let pods = if keeps_pods { ", and its pods would stay" } else { "" };
            progress(Progress::Step(format!("{} would be deleted and made anew{pods}", target.object)));
        }
        if action != Action::Change || !fields.is_empty() {
            objects.push(described(target, action, fields, &mask));
        }
    }
    for target in &plan.dropped {
        let is_spared = plan.spared.contains_key(&target.identity());
        objects.push(described(
            target,
            if is_spared { Action::Keep } else { Action::Delete },
            Vec::new(),
            &mask,
        ));
    }
    let mut hooks = Vec::new();
    // With the same input, hooks can differ only by chance.
    if !history.current().is_some_and(|record| record.has_input_of(bundle)) {
        for (_, target) in &plan.hooks {
            let is_it = |hook: &&HookObject| hook.object.to_string() == target.object.to_string();
            let (action, fields) = match earlier_hooks.iter().find(is_it) {
                Some(old) => (
                    Action::Change,
                    changes(&stored_form(&old.object.node), &stored_form(&target.object.node), &[]),
                ),
                None => (Action::Create, new_fields(target)),
            };
            hooks.extend((!fields.is_empty()).then(|| described(target, action, fields, &mask)));
        }
    }
    let values = values.into_iter().map(|change| hidden(change, &mask, |_, node| mask.node(node)));
    Ok(Diff { values: values.collect(), objects, hooks })
}

fn new_fields(target: &Target) -> Vec<FieldChange> {
    // A CRD's schema would drown everything else.
    let mut fields =
        if target.is_crd() { Vec::new() } else { changes(&Node::default(), &target.body(), &[]) };
    fields.retain(|field| !is_identity(field) && !is_mark(field));
    fields
}

fn is_identity(field: &FieldChange) -> bool {
    matches!(field.path.as_str(), "apiVersion" | "kind" | "metadata.name" | "metadata.namespace")
}

/// `object` is `Kind/name`.
fn is_crd(object: &str) -> bool {
    object.starts_with("CustomResourceDefinition/")
}

fn is_mark(field: &FieldChange) -> bool {
    field.path.contains("\"meta.helm.sh/release-")
        || field.path == "metadata.labels[\"app.kubernetes.io/managed-by\"]"
}

fn changed_fields(target: &Target, live: &Node, options: &Options) -> Vec<FieldChange> {
    let keys = handover::list_keys(live);
    let compared = |new: &Node| changes(&essence(live), &essence(new), &keys);
    let intended = target.earlier.last().map(|earlier| changes(earlier, &target.body(), &keys));
    let is_intended =
        |field: &FieldChange| intended.iter().flatten().any(|change| change.overlaps(&field.path));
    let mut found = target.tried.as_ref().map(compared).unwrap_or_default();
    if let Some(handover) = target.tried.is_none().then(|| target.handover(options.force_conflicts)).flatten()
    {
        // Without a dry run, the server's defaults and spellings are unknown. But a field that the source
        // has as before can differ only if someone else has set it, or has removed it.
        let taken = handover.disputes.iter().filter(|dispute| dispute.fate != Fate::Left);
        let taken: Vec<String> = taken.map(|dispute| dispute.field.to_string()).collect();
        found = compared(&handover.result(live));
        found.retain(|field| match (&field.old, &field.new) {
            (None, Some(new)) => {
                !is_zero(new) || (is_intended(field) && !new.as_map().is_some_and(|map| map.is_empty()))
            }
            (_, new) => {
                (intended.is_none() && new.is_some())
                    || is_intended(field)
                    || has_intended_item(field, &intended)
                    || taken.iter().any(|path| field.overlaps(path))
            }
        });
    }
    // The server sets these as a consequence.
    found.retain(|field| {
        !field.path.contains("deprecated.daemonset.template.generation") && field.path != "apiVersion"
    });
    for field in &mut found {
        field.is_drift = intended.is_some() && !is_intended(field) && !has_intended_item(field, &intended);
    }
    found
}

/// Whether the server may store the value as no field at all.
fn is_zero(node: &Node) -> bool {
    let zeros: [Node; 5] =
        [false.into(), 0.into(), "".into(), Vec::new().into(), cuechart_data::Map::new().into()];
    zeros.contains(node)
}

/// A list's items may go by other keys in the manifest, which lacks the server's defaults.
fn has_intended_item(field: &FieldChange, intended: &Option<Vec<FieldChange>>) -> bool {
    let outline = |path: &str| {
        path.split('[').map(|part| part.split_once(']').map_or(part, |(_, rest)| rest)).collect::<String>()
    };
    field.path.contains(',')
        && intended.iter().flatten().any(|change| outline(&change.path) == outline(&field.path))
}

fn described(target: &Target, action: Action, fields: Vec<FieldChange>, mask: &Mask) -> ObjectChange {
    without_secrets(&target.object, &target.namespace, action, fields, mask)
}

fn without_secrets(
    object: &Object,
    namespace: &str,
    action: Action,
    fields: Vec<FieldChange>,
    mask: &Mask,
) -> ObjectChange {
    let hide = |path: &str, node: &Node| match is_secret(&object.node) {
        true if SECRET_SECTIONS.iter().any(|section| path.starts_with(section)) => HIDDEN.into(),
        true if path.contains("last-applied-configuration") => HIDDEN.into(),
        _ => mask.node(node),
    };
    let fields = fields.into_iter().map(|change| hidden(change, mask, hide)).collect();
    ObjectChange {
        object: mask.sensitive_text(&object.to_string()),
        namespace: namespace.to_owned(),
        action,
        fields,
    }
}

fn hidden(change: FieldChange, mask: &Mask, hide: impl Fn(&str, &Node) -> Node) -> FieldChange {
    let [old, new] =
        [&change.old, &change.new].map(|node| node.as_ref().map(|node| hide(&change.path, node)));
    FieldChange { path: mask.sensitive_text(&change.path), old, new, ..change }
}

impl Diff {
    /// Whether an apply would leave the values, the objects and the hooks as they are.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.objects.is_empty() && self.hooks.is_empty()
    }
}
