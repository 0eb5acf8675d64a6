//! A bundle in memory.

use std::fmt;

use cuechart_data::{Code, Diagnostic, Node, Str};

use crate::holes::is_left_open;
use crate::{Assumptions, Hole, Hook, Mask, Role, SECRET_SECTIONS, is_secret, kind_rank, order};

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
    /// The texts among them that must never be shown.
    pub sensitive: Vec<String>,
    /// What to tell the user afterwards.
    pub notes: String,
    /// What the rendering took for granted.
    pub assumptions: Assumptions,
    /// The texts that its objects and notes leave open.
    pub holes: Vec<Hole>,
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

impl HookObject {
    /// The order in which the hooks of one event run: by weight, name and kind.
    pub fn order(&self, other: &HookObject) -> std::cmp::Ordering {
        let [own, others] =
            [self, other].map(|hook| (hook.hook.weight, hook.object.name(), kind_rank(hook.object.kind())));
        own.cmp(&others)
    }
}

impl Object {
    /// An object that was never text of its own.
    pub fn from_node(source: Str, node: Node) -> Object {
        let mut text = cuechart_data::yaml::to_string(&node);
        text.pop();
        Object { source, text, node }
    }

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

    /// Its text as one document of a manifest.
    pub fn document(&self) -> String {
        format!("---\n# Source: {}\n{}\n", self.source, self.text)
    }

    /// Whether it is a hook with a `generateName` and no name, which is made anew each time that it runs.
    pub fn is_named_by_server(&self) -> bool {
        self.name().is_empty() && !self.name_prefix().is_empty() && Role::of(&self.node) != Role::Object
    }

    fn name_prefix(&self) -> &str {
        self.node.str_in(&["metadata", "generateName"]).unwrap_or("")
    }

    pub(crate) fn check(&self) -> Result<(), Diagnostic> {
        let lacks_name = matches!(self.name(), "" | "." | "..") && !self.is_named_by_server();
        if self.api_version().is_empty() || self.kind().is_empty() || lacks_name {
            let message =
                format!("{} renders an object that lacks an apiVersion, a kind or a name", self.source);
            return Err(Diagnostic::error(Code::MissingField, message));
        }
        Ok(())
    }
}

/// Whether an object has Helm's `resource-policy`, and so outlives its release. Helm's uninstall takes any
/// word for `keep`, and charts rely on that.
pub fn is_kept(object: &Node) -> bool {
    let policy = object.str_in(&["metadata", "annotations", "helm.sh/resource-policy"]);
    policy.is_some_and(|policy| !matches!(policy.trim().to_lowercase().as_str(), "" | "delete"))
}

/// `Kind/name`.
impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind(), if self.name().is_empty() { self.name_prefix() } else { self.name() })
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
        self.hooks.sort_by(HookObject::order);
        self.crds = crds;
        self.stages = order::stages(owned)?;
        Ok(warnings)
    }

    /// The objects of all stages, in order.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.stages.iter().flatten()
    }

    /// The objects of `crds/`, of the stages and of the hooks.
    pub fn everything(&self) -> impl Iterator<Item = &Object> {
        self.crds.iter().chain(self.objects()).chain(self.hooks.iter().map(|hook| &hook.object))
    }

    /// Whether it holds sensitive values, or a Secret with data other than holes.
    pub fn holds_secrets(&self) -> bool {
        let has_data = |object: &Node| {
            SECRET_SECTIONS.iter().filter_map(|key| object.get(key)?.as_map()).any(|entries| {
                entries.iter().any(|(_, text)| {
                    !text.as_str().is_some_and(|text| !text.is_empty() && is_left_open(&self.holes, text))
                })
            })
        };
        !self.sensitive.is_empty()
            || self.everything().any(|object| is_secret(&object.node) && has_data(&object.node))
    }

    /// What hides the secrets among its values and in its objects.
    pub fn mask(&self) -> Mask {
        let mut mask = Mask::of(&self.sensitive);
        mask.add_values(&self.values);
        self.everything().for_each(|object| mask.add_object(&object.node));
        mask
    }

    /// The objects as one text, as Helm's record holds them.
    pub fn manifest(&self) -> String {
        self.objects().map(Object::document).collect()
    }
}
