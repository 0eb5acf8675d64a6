//! What the released build stored in a cluster still opens. See `tests/released/README.md`.

use anyhow::Result;

use super::Test;
use super::scene::{Scene, has, lacks, same};
use crate::tools;

pub const TESTS: &[Test] = &[("released-bundle", bundle), ("released-record", record)];

const TOKEN: &str = "not-a-real-token";
const CONFIG: &str = "v1 ConfigMap pantry";
const HOOK: &str = "v1 ConfigMap pantry-stocktaking";

fn copy_released(scene: &Scene<'_>) -> Result<()> {
    scene.copy(&tools::root().join("tests/released/0.1.0"), ".")
}

fn bundle(scene: &Scene<'_>) -> Result<()> {
    copy_released(scene)?;
    let said = scene.says("cuechart apply pantry.bundle --create-namespace --wait")?;
    has(&said, &["The pantry has 3 shelves."])?;
    lacks(&said, &[TOKEN])?;
    same(scene.live(CONFIG, "data")?, r#"{"greeting":"Hello from pantry","shelves":"3"}"#)?;
    same(scene.live(HOOK, "data.shelves")?, r#""3""#)?;
    same(scene.secret("pantry", "token")?, TOKEN)?;
    same(scene.exists("apiextensions.k8s.io/v1 CustomResourceDefinition jars.pantry.example.com")?, true)?;
    same(scene.history("pantry")?, ["deployed"])
}

/// Puts the record and its objects back, as the field manager that wrote them.
fn restore(scene: &Scene<'_>) -> Result<()> {
    copy_released(scene)?;
    scene.create_namespace()?;
    let objects = std::fs::read_to_string(scene.path("objects.json"))?;
    scene.write("list.json", &format!(r#"{{"apiVersion": "v1", "kind": "List", "items": {objects}}}"#))?;
    let apply = "kubectl apply --server-side --field-manager helm";
    scene.run(&format!("{apply} -n {} -f record.json -f list.json -f chart/crds", scene.namespace)).map(drop)
}

fn record(scene: &Scene<'_>) -> Result<()> {
    restore(scene)?;
    let password = scene.secret("pantry", "password")?;
    same(&scene.json("cuechart get values pantry")?["shelves"], 3)?;
    has(
        &scene.run("cuechart get all pantry")?,
        &["greeting: \"Hello from pantry\"", "name: pantry-stocktaking", "The pantry has 3 shelves."],
    )?;
    has(&scene.run("cuechart get values pantry --all")?, &["tier: kitchen"])?;
    has(&scene.run("cuechart list")?, &["pantry-1.0.0", "deployed"])?;

    // The same input is still recognised, so it makes no revision.
    scene.run(&format!("cuechart upgrade pantry chart --set shelves=3 --set-sensitive token={TOKEN}"))?;
    same(scene.history("pantry")?, ["deployed"])?;

    // What was sensitive stays so, wherever it is used next.
    let reuse = "pantry chart --reuse-values --set shelves=5 --set-literal greeting={{.Values.token}}";
    let output = scene.command(&format!("cuechart diff {reuse}")).output()?;
    let difference = String::from_utf8([output.stdout, output.stderr].concat())?;
    has(&difference, &["greeting"])?;
    lacks(&difference, &[TOKEN, &password])?;
    scene.run(&format!("cuechart upgrade {reuse}"))?;
    same(scene.live(CONFIG, "data.shelves")?, r#""5""#)?;
    same(scene.live(HOOK, "data.shelves")?, r#""5""#)?;
    same([scene.secret("pantry", "password")?, scene.secret("pantry", "token")?], [&password, TOKEN])?;

    scene.run("cuechart rollback pantry 1")?;
    same(scene.live(CONFIG, "data")?, r#"{"greeting":"Hello from pantry","shelves":"3"}"#)?;
    same(scene.live(HOOK, "data.shelves")?, r#""3""#)?;
    same(scene.history("pantry")?, ["superseded", "superseded", "deployed"])?;

    scene.run("cuechart uninstall pantry")?;
    same((scene.exists(CONFIG)?, scene.names("v1 Secret")?), (false, Vec::<String>::new()))?;
    same(scene.exists("apiextensions.k8s.io/v1 CustomResourceDefinition jars.pantry.example.com")?, true)
}
