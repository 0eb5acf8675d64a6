//! Rendering a chart or a package as helm-unittest does: only the suite's templates, and each to its own documents.

use std::collections::BTreeMap;
use std::sync::Arc;

use cuechart_data::yaml::Reader;
use cuechart_data::{Code, Diagnostic, Diagnostics, Map, Node, SourceMap, Span, Str};
use cuechart_helm::{Chart, Glob, Lookup, Manifest, RenderOptions, Tree, UserValues, render_some_files};
use cuechart_package::{Options, Package, Part};

use super::suite::{Suite, Test, documents};
use crate::Source;

const NOTES: &str = "templates/NOTES.txt";

/// The documents of each template, by its path in the chart. A text file is one document, a string.
pub type Files = BTreeMap<String, Vec<Node>>;

/// What one test's values give.
pub struct Rendering {
    pub files: Result<Files, Diagnostics>,
    /// A package drops null fields, and may lay embedded data out in another way.
    pub is_of_package: bool,
    /// The texts that no message may show.
    pub mask: cuechart_bundle::Mask,
}

/// The source under test.
pub struct Subject<'a> {
    pub source: Source,
    pub sources: &'a SourceMap,
    /// Its copies under other versions.
    restamped: BTreeMap<Vec<(&'static str, Str)>, Result<Source, Diagnostics>>,
}

/// The objects that a test gives for `lookup`.
#[derive(Debug)]
pub struct Cluster(pub Vec<Node>);

impl Lookup for Cluster {
    fn get(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Node>, Diagnostic> {
        let is_it = |object: &&Node| {
            object.str_in(&["apiVersion"]) == Some(api_version)
                && object.str_in(&["kind"]) == Some(kind)
                && (namespace.is_empty()
                    || object.str_in(&["metadata", "namespace"]).is_none_or(|own| own == namespace))
                && (name.is_empty() || object.str_in(&["metadata", "name"]) == Some(name))
        };
        let mut found = self.0.iter().filter(is_it).cloned();
        Ok(if name.is_empty() {
            Some(Map::from_iter([("items", found.collect::<Vec<_>>())]).into())
        } else {
            found.next()
        })
    }
}

/// The path in the chart that a suite means by `name`.
pub fn template_path(name: &str) -> String {
    let name = name.trim_start_matches("./");
    if ["templates/", "charts/", "crds/", "**"].iter().any(|start| name.starts_with(start)) {
        name.to_owned()
    } else {
        name.strip_prefix("../").map_or_else(|| format!("templates/{name}"), String::from)
    }
}

/// Whether a path is among those that the `names` mean. In them, `*` goes into folders too.
pub fn matcher(names: &[Str]) -> impl Fn(&str) -> bool + use<> {
    let glob = |name: &Str| Glob::new(&template_path(name).replace("**", "*").replace('*', "**"));
    let globs: Vec<Glob> = names.iter().filter_map(glob).collect();
    move |path: &str| globs.iter().any(|glob| glob.matches(path))
}

impl<'a> Subject<'a> {
    pub fn new(source: Source, sources: &'a SourceMap) -> Subject<'a> {
        Subject { source, sources, restamped: BTreeMap::new() }
    }

    pub fn render(&mut self, suite: &Suite, test: &Test, values: &UserValues) -> Rendering {
        let options = RenderOptions {
            release: test.release.clone(),
            capabilities: test.capabilities.clone(),
            lookup: (!test.cluster.is_empty())
                .then(|| Arc::new(Cluster(test.cluster.clone())) as Arc<dyn Lookup>),
            ..RenderOptions::default()
        };
        let (is_named, is_excluded) = (matcher(&suite.templates), matcher(&suite.excluded));
        let is_wanted = |source: &str| {
            let path = inner_path(source);
            (suite.templates.is_empty() || is_named(path)) && !is_excluded(path)
        };
        let job =
            Job { values, options: &options, is_wanted: &is_wanted, includes_crds: suite.includes_crds };
        let source =
            self.restamped.entry(test.stamp.clone()).or_insert_with(|| restamped(&self.source, &test.stamp));
        let files = cuechart_template::freeing_cycles(|| match source {
            Ok(Source::Chart(chart)) => job.of_chart(chart),
            Ok(Source::Package(package)) => job.of_package(package),
            Err(errors) => Err(errors.clone()),
        });
        let mut mask = cuechart_bundle::Mask::new();
        mask.add_values(&values.root);
        files.iter().flat_map(Files::values).flatten().for_each(|object| mask.add_object(object));
        Rendering { files, is_of_package: matches!(self.source, Source::Package(_)), mask }
    }
}

fn restamped(source: &Source, stamp: &[(&str, Str)]) -> Result<Source, Diagnostics> {
    let fields: Vec<(&str, &str)> = stamp.iter().map(|(key, text)| (*key, text.as_str())).collect();
    Ok(match source {
        Source::Chart(chart) => Source::Chart(Arc::new(chart.restamped(&fields)?)),
        Source::Package(package) => {
            let mut copy = package.restamped(&fields)?;
            // helm-unittest tries a chart also on clusters that it rules out.
            copy.metadata.kube_version = Str::new();
            Source::Package(Box::new(copy))
        }
    })
}

/// A template's name without that of the top chart.
fn inner_path(source: &str) -> &str {
    source.split_once('/').map_or(source, |(_, path)| path)
}

struct Job<'a> {
    values: &'a UserValues,
    options: &'a RenderOptions,
    is_wanted: &'a dyn Fn(&str) -> bool,
    includes_crds: bool,
}

impl Job<'_> {
    fn of_chart(&self, chart: &Arc<Chart>) -> Result<Files, Diagnostics> {
        let tree = Tree::enabled(chart, &self.values.root)?;
        let mut values = tree.coalesce(&self.values.root)?;
        let mistakes = tree.check_values(&values);
        if mistakes.has_errors() {
            return Err(mistakes);
        }
        restore_nulls(&mut values, &tree.defaults, Some(&self.values.root));
        let (mut texts, _) =
            render_some_files(&tree, &values, &self.values.numbers(), self.options, self.is_wanted)?;
        for owner in tree.walk().into_iter().filter(|_| self.includes_crds) {
            texts.extend(owner.chart.crds().map(|file| Manifest {
                source: format!("{}/{}", owner.path, file.path).into(),
                text: String::from_utf8_lossy(&file.bytes).into_owned(),
            }));
        }
        texts.iter().map(parsed).collect()
    }

    fn of_package(&self, package: &Package) -> Result<Files, Diagnostics> {
        let notes = (self.is_wanted)(&format!("/{NOTES}"));
        let options = Options { render: self.options, validate: false, crds: self.includes_crds, notes };
        let (parts, rendered) = package.render_parts(self.values, options)?;
        let (mut files, mut errors) =
            (rendered.crds.iter().map(parsed).collect::<Result<Files, _>>()?, Diagnostics::default());
        // While any part fails, a package has no notes.
        let is_wanted = |part: &Part| (self.is_wanted)(&part.source) || notes && part.objects.is_err();
        for part in parts.into_iter().filter(is_wanted) {
            match part.objects {
                Ok(objects) => files.entry(inner_path(&part.source).to_owned()).or_default().extend(objects),
                Err(own) => errors.extend(own),
            }
        }
        if notes && (files.contains_key(NOTES) || !rendered.notes.is_empty()) {
            files.insert(NOTES.to_owned(), vec![rendered.notes.into()]);
        }
        if errors.is_empty() { Ok(files) } else { Err(errors) }
    }
}

/// helm-unittest renders with Helm 3, which keeps the defaults that are null, and snapshots show them.
fn restore_nulls(values: &mut Node, defaults: &Node, user: Option<&Node>) {
    let Some((map, defaults)) = values.as_map_mut().zip(defaults.as_map()) else { return };
    for (key, default) in defaults.iter() {
        let given = user.and_then(|user| user.get(key));
        match map.get_mut(key) {
            Some(inner) => restore_nulls(inner, default, given),
            None if default.is_null() && given.is_none() => _ = map.insert(key.clone(), Node::default()),
            None => {}
        }
    }
}

fn parsed(Manifest { source, text }: &Manifest) -> Result<(String, Vec<Node>), Diagnostics> {
    let mut found = Vec::new();
    if source.ends_with(".txt") {
        found.push(text.as_str().into());
    } else {
        for part in cuechart_helm::split_documents(text) {
            let part = format!("{part}{}", if text.ends_with(part) { "" } else { "\n" });
            let broken = |error: Diagnostic| {
                Diagnostic::error(Code::RenderedYaml, format!("in what {source} renders: {error}"))
            };
            found.extend(documents(Reader::of_part(&part, Span::NONE)).map_err(broken)?);
        }
        found.retain(|document| document.as_map().is_none_or(|map| !map.is_empty()));
    }
    Ok((inner_path(source).to_owned(), found))
}
