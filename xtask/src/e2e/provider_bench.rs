//! Times a plan that changes nothing, with cuechart's provider and with Helm's.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::World;
use super::scene::Scene;
use super::tofu::{NEW, REQUIRED, Tofu};
use crate::bench::median;

const RUNS: usize = 5;

/// Prints a table of median times. Each of `charts` is `CHART[=VALUES]`.
pub fn run(charts: &[String]) -> Result<()> {
    let world = World::start("release")?;
    println!("| `tofu plan` | Helm's provider | cuechart's | |\n| --- | --- | --- | --- |");
    for (number, given) in charts.iter().enumerate() {
        let (chart, values) =
            given.split_once('=').map_or((given.as_str(), None), |(chart, file)| (chart, Some(file)));
        let chart = std::fs::canonicalize(chart).with_context(|| format!("cannot find {chart}"))?;
        let values = values.map(std::fs::read_to_string).transpose()?.unwrap_or("{}".into());
        // Two releases of one chart may want the same objects of the cluster, so they take turns.
        let time = |kind: &str, start: &str, source: &str| -> Result<(f64, &str)> {
            let scene = Scene::new(&world, format!("plan-{number}-{source}").leak())?;
            let tofu = Tofu::new(&scene, "tofu", NEW)?;
            scene.write("tf/values.yaml", &values)?;
            let arguments = format!(
                "name = \"r\"\nnamespace = \"{}\"\n{source} = {chart:?}\nwait = false",
                scene.namespace
            );
            scene.write(
                "tf/main.tf",
                &format!(
                    "{start}resource \"{kind}\" \"r\" {{\n{arguments}\nvalues = [file(\"values.yaml\")]\n}}\n"
                ),
            )?;
            tofu.run("init", 0)?;
            tofu.run("apply -auto-approve", 0)?;
            let (mut times, mut remark) = (Vec::<Duration>::new(), "");
            for _ in 0..RUNS {
                let start = Instant::now();
                match tofu
                    .command("plan -detailed-exitcode")
                    .env_remove("TF_LOG")
                    .env_remove("TF_LOG_PATH")
                    .output()?
                    .status
                    .code()
                {
                    Some(0) => {}
                    Some(2) => remark = " (not empty)",
                    _ => remark = " (fails)",
                }
                times.push(start.elapsed());
            }
            tofu.run("destroy -auto-approve", 0).map(|_| (median(times).as_secs_f64(), remark))
        };
        let (ours, remark) = time("cuechart_release", REQUIRED, "source")?;
        let name = chart.file_name().unwrap_or_default().display();
        match time("helm_release", "provider \"helm\" {\nexperiments = { manifest = true }\n}\n", "chart") {
            Ok((helms, theirs)) => {
                println!("| {name} | {helms:.2} s{theirs} | {ours:.2} s{remark} | {:.1}x |", helms / ours)
            }
            Err(error) => {
                println!("| {name} | cannot install it | {ours:.2} s{remark} | |");
                eprintln!("{error:#}");
            }
        }
    }
    Ok(())
}
