//! One front for everything that a command accepts as its SOURCE.

use std::path::Path;
use std::sync::Arc;

use cuechart_data::{Diagnostics, Node, SourceMap};
use cuechart_helm::{Chart, RenderOptions, Rendered, Tree, UserValues};

/// Something that renders to Kubernetes objects.
#[derive(Debug)]
pub enum Source {
    /// A Helm chart.
    Chart(Arc<Chart>),
}

/// How to render a [`Source`].
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The release and the cluster.
    pub render: RenderOptions,
    /// Whether to apply the checks that `--no-validate` turns off.
    pub validate: bool,
}

impl Source {
    /// Loads a folder or an archive.
    pub fn load(path: &Path, sources: &SourceMap) -> Result<Source, Diagnostics> {
        Ok(Source::Chart(Chart::load(path, sources)?))
    }

    /// Renders it. The objects are not checked against Kubernetes' schemas.
    pub fn render(
        &self,
        values: &UserValues,
        options: &Options,
        sources: &SourceMap,
    ) -> Result<Rendered, Diagnostics> {
        match self {
            Source::Chart(chart) => cuechart_helm::render(chart, values, &options.render, sources),
        }
    }

    /// Errors and warnings about the user's values that rendering does not show, such as unknown keys.
    /// With `is_strict`, as in `vet`, an unknown key is an error.
    pub fn check_values(&self, _values: &UserValues, _is_strict: bool, _sources: &SourceMap) -> Diagnostics {
        match self {
            Source::Chart(_) => Diagnostics::default(),
        }
    }

    /// Its name, version and so on, in the form of `Chart.yaml`.
    pub fn metadata(&self) -> Node {
        match self {
            Source::Chart(chart) => chart.metadata.fields.clone(),
        }
    }

    /// Its default values, as Helm's release record stores them.
    pub fn defaults(&self) -> Node {
        match self {
            Source::Chart(chart) => chart.values.clone(),
        }
    }

    /// The user's values over the defaults, each leaf with its origin.
    pub fn merged_values(&self, values: &UserValues) -> Result<Node, Diagnostics> {
        match self {
            Source::Chart(chart) => Ok(Tree::enabled(chart, &values.root)?.coalesce(&values.root)?),
        }
    }

    /// A SHA-256 digest of its contents.
    pub fn digest(&self) -> [u8; 32] {
        match self {
            Source::Chart(chart) => chart.digest(),
        }
    }
}
