//! Checking many releases at once, each against the CRDs of all.
//!
//! Which CRDs there are is known only after rendering. So one release of each source goes first, then the others, and
//! then those again that had asked for a kind which has turned up since.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use cuechart_data::{Code, Diagnostics, Node, Scope};
use cuechart_helm::{Document, UserValues};
use cuechart_registry::Client;

use super::{CRD, Loader, Release, Repository};
use crate::check::{Checks, Run};
use crate::stack::{Assumed, served_apis};

/// How the releases of a repository are checked.
pub struct Vetting<'a> {
    /// The repository.
    pub repository: &'a Repository,
    /// Fetches the sources.
    pub client: &'a Client,
    /// The cluster.
    pub like: &'a Assumed,
    /// Gives each thread its further checks.
    pub checks: &'a (dyn Fn() -> Result<Checks, Diagnostics> + Sync),
    /// Sees each release's values before any message about them is made.
    pub on_values: &'a (dyn Fn(&UserValues) + Sync),
    /// How many releases are worked on at once.
    pub threads: usize,
}

/// What [`Vetting::check`] found.
#[derive(Debug, Default)]
pub struct Verdict {
    /// Each mistake once, in the order of files and lines.
    pub diagnostics: Diagnostics,
    /// The objects that have no schema, each with its release.
    pub unchecked: Vec<String>,
    /// How many releases the paths affect.
    pub releases: usize,
}

#[derive(Default)]
struct Outcome {
    diagnostics: Diagnostics,
    unchecked: Vec<String>,
    crds: Vec<Node>,
    /// The APIs that it used or asked about, and that no known CRD served.
    wanted: BTreeSet<String>,
    /// Whether the source refused, perhaps for want of an API.
    was_refused: bool,
}

/// The CRDs that are known, by their names.
#[derive(Default)]
struct Pool {
    crds: BTreeMap<String, Node>,
    served: BTreeSet<String>,
}

impl Pool {
    fn add<'n>(&mut self, crds: impl IntoIterator<Item = &'n Node>) {
        for crd in crds {
            self.crds.entry(crd.str_in(&["metadata", "name"]).unwrap_or("").to_owned()).or_insert_with(
                || {
                    self.served.extend(served_apis(crd));
                    crd.clone()
                },
            );
        }
    }
}

/// A release by its position, and whether it is the first of its source.
type Job = (usize, bool);

impl Vetting<'_> {
    /// Checks the releases that a change at or below one of the canonical `paths` affects.
    pub fn check(&self, paths: &[PathBuf]) -> Result<Verdict, Diagnostics> {
        let (declared, loader, mut pool) = (self.repository.declared(), Loader::default(), Pool::default());
        let releases = &declared.releases;
        pool.add(self.repository.crds().map(|(_, crd)| crd));
        let is_named = |file: &PathBuf| paths.iter().any(|path| file.starts_with(path));
        let affects_all = self.repository.crds().any(|(file, _)| is_named(file))
            || is_named(&self.repository.root.join(super::MAPPING_FILE));
        let is_affected = |at: &usize| affects_all || paths.iter().any(|path| releases[*at].depends_on(path));
        let (affected, others): (Vec<usize>, Vec<usize>) = (0..releases.len()).partition(is_affected);

        let mut seen = HashSet::new();
        let jobs: Vec<Job> =
            affected.iter().map(|&at| (at, seen.insert(releases[at].origin.key()))).collect();
        let mut outcomes: BTreeMap<Job, (usize, Outcome)> = BTreeMap::new();
        let round = |jobs: Vec<Job>, pool: &mut Pool| {
            let (known, done) = (pool.crds.len(), self.run(releases, &jobs, &loader, pool)?);
            pool.add(done.iter().flat_map(|(_, outcome)| &outcome.crds));
            Ok::<_, Diagnostics>(done.into_iter().map(move |(job, outcome)| (job, (known, outcome))))
        };
        let (first, rest) = jobs.into_iter().partition(|(_, is_first)| *is_first);
        outcomes.extend(round(first, &mut pool)?);
        outcomes.extend(round(rest, &mut pool)?);
        // The releases that are not affected are rendered only if their CRDs are missed.
        if outcomes.values().any(|(_, outcome)| outcome.was_refused || !outcome.unchecked.is_empty()) {
            let mut seen = HashSet::new();
            _ = round(
                others.iter().map(|&at| (at, seen.insert(releases[at].origin.key()))).collect(),
                &mut pool,
            )?;
        }
        let is_stale = |(known, outcome): &(usize, Outcome)| {
            *known < pool.crds.len() && (outcome.was_refused || !outcome.wanted.is_disjoint(&pool.served))
        };
        let stale = outcomes.iter().filter(|(_, outcome)| is_stale(outcome)).map(|(job, _)| *job).collect();
        outcomes.extend(round(stale, &mut pool)?);

        let mut verdict = Verdict { releases: affected.len(), ..Verdict::default() };
        verdict.diagnostics.extend(declared.problems_in(paths).cloned());
        for ((at, _), (_, outcome)) in outcomes {
            verdict.diagnostics.extend(outcome.diagnostics);
            let place = self
                .repository
                .sources
                .locate(releases[at].span)
                .map_or(String::new(), |at| format!("{}:{}: ", at.file, at.line));
            verdict.unchecked.extend(outcome.unchecked.into_iter().map(|object| format!("{place}{object}")));
        }
        if let Some(stop) = verdict.diagnostics.iter().find(|one| one.code == Code::Interrupted) {
            return Err(stop.clone().into());
        }
        let checks = (self.checks)()?;
        verdict.diagnostics.retain(|one| one.code != Code::Unresolved || !checks.silences(one));
        // Overlays share their base, and its mistakes.
        let identity = |one: &cuechart_data::Diagnostic| {
            let place = one.labels.first().and_then(|label| self.repository.sources.locate(label.span));
            (place.map(|at| (at.file, at.line, at.column)), one.code.as_str(), one.to_string())
        };
        verdict.diagnostics.0.sort_by_cached_key(identity);
        verdict.diagnostics.0.dedup_by_key(|one| identity(one));
        verdict.unchecked.sort();
        verdict.unchecked.dedup();
        Ok(verdict)
    }

    /// The outcomes of some jobs, in their order.
    fn run(
        &self,
        releases: &[Release],
        jobs: &[Job],
        loader: &Loader,
        pool: &Pool,
    ) -> Result<Vec<(Job, Outcome)>, Diagnostics> {
        let (next, scope) = (AtomicUsize::new(0), Scope::current());
        let work = || {
            let mut checks = Checks {
                is_strict: true,
                other_crds: pool.crds.values().cloned().collect(),
                ..(self.checks)()?
            };
            let mut done = Vec::new();
            while let Some(&(at, is_first)) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
                checks.includes_crds = is_first;
                let outcome = self.outcome(&releases[at], loader, &checks, pool);
                done.push((
                    (at, is_first),
                    outcome.unwrap_or_else(|diagnostics| Outcome { diagnostics, ..Outcome::default() }),
                ));
            }
            Ok::<_, Diagnostics>(done)
        };
        let shares = std::thread::scope(|threads| {
            let spawned: Vec<_> = (1..self.threads.min(jobs.len()))
                .map(|_| threads.spawn(|| crate::run(&scope, work)))
                .collect();
            let own = work();
            let others = spawned
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            others.chain([own]).collect::<Result<Vec<_>, _>>()
        })?;
        let mut done: Vec<_> = shares.into_iter().flatten().collect();
        done.sort_by_key(|(job, _)| *job);
        Ok(done)
    }

    fn outcome(
        &self,
        release: &Release,
        loader: &Loader,
        checks: &Checks,
        pool: &Pool,
    ) -> Result<Outcome, Diagnostics> {
        let sources = &self.repository.sources;
        (self.on_values)(&UserValues { sensitive: release.secrets.clone(), ..UserValues::default() });
        let values = release.values(sources)?;
        (self.on_values)(&values);
        let source = loader
            .load(&release.origin, self.client, self.repository)
            .map_err(|errors| release.not_loaded(errors))?;
        let options = release.options(self.like, &[&checks.other_crds[..], &checks.crds].concat());
        let report = release.check(&source, &values, &options, checks, sources);
        let mut outcome =
            Outcome { diagnostics: report.diagnostics, unchecked: report.unchecked, ..Outcome::default() };
        // A release with a mistake still tells what its CRDs are, as long as it renders.
        let rendered = report
            .rendered
            .map_or_else(|| Run { source: &source, options: &options, checks, sources }.render(&values), Ok);
        outcome.was_refused = rendered.as_ref().is_err_and(|errors| {
            errors.iter().any(|error| matches!(error.code, Code::ChartRefused | Code::CueError))
        });
        let Ok(rendered) = rendered else { return Ok(outcome) };
        let shipped = if checks.includes_crds {
            rendered.crd_documents(sources).unwrap_or_default()
        } else {
            Vec::new()
        };
        for object in shipped.iter().chain(&rendered.documents).flat_map(Document::objects) {
            let [version, kind] = ["apiVersion", "kind"].map(|key| object.str_in(&[key]).unwrap_or(""));
            outcome.crds.extend((kind == CRD).then(|| object.clone()));
            outcome.wanted.extend((!outcome.unchecked.is_empty()).then(|| format!("{version}/{kind}")));
        }
        outcome.wanted.extend(rendered.observations.asked_apis.iter().map(ToString::to_string));
        outcome.wanted.retain(|api| !pool.served.contains(api));
        Ok(outcome)
    }
}
