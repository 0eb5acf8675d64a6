//! Rendering a source and finding every mistake in its values and its objects.

mod hints;
mod idle;
mod marks;
mod objects;
mod patch;
mod policy;
mod setting;
mod trace;
mod traps;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use cuechart_bundle::Mask;
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, Severity, SourceMap, Span, Str, yaml};
use cuechart_helm::{Capabilities, DEFAULT_API_VERSIONS, Document, Rendered, UserValues};
use cuechart_schema::Api;

use crate::source::{Options, Source};
pub use cuechart_bundle::may_be_secret;
use objects::Problem;
pub use patch::Patch;
pub(crate) use patch::change;
pub use policy::Policy;
pub(crate) use policy::{additions, without_nulls};
pub(crate) use setting::Setting;
use trace::Tracer;

/// A mistake that stops rendering hides the others, so it is set aside and the rest is tried again.
const MOST_ROUNDS: usize = 12;

/// What to check against, besides the source itself.
#[derive(Clone, Debug, Default)]
pub struct Checks {
    /// As in `vet`: unknown and repeated keys are errors, and so are mistakes in code that is not used.
    pub is_strict: bool,
    /// Whether the files of `crds/` are checked too.
    pub includes_crds: bool,
    /// A cluster's own schemas, in place of the built-in ones.
    pub api: Option<Arc<Api>>,
    /// CustomResourceDefinitions that the source does not hold.
    pub crds: Vec<Node>,
    /// The same, for kinds that neither the source nor `crds` define.
    pub other_crds: Vec<Node>,
    /// Changes to make to the objects before they are checked.
    pub patches: Vec<Patch>,
    /// Further constraints on the objects.
    pub policies: Vec<Policy>,
    /// Diagnostics to leave out.
    pub silenced: Vec<Silence>,
}

/// A diagnostic's code, perhaps only at or below one path: `unknown-field:controller.extra`.
#[derive(Clone, Debug)]
pub struct Silence {
    code: String,
    path: Option<String>,
}

impl From<String> for Silence {
    fn from(text: String) -> Silence {
        match text.split_once(':') {
            Some((code, path)) => Silence { code: code.into(), path: Some(path.into()) },
            None => Silence { code: text, path: None },
        }
    }
}

impl Checks {
    pub(crate) fn silences(&self, diagnostic: &Diagnostic) -> bool {
        let is_below = |path: &str| {
            let rest = diagnostic.path.as_deref().and_then(|own| own.strip_prefix(path));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        self.silenced.iter().any(|silence| {
            silence.code == diagnostic.code.as_str() && silence.path.as_deref().is_none_or(is_below)
        })
    }
}

/// Replaces Helm's offline list of APIs with what a server of that version really serves, keeping any
/// that were added. Tells whether that version is known.
pub fn assume_real_apis(capabilities: &mut Capabilities) -> bool {
    let api = Api::nearest(capabilities.kube_version.minor);
    let added = capabilities
        .api_versions
        .get(DEFAULT_API_VERSIONS.len()..)
        .filter(|_| api.minor == capabilities.kube_version.minor);
    let Some(added) =
        added.filter(|_| capabilities.api_versions.iter().zip(DEFAULT_API_VERSIONS).all(|(a, b)| a == b))
    else {
        return false;
    };
    let stable = DEFAULT_API_VERSIONS
        .iter()
        .filter(|api| !api.contains("alpha") && !api.contains("beta"))
        .map(|&api| Str::from(api));
    let kinds = api.kinds().flat_map(|(version, kind)| [version.into(), format!("{version}/{kind}").into()]);
    let served: BTreeSet<Str> = stable.chain(kinds).chain(added.iter().cloned()).collect();
    capabilities.api_versions = served.into_iter().collect();
    true
}

/// Hides the secrets among the values and in the objects.
pub(crate) fn without_secrets(
    found: Diagnostics,
    values: &UserValues,
    rendered: Option<&Rendered>,
) -> Diagnostics {
    if found.is_empty() {
        return found;
    }
    let mut mask = Mask::of(&values.sensitive);
    mask.add_values(&values.root);
    let objects = rendered.iter().flat_map(|rendered| &rendered.documents).flat_map(Document::objects);
    objects.for_each(|object| mask.add_object(object));
    mask.diagnostics(found)
}

/// The outcome of [`Run::check`].
#[derive(Debug, Default)]
pub struct Report {
    /// The patched objects; `None` if there is an error among the diagnostics.
    pub rendered: Option<Rendered>,
    /// Errors and warnings, in the order of their lines.
    pub diagnostics: Diagnostics,
    /// The objects that have no schema, or CEL rules that cannot be run here, each with the reason.
    pub unchecked: Vec<String>,
}

/// One source, and everything but the values that its result depends on.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    /// What is rendered.
    pub source: &'a Source,
    /// How.
    pub options: &'a Options,
    /// What it is checked against.
    pub checks: &'a Checks,
    /// Where the inputs' text is.
    pub sources: &'a SourceMap,
}

impl Run<'_> {
    /// Renders and patches, without checking.
    pub fn render(&self, values: &UserValues) -> Result<Rendered, Diagnostics> {
        let mut rendered = self.source.render(values, self.options, self.sources)?;
        if !self.checks.patches.is_empty() {
            let schemas = objects::schemas(self, &rendered)?;
            self.checks
                .patches
                .iter()
                .try_for_each(|patch| patch.apply(&mut rendered.documents, &schemas))?;
        }
        Ok(rendered)
    }

    /// What made-up values give, with nothing checked and nothing random.
    fn experiment(&self, values: &UserValues) -> Option<Vec<Document>> {
        let mut options = self.options.clone();
        (options.validate, options.skip_crds) = (false, true);
        (options.render.deterministic, options.render.skip_values_schema) = (true, true);
        Some(Run { options: &options, ..*self }.render(values).ok()?.documents)
    }

    /// Renders, and reports each mistake once, at the user's own line where it has one.
    pub fn check(&self, values: &UserValues) -> Report {
        let mut found = Vec::new();
        let (rendered, mut problems, unchecked) = objects::examine(self, values);
        // Tracing it to a value would mean reaching the limit again and again.
        if let Some(error) = problems.iter().find_map(Problem::ends_the_run) {
            return Report {
                diagnostics: without_secrets(error.clone().into(), values, None),
                ..Report::default()
            };
        }
        if self.options.validate {
            found.extend(traps::find(self, values, rendered.as_ref()));
            found.extend(self.source.check_values(values, self.checks.is_strict));
            found.extend(self.source.check_passed_values(values, self.options, self.checks.is_strict));
            if self.checks.is_strict && rendered.is_some() {
                found.extend(self.source.vet_code());
            }
            if self.checks.is_strict {
                found.extend(idle::find(
                    self,
                    values,
                    rendered.as_ref().map_or(&[], |all| &all.documents),
                    &found,
                ));
            }
            found.extend(self.other_version());
            found.extend(self.excuse_old_apis(values, &mut problems));
            found.extend(self.excuse_new_fields(&mut problems));
            found.retain(|diagnostic| !self.checks.silences(diagnostic));
        }
        if !problems.is_empty() {
            self.explain(values, problems, rendered.is_some(), &mut found);
        }
        hints::add(self, values, &mut found);
        if self.options.render.release.is_upgrade
            && self.options.render.lookup.is_some()
            && !self.checks.is_strict
        {
            // Helm 3 installs such a list, and its releases must not be stranded. The server judges the write.
            let repeated = found.iter_mut().filter(|diagnostic| diagnostic.code == Code::RepeatedItem);
            repeated.for_each(|diagnostic| diagnostic.severity = Severity::Warning);
        }
        let position =
            |diagnostic: &Diagnostic| diagnostic.labels.first().map_or(Span::NONE, |label| label.span);
        found.sort_by_key(position);
        let diagnostics = without_secrets(Diagnostics(found), values, rendered.as_ref());
        Report { rendered: rendered.filter(|_| !diagnostics.has_errors()), diagnostics, unchecked }
    }

    /// Helm's offline list of APIs lacks some that every cluster serves, so a chart may fall back on
    /// a removed one that it would never send. That is worth a warning, and no more.
    fn excuse_old_apis(&self, values: &UserValues, problems: &mut Vec<Problem>) -> Vec<Diagnostic> {
        let is_old = |problem: &Problem| matches!(problem, Problem::Refused { finding, .. } if finding.code == Code::RemovedApi);
        let mut options = self.options.clone();
        if !problems.iter().any(is_old) || !assume_real_apis(&mut options.render.capabilities) {
            return Vec::new();
        }
        let (_, real, _) = objects::examine(&Run { options: &options, ..*self }, values);
        let excused =
            problems.extract_if(.., |problem| is_old(problem) && !real.iter().any(|other| problem.is(other)));
        let warning = |problem| {
            let Problem::Refused { source, finding, .. } = problem else { return None };
            let message = format!("{}; {source} uses it only for want of a cluster to ask", finding.message);
            Some(
                Diagnostic::warning(finding.code, message)
                    .with_help("name the newer API with --api-versions"),
            )
        };
        excused.filter_map(warning).collect()
    }

    /// The minor version of Kubernetes that is asked for, and the one whose schemas are used.
    fn minors(&self) -> (u32, u32) {
        let wanted = self.options.render.capabilities.kube_version.minor;
        (wanted, self.checks.api.as_ref().map_or_else(|| Api::nearest(wanted).minor, |api| api.minor))
    }

    /// A Kubernetes that is newer than its schemas may have fields that they lack.
    fn excuse_new_fields(&self, problems: &mut Vec<Problem>) -> Vec<Diagnostic> {
        let (wanted, used) = self.minors();
        let is_built_in = |object: &Node| {
            let own = object.str_in(&["apiVersion"]).zip(object.str_in(&["kind"]));
            Api::nearest(used).kinds().any(|kind| Some(kind) == own)
        };
        let may_be_new = |problem: &mut Problem| {
            matches!(problem, Problem::Refused { finding, object, .. }
                if wanted > used && finding.code == Code::UnknownField && is_built_in(object))
        };
        let warning = |problem: Problem| {
            let Problem::Refused { object, finding, .. } = problem else { return None };
            let message =
                format!("{} in Kubernetes 1.{used} (in {})", finding.message, objects::describe(&object));
            let mut warning = Diagnostic::warning(finding.code, message).with_path(&finding.path);
            warning.help = finding.help;
            Some(warning)
        };
        problems.extract_if(.., may_be_new).filter_map(warning).collect()
    }

    fn other_version(&self) -> Option<Diagnostic> {
        let (wanted, used) = self.minors();
        let message =
            format!("there are no schemas for Kubernetes 1.{wanted}, so those of 1.{used} are used");
        (used != wanted).then(|| Diagnostic::warning(Code::OtherVersion, message))
    }

    /// Adds the problems to `found`, each led back to the value that causes it.
    fn explain(
        &self,
        values: &UserValues,
        problems: Vec<Problem>,
        did_render: bool,
        found: &mut Vec<Diagnostic>,
    ) {
        let mut options = self.options.clone();
        options.render.deterministic = true;
        let run = Run { options: &options, ..*self };
        let subcharts = self.source.subcharts(values, &options);
        let subcharts = subcharts.map(|given| (Source::Chart(given.parent), given.values));
        let below =
            subcharts.as_ref().map(|(source, values)| Tracer::new(Run { source, ..run }, values, None));
        let mut tracer = Tracer::new(run, values, below);
        let mut is_first_round = true;
        for _ in 0..MOST_ROUNDS {
            let mut current = tracer.problems();
            if is_first_round && current.is_empty() {
                current.clone_from(&problems);
            }
            tracer.follow_marks(&current);
            for problem in
                current.iter().filter(|problem| !is_first_round || !did_render || problem.is_among(&problems))
            {
                let Some(diagnostic) = tracer.explain(problem, is_first_round) else { continue };
                let is_known = found
                    .iter()
                    .any(|earlier| earlier.is_error() && tracer.is_same_mistake(earlier, &diagnostic));
                // What stops rendering cannot be silenced.
                if !is_known && (problem.stops_rendering() || !self.checks.silences(&diagnostic)) {
                    found.push(diagnostic);
                }
            }
            is_first_round = false;
            if did_render || !current.iter().any(Problem::stops_rendering) || !tracer.set_aside(found) {
                break;
            }
        }
    }
}

/// The CustomResourceDefinitions in these files, also those inside a `List`.
pub fn read_crds(paths: &[PathBuf], sources: &SourceMap) -> Result<Vec<Node>, Diagnostic> {
    let mut crds = Vec::new();
    for path in paths {
        let documents = yaml::parse_all(&*sources.read(path)?)?;
        let objects = documents.iter().flat_map(|node| {
            node.get("items").and_then(|items| items.as_list()).unwrap_or(std::slice::from_ref(node))
        });
        let before = crds.len();
        crds.extend(
            objects.filter(|node| node.str_in(&["kind"]) == Some("CustomResourceDefinition")).cloned(),
        );
        if crds.len() == before {
            let message = format!("{} holds no CustomResourceDefinition", path.display());
            return Err(Diagnostic::error(Code::InvalidCrd, message));
        }
    }
    Ok(crds)
}

/// Finds all that can be known to be wrong: unknown keys are errors, the files of `crds/` are checked too, and
/// the source sees the APIs that a real server has.
pub fn vet(
    source: &Source,
    values: &UserValues,
    mut options: Options,
    checks: Checks,
    sources: &SourceMap,
) -> Report {
    assume_real_apis(&mut options.render.capabilities);
    options.render.all_refusals = true;
    let checks = Checks { is_strict: true, includes_crds: true, ..checks };
    Run { source, options: &options, checks: &checks, sources }.check(values)
}
