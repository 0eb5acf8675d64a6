//! A bundle in memory.

use std::fmt;

use cuechart_data::{Diagnostic, Node, Str};

use crate::{Assumptions, Hook, Role, kind_rank, order};

/// Everything that the applier needs to make one revision of a release.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bundle {
    /// The release's name.
    pub name: String,
    /// Its namespace.
    pub namespace: String,
    /// The source's name, version and so on, in the form of `Chart.yaml`.
    pub metadata: Node,
    /// The source's digest, as `sha256:` and hexadecimal.
    pub source_digest: String,
    /// The source's default values.
    pub defaults: Node,
    /// The values that the user gave.
    pub values: Node,
    /// What to tell the user afterwards.
    pub notes: String,
    /// What the rendering took for granted.
    pub assumptions: Assumptions,
    /// What `crds/` holds. It is applied first, and never deleted.
    pub crds: Vec<Object>,
    /// The release's objects. Stages run in order, and the objects of one stage together.
    pub stages: Vec<Vec<Object>>,
    /// The hooks, in the order that those of one event run.
    pub hooks: Vec<HookObject>,
}

/// One Kubernetes object.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// The file that rendered it.
    pub source: Str,
    /// Its YAML, without the final line break.
    pub text: String,
    /// The same as data.
    pub node: Node,
}

/// An object that is a hook.
#[derive(Clone, Debug, PartialEq)]
pub struct HookObject {
    /// The object.
    pub object: Object,
    /// When it runs.
    pub hook: Hook,
}

impl Object {
    /// Its API version.
    pub fn api_version(&self) -> &str {
        self.node.str_in(&["apiVersion"]).unwrap_or("")
    }

    /// Its API group, which is empty for the core one.
    pub fn group(&self) -> &str {
        self.api_version().split_once('/').map_or("", |(group, _)| group)
    }

    /// Its kind.
    pub fn kind(&self) -> &str {
        self.node.str_in(&["kind"]).unwrap_or("")
    }

    /// Its name.
    pub fn name(&self) -> &str {
        self.node.str_in(&["metadata", "name"]).unwrap_or("")
    }

    /// The namespace that it names, or else `default`.
    pub fn namespace<'a>(&'a self, default: &'a str) -> &'a str {
        self.node.str_in(&["metadata", "namespace"]).filter(|name| !name.is_empty()).unwrap_or(default)
    }

    pub(crate) fn check(&self) -> Result<(), Diagnostic> {
        if self.api_version().is_empty() || self.kind().is_empty() || matches!(self.name(), "" | "." | "..") {
            let message =
                format!("{} renders an object that lacks an apiVersion, a kind or a name", self.source);
            return Err(Diagnostic::error("missing-field", message));
        }
        Ok(())
    }
}

/// `Kind/name`.
impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind(), self.name())
    }
}

impl Bundle {
    /// Takes in a release's objects, in the order of their files, as stages and hooks. Gives a
    /// warning for each hook that is left out.
    pub fn arrange(
        &mut self,
        crds: Vec<Object>,
        objects: Vec<Object>,
    ) -> Result<Vec<Diagnostic>, Diagnostic> {
        crds.iter().chain(&objects).try_for_each(Object::check)?;
        let (mut owned, mut warnings) = (Vec::new(), Vec::new());
        for object in objects {
            match Role::of(&object.node) {
                Role::Object => owned.push(object),
                Role::Hook(hook) => self.hooks.push(HookObject { object, hook }),
                Role::UnknownHook(event) => warnings.push(Role::warning(&object.source, &event)),
            }
        }
        self.hooks.sort_by(|a, b| {
            let order = (a.hook.weight, a.object.name()).cmp(&(b.hook.weight, b.object.name()));
            order.then(kind_rank(a.object.kind()).cmp(&kind_rank(b.object.kind())))
        });
        self.crds = crds;
        self.stages = order::stages(owned)?;
        Ok(warnings)
    }

    /// The objects of all stages, in order.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.stages.iter().flatten()
    }

    /// The objects as one text, as Helm's record holds them.
    pub fn manifest(&self) -> String {
        self.objects().map(|object| format!("---\n# Source: {}\n{}\n", object.source, object.text)).collect()
    }
}
