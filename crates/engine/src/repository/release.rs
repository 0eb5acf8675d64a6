//! One release, however it was declared: its source, and its values with their lines.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use cuechart_data::yaml::{self, Reader, Remark};
use cuechart_data::{Code, Diagnostic, Diagnostics, Label, Node, SourceMap, Span, Step, Str};
use cuechart_helm::{SetKind, UserValues};

use super::loader::Origin;
use super::unresolved;
use crate::Source;
use crate::check::{Checks, Report, Run, Setting};
use crate::source::{Options, add_values_file};
use crate::stack::Assumed;

/// Flux replaces what starts so, with text that may be only in the cluster.
const VARIABLE: &str = "${";

/// A source, and the values that some file gives it.
#[derive(Clone, Default)]
pub struct Release {
    /// Its name in a cluster.
    pub name: String,
    /// Its namespace.
    pub namespace: String,
    /// Where it is declared.
    pub span: Span,
    pub(crate) origin: Origin,
    pub(super) layers: Vec<Layer>,
    /// The files whose change affects it, besides those of its source.
    pub(crate) inputs: BTreeSet<PathBuf>,
    /// Where its values are written.
    pub(crate) places: Vec<Place>,
    /// Why it may have other values, or other objects, than are known here.
    pub(super) gaps: Vec<Diagnostic>,
    pub(super) remarks: Vec<Remark>,
    /// Texts of its layers that must never be shown.
    pub(super) secrets: Vec<String>,
    pub(super) skips_values_schema: bool,
    /// Its entry in a stack, which may have checks of its own.
    pub(super) in_stack: Option<crate::stack::Release>,
    /// Whether it is only a source on its defaults, which it is free to refuse.
    pub(super) is_bare: bool,
    /// Whether Flux may fill variables into it.
    pub(super) has_variables: bool,
}

/// Values, of which later ones win.
#[derive(Clone)]
pub(super) enum Layer {
    File(PathBuf),
    Map(Node),
    /// A string that holds YAML.
    Text {
        text: Node,
        is_secret: bool,
    },
    /// As by a flag. It is written at the span.
    Set(SetKind, String, Span),
    /// All that come before it, layered already.
    Whole(UserValues),
}

/// A part of a file that holds values.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub file: PathBuf,
    /// The offset of the document or the item that it is in.
    pub start: u32,
    /// The path to it from the top of the document. Every position in a list is 0.
    pub path: Vec<Step>,
}

impl Release {
    pub(super) fn new(name: Option<&str>, namespace: Option<&str>, origin: Origin, span: Span) -> Release {
        let usual = cuechart_helm::Release::default();
        let known = |text: Option<&str>, usual: &str| {
            text.filter(|text| !text.contains(VARIABLE)).unwrap_or(usual).to_owned()
        };
        Release {
            name: known(name, &usual.name),
            namespace: known(namespace, &usual.namespace),
            origin,
            span,
            ..Release::default()
        }
    }

    /// Adds the file at the canonical `path`, which messages call `shown`.
    pub(super) fn add_file(&mut self, path: PathBuf, shown: PathBuf) {
        self.layers.push(Layer::File(shown));
        self.places.push(Place { file: path.clone(), start: 0, path: Vec::new() });
        self.inputs.insert(path);
    }

    /// Whether a change at or below the canonical `path` may change it.
    pub fn depends_on(&self, path: &Path) -> bool {
        let is_in_source = |folder: &PathBuf| {
            folder.starts_with(path) || path.strip_prefix(folder).is_ok_and(|rest| !rest.starts_with("ci"))
        };
        self.inputs.iter().any(|input| input.starts_with(path))
            || self.origin.folder.as_ref().is_some_and(is_in_source)
    }

    /// Its values, layered.
    pub fn values(&self, sources: &SourceMap) -> Result<UserValues, Diagnostics> {
        let mut values = UserValues::default();
        for layer in &self.layers {
            match layer {
                Layer::File(path) => add_values_file(&mut values, &sources.read(path)?, sources).map_err(
                    |errors| match errors
                        .first()
                        .filter(|error| error.code == Code::Encrypted)
                        .and_then(|error| error.labels.first())
                    {
                        Some(label) => unresolved("these values are encrypted", label.span).into(),
                        None => errors,
                    },
                )?,
                Layer::Map(map) => values.add(map.clone())?,
                Layer::Text { text, is_secret } => {
                    let map = embedded(text, &mut values.remarks, sources)?;
                    let texts = Setting::all(&map, &Default::default()).into_iter().filter(|_| *is_secret);
                    values.sensitive.extend(texts.filter_map(|one| one.node.as_str().map(String::from)));
                    values.add(map)?;
                }
                Layer::Set(kind, text, span) => values.set(*kind, text, sources).map_err(|mut error| {
                    error.labels.clear();
                    error.at(*span)
                })?,
                Layer::Whole(whole) => values = whole.clone(),
            }
        }
        values.sensitive.extend(self.secrets.clone());
        // A manifest's remarks are also about what is no value.
        let keys: HashSet<Span> =
            Setting::all(&values.root, &Default::default()).iter().map(|one| one.key_span).collect();
        let is_about_values = |remark: &&Remark| !matches!(remark, Remark::RepeatedKey { second, .. } if !keys.contains(second));
        values.remarks.extend(self.remarks.iter().filter(is_about_values).cloned());
        Ok(values)
    }

    /// How it is rendered for a cluster that has the `crds`.
    pub(crate) fn options(&self, like: &Assumed, crds: &[Node]) -> Options {
        let mut options = Options { validate: true, ..Options::default() };
        let render = &mut options.render;
        (render.release.name, render.release.namespace) =
            (self.name.as_str().into(), self.namespace.as_str().into());
        // Nothing is installed, so no time goes into real keys.
        (render.skip_values_schema, render.all_refusals, render.deterministic) =
            (self.skips_values_schema, true, true);
        like.impose(render, crds);
        options
    }

    /// Finds its mistakes, each at a line of the user's. What may only come from not knowing all is left out.
    pub(crate) fn check(
        &self,
        source: &Source,
        values: &UserValues,
        options: &Options,
        checks: &Checks,
        sources: &SourceMap,
    ) -> Report {
        let own = match self.in_stack.as_ref().map(|release| release.checks(sources)).transpose() {
            Ok(own) => own.filter(|own| {
                !(own.patches.is_empty()
                    && own.policies.is_empty()
                    && own.crds.is_empty()
                    && own.silenced.is_empty())
            }),
            Err(diagnostics) => return Report { diagnostics, ..Report::default() },
        };
        let joined = own.map(|own| Checks {
            is_strict: checks.is_strict,
            includes_crds: checks.includes_crds,
            api: checks.api.clone(),
            other_crds: [&checks.other_crds[..], &checks.crds].concat(),
            silenced: [own.silenced, checks.silenced.clone()].concat(),
            ..own
        });
        let mut report =
            Run { source, options, checks: joined.as_ref().unwrap_or(checks), sources }.check(values);
        let own: HashSet<_> =
            Setting::all(&values.root, &Default::default()).iter().map(|one| one.key_span.file).collect();
        let judged = |mut found: Diagnostic| {
            let is_users =
                found.labels.iter().any(|label| !label.span.is_none() && own.contains(&label.span.file));
            found.labels.iter_mut().for_each(|label| label.span = self.written(label.span, sources));
            let written = found.labels.first().and_then(|label| {
                Some(sources.get(label.span.file)?.text.get(label.span.range())?.to_owned())
            });
            let may_be_a_gap = matches!(
                found.code,
                Code::ChartRefused
                    | Code::MissingField
                    | Code::MissingVolume
                    | Code::TemplateError
                    | Code::CueError
            ) || found.message.contains("is a required property");
            let is_refusal = cuechart_helm::is_refusal(&found)
                || matches!(found.code, Code::CueError | Code::CueIncomplete);
            let doubt = if self.has_variables
                && [written.as_deref().unwrap_or(""), &found.message]
                    .iter()
                    .any(|text| text.contains(VARIABLE))
            {
                Some("this depends on a variable of Flux's")
            } else if !self.gaps.is_empty() && found.is_error() && (may_be_a_gap || !is_users) {
                Some("without all that the release is made from, this may be no mistake")
            } else if self.is_bare && is_refusal {
                Some("the source needs values, such as those of a file in ci/")
            } else if matches!(found.code, Code::KubeVersion | Code::MissingDependency) {
                Some("the release cannot be rendered here")
            } else {
                None
            };
            if let Some(doubt) = doubt {
                found.message = format!("{doubt}: {}", found.message);
                (found.severity, found.code) = (cuechart_data::Severity::Warning, Code::Unresolved);
            }
            if !is_users && !self.span.is_none() {
                let at = if self.is_bare || self.in_stack.is_some() { found.labels.len() } else { 0 };
                found.labels.insert(at, Label { span: self.span, message: "in this release".into() });
            }
            found
        };
        report.diagnostics =
            Diagnostics(report.diagnostics.into_iter().map(judged).chain(self.gaps.clone()).collect());
        report
    }

    /// Where the user wrote what is at `span`. That is elsewhere if it is the text of a [`Layer::Set`].
    fn written(&self, span: Span, sources: &SourceMap) -> Span {
        let Some(file) = sources.get(span.file) else { return span };
        let own = |layer: &Layer| match layer {
            Layer::Set(kind, text, written) if file.name == kind.flag() && file.text == *text => {
                Some(*written)
            }
            _ => None,
        };
        self.layers.iter().rev().find_map(own).unwrap_or(span)
    }

    /// The errors of loading its source, as the reason why it is not checked.
    pub(crate) fn not_loaded(&self, errors: Diagnostics) -> Diagnostics {
        let placed = |error: Diagnostic| match self.origin.folder {
            Some(_) if error.code != Code::InvalidPackage => {
                if error.labels.is_empty() {
                    error.at(self.span)
                } else {
                    error
                }
            }
            _ => {
                let mut warning =
                    unresolved(format!("the source cannot be loaded: {}", error.message), self.span);
                warning.help.clone_from(&error.help);
                warning
            }
        };
        Diagnostics(errors.into_iter().map(placed).collect())
    }
}

/// The data in a string. It keeps its own lines if it is written as a block, and otherwise has the string's.
pub(super) fn embedded(
    text: &Node,
    remarks: &mut Vec<Remark>,
    sources: &SourceMap,
) -> Result<Node, Diagnostic> {
    let meant = yaml::parse_text(text.as_str().unwrap_or_default());
    if let Some(file) = sources.get(text.span.file)
        && let Some(before) = file.text.get(..text.span.start as usize)
        && let start = before.trim_end_matches(' ').len()
        && before[..start].ends_with('\n')
    {
        let body = &file.text[start..];
        let length = body
            .split_inclusive('\n')
            .take(text.as_str().unwrap_or_default().lines().count())
            .map(str::len)
            .sum();
        let mut reader = Reader::of_part(&body[..length], Span::new(file.id, start, start + length));
        match (reader.next_document(), &meant) {
            (Ok(Some(read)), Ok(meant)) if read == *meant => {
                remarks.append(&mut reader.remarks);
                return Ok(read);
            }
            (Err(error), Err(_)) => return Err(error),
            _ => {}
        }
    }
    meant.map(|node| node.placed(text.span)).map_err(|error| error.at(text.span))
}

/// The path of some keys.
pub(super) fn steps(keys: &[&str]) -> Vec<Step> {
    keys.iter().map(|&key| Step::Key(Str::from(key))).collect()
}
