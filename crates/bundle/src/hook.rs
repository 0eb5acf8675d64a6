//! Helm's hook annotations.

use cuechart_data::{Code, Diagnostic, Node, Str, yaml};
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

/// What a rendered document is to its release.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// An object that the release owns.
    Object,
    /// A hook.
    Hook(Hook),
    /// A hook for this event, which Helm does not know. Helm drops such a document.
    UnknownHook(Str),
}

/// When and how a hook runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hook {
    /// The moments at which it runs.
    pub events: Vec<Event>,
    /// Lighter hooks run first.
    pub weight: i64,
    /// When its object is deleted.
    pub delete_policies: Vec<DeletePolicy>,
}

/// A moment in the life of a release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Event {
    PreInstall,
    PostInstall,
    PreUpgrade,
    PostUpgrade,
    PreRollback,
    PostRollback,
    PreDelete,
    PostDelete,
    #[serde(alias = "test-success")]
    Test,
}

impl Event {
    /// Those before and after an upgrade, or else an install.
    pub fn around(is_upgrade: bool) -> [Event; 2] {
        if is_upgrade {
            [Event::PreUpgrade, Event::PostUpgrade]
        } else {
            [Event::PreInstall, Event::PostInstall]
        }
    }
}

/// An occasion to delete a hook's object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DeletePolicy {
    /// Before it is created again.
    BeforeHookCreation,
    /// Once it has succeeded.
    HookSucceeded,
    /// Once it has failed.
    HookFailed,
}

fn word<T: for<'de> Deserialize<'de>>(text: &str) -> Option<T> {
    let text = text.trim().to_lowercase();
    T::deserialize(IntoDeserializer::<serde::de::value::Error>::into_deserializer(text)).ok()
}

impl Role {
    /// What to say of an [unknown hook](Role::UnknownHook) in the file `source`.
    pub fn warning(source: &str, event: &str) -> Diagnostic {
        let message = format!("{source} has a hook for the unknown event {event:?}, which is left out");
        Diagnostic::warning(Code::UnknownHook, message)
    }

    /// Reads a document's annotations.
    pub fn of(document: &Node) -> Role {
        let annotation = |name: &str| {
            document
                .get_in(&["metadata", "annotations", name])
                .map(|node| yaml::key_text(node).unwrap_or_default())
        };
        let Some(names) = annotation("helm.sh/hook") else { return Role::Object };
        let events = match names.split(',').map(|name| word(name).ok_or(name)).collect() {
            Ok(events) => events,
            Err(name) => return Role::UnknownHook(name.trim().into()),
        };
        Role::Hook(Hook {
            events,
            weight: annotation("helm.sh/hook-weight").and_then(|weight| weight.parse().ok()).unwrap_or(0),
            delete_policies: match annotation("helm.sh/hook-delete-policy") {
                Some(names) => names.split(',').filter_map(word).collect(),
                None => vec![DeletePolicy::BeforeHookCreation],
            },
        })
    }
}
