//! Compares a chart with its package, on the defaults, the examples and generated values.
//!
//! A difference on the user's own values stops the export. One on made-up values never does: it is narrowed down,
//! say to `extended: true`, and the chart is made to refuse just that.

mod arms;
mod search;

use std::collections::BTreeSet;
use std::sync::Arc;

use cuechart_data::{Code, Diagnostic, Diagnostics, Node, SourceMap, json, regex};
use cuechart_helm::{Chart, Document, Manifest, RenderOptions, Rendered, UserValues};
use cuechart_package::compare::{self, Allowance};
use cuechart_package::{Options, Package};
use rustc_hash::FxHashSet;

use crate::Branches;
use crate::chart::{Built, Written};
use crate::values::reading::Rules;
use crate::values::refusal::Refusal;
use crate::values::samples::{Edit, in_chart_order, odd_edits};

/// One set of values, and what the package gives for it.
#[derive(Clone)]
pub struct Scenario {
    pub name: String,
    is_generated: bool,
    pub values: UserValues,
    /// The same values, one by one.
    edits: Vec<Edit>,
    options: RenderOptions,
    pub expected: Result<Rendered, Diagnostics>,
    /// What the chart gives, if that is known already.
    found: Option<Result<Rendered, Diagnostics>>,
}

/// What a chart does with one set of values.
pub enum Verdict {
    /// It gives the package's objects, or has none to give.
    Agrees,
    /// It fails where the package does not.
    Refuses(Diagnostics),
    /// It gives other objects, or gives some where the package refuses on purpose.
    Differs(Diagnostics),
    /// It gives the package's objects with other notes.
    OtherNotes,
}

pub struct Verifier<'a> {
    package: &'a Package,
    built: &'a Built,
    sources: &'a SourceMap,
    chart: Arc<Chart>,
    /// How many more sets of values may be tried to find a cause.
    narrowings: usize,

    pub findings: Findings,
}

/// What the comparisons so far have shown.
#[derive(Default)]
pub struct Findings {
    /// The values on which the chart gave the package's objects.
    pub verified: Vec<Node>,
    pub allowances: BTreeSet<Allowance>,
    pub branches: Branches,
    /// Why the chart first refused values that the package accepts.
    pub refusal: Option<String>,
    pub has_other_notes: bool,
}

/// Whether the package refused with an `error` of its own.
pub fn is_deliberate(errors: &Diagnostics) -> bool {
    errors.iter().any(|error| error.code == Code::CueError)
}

pub fn passes_limit(errors: &Diagnostics) -> bool {
    errors.iter().any(|error| error.code == Code::Limit)
}

impl<'a> Verifier<'a> {
    pub fn new(package: &'a Package, built: &'a Built, sources: &'a SourceMap) -> Result<Self, Diagnostics> {
        // What `--strict` refuses besides, the package is not asked to.
        let files =
            built.files.iter().filter(|(path, _)| !built.is_strict || !path.ends_with("values.schema.json"));
        let chart = Chart::from_files(
            &package.metadata.name,
            files.map(|(path, text)| (path.clone(), text.clone())),
            sources,
        )?;
        Ok(Verifier {
            package,
            built,
            sources,
            chart,
            narrowings: search::NARROWINGS,
            findings: Findings::default(),
        })
    }

    /// Renders the package. Randomness and the clock are held still.
    pub fn scenario(&self, name: String, values: &UserValues, options: &RenderOptions) -> Scenario {
        let edits = Edit::all_of(&values.root);
        let values =
            UserValues { root: in_chart_order(&values.root, Some(&self.built.values)), ..values.clone() };
        let options = RenderOptions { deterministic: true, ..options.clone() };
        let expected = self
            .package
            .render(&values, Options { render: &options, validate: false, crds: true, notes: true });
        Scenario { name, is_generated: false, values, options, expected, found: None, edits }
    }

    /// Compares on values that reach the chart's arms, and on some `rounds` of odd ones. For each difference it gives
    /// what the chart would have to refuse, and values that show it.
    pub fn explore(
        &mut self,
        written: Vec<Written>,
        given: &[Scenario],
        rounds: usize,
    ) -> Result<Vec<(Refusal, Scenario)>, Diagnostics> {
        let (chart, sources, values) = (self.chart.clone(), self.sources, &self.built.values);
        let run = |one: &Scenario| {
            cuechart_verify::run(&chart, &one.name, one.values.clone(), one.options.clone(), sources)
        };
        let known: Vec<_> = given.iter().map(run).collect();
        let (made, ways) = arms::scenarios(&chart, written, self.built, &known, sources)?;
        let mut ran: FxHashSet<_> = known.into_iter().flat_map(|one| one.branches).collect();
        let accepted = given.iter().find(|one| one.expected.is_ok());
        let (mut base, mut causes) = (accepted.map(|one| one.edits.clone()), Vec::new());
        for scenario in made {
            let (branches, sample) = (scenario.branches.clone(), self.adopted(scenario));
            if sample.scenario.expected.as_ref().err().is_none_or(is_deliberate) {
                ran.extend(branches);
            }
            base = base.or_else(|| sample.scenario.expected.is_ok().then(|| sample.edits.clone()));
            causes.extend(self.causes(sample));
        }
        let rules = Rules::new(self.built.reading.as_deref());
        for (round, base) in (0..rounds).zip(base.iter().cycle()) {
            let sample = self.accepted(base, &odd_edits(values, &rules, round, self.built.runs_templates));
            causes.extend(sample.into_iter().flat_map(|sample| self.causes(sample)));
        }
        let arms: FxHashSet<_> = ways.iter().map(|way| way.branch).collect();
        self.findings.branches = Branches { ran: arms.intersection(&ran).count(), total: arms.len() };
        let is_first = |&(position, (refusal, _)): &(usize, &(Refusal, Scenario))| {
            causes[..position].iter().all(|(known, _)| known != refusal)
        };
        Ok(causes.iter().enumerate().filter(is_first).map(|(_, cause)| cause.clone()).collect())
    }

    /// Fails unless the chart does as the package does.
    pub fn require(&mut self, scenario: &Scenario) -> Result<(), Diagnostics> {
        let mut cause = match self.judge(scenario) {
            Verdict::Agrees => return Ok(()),
            Verdict::Refuses(cause) | Verdict::Differs(cause) => cause,
            Verdict::OtherNotes => difference("the notes differed"),
        };
        let message = format!("the chart would differ from the package, with {}", scenario.name);
        cause.insert(0, Diagnostic::error(Code::ExportDiffers, message).with_help("nothing was written"));
        Err(cause)
    }

    /// Compares, and adds to the findings.
    pub fn judge(&mut self, scenario: &Scenario) -> Verdict {
        let mut allowed = BTreeSet::new();
        let verdict = self.compare(scenario, &mut allowed);
        let findings = &mut self.findings;
        match &verdict {
            Verdict::Agrees | Verdict::OtherNotes if scenario.expected.is_ok() => {
                findings.verified.push(scenario.values.root.clone());
                findings.allowances.append(&mut allowed);
            }
            // A template's loops cost more than CUE's.
            Verdict::Refuses(errors) if findings.refusal.is_none() && !passes_limit(errors) => {
                findings.refusal = errors.first().map(|error| error.message.to_string())
            }
            _ => {}
        }
        findings.has_other_notes |= matches!(verdict, Verdict::OtherNotes);
        verdict
    }

    /// Whether an object is so wrong that Helm will not print it.
    fn is_refused_by_helm(&self, document: &Document) -> bool {
        Manifest { source: document.source.clone(), text: document.text.clone() }
            .documents(self.sources)
            .is_err()
    }

    fn compare(&self, scenario: &Scenario, allowed: &mut BTreeSet<Allowance>) -> Verdict {
        let render = || cuechart_helm::render(&self.chart, &scenario.values, &scenario.options, self.sources);
        let found = scenario.found.clone().unwrap_or_else(render);
        let (expected, found) = match (&scenario.expected, found) {
            (Ok(expected), Ok(found)) => (expected, found),
            (Ok(expected), Err(_)) if expected.documents.iter().any(|one| self.is_refused_by_helm(one)) => {
                return Verdict::Agrees;
            }
            (Ok(_), Err(errors)) => return Verdict::Refuses(errors),
            (Err(refusal), Ok(_)) if is_deliberate(refusal) => return Verdict::Differs(refusal.clone()),
            (Err(_), _) => return Verdict::Agrees,
        };
        let [wanted, given] = [expected, &found].map(|rendered| sorted(&rendered.documents));
        if let Some(cause) = compare::objects(&wanted, &given, allowed) {
            // Generated values are full of nulls, which change a checksum of them wherever that stands.
            let [wanted, given] = [wanted, given].map(|objects| without_digests(&objects));
            if !scenario.is_generated || compare::objects(&wanted, &given, allowed).is_some() {
                return Verdict::Differs(difference(&cause));
            }
            allowed.insert(Allowance::Digest);
        }
        let texts = |rendered: &Rendered| {
            rendered.crds.iter().map(|crd| crd.text.clone()).collect::<BTreeSet<String>>()
        };
        let crds = |rendered: &Rendered| Some(sorted(&rendered.crd_documents(self.sources).ok()?));
        let are_same_data = || {
            crds(expected).zip(crds(&found)).is_some_and(|(wanted, given)| {
                compare::objects(&wanted, &given, &mut BTreeSet::new()).is_none()
            })
        };
        match () {
            () if texts(expected) != texts(&found) && !are_same_data() => Verdict::Differs(difference(
                "its CRDs depend on the values, and a chart's crds/ cannot; move them to `objects`",
            )),
            () if expected.notes.trim() != found.notes.trim() => Verdict::OtherNotes,
            () => Verdict::Agrees,
        }
    }
}

fn difference(cause: &str) -> Diagnostics {
    Diagnostic::error(Code::ExportDiffers, cause).into()
}

/// The objects, in an order that does not depend on their files.
fn sorted(documents: &[Document]) -> Vec<Node> {
    let mut objects: Vec<Node> = documents.iter().flat_map(|document| document.objects().to_vec()).collect();
    let paths: [&[&str]; 4] = [&["kind"], &["apiVersion"], &["metadata", "name"], &["metadata", "namespace"]];
    let text = |node: &Node| json::to_go_string(node);
    objects.sort_by_cached_key(|object| {
        paths.map(|path| object.get_in(path).filter(|part| !part.is_null()).map(text))
    });
    objects
}

fn without_digests(objects: &[Node]) -> Vec<Node> {
    let masked = |object: &Node| {
        json::parse(
            &regex::compile(r"\b[0-9a-f]{64}\b").ok()?.replace_all(&json::to_string(object), "digest"),
        )
        .ok()
    };
    objects.iter().map(|object| masked(object).unwrap_or_else(|| object.clone())).collect()
}
