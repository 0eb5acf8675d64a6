//! Importing a helmfile. No command that it names is run, and no secret is read.
//!
//! `state` reads the files for one environment, with `templates` to render them. `release` and `values` do with each
//! release what helmfile would do before it calls Helm. `environments` then finds what all environments share.

mod context;
mod environments;
mod release;
mod state;
mod templates;
mod values;

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use cuechart_data::{Code, Diagnostic, Diagnostics, Node, SourceMap};

use crate::holes::map_texts;
use crate::{Holes, Origin, Plan, Release};
use context::Context;

const DEFAULT_ENVIRONMENT: &str = "default";

/// What to import.
pub struct Import<'a> {
    /// A helmfile, a folder that has one, or a folder of them.
    pub path: &'a Path,
    /// The environments to import; none means all.
    pub environments: &'a [String],
    /// The folder that the stack will be in, from which its paths start.
    pub destination: &'a Path,
    /// The stack's name, unless it is made up from the folder and the releases.
    pub name: Option<&'a str>,
    /// The variables of the process, for `env` and `requiredEnv`.
    pub variables: &'a [(String, String)],
}

/// The releases of each environment.
struct Evaluation {
    environments: Vec<(String, Vec<Release>)>,
    context: Rc<Context>,
}

/// The releases, and what could not be carried over.
pub fn import(import: &Import<'_>, sources: &SourceMap) -> Result<(Plan, Vec<Diagnostic>), Diagnostics> {
    // A variable that is set stays a variable of the stack, if the helmfile does nothing but put it into values.
    let real = evaluate(import, &BTreeSet::new(), 0, sources)?;
    let mut open = BTreeSet::new();
    for name in real.context.variables_read.take() {
        let tried = &open | &BTreeSet::from([name]);
        let is_same =
            |other: Evaluation| other.difference(&real).is_none() && other.has_holes_only_in_values();
        if evaluate(import, &tried, 0, sources).is_ok_and(is_same) {
            open = tried;
        }
    }
    let [own, other] = [0, 100].map(|skipped| evaluate(import, &open, skipped, sources));
    let (own, other) = (own?, other?);
    if let Some(release) = own.difference(&other) {
        let message =
            format!("{} gets a value that is computed from a secret, or drawn at random", release.key);
        let help = "a stack can put a secret into a text, or into base64; compute anything else beforehand";
        return Err(Diagnostic::error(Code::ComputedFromInput, message)
            .at(release.span)
            .with_help(help)
            .into());
    }
    let Evaluation { environments, context } = own;
    let mut plan = environments::plan(environments, &context);
    plan.name = import.name.map_or_else(|| plan.default_name(state::folder_of(import.path)), String::from);
    context.warn_of_variables(&plan);
    Ok((plan, context.warnings.take()))
}

/// The variables in `open` are holes. `skipped` changes the words that stand for holes.
fn evaluate(
    import: &Import<'_>,
    open: &BTreeSet<String>,
    skipped: usize,
    sources: &SourceMap,
) -> Result<Evaluation, Diagnostics> {
    let context = Rc::new(Context::new(import, open, skipped, sources));
    let files = state::files(import.path)?;
    let read = |environment: &str| {
        let declared = state::read(&context, &files, environment)?;
        release::translate(&context, &declared)
    };
    let (mut environments, mut names) = (Vec::new(), import.environments.to_vec());
    if names.is_empty() {
        let default = read(DEFAULT_ENVIRONMENT);
        names = context
            .environments
            .borrow()
            .iter()
            .filter(|name| *name != DEFAULT_ENVIRONMENT)
            .cloned()
            .collect();
        match default {
            // Many a helmfile works only for the environments that it declares.
            Err(errors) if !names.is_empty() => context.leave_out(DEFAULT_ENVIRONMENT, &errors),
            default => environments.push((DEFAULT_ENVIRONMENT.to_owned(), default?)),
        }
    }
    for name in names {
        let releases = read(&name).map_err(|errors| {
            let help = format!("this is in the environment {name}; --environment chooses the others");
            Diagnostics(
                errors
                    .into_iter()
                    .map(|error| if error.help.is_none() { error.with_help(&help) } else { error })
                    .collect(),
            )
        })?;
        if releases.is_empty() && !import.environments.is_empty() {
            let message = format!("{} has no releases in the environment {name}", import.path.display());
            return Err(Diagnostic::error(Code::NoSuchEnvironment, message).into());
        }
        environments.push((name, releases));
    }
    environments.retain(|(_, releases)| !releases.is_empty());
    if environments.is_empty() {
        let error = Diagnostic::error(Code::NoReleases, format!("{} has no releases", import.path.display()));
        return Err(Diagnostics(context.warnings.take().into_iter().chain([error]).collect()));
    }
    Ok(Evaluation { environments, context })
}

impl Evaluation {
    fn releases(&self) -> impl Iterator<Item = &Release> {
        self.environments.iter().flat_map(|(_, releases)| releases)
    }

    /// A release that `other` has otherwise, whatever the words for their holes.
    fn difference<'e>(&'e self, other: &'e Evaluation) -> Option<&'e Release> {
        let spelt = |evaluation: &Evaluation, release: &Release| {
            let needs = Node::from(release.needs.join(" "));
            let whole = [vec![release.fields.clone().into(), needs], release.values.clone()].concat();
            let (context, holes) = (&evaluation.context, evaluation.context.holes.borrow());
            map_texts(&whole.into(), &mut |text| spell(text, &holes, context))
        };
        let differs = |(own, twin): &(&Release, &Release)| spelt(self, own) != spelt(other, twin);
        let unpaired =
            self.releases().nth(other.releases().count()).or(other.releases().nth(self.releases().count()));
        self.releases().zip(other.releases()).find(differs).map(|(own, _)| own).or(unpaired)
    }

    /// What says which release and which chart is meant cannot wait for a secret.
    fn has_holes_only_in_values(&self) -> bool {
        let holes = self.context.holes.borrow();
        let mut settings = self.releases().flat_map(|release| release.fields.iter());
        let is_set = |number: usize| matches!(&holes.0[number].origin, Origin::Variable(name) if self.context.variable(name).is_some());
        settings.all(|(name, value)| {
            matches!(name.as_str(), "username" | "password")
                || !holes.roots_within(&cuechart_data::json::to_string(value)).into_iter().any(is_set)
        })
    }
}

/// The text with what each hole stands for in its place. A variable that is set stands for its value.
fn spell(text: &str, holes: &Holes, context: &Context) -> String {
    use base64::Engine;
    holes.spell(text, str::to_owned, |number| match &holes.0[number].origin {
        Origin::Variable(name) => context.variable(name).map_or_else(|| format!("\0{name}\0"), String::from),
        Origin::Encoded(inner) => base64::prelude::BASE64_STANDARD.encode(spell(inner, holes, context)),
        Origin::Part(whole, path) => format!("\0{:?}{path}\0", holes.0[*whole].origin),
        origin => format!("\0{origin:?}{}\0", holes.0[number].note),
    })
}
