//! Which cluster a release is for: the configuration of its provider, through aliases and modules.

use std::collections::{BTreeMap, BTreeSet};

use hcl_edit::structure::Block;

use super::config::{Origin, argument};
use super::eval::{Result, Scope};
use super::module::Module;
use super::value::Value;
use super::{Context, Declared};
use crate::{Hole, Kind, Release};

const NAME: &str = "helm";

/// One configuration of the provider.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Provider {
    /// Empty for the default one.
    pub alias: String,
    /// The kubeconfig's context, if it names one.
    pub context: Option<String>,
}

/// The configurations that a module can use, by how it refers to them: `helm` or `helm.east`.
#[derive(Default)]
pub(super) struct Providers(BTreeMap<String, Provider>);

impl Providers {
    /// Adds the module's own `provider` blocks to those that it was given.
    pub fn with_own(mut self, module: &Module<'_>) -> Result<Providers> {
        for (origin, block) in module.config.blocks("provider").filter(|(_, block)| block.has_labels(&[NAME]))
        {
            let (scope, alias) =
                (Scope::new(module, origin), argument(block, "alias").and_then(|one| one.as_str()));
            // Version 2 of the provider has a block here, and version 3 an object.
            let inner = block
                .body
                .get_blocks("kubernetes")
                .next()
                .and_then(|inner| argument(inner, "config_context"));
            let context = match (inner, argument(block, "kubernetes")) {
                (Some(context), _) => Some(scope.eval(context)?),
                (_, Some(object)) => scope.eval(object)?.get("config_context").cloned(),
                _ => None,
            };
            let context =
                context.as_ref().and_then(Value::as_text).filter(|text| !text.is_empty()).map(String::from);
            let provider = Provider { alias: format!("{}{}", module.address, alias.unwrap_or("")), context };
            self.0.insert(alias.map_or(NAME.into(), |alias| format!("{NAME}.{alias}")), provider);
        }
        Ok(self)
    }

    fn named(&self, reference: &str) -> Provider {
        let alias = reference.split_once('.').map_or("", |(_, alias)| alias).into();
        self.0.get(reference).cloned().unwrap_or(Provider { alias, context: None })
    }

    pub fn of_resource(&self, origin: &Origin, resource: &Block) -> Provider {
        self.named(argument(resource, "provider").map_or(NAME, |reference| origin.key(reference).trim()))
    }

    /// Those that a `module` block hands down: the ones that it lists, or else the default one.
    pub fn passed_by(&self, origin: &Origin, call: &Block) -> Providers {
        let listed = argument(call, "providers").and_then(|list| list.as_object()).into_iter().flatten();
        let pairs = listed.map(|(inner, outer)| {
            (origin.key(inner).trim().into(), self.named(origin.key(outer.expr()).trim()))
        });
        Providers([(NAME.into(), self.named(NAME))].into_iter().chain(pairs).collect())
    }
}

/// Gives each release its `kubeContext`. Where there are several configurations, each that names no context becomes
/// an input, since its releases must not go to whichever is current.
pub(super) fn place(context: &Context<'_>, declared: &[Declared], releases: &mut [Release]) {
    let are_several = BTreeSet::from_iter(declared.iter().map(|one| &one.provider)).len() > 1;
    for (Declared { provider, .. }, release) in declared.iter().zip(releases) {
        let input = || {
            let alias = if provider.alias.is_empty() { "default" } else { &provider.alias };
            let note =
                format!("The kubeconfig's context for the cluster of the provider's configuration `{alias}`");
            let hole =
                || Hole { name: format!("{alias} context"), kind: Kind::Text, note, ..Hole::default() };
            context.hole(format!("provider {alias}"), hole).text().ok()
        };
        let named =
            provider.context.clone().or_else(|| (are_several || !provider.alias.is_empty()).then(input)?);
        named.and_then(|named| release.fields.insert("kubeContext", named));
    }
}
