//! Tries the converter and the exporter on random charts. For any values, the chart, its package and that
//! package's export must give the same objects, or else the values must be refused.

mod expressions;
mod lowering;
#[cfg(test)]
mod passes;
mod templates;
mod trial;
mod values;
mod writes;

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Result, ensure};

/// As deep a stack as the command has.
const STACK: usize = 512 << 20;

/// What kind of chart to make.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Style {
    /// Every idiom, subcharts too
    Mixed,
    /// Only writes into dicts that have several names
    Writes,
    /// The same, with lists that are built of those dicts
    Lists,
    /// The same, with variables that get a new dict under a condition
    Switches,
}

impl Style {
    /// The files of a chart, and the values that switch its subchart.
    fn chart(self, dice: &mut Dice) -> (BTreeMap<String, String>, Vec<String>) {
        match self {
            Style::Mixed => templates::chart(dice),
            Style::Writes | Style::Lists | Style::Switches => (writes::chart(dice, self), Vec::new()),
        }
    }
}

/// The last form of a chart that is compared with it.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Stage {
    /// The terms of the first pass, unverified. Not for the mixed style, whose values need the later passes
    Lowering,
    /// The converted package
    Package,
    /// That package's export too
    Export,
}

/// Seeded random choices.
pub struct Dice(fastrand::Rng);

impl Dice {
    fn new(seed: u64) -> Dice {
        Dice(fastrand::Rng::with_seed(seed))
    }

    fn below(&mut self, count: usize) -> usize {
        self.0.usize(0..count)
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }
}

/// The files of a seed's chart.
pub fn files(seed: u64) -> BTreeMap<String, String> {
    templates::chart(&mut Dice::new(seed)).0
}

/// Prints each chart that shows a silent difference, and fails if there is one.
pub fn run(seeds: Range<u64>, style: Style, stage: Stage) -> Result<()> {
    ensure!((style, stage) != (Style::Mixed, Stage::Lowering), "the mixed style needs more than lowering");
    let work = move || {
        let (mut charts, mut lifted, mut rendered, mut refused, mut wrong) = (0, 0, 0, 0, 0);
        for seed in seeds {
            let mut trial = trial::run(seed, style, stage);
            charts += usize::from(trial.rendered > 0);
            lifted += usize::from(trial.is_lifted);
            (rendered, refused) = (rendered + trial.rendered, refused + trial.refused);
            trial.shrink(stage);
            if let Some((fault, values)) = trial.faults.first() {
                wrong += 1;
                println!("=== seed {seed}: {fault}\n--- the user's values\n{values}");
                trial.files.iter().for_each(|(path, text)| println!("--- {path}\n{text}"));
                trial.lowering.iter().for_each(|lowering| println!("--- terms\n{}", lowering.display()));
            }
        }
        println!(
            "{charts} charts, {lifted} of them all CUE; {rendered} sets of values, {refused} of them refused; {wrong} charts differ"
        );
        ensure!(charts > 0 && wrong == 0, "{wrong} of {charts} charts differ");
        Ok(())
    };
    let outcome = std::thread::Builder::new().stack_size(STACK).spawn(work)?.join();
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

#[test]
fn random_charts_convert_and_export_to_the_same_objects() {
    run(0..40, Style::Mixed, Stage::Export).unwrap();
}

#[test]
fn random_writes_convert_and_export_to_the_same_objects() {
    run(100..250, Style::Writes, Stage::Export).unwrap();
}

/// They have writes through `default dict` or into a loop's items, nulls over defaults, `<no value>` in data, globals
/// that subcharts share, and values that break the YAML of a `fromYaml`.
#[test]
fn rare_charts_convert_and_export_to_the_same_objects() {
    for seed in [
        227, 301, 421, 691, 1021, 1301, 1443, 2135, 2302, 2702, 3176, 4546, 5480, 9108, 9200, 9432, 10594,
        11758, 13286, 13609, 13721, 15408, 20247, 21265, 22347, 22929, 25912, 30749, 32659, 34774, 36553,
        40418, 41329, 41757, 45033, 45621, 47345, 47766, 48389, 53583, 65180, 71960, 72495, 75875, 80121,
        83026, 86942, 86964, 90606, 92062, 102792, 200839, 709159, 905582, 907105, 912802, 934932, 964737,
        2000505,
    ] {
        run(seed..seed + 1, Style::Mixed, Stage::Export).unwrap();
    }
}

/// They write through choices, into maps that have two places, and into the collection of a running loop.
#[test]
fn rare_writes_convert_and_export_to_the_same_objects() {
    for seed in [
        701564, 800017, 800120, 800619, 800842, 800847, 801487, 801779, 902450, 903815, 904912, 905694,
        1000314, 1000968, 1001193, 1007827, 1008341, 1009266, 1010471, 1010935, 1011649, 1012540, 1016334,
        3001803, 3002190, 3002364, 980186, 980408, 981648, 6000572, 6001406, 6001714,
    ] {
        run(seed..seed + 1, Style::Writes, Stage::Export).unwrap();
    }
}

#[test]
fn random_writes_and_lists_lower_to_the_same_objects() {
    run(0..500, Style::Writes, Stage::Lowering).unwrap();
    run(0..500, Style::Lists, Stage::Lowering).unwrap();
    run(0..500, Style::Switches, Stage::Lowering).unwrap();
}

/// They replace fields that have other names, take keys out in loops, and merge into what they also merge from.
#[test]
fn rare_writes_lower_to_the_same_objects() {
    for seed in [
        468, 1277, 1463, 2207, 3303, 3971, 4140, 4450, 7413, 7919, 8428, 10518, 12087, 12324, 16314, 16916,
        16967, 19335, 22171, 28652, 302788,
    ] {
        run(seed..seed + 1, Style::Writes, Stage::Lowering).unwrap();
    }
}

/// They write into the items of lists that `append`, `pluck`, `default` or a loop has made.
#[test]
fn rare_lists_lower_to_the_same_objects() {
    for seed in [
        543, 689, 779, 838, 1050, 1316, 1566, 1617, 1751, 2046, 2304, 2339, 3083, 3256, 4120, 4205, 4477,
        4540, 5319, 5615, 6350, 6702, 8473, 11542, 13604, 15637, 17423, 311388, 317972,
    ] {
        run(seed..seed + 1, Style::Lists, Stage::Lowering).unwrap();
    }
}
