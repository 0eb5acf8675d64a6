//! Working out what to write and what to delete, by reading and by dry runs alone.

use std::collections::HashSet;

use cuechart_bundle::{Bundle, Event, Object, kind_rank};
use cuechart_data::{Diagnostic, Diagnostics, Node};

use crate::ownership::{self, Owner};
use crate::target::{Identity, Target};
use crate::{Client, History, Options, Resource, assumptions, crds, parallel};

pub(crate) struct Plan {
    /// The objects of `crds/` that are ours to apply.
    pub crds: Vec<Target>,
    pub stages: Vec<Vec<Target>>,
    /// The events before and after the stages.
    pub events: [Event; 2],
    /// The hooks of those events, each with its index in the bundle.
    pub hooks: Vec<(usize, Target)>,
    /// What earlier revisions made and this one lacks, in the order of deletion.
    pub dropped: Vec<Target>,
    /// What must survive even if a hook has its name.
    pub protected: HashSet<Identity>,
    pub warnings: Vec<Diagnostic>,
}

struct Planner<'a> {
    client: &'a Client,
    bundle: &'a Bundle,
    options: &'a Options,
    /// The kinds that the bundle itself defines.
    defined: Vec<Resource>,
}

impl Plan {
    pub fn make(
        client: &Client,
        bundle: &Bundle,
        history: &History,
        options: &Options,
    ) -> Result<Plan, Diagnostics> {
        let planner = Planner { client, bundle, options, defined: crds::defined(bundle, !options.skip_crds) };
        assumptions::check(client, bundle, history, &planner.defined)?;
        let events = if history.is_installed() {
            [Event::PreUpgrade, Event::PostUpgrade]
        } else {
            [Event::PreInstall, Event::PostInstall]
        };
        let earlier = planner.earlier_objects(history)?;
        let was_ours: HashSet<Identity> = earlier.iter().map(Target::identity).collect();

        let (mut crds, mut warnings) = (Vec::new(), Vec::new());
        for target in parallel::try_map(if options.skip_crds { &[] } else { &bundle.crds }, |object| {
            planner.find(object)
        })? {
            match target.live.as_ref().map(|live| ownership::owner(live, bundle)) {
                Some(Owner::Other(owner)) => {
                    warnings.push(Diagnostic::warning(
                        "not-owned",
                        format!("{} belongs to {owner}, and is left as it is", target.object),
                    ));
                }
                _ => crds.push(target),
            }
        }
        let crds = parallel::try_map(&crds, |target| planner.try_out(target.clone()))?;
        let objects: Vec<&Object> = bundle.objects().collect();
        let mut targets = parallel::try_map(&objects, |object| planner.own(object, &was_ours))?.into_iter();
        let stages: Vec<Vec<Target>> =
            bundle.stages.iter().map(|stage| targets.by_ref().take(stage.len()).collect()).collect();
        let runs = |at: &usize| {
            !options.no_hooks && bundle.hooks[*at].hook.events.iter().any(|event| events.contains(event))
        };
        let indexes: Vec<usize> = (0..bundle.hooks.len()).filter(runs).collect();
        let hooks = parallel::try_map(&indexes, |&at| Ok((at, planner.hook(&bundle.hooks[at].object)?)))?;

        let mut protected = HashSet::from([["", "Namespace", "", &bundle.namespace].map(String::from)]);
        for object in &bundle.crds {
            protected.extend(
                planner
                    .resource(object)?
                    .map(|resource| Target::new(object, resource, &bundle.namespace).identity()),
            );
        }
        let mut staying: HashSet<Identity> =
            stages.iter().flatten().map(Target::identity).chain(protected.iter().cloned()).collect();
        let mut dropped: Vec<Target> =
            earlier.into_iter().rev().filter(|target| staying.insert(target.identity())).collect();
        dropped.sort_by(|a, b| kind_rank(b.object.kind()).cmp(&kind_rank(a.object.kind())));

        let plan = Plan { crds, stages, events, hooks, dropped, protected, warnings };
        assumptions::check_generated(bundle, &plan, options)?;
        Ok(plan)
    }

    /// Whether the cluster already is as the bundle says.
    pub fn changes_nothing(&self) -> bool {
        self.dropped.is_empty()
            && self.crds.iter().chain(self.stages.iter().flatten()).all(|target| target.is_unchanged)
    }
}

impl Planner<'_> {
    fn resource(&self, object: &Object) -> Result<Option<Resource>, Diagnostic> {
        let own = self
            .defined
            .iter()
            .find(|resource| resource.api_version == object.api_version() && resource.kind == object.kind());
        Ok(self.client.resource(object.api_version(), object.kind())?.or(own.cloned()))
    }

    /// Where the kind is served now, under any version of its group.
    fn current_resource(&self, object: &Object) -> Result<Option<Resource>, Diagnostic> {
        if let Some(resource) = self.client.resource(object.api_version(), object.kind())? {
            return Ok(Some(resource));
        }
        let group = match (object.group(), object.kind()) {
            ("extensions", "Ingress" | "NetworkPolicy") => "networking.k8s.io",
            ("extensions", _) => "apps",
            (group, _) => group,
        };
        for version in self
            .client
            .api_versions()?
            .iter()
            .filter(|version| version.split_once('/').is_some_and(|(own, _)| own == group))
        {
            if let Some(resource) = self.client.resource(version, object.kind())? {
                return Ok(Some(resource));
            }
        }
        Ok(None)
    }

    /// The objects of the revisions in force, oldest first. A kind that is gone has none left.
    fn earlier_objects(&self, history: &History) -> Result<Vec<Target>, Diagnostic> {
        let mut targets = Vec::new();
        for record in history.in_force() {
            for mut object in record.objects()? {
                if let Some(resource) = self.current_resource(&object)? {
                    ownership::set(&mut object.node, &["apiVersion"], resource.api_version.clone());
                    targets.push(Target::new(&object, resource, &self.bundle.namespace));
                }
            }
        }
        Ok(targets)
    }

    fn find(&self, object: &Object) -> Result<Target, Diagnostic> {
        let Some(resource) = self.resource(object)? else {
            let message = format!(
                "the cluster does not serve {} {}, which {} renders",
                object.api_version(),
                object.kind(),
                object.source
            );
            return Err(Diagnostic::error("unknown-kind", message)
                .with_help("install its CustomResourceDefinition first"));
        };
        let mut target = Target::new(object, resource, &self.bundle.namespace);
        // An object may exist under an older version of a kind that this bundle is about to extend.
        if let Some(resource) = self.current_resource(object)? {
            target.live = Target { resource, ..target.clone() }.read(self.client)?;
        }
        Ok(target)
    }

    fn refuse_adoption(&self, target: &Target, is_ours: impl Fn(&Node) -> bool) -> Result<(), Diagnostic> {
        let Some(live) = target.live.as_ref().filter(|_| !self.options.take_ownership) else { return Ok(()) };
        let whose = match ownership::owner(live, self.bundle) {
            Owner::Other(owner) => format!("belongs to {owner}"),
            Owner::Nobody if !is_ours(live) => "is not part of any release".into(),
            _ => return Ok(()),
        };
        let place = if target.namespace.is_empty() {
            String::new()
        } else {
            format!(" in the namespace {}", target.namespace)
        };
        let found =
            Diagnostic::error("not-owned", format!("{} already exists{place}, and {whose}", target.object));
        Err(found.with_help("give it another name, delete it, or pass --take-ownership"))
    }

    fn own(&self, object: &Object, was_ours: &HashSet<Identity>) -> Result<Target, Diagnostic> {
        let mut target = self.find(object)?;
        // One of ours may have lost its marks, but then Helm's manager has still written to it.
        self.refuse_adoption(&target, |live| {
            was_ours.contains(&target.identity()) && ownership::was_written_by_helm(live)
        })?;
        ownership::mark(&mut target.object.node, self.bundle);
        self.try_out(target)
    }

    /// Hooks carry no marks, so one that an earlier run left behind is known by being a hook.
    fn hook(&self, object: &Object) -> Result<Target, Diagnostic> {
        let target = self.find(object)?;
        self.refuse_adoption(&target, |live| ownership::annotation(live, "helm.sh/hook").is_some())?;
        self.guard_data(&target)?;
        Ok(target)
    }

    fn guard_data(&self, target: &Target) -> Result<(), Diagnostic> {
        let live = target.live.as_ref().filter(|_| target.is_crd() && !self.options.allow_crd_data_loss);
        match live.and_then(|live| crds::loss(live, &target.object.node)) {
            Some(lost) => Err(Diagnostic::error(
                "crd-data-loss",
                format!("{} would lose {lost}, and its objects their data", target.object),
            )
            .with_help(
                "--allow-crd-data-loss goes ahead, and --skip-crds leaves those of crds/ as they are",
            )),
            None => Ok(()),
        }
    }

    /// Asks the server what changing an existing object would do.
    fn try_out(&self, mut target: Target) -> Result<Target, Diagnostic> {
        self.guard_data(&target)?;
        let Some(live) = &target.live else { return Ok(target) };
        match target.try_out(self.client, self.options.force_conflicts) {
            Ok(tried) => target.is_unchanged = ownership::is_same(live, &tried),
            // The release itself may be about to bring the schema or the webhook that this needs.
            Err(error)
                if error.status() != Some(409)
                    && self.defined.iter().any(|own| own.kind == target.resource.kind) => {}
            Err(error) if error.to_string().contains("failed calling webhook") => {}
            Err(error) => return Err(target.failure("change", error)),
        }
        Ok(target)
    }
}
