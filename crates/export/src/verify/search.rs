//! Looks for values on which a chart differs from its package, and narrows them down.

use std::collections::VecDeque;

use cuechart_data::{Diagnostics, Str};
use cuechart_helm::UserValues;

use super::{Scenario, Verdict, Verifier, is_deliberate, passes_limit};
use crate::values::refusal::{Change, Refusal};
use crate::values::samples::{Edit, Generator};

/// How many times the package is rendered to find the changes that it accepts, for one set of values.
const ATTEMPTS: usize = 8;
/// How many sets of values are tried to find the causes of differences, in all.
pub(super) const NARROWINGS: usize = 96;

/// Values that were made up, as changes to some that were given.
#[derive(Clone)]
pub struct Sample {
    pub edits: Vec<Edit>,
    pub scenario: Scenario,
}

/// Which values are still generated. A rendering that passes a limit takes all the time or memory that one may.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Appetite {
    Any,
    SmallNumbers,
    None,
}

impl Appetite {
    fn after_limit(sample: &Sample) -> Appetite {
        if sample.edits.iter().any(Edit::is_large) { Appetite::SmallNumbers } else { Appetite::None }
    }
}

impl Verifier<'_> {
    fn sample(&self, base: &UserValues, edits: Vec<Edit>) -> Sample {
        let mut values = base.clone();
        edits.iter().for_each(|edit| edit.apply(&mut values.root));
        let scenario =
            Scenario { is_generated: true, ..self.scenario("generated values".to_owned(), &values) };
        Sample { edits, scenario }
    }

    /// `base` with `required` and as many of some generated changes as the package accepts together,
    /// found by halving; and the first changes that it refused with an `error` of its own.
    pub fn generated(&mut self, base: &UserValues, required: &[Edit], seed: u64) -> [Option<Sample>; 2] {
        let mut edits = Generator { seed, runs_templates: self.runs_templates }
            .edits(self.values, 2 + seed % 3 + self.values.size() as u64 / 100);
        let may_count = |edit: &Edit| {
            self.counts.iter().any(|count| count.starts_with(&edit.path) || edit.path.starts_with(count))
        };
        edits.retain(|edit| !edit.is_large() || self.appetite == Appetite::Any && !may_count(edit));
        let (mut accepted, mut refused) = (None::<Sample>, None);
        let mut pending = VecDeque::from([&edits[..]]);
        for _ in 0..ATTEMPTS {
            let Some(edits) = pending.pop_front().filter(|_| self.appetite != Appetite::None) else { break };
            let kept = accepted.as_ref().map_or(required, |sample| &sample.edits);
            let sample = self.sample(base, [kept, edits].concat());
            let Err(errors) = &sample.scenario.expected else {
                accepted = Some(sample);
                continue;
            };
            if passes_limit(errors) {
                self.appetite = Appetite::after_limit(&sample);
                break;
            }
            if is_deliberate(errors) {
                refused.get_or_insert(sample);
            }
            pending.extend(edits.chunks(edits.len().div_ceil(2).max(1)).filter(|_| edits.len() > 1));
        }
        [accepted, refused]
    }

    /// Values for a package that refuses its defaults. Each of the `gates` that is empty is filled in
    /// turn, and stays so if the package then has less to complain of.
    pub fn with_required(&self, gates: &[Vec<Str>]) -> Option<Sample> {
        let mut generator = Generator { seed: 0, runs_templates: self.runs_templates };
        let complaints = |sample: &Sample| {
            sample.scenario.expected.as_ref().err().map_or_else(String::new, Diagnostics::to_string)
        };
        let count =
            |sample: &Sample| sample.scenario.expected.as_ref().err().map_or(0, |errors| errors.len());
        let none = UserValues::default();
        let mut best = self.sample(&none, Vec::new());
        let edits: Vec<Edit> = gates.iter().filter_map(|path| generator.filled(self.values, path)).collect();
        let mut seen = vec![complaints(&best)];
        for edit in edits.iter().cycle().take((2 * edits.len()).min(4 * ATTEMPTS)) {
            let tried = self.sample(&none, [&best.edits[..], std::slice::from_ref(edit)].concat());
            if tried.scenario.expected.is_ok() {
                return Some(tried);
            }
            if tried.scenario.expected.as_ref().is_err_and(passes_limit) {
                break;
            }
            if count(&tried) <= count(&best) && !seen.contains(&complaints(&tried)) {
                seen.push(complaints(&tried));
                best = tried;
            }
        }
        None
    }

    /// Compares on a sample. For each difference it gives what the chart would have to refuse, and values
    /// that show it.
    pub fn causes(&mut self, base: &UserValues, mut sample: Sample) -> Vec<(Refusal, Scenario)> {
        let mut causes = Vec::new();
        loop {
            match self.judge(&sample.scenario) {
                Verdict::Differs(_) => {}
                Verdict::Refuses(errors) if passes_limit(&errors) => {
                    self.appetite = Appetite::after_limit(&sample);
                    break;
                }
                _ => break,
            }
            let least = self.narrowed(base, sample.clone());
            let changes = (0..least.edits.len()).map(|position| self.change(base, &least.edits, position));
            causes.push((Refusal(changes.collect()), least.scenario));
            sample.edits.retain(|edit| !least.edits.contains(edit));
            if sample.edits.is_empty() || least.edits.is_empty() || self.narrowings == 0 {
                break;
            }
            sample = self.sample(base, sample.edits);
        }
        causes
    }

    /// The sample, if the chart differs on these edits. It is `None` too once the attempts are used up.
    fn differing(&mut self, base: &UserValues, edits: Vec<Edit>) -> Option<Sample> {
        self.narrowings = self.narrowings.checked_sub(1)?;
        let sample = self.sample(base, edits);
        matches!(self.compare(&sample.scenario, &mut Default::default()), Verdict::Differs(_))
            .then_some(sample)
    }

    /// Leaves out ever smaller runs of the edits, as long as the chart still differs.
    fn narrowed(&mut self, base: &UserValues, mut sample: Sample) -> Sample {
        let mut length = sample.edits.len();
        while length > 1 {
            length = length.div_ceil(2);
            let mut start = 0;
            while start < sample.edits.len() && length < sample.edits.len() {
                let end = (start + length).min(sample.edits.len());
                match self.differing(base, [&sample.edits[..start], &sample.edits[end..]].concat()) {
                    Some(fewer) => sample = fewer,
                    None => start = end,
                }
            }
        }
        sample
    }

    /// What is to blame about one of the edits: its odd texts, unless plain ones do as much harm.
    fn change(&mut self, base: &UserValues, edits: &[Edit], position: usize) -> Change {
        let mut tame = edits.to_vec();
        let mut oddities = tame[position].take_oddities();
        if !oddities.is_empty() && self.differing(base, tame).is_some() {
            oddities.clear();
        }
        Change { path: edits[position].path.clone(), oddities }
    }
}
