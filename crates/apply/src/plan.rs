//! Working out what to write and what to delete, by reading and by dry runs alone.

use std::collections::{HashMap, HashSet};

use cuechart_bundle::{Bundle, Event, Hook, Object, kind_rank};
use cuechart_data::{Code, Diagnostic, Diagnostics, Node};

use crate::deletion::Deletion;
use crate::nodes::set;
use crate::ownership::{self, Owner, uid};
use crate::past::Past;
use crate::target::{Identity, Target, Work};
use crate::trial::Trial;
use crate::{Client, History, Options, Record, Resource, crds, handover, survey};

#[derive(Default)]
pub(crate) struct Plan {
    /// The objects of `crds/` that are ours to apply.
    pub crds: Vec<Target>,
    pub stages: Vec<Vec<Target>>,
    /// The hooks that will run.
    pub hooks: Vec<(Hook, Target)>,
    /// What earlier revisions made and this one lacks, in the order of deletion.
    pub dropped: Vec<Target>,
    /// Why some of those stay in the cluster.
    pub spared: HashMap<Identity, String>,
    pub deletion: Deletion,
    /// The kinds that the bundle itself defines.
    pub defined: Vec<Resource>,
    /// What must survive even if a hook has its name.
    pub protected: HashSet<Identity>,
    /// Why the plan must not be carried out.
    pub refusals: Diagnostics,
    pub warnings: Vec<Diagnostic>,
}

pub(crate) struct Planner<'a> {
    client: &'a Client,
    bundle: &'a Bundle,
    options: &'a Options,
    /// Whether the server is asked about every change, as a diff needs.
    pub asks_always: bool,
    /// Whether the plan undoes a failure.
    pub is_undoing: bool,
    plan: Plan,
}

impl Plan {
    /// The objects of `crds/` and of the stages.
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.crds.iter().chain(self.stages.iter().flatten())
    }

    /// Whether the cluster already is as the bundle says.
    pub fn changes_nothing(&self) -> bool {
        self.dropped.is_empty() && self.targets().all(|target| target.is_unchanged())
    }

    /// Itself, unless it is refused.
    pub fn accepted(self) -> Result<Plan, Diagnostics> {
        if self.refusals.is_empty() { Ok(self) } else { Err(self.refusals) }
    }
}

/// The object where its kind is served now, under any version of its group; `None` if it is not.
pub(crate) fn relocate(
    client: &Client,
    object: &Object,
    namespace: &str,
) -> Result<Option<Target>, Diagnostic> {
    if let Some(resource) = client.resource(object.api_version(), object.kind())? {
        return Ok(Some(Target::new(object, resource, namespace)));
    }
    let group = match (object.group(), object.kind()) {
        ("extensions", "Ingress" | "NetworkPolicy") => "networking.k8s.io",
        ("extensions", _) => "apps",
        (group, _) => group,
    };
    let versions = client.api_versions()?;
    for version in
        versions.iter().filter(|version| version.split_once('/').is_some_and(|(own, _)| own == group))
    {
        if let Some(resource) = client.resource(version, object.kind())? {
            let mut target = Target::new(object, resource, namespace);
            set(&mut target.object.node, &["apiVersion"], version.clone());
            return Ok(Some(target));
        }
    }
    Ok(None)
}

impl<'a> Planner<'a> {
    pub fn new(client: &'a Client, bundle: &'a Bundle, options: &'a Options) -> Planner<'a> {
        let defined = crds::defined(bundle, !options.skip_crds);
        Planner {
            client,
            bundle,
            options,
            asks_always: false,
            is_undoing: false,
            plan: Plan { defined, ..Plan::default() },
        }
    }

    /// The plan that takes the release from the records `in_force` to the bundle, with the hooks of `events`.
    pub fn plan(
        mut self,
        history: &History,
        in_force: &[Record],
        events: &[Event],
    ) -> Result<Plan, Diagnostics> {
        let bundle = self.bundle;
        let past = Past::read(self.client, in_force, &bundle.namespace)?;
        self.plan_hooks(events, &past)?;

        let mut crds = self.find(bundle.crds.iter().filter(|_| !self.options.skip_crds))?;
        crds.retain(|target| {
            let Some(Owner::Other(owner)) = target.live.as_ref().map(|live| ownership::owner(live, bundle))
            else {
                return true;
            };
            let message = format!("{} belongs to {owner}, and is left as it is", target.object);
            self.plan.warnings.push(Diagnostic::warning(Code::NotOwned, message));
            false
        });
        crds.iter_mut().for_each(|target| target.is_unrecorded = true);
        self.try_out(&mut crds, false)?;
        self.plan.crds = crds;

        let mut targets = self.find(bundle.objects())?;
        for target in &mut targets {
            target.earlier = past.bodies(target);
            let is_leftover = target.earlier.is_empty()
                && target.live.as_ref().is_some_and(|live| was_hook(target, live, history));
            // One of ours may have lost its marks, but then Helm's manager has still written to it.
            let was_ours = !target.earlier.is_empty();
            self.refuse_adoption(target, |live| {
                is_leftover || (was_ours && handover::was_written_by_helm(live))
            });
            if is_leftover {
                target.earlier = past.hook_bodies(target);
                target.work = if target.runs_once() { Work::Replace } else { Work::Write };
            }
            ownership::mark(&mut target.object.node, bundle);
        }
        let comes_first = |hook: &Hook| events.first().is_some_and(|event| hook.events.contains(event));
        let precedes_hooks =
            self.plan.hooks.iter().any(|(hook, target)| comes_first(hook) && target.runs_once());
        self.try_out(&mut targets, precedes_hooks)?;
        let mut targets = targets.into_iter();
        self.plan.stages =
            bundle.stages.iter().map(|stage| targets.by_ref().take(stage.len()).collect()).collect();

        self.protect(history)?;
        self.plan_deletions(&past, events.contains(&Event::PreDelete))?;
        Ok(self.plan)
    }

    fn plan_deletions(&mut self, past: &Past<'_>, is_uninstall: bool) -> Result<(), Diagnostics> {
        let (client, bundle, plan) = (self.client, self.bundle, &mut self.plan);
        let hooks = plan.hooks.iter().map(|(_, target)| target).filter(|_| !is_uninstall);
        let mut staying: HashSet<Identity> =
            plan.targets().chain(hooks).map(Target::identity).chain(plan.protected.iter().cloned()).collect();
        let mut dropped: Vec<Target> =
            past.objects().rev().filter(|target| staying.insert(target.identity())).cloned().collect();
        dropped.sort_by(|a, b| kind_rank(b.object.kind()).cmp(&kind_rank(a.object.kind())));
        survey::read(client, &mut dropped)?;
        dropped.retain(|target| target.live.is_some());

        let predating =
            dropped.iter().filter(|target| past.predates_failure(target)).map(Target::identity).collect();
        plan.deletion = Deletion {
            is_uninstall,
            allows_cascade: self.options.allow_cascade,
            predating,
            ..Deletion::default()
        };
        // In this order, whatever a CRD or a namespace holds is decided before the holder is.
        for (target, live) in dropped.iter().filter_map(|target| Some((target, target.live.as_ref()?))) {
            match plan.deletion.reason_to_spare(client, target, live, bundle) {
                Some(reason) => _ = plan.spared.insert(target.identity(), reason),
                None => _ = plan.deletion.doomed.insert(uid(live).into()),
            }
        }
        plan.dropped = dropped;
        Ok(())
    }

    /// Takes in refusals and warnings.
    fn note(&mut self, found: impl IntoIterator<Item = Diagnostic>) {
        for diagnostic in found {
            let list = if diagnostic.is_error() { &mut *self.plan.refusals } else { &mut self.plan.warnings };
            if !list.contains(&diagnostic) {
                list.push(diagnostic);
            }
        }
    }

    /// Each object with what the cluster holds. One of an unknown kind is refused, and has no resource's name.
    fn find<'o>(&mut self, objects: impl Iterator<Item = &'o Object>) -> Result<Vec<Target>, Diagnostics> {
        let (mut targets, mut served) = (Vec::new(), Vec::new());
        for object in objects {
            let is_its =
                |own: &&Resource| own.api_version == object.api_version() && own.kind == object.kind();
            let resource = self.client.resource(object.api_version(), object.kind())?;
            let resource = resource.or(self.plan.defined.iter().find(is_its).cloned()).unwrap_or_else(|| {
                let (api_version, kind) = (object.api_version(), object.kind());
                let message = format!(
                    "the cluster does not serve {api_version} {kind}, which {} renders",
                    object.source
                );
                self.note([Diagnostic::error(Code::UnknownKind, message)
                    .with_help("install its CustomResourceDefinition first")]);
                Resource {
                    api_version: api_version.into(),
                    kind: kind.into(),
                    plural: "".into(),
                    is_namespaced: true,
                }
            });
            // An object may exist under an older version of a kind that this bundle is about to extend.
            served.push(relocate(self.client, object, &self.bundle.namespace)?);
            targets.push(Target::new(object, resource, &self.bundle.namespace));
        }
        let existing = targets.iter_mut().zip(&served).filter(|(_, served)| served.is_some());
        let mut read: Vec<Target> = served.iter().flatten().cloned().collect();
        survey::read(self.client, &mut read)?;
        existing.zip(read).for_each(|((target, _), read)| target.live = read.live);
        Ok(targets)
    }

    fn refuse_adoption(&mut self, target: &Target, is_ours: impl Fn(&Node) -> bool) {
        let Some(live) = target.live.as_ref().filter(|_| !self.options.take_ownership) else { return };
        let whose = match ownership::owner(live, self.bundle) {
            Owner::Other(owner) => format!("belongs to {owner}"),
            Owner::Nobody if !is_ours(live) => "is not part of any release".into(),
            _ => return,
        };
        let place = match target.namespace.as_str() {
            "" => String::new(),
            namespace => format!(" in the namespace {namespace}"),
        };
        let found = Diagnostic::error(
            Code::NotOwned,
            format!("{} already exists{place}, and {whose}", target.object),
        );
        self.note([found.with_help("give it another name, delete it, or pass --take-ownership")]);
    }

    fn plan_hooks(&mut self, events: &[Event], past: &Past<'_>) -> Result<(), Diagnostics> {
        let runs =
            |hook: &Hook| !self.options.no_hooks && hook.events.iter().any(|event| events.contains(event));
        let (mut hooks, mut objects) = (Vec::new(), Vec::new());
        for hook in self.bundle.hooks.iter().filter(|hook| runs(&hook.hook)) {
            // A release must be removable although its hooks were written for an API that is gone.
            let object = match events.contains(&Event::PreDelete) {
                true => {
                    relocate(self.client, &hook.object, &self.bundle.namespace)?.map(|target| target.object)
                }
                false => Some(hook.object.clone()),
            };
            let Some(object) = object else {
                let message =
                    format!("the hook {} is left out, since its kind is no longer served", hook.object);
                self.plan.warnings.push(Diagnostic::warning(Code::UnknownKind, message));
                continue;
            };
            hooks.push(hook.hook.clone());
            objects.push(object);
        }
        let mut targets = self.find(objects.iter())?;
        for target in &mut targets {
            // Hooks carry no marks, so one that an earlier run left behind is known by being a hook.
            self.refuse_adoption(target, |live| ownership::annotation(live, "helm.sh/hook").is_some());
            target.earlier = past.hook_bodies(target);
            let loss = self.trial(false).guard_data(target, &target.body());
            self.note(loss);
        }
        self.plan.hooks = hooks.into_iter().zip(targets).collect();
        Ok(())
    }

    /// The release's namespace and the objects of `crds/` are never deleted.
    fn protect(&mut self, history: &History) -> Result<(), Diagnostic> {
        let protected = &mut self.plan.protected;
        protected.insert(["", "Namespace", "", &self.bundle.namespace].map(String::from));
        for name in history.records.iter().flat_map(Record::crd_names) {
            protected
                .insert(["apiextensions.k8s.io", "CustomResourceDefinition", "", name].map(String::from));
        }
        for object in &self.bundle.crds {
            protected.extend(
                relocate(self.client, object, &self.bundle.namespace)?.as_ref().map(Target::identity),
            );
        }
        Ok(())
    }

    fn trial(&self, precedes_hooks: bool) -> Trial<'_> {
        let Planner { client, options, asks_always, is_undoing, .. } = *self;
        Trial { client, options, defined: &self.plan.defined, asks_always, is_undoing, precedes_hooks }
    }

    fn try_out(&mut self, targets: &mut [Target], precedes_hooks: bool) -> Result<(), Diagnostics> {
        let found = self.trial(precedes_hooks).run(targets.iter_mut())?;
        self.note(found);
        Ok(())
    }
}

/// Whether `live` is what a hook of an earlier revision left behind. Hooks carry no marks.
fn was_hook(target: &Target, live: &Node, history: &History) -> bool {
    let had_it = |record: &Record| {
        record
            .hooks()
            .is_ok_and(|hooks| hooks.iter().any(|hook| target.is_place_of(&hook.object, &history.namespace)))
    };
    ownership::annotation(live, "helm.sh/hook").is_some() && history.records.iter().any(had_it)
}
