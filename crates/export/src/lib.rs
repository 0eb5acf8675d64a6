//! Compiles a CUE package to a Helm chart whose values still work. This crate knows nothing of the
//! network.
//!
//! `eval` runs the package on values that are not known, which leaves terms. `values` reads what the
//! package declares about its values, `emit` writes the terms as templates, `chart` puts the files
//! together, and `verify` compares the chart with the package.

mod chart;
mod compile;
mod emit;
mod eval;
mod go;
mod remarks;
mod values;
mod verify;

use std::collections::BTreeMap;

use cuechart_data::{Code, Diagnostic, Diagnostics, Node, SourceMap};
use cuechart_helm::UserValues;
use cuechart_package::{HELM_LIBRARY, Package};
use values::refusal::Refusal;
use verify::{Scenario, Verdict, Verifier};

/// How to export a package.
#[derive(Clone, Debug)]
pub struct Options {
    /// Whether the chart's schema also has `#Strict`, and refuses unknown keys.
    pub strict: bool,
    /// The paths of the values that the chart takes only at their defaults.
    pub freeze: Vec<String>,
    /// Values that the chart must handle as the package does, each with a name for messages.
    pub examples: Vec<(String, UserValues)>,
    /// How many sets of odd values to verify on, besides those that reach the chart's arms. With 0, none are generated.
    pub samples: u64,
}

impl Default for Options {
    fn default() -> Options {
        Options { strict: false, freeze: Vec::new(), examples: Vec::new(), samples: 6 }
    }
}

/// An exported chart.
#[derive(Debug)]
pub struct Export {
    /// Its files, by path.
    pub files: BTreeMap<String, String>,
    /// Its other files, which are not text. Only a converted chart can have any.
    pub binary_files: BTreeMap<String, Vec<u8>>,
    /// The values on which it gave the package's objects.
    pub verified: Vec<Node>,
    /// How much of it those reached.
    pub branches: Branches,
    /// How it differs from the package, as sentences.
    pub differences: Vec<String>,
}

/// The arms of a chart's conditions and loops.
#[derive(Clone, Copy, Debug, Default)]
pub struct Branches {
    /// Those that ran while the chart was compared with its package.
    pub ran: usize,
    /// All that were compiled from the package.
    pub total: usize,
}

/// Compiles a package, and fails if the chart differs from it on the defaults or the examples. Where it
/// differs on generated values, the chart is made to refuse those.
///
/// It needs a stack as deep as the template engine does.
pub fn export(package: &Package, options: &Options, sources: &SourceMap) -> Result<Export, Diagnostics> {
    let plain =
        cuechart_package::Options { render: &Default::default(), validate: false, crds: false, notes: true };
    if let Err(errors) = package.render(&UserValues::default(), plain) {
        // What is too costly to render is more so to compile.
        if verify::passes_limit(&errors) {
            return Err(errors);
        }
        // The compiler takes the package to be valid, which only its own evaluator can tell. That runs the
        // `helm` library as plain CUE here, which can do less than it does in a rendering.
        let is_in_library = |error: &Diagnostic| {
            error
                .labels
                .iter()
                .filter_map(|label| sources.get(label.span.file))
                .any(|file| file.name.contains(HELM_LIBRARY))
        };
        if let Err(errors) = package.inspect(|root| root.validate())
            && !verify::is_deliberate(&errors)
            && !errors.iter().all(is_in_library)
        {
            return Err(errors);
        }
    }
    let mut built = chart::build(package, options, &[])?;
    let written = std::mem::take(&mut built.written);
    let mut verifier = Verifier::new(package, &built, sources)?;
    let defaults = ("the defaults".to_owned(), UserValues::default());
    let scenario =
        |(name, values): &(String, UserValues)| verifier.scenario(name.clone(), values, &Default::default());
    let given: Vec<Scenario> = std::iter::once(&defaults).chain(&options.examples).map(scenario).collect();
    given.iter().try_for_each(|scenario| verifier.require(scenario))?;
    let causes = if options.samples == 0 {
        Vec::new()
    } else {
        verifier.explore(written, &given, options.samples as usize)?
    };
    // A package may wait for values, but one that contradicts itself without any is broken.
    if let (true, Err(errors)) = (verifier.findings.verified.is_empty(), &given[0].expected)
        && errors.iter().all(|error| matches!(error.code, Code::CueConflict | Code::CueNotAllowed))
    {
        return Err(errors.clone());
    }
    let findings = verifier.findings;
    let guarded = guard(package, options, sources, &given, &causes, &mut built)?;
    let allowances = findings.allowances.iter().map(ToString::to_string);
    let (mut files, mut binary_files) = (BTreeMap::new(), BTreeMap::new());
    for (path, bytes) in built.files {
        match String::from_utf8(bytes) {
            Ok(text) => _ = files.insert(path, text),
            Err(error) => _ = binary_files.insert(path, error.into_bytes()),
        }
    }
    Ok(Export {
        files,
        binary_files,
        verified: findings.verified,
        branches: findings.branches,
        differences: guarded
            .into_iter()
            .chain(
                findings
                    .refusal
                    .map(|why| format!("it refuses some generated values that the package accepts: {why}")),
            )
            .chain(findings.has_other_notes.then(|| "its notes differ for some generated values".to_owned()))
            .chain(allowances)
            .chain(built.remarks.sentences())
            .collect(),
    })
}

/// Makes the chart refuse the causes of differences, as far as it still takes the `given` values then.
/// Gives a sentence for the causes that it refuses, and one for the others.
fn guard(
    package: &Package,
    options: &Options,
    sources: &SourceMap,
    given: &[Scenario],
    causes: &[(Refusal, Scenario)],
    built: &mut chart::Built,
) -> Result<Vec<String>, Diagnostics> {
    if causes.is_empty() {
        return Ok(Vec::new());
    }
    let refusals = causes.iter().map(|(refusal, _)| refusal.clone());
    let refusals: Vec<Refusal> = refusals
        .filter(|refusal| {
            given
                .iter()
                .all(|given| given.expected.is_err() || !refusal.covers(&given.values.root, &built.values))
        })
        .collect();
    // The chart was right for the given values, and nothing that was made up may cost the user that.
    let still_agrees = |guarded: &chart::Built| {
        Verifier::new(package, guarded, sources)
            .is_ok_and(|mut verifier| given.iter().all(|scenario| verifier.require(scenario).is_ok()))
    };
    if let Some(guarded) = chart::build(package, options, &refusals).ok().filter(still_agrees) {
        *built = guarded;
    }
    let mut verifier = Verifier::new(package, built, sources)?;
    let (mut refused, mut others, mut example) = (Vec::new(), Vec::new(), None);
    for (refusal, scenario) in causes {
        match verifier.judge(scenario) {
            Verdict::Differs(cause) => {
                others.push(refusal.to_string());
                example = example.or_else(|| cause.first().map(|error| error.message.to_string()));
            }
            _ => refused.push(refusal.to_string()),
        }
    }
    let refused = (!refused.is_empty())
        .then(|| format!("it refuses {}, for which it would give other objects", refused.join("; ")));
    let others =
        example.map(|example| format!("it may give other objects for {}: {example}", others.join("; ")));
    Ok(refused.into_iter().chain(others).collect())
}
