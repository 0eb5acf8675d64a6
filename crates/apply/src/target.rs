//! An object and its place in the cluster.

use cuechart_bundle::{Object, is_secret, stored_form};
use cuechart_data::{Code, Diagnostic, Node};

use crate::handover::{Change, Handover};
use crate::{ApiError, Client, Resource, nulls, ownership};

/// What stays the same when an object moves to another API version: group, kind, namespace and name.
pub(crate) type Identity = [String; 4];

/// An object to write or to delete.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub object: Object,
    pub resource: Resource,
    /// Empty if the kind has none.
    pub namespace: String,
    /// What the cluster held when it was last read or written.
    pub live: Option<Node>,
    /// What the server would make of it, if it was asked.
    pub tried: Option<Node>,
    /// The object as the revisions in force had it, oldest first.
    pub earlier: Vec<Node>,
    /// Whether it comes from `crds/`, which no record holds.
    pub is_unrecorded: bool,
    pub work: Work,
    /// Whether a server-side apply cannot take it, so that it is written as Helm 3 writes.
    pub is_client_side: bool,
    /// The paths of the nulls that the server refuses in an apply.
    pub refused_nulls: Vec<String>,
}

/// What writing an object comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Work {
    /// It is as it should be, or is to be left as it is.
    Nothing,
    /// Only the owners of its fields change. That is no reason for a revision, but is done in one.
    Owners,
    /// It is created or changed.
    Write,
    /// The same, once the hooks have cleared the way.
    WriteAfterHooks,
    /// A hook of its name is left over, and must go first.
    Replace,
    /// The server will not change it, so it is deleted first.
    Recreate { keeps_pods: bool },
}

impl Target {
    pub fn new(object: &Object, resource: Resource, default_namespace: &str) -> Target {
        let namespace = if resource.is_namespaced { object.namespace(default_namespace) } else { "" };
        Target {
            object: object.clone(),
            namespace: namespace.into(),
            resource,
            live: None,
            tried: None,
            earlier: Vec::new(),
            is_unrecorded: false,
            work: Work::Write,
            is_client_side: false,
            refused_nulls: Vec::new(),
        }
    }

    pub fn is_unchanged(&self) -> bool {
        matches!(self.work, Work::Nothing | Work::Owners)
    }

    /// Whether it is a Job or a Pod, which runs once and cannot be made to run again.
    pub fn runs_once(&self) -> bool {
        matches!((self.object.group(), self.object.kind()), ("batch", "Job") | ("", "Pod"))
    }

    pub fn collection(&self) -> String {
        self.resource.collection(&self.namespace)
    }

    pub fn path(&self) -> String {
        self.resource.path(&self.namespace, self.object.name())
    }

    pub fn identity(&self) -> Identity {
        [self.object.group(), self.object.kind(), &self.namespace, self.object.name()].map(String::from)
    }

    /// Whether `object`, of a release in `namespace`, has this identity.
    pub fn is_place_of(&self, object: &Object, namespace: &str) -> bool {
        Target::new(object, self.resource.clone(), namespace).identity() == self.identity()
    }

    pub fn is_crd(&self) -> bool {
        self.object.kind() == "CustomResourceDefinition" && self.object.group() == "apiextensions.k8s.io"
    }

    pub fn read(&self, client: &Client) -> Result<Option<Node>, Diagnostic> {
        if self.object.name().is_empty() {
            return Ok(None);
        }
        client.get(&self.path()).map_err(|error| self.failure("read", error))
    }

    /// The object as it is sent. The server would never remove a key that was given as `stringData`.
    pub fn body(&self) -> Node {
        let mut node = self.object.node.clone();
        nulls::drop_idle(&mut node);
        if !self.refused_nulls.is_empty() {
            nulls::drop_named(&mut node, &self.refused_nulls);
        }
        let mut node = stored_form(&node);
        if let Some(metadata) = node.as_map_mut().and_then(|fields| fields.get_mut("metadata")?.as_map_mut())
        {
            metadata.remove("namespace");
            if !self.namespace.is_empty() {
                metadata.insert("namespace", self.namespace.as_str());
            }
        }
        node
    }

    /// How the live object is changed; `None` if there is none. With `is_forced`, no field is left to others.
    pub fn handover(&self, is_forced: bool) -> Option<Handover> {
        let (live, source, body) = (self.live.as_ref()?, &self.object.node, &self.body());
        let (earlier, is_unrecorded) = (&self.earlier, self.is_unrecorded);
        Some(Change { live, body, source, earlier, is_unrecorded, is_forced }.decide())
    }

    /// The refusal of an object that is on its way out. A write to it would succeed, and be lost with it.
    pub fn being_deleted(&self) -> Diagnostic {
        Diagnostic::error(Code::BeingDeleted, format!("{} is being deleted", self.object))
            .with_help("try again when it is gone; its finalizers may be holding it")
    }

    /// Deletes `live`, and never an object that has since taken its name.
    pub fn delete(&self, client: &Client, live: &Node) -> Result<(), Diagnostic> {
        let (path, uid) = (self.path(), ownership::uid(live));
        let keeps_pods = self.work == Work::Recreate { keeps_pods: true };
        match if keeps_pods { client.delete_alone(&path, uid) } else { client.delete(&path, Some(uid)) } {
            Err(error) if error.status() != Some(409) => Err(self.failure("delete", error)),
            _ => Ok(()),
        }
    }

    /// The server's refusal, with the remedy if one is known, and without any Secret's data.
    pub fn failure(&self, verb: &str, error: ApiError) -> Diagnostic {
        let ApiError::Refused { mut message, causes, .. } = error else { return error.into() };
        let is_immutable = |words: &str| {
            ["immutable", "updates to statefulset spec", "may not change", "cannot change"]
                .iter()
                .any(|phrase| words.contains(phrase))
        };
        let help = is_immutable(&message).then(|| {
            format!("keep the field as it is, or make the object anew with --recreate {}", self.object)
        });
        // The server quotes the whole of an immutable field, which may be a page of Go.
        if !causes.is_empty() && causes.iter().all(|cause| cause.message.ends_with("field is immutable")) {
            let fields: Vec<String> =
                causes.iter().map(|cause| format!("{} is immutable", cause.field)).collect();
            message = fields.join(", ");
        }
        if is_secret(&self.object.node) {
            let mut mask = cuechart_bundle::Mask::new();
            mask.add_object(&self.object.node);
            message = mask.text(&message);
            message.truncate(message.find("&value.").or(message.find("&{")).unwrap_or(message.len()));
        }
        let mut found = Diagnostic::error(
            Code::ClusterRefused,
            format!("cannot {verb} {} from {}: {message}", self.object, self.object.source),
        );
        found.help = help;
        found
    }
}
