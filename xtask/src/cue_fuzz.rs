//! Gives generated programs to the evaluator and to the real cue, and compares what they print.

#[path = "../../crates/cue/tests/support/generator.rs"]
mod generator;
#[path = "../../crates/cue/tests/support/mod.rs"]
mod support;

use std::ops::Range;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use cuechart_data::SourceMap;
use generator::Generator;

/// Prints each program on which the two disagree, and fails if more than `tolerated` percent do.
pub fn run(cue: &Path, seeds: Range<u64>, tolerated: f64) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (mut values, mut reordered, mut different) = (0, 0, 0);
    for seed in seeds.clone() {
        let mut generator = Generator::new(seed);
        let program = format!("{}out: {}\n", generator.preamble(), generator.structure(2));
        std::fs::write(folder.path().join("a.cue"), &program)?;
        let output = Command::new(cue).args(["export", "a.cue"]).current_dir(&folder).output()?;
        let theirs = output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned());
        let ours = support::export(support::module(&program), &[], &SourceMap::new()).0;
        let parse = |text: Option<&String>| text.and_then(|text| cuechart_data::json::parse(text).ok());
        values += u64::from(theirs.is_some());
        if theirs.as_ref() == ours.as_ref().ok() {
            continue;
        }
        let is_reordered = parse(theirs.as_ref()) == parse(ours.as_ref().ok());
        *(if is_reordered { &mut reordered } else { &mut different }) += 1;
        let one_line = |text: String| text.split_whitespace().collect::<Vec<_>>().join(" ");
        println!("seed {seed}{}\n{program}", if is_reordered { ", order only" } else { "" });
        println!(
            "  cue:      {}",
            one_line(theirs.unwrap_or_else(|| String::from_utf8_lossy(&output.stderr).into()))
        );
        println!("  cuechart: {}\n", one_line(ours.unwrap_or_else(|errors| errors.to_string())));
    }
    let count = seeds.end - seeds.start;
    println!(
        "{count} programs, {values} with a value: {different} differ, and {reordered} only in the order of fields"
    );
    ensure!(f64::from(different) * 100.0 <= tolerated * count as f64, "more than {tolerated}% differ");
    Ok(())
}
