//! Who has the last word on each field of a live object.
//!
//! A server-side apply removes a field only if the same manager set it and nobody else has. But a
//! release passes between programs with other names, people edit its objects, and controllers take
//! fields for good. So before an object is applied, its owners are rewritten by three-way comparison
//! of the live object, the earlier revisions and the new one:
//!
//! | Another manager has the field, and the source | Then |
//! | --- | --- |
//! | has dropped it | it becomes ours, so that it goes; unless a controller gave it a value of its own |
//! | has changed it | it is overwritten |
//! | has it as before | a controller keeps it, and an edit by hand is overwritten |
//! | never had it | it stays |
//!
//! Nothing here asks the server.

mod derived;
mod idle;
mod managed;
mod predict;
#[cfg(test)]
mod tests;

use cuechart_bundle::is_secret;
use cuechart_data::{Map, Node};

use crate::nodes::set;
use crate::ownership::{self, essence};
pub(crate) use managed::{Field, list_keys};
use managed::{Fields, Manager, Role};

/// Maps whose keys have nothing to do with each other. Dropping one drops only the keys that the source gave.
const BAGS: [&str; 5] = ["labels", "annotations", "data", "binaryData", "nodeSelector"];

/// A change to one live object.
pub(crate) struct Change<'a> {
    pub live: &'a Node,
    /// The object as it is sent.
    pub body: &'a Node,
    /// The same as the source gave it, with its nulls.
    pub source: &'a Node,
    /// The object in each of the revisions in force that have it.
    pub earlier: &'a [Node],
    /// Whether it comes from `crds/`. No record holds those, so all that others have set is left to them.
    pub is_unrecorded: bool,
    /// Whether the source wins over everyone.
    pub is_forced: bool,
}

/// What becomes of a field in which another manager and the source differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Left,
    Overwritten,
    /// Overwriting it would destroy the only copy of a secret.
    Refused,
}

#[derive(Clone, Debug)]
pub(crate) struct Dispute {
    pub field: Field,
    pub manager: String,
    pub fate: Fate,
}

/// How a [`Change`] is made.
#[derive(Clone, Debug)]
pub(crate) struct Handover {
    /// What to apply, which lacks the fields that are left to others.
    pub body: Node,
    /// The `managedFields` that the object must get first, if it must get others.
    pub managers: Option<Vec<Node>>,
    pub disputes: Vec<Dispute>,
    ours: Fields,
    theirs: Fields,
}

impl Change<'_> {
    pub fn decide(&self) -> Handover {
        let before = Manager::all(self.live);
        let (mut others, mut ours, mut is_rewritten) = (Vec::new(), Fields::new(), false);
        let stale = derived::stale(self.live, self.body, self.earlier);
        for manager in &before {
            let mut manager = manager.clone();
            let role = manager.role();
            let claimed: Fields = manager
                .fields
                .iter()
                .filter(|field| {
                    stale.iter().any(|stale| field.is_within(stale)) || self.is_claimed(field, &manager, role)
                })
                .cloned()
                .collect();
            manager.fields.retain(|field| !claimed.contains(field));
            let stored: Fields =
                claimed.iter().map(|field| managed::stored(field.clone(), self.live)).collect();
            is_rewritten |= if manager.is_ours() { stored != claimed } else { !claimed.is_empty() };
            ours.extend(stored);
            others.extend((!manager.is_ours() && !manager.fields.is_empty()).then_some((manager, role)));
        }
        // The server fills a null in. Were the field ours, an apply without it would empty it again.
        let count = ours.len();
        ours.retain(|field| !self.is_left_to_server(field));
        is_rewritten |= ours.len() != count || !stale.is_empty();
        ours.extend(stale);

        let theirs: Fields = others.iter().flat_map(|(manager, _)| manager.fields.iter().cloned()).collect();
        let disputes: Vec<Dispute> = others
            .iter()
            .filter(|(manager, _)| manager.subresource() != "status")
            .flat_map(|(manager, role)| manager.fields.iter().map(move |field| (field, manager, *role)))
            .filter(|(field, ..)| field.inside(&theirs).chain(field.inside(&ours)).next().is_none())
            .filter_map(|(field, manager, role)| {
                Some(Dispute {
                    fate: self.fate(field, role)?,
                    field: field.clone(),
                    manager: manager.name().into(),
                })
            })
            .collect();
        let mut body = self.body.clone();
        let left = disputes.iter().filter(|dispute| dispute.fate == Fate::Left);
        left.for_each(|dispute| dispute.field.remove_from(&mut body));
        let managers = is_rewritten.then(|| {
            let own = Manager { entry: self.own_entry(&before), fields: ours.clone() };
            others.iter().map(|(manager, _)| manager).chain([&own]).map(Manager::to_entry).collect()
        });
        Handover { body, managers, disputes, ours, theirs }
    }

    fn was_given(&self, field: &Field) -> bool {
        self.earlier.iter().any(|old| field.find(old).is_some())
    }

    /// Whether a field of `manager` is the release's.
    fn is_claimed(&self, field: &Field, manager: &Manager, role: Role) -> bool {
        match role {
            _ if manager.name() == "helm" && role == Role::Helm => true,
            _ if manager.subresource() == "status" => false,
            // An operator that installs charts also guards its own resources, under the same name.
            Role::Helm => {
                let guards = ["finalizers", "ownerReferences"].map(|key| Field::named(&["metadata", key]));
                !guards.iter().any(|guard| field.is_within(guard)) || self.was_given(field)
            }
            Role::Installer if self.was_given(field) => true,
            _ => self.dropped_part(field).is_some_and(|part| {
                let is_as_given = || self.earlier.iter().any(|old| field.find(old) == field.find(self.live));
                role != Role::Controller
                    || part != *field
                    || part.name().is_none()
                    || (!manager.is_server_side() && manager.subresource().is_empty() && is_as_given())
            }),
        }
    }

    /// What the source has dropped that is, or takes with it, `field`.
    fn dropped_part(&self, field: &Field) -> Option<Field> {
        let mut missing = field.lineage().filter(|outer| outer.find(self.body).is_none());
        let mut part = missing.next()?;
        if let Some(inner) = missing.next()
            && (inner.name().is_none() || part.name().is_some_and(|name| BAGS.contains(&name)))
        {
            part = inner;
        }
        self.was_given(&part).then_some(part)
    }

    fn is_left_to_server(&self, field: &Field) -> bool {
        field.find(self.body).is_none()
            && field.find(self.source).is_some_and(|value| value.is_null())
            && field.find(self.live).is_some()
            && !self.earlier.is_empty()
            && !self.was_given(field)
    }

    /// `None` if the source does not dispute the field.
    fn fate(&self, field: &Field, role: Role) -> Option<Fate> {
        let wanted = field.find(self.body).filter(|&wanted| field.find(self.live) != Some(wanted))?;
        let is_as_before =
            !self.earlier.is_empty() && self.earlier.iter().all(|old| field.find(old) == Some(wanted));
        Some(match role {
            _ if self.is_forced || *field == Field::named(&ownership::MANAGED_BY_FIELD) => Fate::Overwritten,
            _ if self.is_unrecorded => Fate::Left,
            Role::Controller if is_as_before => Fate::Left,
            Role::Person
                if is_as_before && is_secret(self.live) && field.is_within(&Field::named(&["data"])) =>
            {
                Fate::Refused
            }
            _ => Fate::Overwritten,
        })
    }

    /// The entry for our fields. They are named as in the API version in which Helm last wrote them.
    fn own_entry(&self, managers: &[Manager]) -> Node {
        let helms = managers.iter().filter(|manager| manager.role() == Role::Helm);
        let newest = helms.max_by_key(|manager| manager.entry.str_in(&["time"]));
        let mut entry = newest.map(|manager| manager.entry.clone()).unwrap_or_else(|| {
            let api_version = self.body.str_in(&["apiVersion"]).unwrap_or("");
            Map::from_iter([("apiVersion", api_version), ("fieldsType", "FieldsV1")]).into()
        });
        set(&mut entry, &["manager"], "helm");
        set(&mut entry, &["operation"], "Apply");
        entry
    }
}

impl Handover {
    /// Whether applying it over `live` is certain to change nothing.
    pub fn is_idle(&self, live: &Node) -> bool {
        self.managers.is_none()
            && own_fields(live).is_some_and(|owned| idle::is_idle(&self.body, live, owned))
    }

    /// What `live` will be, but for the server's defaults.
    pub fn result(&self, live: &Node) -> Node {
        predict::applied(&essence(live), &self.body, &self.ours, &self.theirs)
    }

    /// The JSON merge patch that has the same effect on `live`.
    pub fn patch(&self, live: &Node) -> Node {
        predict::merge_patch(&essence(live), &self.result(live))
    }
}

/// The tree of the fields that we have applied.
pub(crate) fn own_fields(live: &Node) -> Option<&Node> {
    let is_ours = |entry: &&Node| Manager { entry: (*entry).clone(), fields: Fields::new() }.is_ours();
    crate::nodes::items(live, &["metadata", "managedFields"]).iter().find(is_ours)?.get("fieldsV1")
}

/// Whether Helm, or a program with Helm inside, has written to the object.
pub(crate) fn was_written_by_helm(live: &Node) -> bool {
    Manager::all(live).iter().any(|manager| manager.role() == Role::Helm)
}
