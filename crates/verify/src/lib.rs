//! Scenarios for a chart, and the comparison of a package with the chart on them.

mod coverage;
mod draft;
mod examples;
mod samples;
mod scenarios;
mod solve;
mod stir;

use std::collections::{BTreeMap, BTreeSet};

pub use coverage::{Unreached, measure};
use cuechart_analyze::{NULL_READ_BACK, NULL_WRITTEN};
use cuechart_data::{Code, Diagnostics, Map, Node, SourceMap, Str};
use cuechart_package::compare::{self, Allowance};
use cuechart_package::{Options, Package};
pub use examples::{Example, suite_values, useful_tests};
pub use scenarios::{Role, Scenario, generated, generated_for, given, run};

/// What a package did with a scenario's values.
pub enum Taken {
    /// It took them, so that the results could be compared.
    Yes,
    /// It refused the values at these paths.
    No(Vec<String>),
}

/// How a package differs from its chart.
#[derive(Default)]
pub struct Findings {
    /// The first difference in each file that has one.
    pub wrong: BTreeMap<Str, String>,
    /// The first difference that lies in no one file.
    pub general: Option<String>,
    /// The harmless differences, each with its file.
    pub allowed: BTreeSet<(Allowance, Str)>,
}

impl Findings {
    /// Whether there is no difference but the harmless ones.
    pub fn is_empty(&self) -> bool {
        self.wrong.is_empty() && self.general.is_none()
    }

    /// Compares what `package` makes of a scenario with what the chart did.
    pub fn compare(&mut self, package: &Package, scenario: &Scenario, sources: &SourceMap) -> Taken {
        let options = Options { render: &scenario.options, validate: false, crds: false, notes: true };
        let say =
            |errors: &Diagnostics| errors.first().map_or_else(String::new, |error| error.summary(sources));
        let with = |difference: &str| format!("with {}, {difference}", scenario.name);
        let (expected, (parts, rendered)) =
            match (&scenario.expected, package.render_parts(&scenario.values, options)) {
                (Ok(expected), Ok(found)) => (expected, found),
                (Err(errors), Ok((parts, _))) if parts.iter().all(|part| part.objects.is_ok()) => {
                    self.general.get_or_insert(with(&format!("only the chart refused: {}", say(errors))));
                    return Taken::Yes;
                }
                (Err(_), _) => return Taken::Yes,
                (Ok(_), Err(errors)) => {
                    let is_about_values = errors.iter().all(|error| {
                        matches!(
                            error.code,
                            Code::CueConflict | Code::WrongShape | Code::WrongType | Code::YamlSyntaxInValue
                        )
                    });
                    if !scenario.is_generated || !is_about_values {
                        self.general
                            .get_or_insert(with(&format!("only the package refused: {}", say(&errors))));
                    }
                    return Taken::No(errors.iter().filter_map(|error| error.path.clone()).collect());
                }
            };
        let mut errors = parts.iter().filter_map(|part| part.objects.as_ref().err()?.first());
        let is_foreseen =
            |message: &str| [NULL_READ_BACK, NULL_WRITTEN].iter().any(|why| message.contains(why));
        if scenario.is_generated && errors.any(|error| is_foreseen(&error.message)) {
            return Taken::No(Vec::new());
        }
        let mut wanted: BTreeMap<Str, Vec<Node>> = BTreeMap::new();
        for document in expected.documents.iter().filter(|document| !document.objects().is_empty()) {
            wanted.entry(document.source.clone()).or_default().extend_from_slice(document.objects());
        }
        let has_notes = parts.iter().all(|part| part.objects.is_ok());
        for part in parts {
            // A template's name need not end as its source's does.
            let names = [part.source.as_str(), part.source.trim_end_matches(".yaml")];
            let (file, objects) = names
                .iter()
                .find_map(|name| wanted.remove_entry(*name))
                .unwrap_or((part.source.clone(), Vec::new()));
            match part.objects {
                Ok(found) => self.compare_objects(file, &objects, &found, with),
                Err(errors) => _ = self.wrong.entry(file).or_insert(with(&say(&errors))),
            }
        }
        for file in wanted.into_keys() {
            self.wrong.entry(file).or_insert(with("its objects were missing"));
        }
        if has_notes {
            let file = format!("{}/templates/NOTES.txt", package.metadata.name);
            let [wanted, found] = [&expected.notes, &rendered.notes]
                .map(|notes| [Map::from_iter([("notes", notes.as_str())]).into()]);
            self.compare_objects(file.into(), &wanted, &found, with);
        }
        Taken::Yes
    }

    fn compare_objects(&mut self, file: Str, wanted: &[Node], found: &[Node], with: impl Fn(&str) -> String) {
        let mut allowed = BTreeSet::new();
        let difference = compare::objects(wanted, found, &mut allowed);
        self.allowed.extend(allowed.into_iter().map(|allowance| (allowance, file.clone())));
        difference
            .into_iter()
            .for_each(|difference| _ = self.wrong.entry(file.clone()).or_insert(with(&difference)));
    }
}
