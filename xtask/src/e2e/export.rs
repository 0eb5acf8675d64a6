//! Holds exported charts against their packages, under both versions of the real Helm.

use anyhow::{Context, Result, bail};
use cuechart::export::Options;
use cuechart::package::Package;
use cuechart_data::{Map, Node, SourceMap, Value, json, yaml};

use super::Test;
use super::language::packages;
use super::scene::{Scene, lacks, same};

pub const TESTS: &[Test] =
    &[("exports-render-alike", exports_render_alike), ("export-is-taken-over", export_is_taken_over)];

/// How many different sets of generated values each package is tried on.
const SAMPLES: usize = 20;

fn objects(text: String) -> Result<Vec<String>> {
    let documents = yaml::parse_all(&SourceMap::new().add("output", text))?;
    let mut objects: Vec<String> =
        documents.iter().filter(|node| !node.is_null()).map(|node| json::to_go_string(node)).collect();
    objects.sort();
    Ok(objects)
}

fn samples(scene: &Scene<'_>, name: &str) -> Result<Vec<Node>> {
    let sources = SourceMap::new();
    let package = Package::load(&scene.path(name), &sources)?;
    let options = Options { samples: 4 * SAMPLES as u64, ..Options::default() };
    let verified = cuechart::export::export(&package, &options, &sources)?.verified;
    // For a small package they soon repeat, and are then told apart by their numbers and lengths.
    let raised = (0..SAMPLES as i64).flat_map(|step| verified.iter().map(move |values| raise(values, step)));
    let mut samples = Vec::new();
    for values in raised {
        if !samples.contains(&values) {
            samples.push(values);
        }
        // The first are the defaults.
        if samples.len() > SAMPLES {
            return Ok(samples);
        }
    }
    bail!("only {} sets of values were generated", samples.len())
}

/// The values, with `step` added to each integer of their maps, and to the length of each list of texts.
fn raise(values: &Node, step: i64) -> Node {
    match &values.value {
        Value::Int(number) => (number + step).into(),
        Value::Map(map) => {
            map.iter().map(|(key, inner)| (key.clone(), raise(inner, step))).collect::<Map>().into()
        }
        Value::List(items) if items.iter().all(|item| item.as_str().is_some()) => {
            items.iter().cycle().take(items.len() + step as usize).cloned().collect::<Vec<_>>().into()
        }
        _ => values.clone(),
    }
}

/// Values in which the first one that is no map has been given the wrong type.
fn with_wrong_type(values: &Node) -> Option<Node> {
    let Some(map) = values.as_map() else { return Some(Map::from_iter([("a", "map")]).into()) };
    map.iter().find_map(|(key, value)| Some(Map::from_iter([(key.clone(), with_wrong_type(value)?)]).into()))
}

fn exports_render_alike(scene: &Scene<'_>) -> Result<()> {
    let (names, namespace) = (packages(scene)?, scene.namespace);
    let all =
        names.iter().map(|name| samples(scene, name).context(name.clone())).collect::<Result<Vec<_>>>()?;
    for (name, samples) in names.iter().zip(all) {
        scene.run(&format!("cuechart export helm {name} -o charts/{name}"))?;
        let wrong = samples.iter().find_map(with_wrong_type).context("no value has a type")?;
        scene.write("wrong.json", &json::to_string(&wrong))?;
        for helm in ["helm", "helm3"] {
            lacks(&scene.run(&format!("{helm} lint --strict charts/{name}"))?, &["[WARNING]", "[ERROR]"])?;
            scene.fails(&format!("{helm} template charts/{name} -f wrong.json"), &["schema"])?;
        }
        for values in samples.iter().map(|values| json::to_string(values)) {
            scene.write("values.json", &values)?;
            let flags = format!("-f values.json -n {namespace} --include-crds");
            let expected =
                objects(scene.run(&format!("cuechart template app {name} {flags} --no-validate"))?)?;
            for helm in ["helm", "helm3"] {
                let found = objects(scene.run(&format!("{helm} template app charts/{name} {flags}"))?)?;
                same(&found, &expected).with_context(|| format!("{name} under {helm}, with {values}"))?;
            }
        }
    }
    Ok(())
}

fn export_is_taken_over(scene: &Scene<'_>) -> Result<()> {
    packages(scene)?;
    scene.run("cuechart export helm web -o chart")?;
    scene.run("helm install app chart -f web/prod.yaml --create-namespace")?;
    let generation = scene.live("apps/v1 Deployment app", "metadata.generation")?;
    scene.run("cuechart diff app web -f web/prod.yaml --detailed-exitcode")?;
    scene.run("cuechart upgrade app web -f web/prod.yaml --force-revision")?;
    same(scene.history("app")?.len(), 2)?;
    same(scene.live("apps/v1 Deployment app", "metadata.generation")?, generation)
}
