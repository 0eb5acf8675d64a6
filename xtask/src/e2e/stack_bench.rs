//! Times a stack beside the helmfile that it was imported from, on one control plane.

use std::time::Instant;

use anyhow::Result;

use super::World;
use super::helmfile::objects;
use super::scene::{Scene, same};
use crate::bench::median;
use crate::tools;

const RUNS: usize = 3;

/// What is timed: helmfile's command, and cuechart's.
const STEPS: [[&str; 2]; 2] = [["template", "stack template"], ["sync", "stack apply"]];

/// Prints a table of median times for `count` releases of `chart`.
pub fn run(count: usize, chart: Option<&std::path::Path>) -> Result<()> {
    let world = World::start("release")?;
    let scene = Scene::new(&world, "fleet")?;
    scene.copy(chart.unwrap_or(&tools::root().join("examples/shop")), "chart")?;
    let release = |number| format!("- {{name: r{number}, namespace: fleet, chart: ./chart}}\n");
    scene.write(
        "helmfile.yaml",
        &format!(
            "helmDefaults: {{skipDeps: true}}\nreleases:\n{}",
            String::from_iter((0..count).map(release))
        ),
    )?;
    scene.run("cuechart import helmfile")?;
    same(objects(&scene.run("cuechart stack template")?)?, objects(&scene.run("helmfile template")?)?)?;
    println!("| {count} releases | helmfile | cuechart | |\n| --- | --- | --- | --- |");
    for [theirs, ours] in STEPS {
        let time = |line: String| {
            // A first run installs the releases, or takes them over.
            scene.run(&line)?;
            let timed = |_| {
                let start = Instant::now();
                scene.run(&line).map(|_| start.elapsed())
            };
            (0..RUNS).map(timed).collect::<Result<_>>().map(|times| median(times).as_secs_f64())
        };
        let (first, second) = (time(format!("helmfile {theirs}"))?, time(format!("cuechart {ours}"))?);
        println!("| `{theirs}`, `{ours}` | {first:.2} s | {second:.2} s | {:.1}x |", first / second);
    }
    Ok(())
}
