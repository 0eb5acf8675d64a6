//! Stacks: the releases of a whole environment in one CUE file, and the order among them.

mod clusters;
mod deploy;
mod inputs;
mod integers;
mod layers;
mod load;
mod lock;
mod misplaced;
mod order;
mod ownership;
mod plan;
mod rehearse;
mod release;
mod render;
mod walk;

use std::collections::BTreeSet;
use std::path::PathBuf;

use cuechart_bundle::Object;
use cuechart_data::{Code, Diagnostic};

use crate::distribution::plain;
pub use clusters::Clusters;
pub use deploy::{Change, Changes, Deployment, Handled, Pruning, Summary};
pub use inputs::{Missing, Program, Supplier, read_secret, without_last_break};
pub(crate) use integers::at_mut;
pub use load::Choices;
pub use lock::Lock;
pub use ownership::{Installed, Standing};
pub use plan::{Planned, Planner};
pub(crate) use rehearse::{apis_named_near, hopeful};
pub use release::Release;
pub(crate) use render::served_apis;
pub use render::{Again, Assumed, Checked, Fetched};
pub use walk::{Direction, Status};

/// An evaluated stack, for one environment.
#[derive(Clone, Debug)]
pub struct Stack {
    /// Its name, by which it knows its releases in a cluster.
    pub name: String,
    /// The environment; may be empty.
    pub environment: String,
    /// The file or the folder that it was read from.
    pub path: PathBuf,
    /// The enabled releases. Each comes after those that it needs.
    pub releases: Vec<Release>,
    /// Those that are switched off.
    pub disabled: Vec<Release>,
    /// The kubeconfig's context for the releases that name none themselves.
    pub context: Option<String>,
}

impl Stack {
    /// How to apply one of its releases: the release's own settings, over `base`.
    pub fn options(&self, release: &Release, base: &cuechart_apply::Options) -> cuechart_apply::Options {
        let labels = base.labels.clone().into_iter().chain(self.labels(release)).collect();
        cuechart_apply::Options { labels, ..release.options(base) }
    }

    /// The namespaces of the releases that have `createNamespace`, for tools that take plain objects.
    pub fn created_namespaces(&self) -> Vec<Object> {
        let creating = self.releases.iter().filter(|release| release.flag("createNamespace") == Some(true));
        BTreeSet::from_iter(creating.map(|release| release.namespace.as_str()))
            .into_iter()
            .map(plain::namespace)
            .collect()
    }

    /// The keys of the releases that one of the `selectors` selects, of which there must be some.
    pub fn selected(&self, selectors: &[String]) -> Result<Vec<String>, Diagnostic> {
        let mut keys = Vec::new();
        for (release, selector) in
            self.releases.iter().flat_map(|release| selectors.iter().map(move |one| (release, one)))
        {
            keys.extend(release.is_selected(selector)?.then(|| release.key.clone()));
        }
        if keys.is_empty() && !selectors.is_empty() {
            return Err(Diagnostic::error(
                Code::NoSuchRelease,
                format!("no release has {}", selectors.join(" or ")),
            ));
        }
        Ok(keys)
    }

    /// Drops all releases but those with these `keys`.
    pub fn keep_only(&mut self, keys: &[String]) {
        self.releases.retain(|release| keys.contains(&release.key));
    }

    /// Refuses a stack that spans clusters, for output that goes to one.
    pub fn check_one_cluster(&self) -> Result<(), Diagnostic> {
        let Some([a, b]) = self.releases.array_windows().find(|[a, b]| a.context() != b.context()) else {
            return Ok(());
        };
        let error = Diagnostic::error(
            Code::InvalidStack,
            format!("{} and {} are for different clusters, and this output is for one", a.key, b.key),
        );
        Err(error
            .at(b.span)
            .with_help("choose the releases of one cluster, with --selector and --skip-needs"))
    }

    /// The same stack with only the releases `keys`, and all that must be handled before them.
    pub fn narrowed(&self, keys: &[String], direction: Direction) -> Result<Stack, Diagnostic> {
        let mut chosen = Vec::new();
        for key in keys {
            let position = self.releases.iter().position(|release| release.key == *key);
            let position = position.ok_or_else(|| order::no_such_release(key, &self.releases))?;
            chosen.extend(self.before(position, direction).into_iter().chain([position]));
        }
        let kept = self
            .releases
            .iter()
            .enumerate()
            .filter(|(position, _)| keys.is_empty() || chosen.contains(position));
        Ok(Stack { releases: kept.map(|(_, release)| release.clone()).collect(), ..self.clone() })
    }
}
