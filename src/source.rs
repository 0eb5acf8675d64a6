//! One front for everything that a command accepts as its SOURCE.

use std::path::Path;
use std::sync::Arc;

use cuechart_data::{Diagnostics, Node, SourceMap};
use cuechart_helm::{Chart, RenderOptions, Rendered, Tree, UserValues};
use cuechart_package::Package;

/// Something that renders to Kubernetes objects.
#[derive(Debug)]
pub enum Source {
    /// A Helm chart.
    Chart(Arc<Chart>),
    /// A CUE package.
    Package(Box<Package>),
}

/// How to render a [`Source`].
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The release and the cluster.
    pub render: RenderOptions,
    /// Whether to apply the checks that `--no-validate` turns off.
    pub validate: bool,
    /// Lets a package leave out its `crds`, which can cost more than all its objects.
    pub skip_crds: bool,
    /// Lets a package leave out its `notes`.
    pub skip_notes: bool,
}

impl Source {
    /// Loads a folder or an archive.
    pub fn load(path: &Path, sources: &SourceMap) -> Result<Source, Diagnostics> {
        if Package::is_at(path) {
            return Ok(Source::Package(Box::new(Package::load(path, sources)?)));
        }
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
            Source::Package(package) => {
                let Options { render, validate, skip_crds, skip_notes } = options;
                let (crds, notes) = (!skip_crds, !skip_notes);
                package.render(values, cuechart_package::Options { render, validate: *validate, crds, notes })
            }
        }
    }

    /// Errors and warnings about the user's values that rendering does not show, such as unknown keys.
    /// With `is_strict`, as in `vet`, an unknown key is an error.
    pub fn check_values(&self, values: &UserValues, is_strict: bool, sources: &SourceMap) -> Diagnostics {
        match self {
            Source::Chart(chart) => cuechart_convert::check_values(chart, values, is_strict, sources),
            // Its own types refuse such values when it is rendered.
            Source::Package(package) => package.warnings(),
        }
    }

    /// Its name, version and so on, in the form of `Chart.yaml`.
    pub fn metadata(&self) -> Node {
        match self {
            Source::Chart(chart) => chart.metadata.fields.clone(),
            Source::Package(package) => package.metadata.fields.clone(),
        }
    }

    /// Its default values, as Helm's release record stores them.
    pub fn defaults(&self) -> Node {
        match self {
            Source::Chart(chart) => chart.values.clone(),
            Source::Package(package) => package.defaults(),
        }
    }

    /// The user's values over the defaults, each leaf with its origin.
    pub fn merged_values(&self, values: &UserValues) -> Result<Node, Diagnostics> {
        match self {
            Source::Chart(chart) => Ok(Tree::enabled(chart, &values.root)?.coalesce(&values.root)?),
            Source::Package(package) => package.merged_values(values),
        }
    }

    /// A SHA-256 digest of its contents.
    pub fn digest(&self) -> [u8; 32] {
        match self {
            Source::Chart(chart) => chart.digest(),
            Source::Package(package) => package.digest(),
        }
    }
}
