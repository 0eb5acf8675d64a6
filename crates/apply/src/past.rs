//! What the revisions in force say of each object.

use std::collections::HashMap;

use cuechart_bundle::Object;
use cuechart_data::{Diagnostic, Node};

use crate::plan::relocate;
use crate::target::{Identity, Target};
use crate::{Client, Record};

pub(crate) struct Past<'a> {
    namespace: &'a str,
    /// Oldest first. A kind that is no longer served has no objects left.
    objects: Vec<(&'a Record, Target)>,
    /// The positions in `objects` of each.
    positions: HashMap<Identity, Vec<usize>>,
    hooks: Vec<Object>,
}

impl<'a> Past<'a> {
    pub fn read(client: &Client, in_force: &'a [Record], namespace: &'a str) -> Result<Past<'a>, Diagnostic> {
        let mut past = Past { namespace, objects: Vec::new(), positions: HashMap::new(), hooks: Vec::new() };
        for record in in_force {
            for object in record.objects()? {
                let Some(target) = relocate(client, &object, namespace)? else { continue };
                past.positions.entry(target.identity()).or_default().push(past.objects.len());
                past.objects.push((record, target));
            }
            past.hooks.extend(record.hooks()?.into_iter().map(|hook| hook.object));
        }
        Ok(past)
    }

    pub fn objects(&self) -> impl DoubleEndedIterator<Item = &Target> {
        self.objects.iter().map(|(_, target)| target)
    }

    fn versions(&self, target: &Target) -> impl Iterator<Item = &(&'a Record, Target)> {
        self.positions.get(&target.identity()).into_iter().flatten().map(|&at| &self.objects[at])
    }

    /// The object as each revision had it, oldest first.
    pub fn bodies(&self, target: &Target) -> Vec<Node> {
        self.versions(target).map(|(_, earlier)| earlier.body()).collect()
    }

    /// The same for a hook.
    pub fn hook_bodies(&self, target: &Target) -> Vec<Node> {
        let hooks = self.hooks.iter().filter(|hook| target.is_place_of(hook, self.namespace));
        hooks.map(|hook| Target::new(hook, target.resource.clone(), self.namespace).body()).collect()
    }

    /// Whether no revision that had the object succeeded, and it was there before the first of them. Our
    /// records list what they found. For Helm's, the server's clock tells, to the second.
    pub fn predates_failure(&self, target: &Target) -> bool {
        let records: Vec<&Record> = self.versions(target).map(|&(record, _)| record).collect();
        let made = target.live.as_ref().and_then(|live| live.str_in(&["metadata", "creationTimestamp"]));
        let is_older_than = |record: &&Record| {
            record.status() != "uninstalling"
                && made.zip(record.created()).is_some_and(|(object, record)| object < record)
        };
        !records.iter().any(|record| matches!(record.status(), "deployed" | "superseded"))
            && (records.iter().any(|record| record.found(&target.identity()))
                || records.first().is_some_and(is_older_than))
    }
}
