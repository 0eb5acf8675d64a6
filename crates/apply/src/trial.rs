//! Finding out whether a write would change anything, and whether the server would refuse it.

use std::collections::HashSet;

use cuechart_data::{Code, Diagnostic, Diagnostics, Node};

use crate::handover::{self, Fate, Handover, own_fields};
use crate::nodes::entries;
use crate::ownership::{essence, is_being_deleted};
use crate::send::Mode;
use crate::target::{Target, Work};
use crate::{ApiError, Client, Options, Resource, compare, crds, parallel, recreate};

/// The most that a ConfigMap or a Secret holds.
const MOST_DATA_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Trial<'a> {
    pub client: &'a Client,
    pub options: &'a Options,
    /// The kinds that the release itself defines.
    pub defined: &'a [Resource],
    /// Whether the server is asked about every change, as a diff needs.
    pub asks_always: bool,
    /// Whether a failure is being undone. That must get as far as it can, and so refuses less.
    pub is_undoing: bool,
    /// Whether a hook is still to run that could delete an object which cannot be changed.
    pub precedes_hooks: bool,
}

impl Trial<'_> {
    /// Finds each target's work. Gives the refusals and the warnings, each once.
    pub fn run<'t>(
        &self,
        targets: impl Iterator<Item = &'t mut Target>,
    ) -> Result<Vec<Diagnostic>, Diagnostics> {
        // Rights go by collection, so one dry run in each shows whether the user has them.
        let mut sampled = HashSet::new();
        let mut open: Vec<(&mut Target, bool)> = targets
            .filter(|target| target.work != Work::Replace && !target.resource.plural.is_empty())
            .map(|target| {
                let is_sample = sampled.insert((target.collection(), target.live.is_some()));
                let must_ask = is_sample || (self.asks_always && target.live.is_some());
                (target, must_ask)
            })
            .collect();
        let verdicts = parallel::try_map(&open, |(target, must_ask)| {
            let mut target = Target { work: Work::Write, tried: None, ..(*target).clone() };
            self.judge(&mut target, *must_ask).map(|found| (target, found))
        })?;
        let mut all = Vec::new();
        for ((target, _), (judged, found)) in open.iter_mut().zip(verdicts) {
            **target = judged;
            all.extend(found);
        }
        all.dedup();
        Ok(all)
    }

    /// Without `must_ask`, no dry run is sent for a write that the server is certain to accept.
    fn judge(&self, target: &mut Target, must_ask: bool) -> Result<Vec<Diagnostic>, Diagnostic> {
        if target.live.as_ref().is_some_and(is_being_deleted) {
            target.work = Work::WriteAfterHooks;
            return Ok(Vec::from_iter((!self.is_undoing).then(|| target.being_deleted())));
        }
        target.learn_managers(self.client);
        let handover = target.handover(self.options.force_conflicts);
        let disputes = |handover| {
            [Fate::Refused, Fate::Overwritten, Fate::Left].map(|fate| target.dispute(handover, fate))
        };
        let mut found: Vec<Diagnostic> = handover.iter().flat_map(disputes).flatten().collect();
        let change = handover.as_ref().zip(target.live.as_ref());
        if change.is_some_and(|(handover, live)| handover.is_idle(live)) {
            target.work = Work::Nothing;
        } else if must_ask || !is_plain_change(&target.body(), change) {
            let loss = handover.as_ref().and_then(|handover| self.guard_data(target, &handover.body));
            match loss {
                Some(loss) => found.push(loss),
                None => found.extend(self.ask(target, handover.as_ref())?),
            }
        }
        Ok(found)
    }

    /// Refuses to give a CRD a `body` with which its resources would lose data. In an undoing it is left as it is.
    pub fn guard_data(&self, target: &mut Target, body: &Node) -> Option<Diagnostic> {
        let live = target.live.as_ref().filter(|_| target.is_crd() && !self.options.allow_crd_data_loss)?;
        let lost = crds::loss(live, body, |resource| self.client.list(&resource.collection(""), "").ok())?;
        if self.is_undoing {
            target.work = Work::Nothing;
            let message = format!("{} is left as it is, since it would lose {lost}", target.object);
            return Some(Diagnostic::warning(Code::CrdDataLoss, message));
        }
        let message = format!("{} would lose {lost}, and its objects their data", target.object);
        let help = "--allow-crd-data-loss goes ahead, and --skip-crds leaves those of crds/ as they are";
        Some(Diagnostic::error(Code::CrdDataLoss, message).with_help(help))
    }

    fn ask(
        &self,
        target: &mut Target,
        handover: Option<&Handover>,
    ) -> Result<Option<Diagnostic>, Diagnostic> {
        let error = match target.send(self.client, self.options.force_conflicts, Mode::DryRun) {
            Ok(tried) => {
                if let Some(live) = target.live.as_ref().filter(|live| essence(live) == essence(&tried)) {
                    let has_owners = handover.is_some_and(|handover| handover.managers.is_none());
                    target.work = if has_owners && own_fields(live) == own_fields(&tried) {
                        Work::Nothing
                    } else {
                        Work::Owners
                    };
                }
                target.tried = Some(tried);
                return Ok(None);
            }
            Err(error) if error.status().is_none() => return Err(error.into()),
            Err(error) => error,
        };
        if target.is_unrecorded && target.live.is_some() {
            // Helm never changes these, so the upgrade must not depend on being able to.
            target.work = Work::Nothing;
            let message = format!("{}; it is left as it is", explained(target, error).message);
            return Ok(Some(Diagnostic::warning(Code::ClusterRefused, message)));
        }
        let is_named =
            self.options.recreate.iter().any(|name| name.eq_ignore_ascii_case(&target.object.to_string()));
        let is_fixed = is_named && error.status() == Some(422);
        if let Some(live) = target.live.as_ref().filter(|_| is_fixed && self.is_valid_as_new(target)) {
            return Ok(recreate::work(target, live).map(|work| target.work = work).err());
        }
        if self.may_pass_later(target, &error) {
            return Ok(None);
        }
        if self.precedes_hooks
            && target.live.is_some()
            && !is_forbidden(&error)
            && self.is_valid_as_new(target)
        {
            target.work = Work::WriteAfterHooks;
            return Ok(None);
        }
        Ok(Some(explained(target, error)))
    }

    /// The server validates an object before it finds that the name is taken.
    fn is_valid_as_new(&self, target: &Target) -> bool {
        match self.client.create_strictly(&target.collection(), &target.body(), true) {
            Err(error) if matches!(error.status(), Some(400 | 422)) => {
                error.to_string().contains("already allocated")
            }
            _ => true,
        }
    }

    /// Whether the release may be about to bring what the write lacks now: a schema, a webhook's server
    /// or, for a new object, its namespace, its account or its role.
    fn may_pass_later(&self, target: &Target, error: &ApiError) -> bool {
        let message = error.to_string();
        let is_final = matches!(error.status(), Some(400 | 422 | 500)) && !message.contains("webhook");
        let is_redefined = self.defined.iter().any(|own| own.kind == target.resource.kind);
        (is_redefined && !message.contains("immutable"))
            || message.contains("failed calling webhook")
            || (target.live.is_none() && !is_final && !is_forbidden(error))
    }
}

/// Whether the user lacks the right, as opposed to the object being turned away.
fn is_forbidden(error: &ApiError) -> bool {
    error.status() == Some(403) && error.to_string().contains(" cannot ")
}

/// Of a StatefulSet and a Pod the server says only that something is fixed, so the fields are named here.
fn explained(target: &Target, error: ApiError) -> Diagnostic {
    let words = error.to_string();
    let mut refusal = target.failure(if target.live.is_some() { "change" } else { "create" }, error);
    if let Some(live) = target.live.as_ref().filter(|_| words.contains("updates to")) {
        let changes = compare::changes(live, &target.body(), &handover::list_keys(live));
        let is_fixed = |path: &str| {
            path.strip_prefix("spec.")
                .and_then(|rest| rest.split(['.', '[']).next())
                .is_some_and(|field| !words.contains(&format!("'{field}'")))
        };
        let paths = changes.into_iter().filter(|change| change.new.is_some() && is_fixed(&change.path));
        let paths: Vec<String> = paths.map(|change| change.path).collect();
        if !paths.is_empty() {
            refusal.message += &format!("; immutable here: {}", paths.join(", "));
        }
    }
    refusal
}

/// Whether this only gives a ConfigMap or an opaque Secret other well-formed data, or creates one.
fn is_plain_change(body: &Node, change: Option<(&Handover, &Node)>) -> bool {
    let is_plain = |object: &Node| {
        object.get("immutable").is_none() && object.str_in(&["type"]).is_none_or(|kind| kind == "Opaque")
    };
    let is_key = |key: &str| {
        key.len() <= 253
            && !matches!(key, "" | ".")
            && !key.starts_with("..")
            && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    let kind = body.str_in(&["kind"]).unwrap_or("");
    let is_value = |text: &str| kind == "ConfigMap" || cuechart_bundle::decoded(text).is_some();
    let mut size = 0;
    let is_data = body.get("data").into_iter().flat_map(entries).all(|(key, value)| {
        size += value.as_str().map_or(0, str::len);
        is_key(key) && value.as_str().is_some_and(is_value)
    });
    let is_known = |key: &str| {
        matches!(key, "apiVersion" | "kind" | "metadata" | "data") || (key, kind) == ("type", "Secret")
    };
    matches!((body.str_in(&["apiVersion"]), kind), (Some("v1"), "ConfigMap" | "Secret"))
        && entries(body).all(|(key, _)| is_known(key))
        && is_plain(body)
        && is_data
        && size < MOST_DATA_BYTES
        && change.is_none_or(|(handover, live)| {
            is_plain(live)
                && live.get("data") != handover.result(live).get("data")
                && body.get("data").is_some_and(|data| entries(data).count() > 0)
        })
}
