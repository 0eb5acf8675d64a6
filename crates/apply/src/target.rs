//! An object and its place in the cluster.

use cuechart_bundle::Object;
use cuechart_data::{Diagnostic, Node};

use crate::{ApiError, Client, Resource, ownership};

/// What stays the same when an object moves to another API version.
pub(crate) type Identity = [String; 4];

/// An object to write or to delete.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub object: Object,
    pub resource: Resource,
    /// Empty if the kind has none.
    pub namespace: String,
    /// What the cluster held when the plan was made.
    pub live: Option<Node>,
    /// Whether applying it is known to change nothing.
    pub is_unchanged: bool,
}

impl Target {
    pub fn new(object: &Object, resource: Resource, default_namespace: &str) -> Target {
        let namespace = if resource.is_namespaced { object.namespace(default_namespace) } else { "" };
        Target {
            object: object.clone(),
            namespace: namespace.into(),
            resource,
            live: None,
            is_unchanged: false,
        }
    }

    pub fn path(&self) -> String {
        self.resource.path(&self.namespace, self.object.name())
    }

    pub fn identity(&self) -> Identity {
        [self.object.group(), self.object.kind(), &self.namespace, self.object.name()].map(String::from)
    }

    pub fn is_crd(&self) -> bool {
        self.object.kind() == "CustomResourceDefinition" && self.object.group() == "apiextensions.k8s.io"
    }

    pub fn read(&self, client: &Client) -> Result<Option<Node>, Diagnostic> {
        client.get(&self.path()).map_err(|error| self.failure("read", error))
    }

    /// The object as it is sent.
    fn body(&self) -> Node {
        let mut node = self.object.node.clone();
        if let Some(metadata) = node.as_map_mut().and_then(|fields| fields.get_mut("metadata")?.as_map_mut())
        {
            metadata.remove("namespace");
            if !self.namespace.is_empty() {
                metadata.insert("namespace", self.namespace.as_str());
            }
        }
        node
    }

    /// What the server would make of it.
    pub fn try_out(&self, client: &Client, force: bool) -> Result<Node, ApiError> {
        // Fields that Helm once wrote client-side conflict until they are folded, which is a write.
        client.apply(
            &self.path(),
            &self.body(),
            force || self.live.as_ref().is_some_and(ownership::needs_folding),
            true,
        )
    }

    pub fn write(&self, client: &Client, force: bool) -> Result<Node, Diagnostic> {
        if self.live.as_ref().is_some_and(ownership::needs_folding) {
            ownership::fold(client, &self.path()).map_err(|error| self.failure("take over", error))?;
        }
        client.apply(&self.path(), &self.body(), force, false).map_err(|error| self.failure("apply", error))
    }

    /// Deletes `live`, and never an object that has since taken its name.
    pub fn delete(&self, client: &Client, live: &Node) -> Result<(), Diagnostic> {
        match client.delete(&self.path(), live.str_in(&["metadata", "uid"])) {
            Err(error) if error.status() != Some(409) => Err(self.failure("delete", error)),
            _ => Ok(()),
        }
    }

    /// The server's refusal, with the remedy if one is known, and without any Secret's data.
    pub fn failure(&self, verb: &str, error: ApiError) -> Diagnostic {
        let ApiError::Refused { status, mut message } = error else { return error.into() };
        if self.object.kind() == "Secret" {
            let sections =
                ["data", "stringData"].into_iter().filter_map(|key| self.object.node.get(key)?.as_map());
            let secrets = sections
                .flat_map(|section| section.iter())
                .filter_map(|(_, node)| cuechart_data::yaml::key_text(node));
            for secret in secrets.filter(|secret| secret.len() > 2) {
                message = message.replace(secret.as_str(), "***");
            }
            message.truncate(message.find("&value.").or(message.find("&{")).unwrap_or(message.len()));
        }
        let mut found = Diagnostic::error(
            "cluster-refused",
            format!("cannot {verb} {} from {}: {message}", self.object, self.object.source),
        );
        if status == 409 && message.contains("conflict") {
            found.help = Some("another manager set these fields; --force-conflicts takes them over".into());
        } else if message.contains("immutable") || message.contains("updates to statefulset spec") {
            found.help = Some("keep the field as it is, or delete the object so that it is made anew".into());
        }
        found
    }
}
