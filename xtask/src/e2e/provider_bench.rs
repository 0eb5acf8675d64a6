//! Times a plan that changes nothing, with cuechart's provider and with Helm's.

use std::time::Instant;

use anyhow::{Context, Result};

use super::World;
use super::scene::Scene;
use super::tofu::{NEW, REQUIRED, Tofu};
use crate::bench::median;

const RUNS: usize = 3;

/// A resource, its argument for the chart, and what stands before it while it is installed and while it is planned.
type Contender = [&'static str; 4];

const OURS: Contender = ["cuechart_release", "source", REQUIRED, REQUIRED];

/// With the experiment on, many an install fails as "inconsistent".
const HELMS: Contender =
    ["helm_release", "chart", "", "provider \"helm\" {\nexperiments = { manifest = true }\n}\n"];

/// Prints a table of median times for the charts in these folders, on their defaults.
pub fn run(charts: &[String]) -> Result<()> {
    let world = World::start("release")?;
    println!("| `tofu plan` | Helm's provider | cuechart's | |\n| --- | --- | --- | --- |");
    for (number, chart) in charts.iter().enumerate() {
        let folder = std::fs::canonicalize(chart).with_context(|| format!("cannot find {chart}"))?;
        // Two releases of one chart may want the same objects of the cluster, so they take turns.
        let time = |[kind, argument, installing, planning]: Contender| {
            let scene = Scene::new(&world, format!("plan-{number}-{argument}").leak())?;
            let tofu = Tofu::new(&scene, "tofu", NEW)?;
            let arguments = format!(
                "name = \"r\"\nnamespace = \"{}\"\n{argument} = {folder:?}\nwait = false",
                scene.namespace
            );
            let configure = |start: &str| {
                scene.write("tf/main.tf", &format!("{start}resource \"{kind}\" \"r\" {{\n{arguments}\n}}\n"))
            };
            let quietly =
                |line: &str| tofu.command(line).env_remove("TF_LOG").env_remove("TF_LOG_PATH").output();
            configure(installing)?;
            tofu.run("init", 0)?;
            tofu.run("apply -auto-approve", 0)?;
            configure(planning)?;
            let (mut times, mut remark) = (Vec::new(), "");
            for _ in 0..RUNS {
                let (start, output) = (Instant::now(), quietly("plan -detailed-exitcode")?);
                times.push(start.elapsed());
                match output.status.code() {
                    Some(0) => {}
                    Some(2) => remark = ", not empty",
                    _ => remark = ", and fails",
                }
            }
            configure(installing)?;
            tofu.run("destroy -auto-approve", 0).map(|_| (median(times).as_secs_f64(), remark))
        };
        let ((ours, own), (helms, theirs)) = (time(OURS)?, time(HELMS)?);
        println!("| {chart} | {helms:.2} s{theirs} | {ours:.2} s{own} | {:.1}x |", helms / ours);
    }
    Ok(())
}
