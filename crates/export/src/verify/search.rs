//! Narrows a difference down to the values that cause it.

use std::collections::VecDeque;

use cuechart_data::{Path, Step};
use cuechart_helm::{RenderOptions, UserValues};

use super::{Scenario, Verdict, Verifier, passes_limit};
use crate::values::refusal::{Change, Refusal};
use crate::values::samples::Edit;

/// How many times the package is rendered to find the changes that it accepts, for one set of values.
const ATTEMPTS: usize = 4;
/// How many sets of values are tried to find the causes of differences, in all.
pub(super) const NARROWINGS: usize = 96;

/// Values that were made up, as changes to the defaults.
#[derive(Clone)]
pub struct Sample {
    pub edits: Vec<Edit>,
    pub scenario: Scenario,
}

impl Verifier<'_> {
    fn sample(&self, edits: Vec<Edit>, options: &RenderOptions) -> Sample {
        let mut values = UserValues::default();
        edits.iter().for_each(|edit| edit.apply(&mut values.root));
        let scenario = self.scenario("generated values".to_owned(), &values, options);
        Sample { edits, scenario: Scenario { is_generated: true, ..scenario } }
    }

    /// A scenario of the generator's, less the values that the package's types refuse.
    pub fn adopted(&self, made: cuechart_verify::Scenario) -> Sample {
        let mut sample = self.sample(Edit::all_of(&made.values.root), &made.options);
        sample.scenario.found = Some(made.expected);
        for _ in 1..ATTEMPTS {
            let errors = sample.scenario.expected.as_ref().err().into_iter().flat_map(|errors| errors.iter());
            let paths: Vec<&str> = errors.filter_map(|error| error.path.as_deref()).collect();
            let is_taken = |edit: &&Edit| {
                let own = Path(edit.path.iter().cloned().map(Step::Key).collect()).to_string();
                let rests = paths
                    .iter()
                    .filter_map(|path| path.strip_prefix("values.").unwrap_or(path).strip_prefix(&own));
                !rests.into_iter().any(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            };
            let taken: Vec<Edit> = sample.edits.iter().filter(is_taken).cloned().collect();
            if taken.len() == sample.edits.len() {
                break;
            }
            sample = self.sample(taken, &made.options);
        }
        sample
    }

    /// `base` with as many of some edits as the package accepts together, found by halving.
    pub fn accepted(&self, base: &[Edit], edits: &[Edit]) -> Option<Sample> {
        let options =
            RenderOptions { skip_values_schema: self.built.carries_schema, ..RenderOptions::default() };
        let (mut accepted, mut pending) = (None::<Sample>, VecDeque::from([edits]));
        for _ in 0..ATTEMPTS {
            let Some(edits) = pending.pop_front().filter(|edits| !edits.is_empty()) else { break };
            let kept = accepted.as_ref().map_or(base, |sample| &sample.edits);
            let sample = self.sample([kept, edits].concat(), &options);
            match &sample.scenario.expected {
                Ok(_) => accepted = Some(sample),
                Err(errors) if passes_limit(errors) => break,
                Err(_) => pending.extend(edits.chunks(edits.len().div_ceil(2)).filter(|_| edits.len() > 1)),
            }
        }
        accepted
    }

    /// Compares on a sample. For each difference it gives what the chart would have to refuse, and values
    /// that show it.
    pub fn causes(&mut self, mut sample: Sample) -> Vec<(Refusal, Scenario)> {
        let mut causes = Vec::new();
        while let Verdict::Differs(_) = self.judge(&sample.scenario) {
            let least = self.differing(Vec::new(), &sample).unwrap_or_else(|| self.narrowed(sample.clone()));
            let changes = (0..least.edits.len()).map(|position| self.change(&least, position)).collect();
            causes.push((Refusal(changes), Scenario { found: None, ..least.scenario }));
            sample.edits.retain(|edit| !least.edits.contains(edit));
            if sample.edits.is_empty() || least.edits.is_empty() || self.narrowings == 0 {
                break;
            }
            sample = self.sample(sample.edits, &sample.scenario.options);
        }
        causes
    }

    /// A sample `like` another, if the chart differs on these edits. It is `None` too once the attempts are used up.
    fn differing(&mut self, edits: Vec<Edit>, like: &Sample) -> Option<Sample> {
        self.narrowings = self.narrowings.checked_sub(1)?;
        let sample = self.sample(edits, &like.scenario.options);
        matches!(self.compare(&sample.scenario, &mut Default::default()), Verdict::Differs(_))
            .then_some(sample)
    }

    /// Leaves out ever smaller runs of the edits, as long as the chart still differs.
    fn narrowed(&mut self, mut sample: Sample) -> Sample {
        let mut length = sample.edits.len();
        while length > 1 {
            length = length.div_ceil(2);
            let mut start = 0;
            while start < sample.edits.len() && length < sample.edits.len() {
                let end = (start + length).min(sample.edits.len());
                match self.differing([&sample.edits[..start], &sample.edits[end..]].concat(), &sample) {
                    Some(fewer) => sample = fewer,
                    None => start = end,
                }
            }
        }
        sample
    }

    /// What is to blame about one of the edits: its odd texts, unless plain ones do as much harm.
    fn change(&mut self, sample: &Sample, position: usize) -> Change {
        let mut tame = sample.edits.clone();
        let mut oddities = tame[position].take_oddities();
        if !oddities.is_empty() && self.differing(tame, sample).is_some() {
            oddities.clear();
        }
        Change { path: sample.edits[position].path.clone(), oddities }
    }
}
