//! One front for everything that a command accepts as its SOURCE.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use cuechart_cue::{LayeredFiles, MemoryFiles};
use cuechart_data::yaml::Remark;
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, SourceFile, SourceMap};
use cuechart_helm::{Chart, RenderOptions, Rendered, Tree, UserValues};
use cuechart_package::{Package, Subcharts};
use cuechart_registry::MAX_DOWNLOAD_BYTES;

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
    /// Loads a folder or an archive, and fetches nothing. [`Address`](crate::distribution::Address) does.
    pub fn load(path: &Path, sources: &SourceMap) -> Result<Source, Diagnostics> {
        if Package::is_at(path) {
            return Ok(Source::Package(Box::new(Package::load(path, sources)?)));
        }
        if path.is_dir() {
            return Ok(Source::Chart(Chart::load(path, sources)?));
        }
        Source::unpack(&path.to_string_lossy(), &read_archive(path)?, Ok, sources)
    }

    /// Loads an archive, which messages call `name`. `complete` may add to a package's files.
    pub(crate) fn unpack(
        name: &str,
        archive: &[u8],
        complete: impl FnOnce(LayeredFiles) -> Result<LayeredFiles, Diagnostics>,
        sources: &SourceMap,
    ) -> Result<Source, Diagnostics> {
        let files = cuechart_helm::unpack(name, archive)?;
        if files.contains_key("Chart.yaml") || !files.keys().any(|path| path.ends_with(".cue")) {
            return Ok(Source::Chart(Chart::from_files(name, files, sources)?));
        }
        let files = LayeredFiles { place: name.into(), is_folder: false, memory: MemoryFiles(files) };
        Ok(Source::Package(Box::new(Package::open(complete(files)?, sources)?)))
    }

    /// Renders it. The objects are not checked against Kubernetes' schemas.
    pub fn render(
        &self,
        values: &UserValues,
        options: &Options,
        sources: &SourceMap,
    ) -> Result<Rendered, Diagnostics> {
        cuechart_template::freeing_cycles(|| match self {
            Source::Chart(chart) => cuechart_helm::render(chart, values, &options.render, sources),
            Source::Package(package) => {
                let Options { render, validate, skip_crds, skip_notes } = options;
                let (crds, notes) = (!skip_crds, !skip_notes);
                package.render(values, cuechart_package::Options { render, validate: *validate, crds, notes })
            }
        })
    }

    /// Errors and warnings about the user's values that rendering does not show, such as unknown keys.
    /// With `is_strict`, as in `vet`, an unknown key is an error.
    pub fn check_values(&self, values: &UserValues, is_strict: bool) -> Diagnostics {
        let mut found = match self {
            Source::Chart(chart) => cuechart_convert::check_values(chart, values, is_strict),
            // Its own types refuse such values when it is rendered.
            Source::Package(package) => package.warnings(),
        };
        found.extend(values.remarks.iter().filter_map(|remark| unread_text(remark, is_strict)));
        found
    }

    /// The same for the values that a package gives the Helm charts which it depends on.
    pub(crate) fn check_passed_values(
        &self,
        values: &UserValues,
        options: &Options,
        is_strict: bool,
    ) -> Diagnostics {
        let Some(Subcharts { parent, values }) = self.subcharts(values, options) else {
            return Diagnostics::default();
        };
        let mut found = cuechart_convert::check_values(&parent, &values, is_strict);
        // The other keys are the package's own.
        found.retain(|mistake| {
            let top = mistake.path.as_deref().and_then(|path| path.split(['.', '[']).next());
            parent.metadata.dependencies.iter().any(|one| top == Some(one.key()))
        });
        found
    }

    /// The texts that may read values: templates, schemas and CUE, also those of the charts that it depends on.
    pub(crate) fn code(&self) -> Vec<Arc<SourceFile>> {
        fn of_chart(chart: &Chart) -> Vec<Arc<SourceFile>> {
            let own = chart
                .templates
                .iter()
                .map(|file| &file.source)
                .chain(chart.schema.as_ref().map(|schema| &schema.source));
            own.cloned().chain(chart.subcharts.iter().flat_map(|chart| of_chart(chart))).collect()
        }
        match self {
            Source::Chart(chart) => of_chart(chart),
            Source::Package(package) => {
                let charts = package.parent_of_charts().ok().flatten().map(|parent| of_chart(&parent));
                [package.code_files(), charts.unwrap_or_default()].concat()
            }
        }
    }

    /// The Helm charts that a package depends on. If they cannot be had, rendering says why.
    pub(crate) fn subcharts(&self, values: &UserValues, options: &Options) -> Option<Subcharts> {
        let Source::Package(package) = self else { return None };
        package.subcharts(values, &options.render).ok()?
    }

    /// The mistakes in a package's code that this rendering, or any other, may never come to.
    pub fn vet_code(&self) -> Diagnostics {
        match self {
            Source::Package(package) if package.timoni_values().is_none() => {
                let (program, main) = package.code();
                program.vet(main, &["values", "release", "cluster"])
            }
            // These are parsed whole.
            _ => Diagnostics::default(),
        }
    }

    /// Its name, version and so on, in the form of `Chart.yaml`.
    pub fn metadata(&self) -> Node {
        match self {
            Source::Chart(chart) => chart.metadata.fields.clone(),
            Source::Package(package) => package.metadata.fields.clone(),
        }
    }

    /// Its own default values, without those of subcharts.
    pub fn defaults(&self) -> Node {
        match self {
            Source::Chart(chart) => chart.values.clone(),
            Source::Package(package) => package.defaults(),
        }
    }

    /// The defaults as Helm's release record stores them: if the chart declares dependencies, with those of
    /// the subcharts that `values` leave switched on. `--reuse-values` finds them nowhere else.
    pub fn recorded_defaults(&self, values: &Node) -> Node {
        let Source::Chart(chart) = self else { return self.defaults() };
        // Values that fail here fail the rendering too, which says why.
        Tree::enabled(chart, values).map_or_else(|_| self.defaults(), |tree| tree.defaults)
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

fn unread_text(remark: &Remark, is_strict: bool) -> Option<Diagnostic> {
    let Remark::Unread(span) = remark else { return None };
    let new = if is_strict { Diagnostic::error } else { Diagnostic::warning };
    let found =
        new(Code::UnreadText, "the document ends before this line, so the values from here on are lost");
    Some(
        found
            .at(*span)
            .with_help("indent no key less than the first one, and start a new document with `---`"),
    )
}

/// A warning for each link below `folder` that leaves it. Such links are followed, as Helm follows them.
pub fn leaving_links(folder: &Path) -> Vec<Diagnostic> {
    let entries = walkdir::WalkDir::new(folder)
        .min_depth(1)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git");
    let warning = |entry: walkdir::DirEntry| {
        let (root, target) = (folder.canonicalize().ok()?, entry.path().canonicalize().ok()?);
        let message = format!(
            "{} is a link to {}, outside the source, and is followed",
            entry.path().display(),
            target.display()
        );
        (!target.starts_with(root)).then(|| Diagnostic::warning(Code::OutsideLink, message))
    };
    entries.flatten().filter(walkdir::DirEntry::path_is_symlink).filter_map(warning).collect()
}

/// Layers a file of values, in YAML, JSON or CUE, over those so far.
pub fn add_values_file(
    values: &mut UserValues,
    file: &Arc<SourceFile>,
    sources: &SourceMap,
) -> Result<(), Diagnostics> {
    if file.name.ends_with(".cue") {
        return Ok(values.add(cuechart_package::read_cue_values(file, sources)?)?);
    }
    Ok(values.add_file(file)?)
}

/// The bytes of an archive or a bundle, which may be no more than a download.
pub(crate) fn read_archive(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(MAX_DOWNLOAD_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| Diagnostic::io("read", path, &error))? as u64 > MAX_DOWNLOAD_BYTES {
        let message = format!("{} is larger than {} MiB", path.display(), MAX_DOWNLOAD_BYTES >> 20);
        return Err(Diagnostic::error(Code::TooLarge, message));
    }
    Ok(bytes)
}
