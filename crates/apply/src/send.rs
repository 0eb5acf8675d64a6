//! Writing one object, in earnest or as a dry run.

use cuechart_data::{Code, Diagnostic, Map, Node};

use crate::handover::{Fate, Handover};
use crate::nodes::{items, set};
use crate::ownership::{self, Owner, is_being_deleted, uid};
use crate::session::Session;
use crate::target::Target;
use crate::{ApiError, Client};

/// How often a write is tried on an object that keeps changing under it, before it is made regardless.
const MOST_RACES: usize = 8;

/// How a write is sent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    DryRun,
    /// It fails with 409 unless the object is still the one on which it was decided.
    Guarded,
    Unguarded,
}

impl Target {
    /// Gives the object as the server has made it. If the server refuses only the form of the request, the
    /// target is adapted, and sent again.
    pub fn send(&mut self, client: &Client, is_forced: bool, mode: Mode) -> Result<Node, ApiError> {
        loop {
            match self.send_once(client, is_forced, mode) {
                Err(error) if self.adapt(&error) => {}
                result => return result,
            }
        }
    }

    fn adapt(&mut self, error: &ApiError) -> bool {
        if error.to_string().contains("duplicate entries for key") {
            return !std::mem::replace(&mut self.is_client_side, true);
        }
        let before = self.body();
        let nulls = error.causes().iter().filter(|cause| cause.message.contains("\"null\""));
        self.refused_nulls.extend(nulls.map(|cause| cause.field.clone()));
        self.body() != before
    }

    fn send_once(&mut self, client: &Client, is_forced: bool, mode: Mode) -> Result<Node, ApiError> {
        let (path, dry_run) = (self.path(), mode == Mode::DryRun);
        let Some((handover, mut live)) = self.handover(is_forced).zip(self.live.clone()) else {
            return match self.is_client_side || self.object.name().is_empty() {
                true => client.create_strictly(&self.collection(), &self.body(), dry_run),
                false => client.apply(&path, &self.body(), false, dry_run),
            };
        };
        let guarded = |mut request: Node, live: &Node| {
            if let Some(version) =
                live.str_in(&["metadata", "resourceVersion"]).filter(|_| mode == Mode::Guarded)
            {
                set(&mut request, &["metadata", "resourceVersion"], version);
            }
            request
        };
        if let Some(managers) = handover.managers.clone().filter(|_| !dry_run) {
            let mut patch = Node::default();
            set(&mut patch, &["metadata", "managedFields"], managers);
            live = client.merge(&path, &guarded(patch, &live))?;
            self.live = Some(live.clone());
        }
        if self.is_client_side {
            return client.merge_strictly(&path, &guarded(handover.patch(&live), &live), dry_run);
        }
        // The handover has left out all that must not be taken from others, so the rest is forced.
        let applied = client.apply(&path, &guarded(handover.body.clone(), &live), true, dry_run);
        let is_malformed = applied.as_ref().is_err_and(|error| matches!(error.status(), Some(400 | 500)));
        match handover.managers.is_some() && dry_run && !is_malformed {
            // With the old owners in place, that dry run has judged the request's form, and no more.
            true => client.merge_strictly(&path, &handover.patch(&live), true),
            false => applied,
        }
    }

    /// An object that lacks `managedFields`, as one from a backup may, gets them with its first apply. This
    /// fetches those that it would get.
    pub fn learn_managers(&mut self, client: &Client) {
        let keys = ["metadata", "managedFields"];
        if self.live.as_ref().is_none_or(|live| !items(live, &keys).is_empty()) {
            return;
        }
        let mut stub =
            Map::from_iter([("apiVersion", self.object.api_version()), ("kind", self.object.kind())]).into();
        set(&mut stub, &["metadata", "name"], self.object.name());
        // If this is refused, so is the dry run of the object, which then says why.
        if let Some((tried, live)) =
            client.apply(&self.path(), &stub, true, true).ok().zip(self.live.as_mut())
        {
            set(live, &keys, items(&tried, &keys).to_vec());
        }
    }

    /// What to say of the fields that meet this fate; `None` if none does.
    pub fn dispute(&self, handover: &Handover, fate: Fate) -> Option<Diagnostic> {
        let disputes = handover.disputes.iter().filter(|dispute| dispute.fate == fate);
        let fields: Vec<String> =
            disputes.map(|dispute| format!("{} (set by {})", dispute.field, dispute.manager)).collect();
        let (object, fields) = (&self.object, Some(fields.join(", ")).filter(|fields| !fields.is_empty())?);
        Some(match fate {
            Fate::Left => Diagnostic::warning(Code::LeftToController, format!("{object} keeps its {fields}"))
                .with_help("--force-conflicts puts the source's value back"),
            Fate::Overwritten => Diagnostic::warning(
                Code::Overwritten,
                format!("{object} gets the source's value for {fields}"),
            ),
            Fate::Refused => Diagnostic::error(
                Code::ClusterRefused,
                format!("{object} would lose what was put into {fields}"),
            )
            .with_help("give that as a value, or pass --force-conflicts to overwrite it"),
        })
    }
}

impl Session<'_> {
    /// Writes the object, and gives it as it then is. If it has changed since it was read, the write is
    /// decided anew. That also stops a run which has lost its lock between checking it and writing.
    pub fn write_object(&self, target: &Target) -> Result<Node, Diagnostic> {
        let (client, is_forced) = (self.run.client, self.run.options.force_conflicts);
        let (mut target, mut races) = (target.clone(), 0);
        loop {
            self.run.check()?;
            match target.send(
                client,
                is_forced,
                if races < MOST_RACES { Mode::Guarded } else { Mode::Unguarded },
            ) {
                Ok(written) if is_being_deleted(&written) => return Err(target.being_deleted()),
                Ok(written) => return Ok(written),
                Err(error) if races < MOST_RACES && matches!(error.status(), Some(404 | 409)) => races += 1,
                Err(error) => return Err(target.failure("apply", error)),
            }
            let live = target.read(client)?;
            self.refuse_newcomer(&target, live.as_ref())?;
            target.live = live;
            target.learn_managers(client);
        }
    }

    /// Fails if `live`, which was read after the plan was made, has gone to another release since.
    pub fn refuse_newcomer(&self, planned: &Target, live: Option<&Node>) -> Result<(), Diagnostic> {
        let state = |live: &Node| (uid(live).to_owned(), ownership::owner(live, self.bundle));
        match live.map(state) {
            found if found == planned.live.as_ref().map(state) => Ok(()),
            Some((_, Owner::Other(owner))) => Err(Diagnostic::error(
                Code::NotOwned,
                format!("{} has just been taken by {owner}", planned.object),
            )),
            _ => Ok(()),
        }
    }
}
