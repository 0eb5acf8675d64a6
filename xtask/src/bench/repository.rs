//! `vet --recursive` beside a loop of `helm template`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::{median, numbered_values, time};
use crate::tools;

const RELEASES: usize = 200;

pub fn run(cuechart: &Path, charts: &[PathBuf]) -> Result<()> {
    ensure!(!charts.is_empty(), "there are no charts");
    let (folder, helm, mut helms) = (tempfile::tempdir()?, tools::helm()?, Duration::ZERO);
    for (number, chart) in charts.iter().cycle().take(RELEASES).enumerate() {
        let values = folder.path().join(format!("{number}.yaml"));
        std::fs::write(&values, numbered_values(chart, number))?;
        let mut command = Command::new(&helm);
        command.args(["template", &format!("release-{number}")]).arg(chart).arg("-f").arg(values);
        helms += time(command.args(["--kube-version", "1.34.0"]))?;
    }
    let ours = (0..3).map(|_| time(Command::new(cuechart).args(["vet", "--recursive"]).arg(folder.path())));
    let ours = median(ours.collect::<Result<_>>()?);
    println!(
        "| Releases | `helm template` for each | `vet --recursive` | Times as fast |\n| --- | --- | --- | --- |"
    );
    println!(
        "| {RELEASES} of {} charts | {helms:.2?} | {ours:.2?} | {:.1} |",
        charts.len(),
        helms.div_duration_f64(ours)
    );
    Ok(())
}
