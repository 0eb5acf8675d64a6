//! Holds the evaluator and the packages in examples/ against the real cue.

use anyhow::{Context, Result, ensure};
use cuechart_data::{Node, json, yaml};
use cuechart_package::compare;

use super::Test;
use super::scene::{Scene, same};
use crate::{charts, cue_fuzz, tools};

pub const TESTS: &[Test] = &[
    ("cases-are-cues", cases_are_cues),
    ("programs-are-cues", programs_are_cues),
    ("examples-work-in-cue", examples_work_in_cue),
    ("converted-loops-work-in-cue", converted_loops_work_in_cue),
    ("required-values-are-awaited-in-cue", required_values_are_awaited_in_cue),
    ("random-packages-work-in-cue", random_packages_work_in_cue),
    ("packages-install", packages_install),
];

/// The share of generated programs that meet a difference which docs/cue.md lists, in percent.
const KNOWN_DIFFERENCES: f64 = 1.0;

fn cases_are_cues(scene: &Scene<'_>) -> Result<()> {
    for entry in tools::root().join("crates/cue/tests/cases").read_dir()? {
        let text = std::fs::read_to_string(entry?.path())?;
        for (program, expected) in
            text.lines().zip(text.lines().skip(1)).filter(|(line, _)| !line.starts_with("  "))
        {
            scene.write("case.cue", program)?;
            let found = scene
                .run("cue export case.cue")
                .ok()
                .map(|json| json.lines().map(str::trim_start).collect::<String>());
            same(found.as_deref(), expected.strip_prefix("  => ")).with_context(|| program.to_owned())?;
        }
    }
    Ok(())
}

fn programs_are_cues(scene: &Scene<'_>) -> Result<()> {
    cue_fuzz::run(&scene.world.cue, 0..500, KNOWN_DIFFERENCES)
}

/// Copies examples/, adds a new package, and gives the folder of each package.
pub fn packages(scene: &Scene<'_>) -> Result<Vec<String>> {
    scene.copy(&tools::root().join("examples"), ".")?;
    scene.run("cuechart create fresh")?;
    scene.write("fresh/prod.yaml", "replicas: 2")?;
    let folders = scene.path(".").read_dir()?.flatten().filter(|entry| entry.path().join("cue.mod").is_dir());
    let names: Vec<_> = folders.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    ensure!(names.len() > 1, "examples/ has no packages");
    Ok(names)
}

/// The objects among the structs and lists of a package's `objects`.
pub fn objects(node: &Node) -> Vec<Node> {
    match (node.as_list(), node.as_map()) {
        _ if node.str_in(&["kind"]).is_some() => vec![node.clone()],
        (Some(items), _) => items.iter().flat_map(objects).collect(),
        (_, map) => {
            map.into_iter().flat_map(|map| map.iter()).flat_map(|(_, inner)| objects(inner)).collect()
        }
    }
}

fn examples_work_in_cue(scene: &Scene<'_>) -> Result<()> {
    for name in packages(scene)? {
        let rendered = scene.run(&format!("cuechart template {name} -f {name}/prod.yaml"))?;
        let ours = yaml::parse_all(&cuechart_data::SourceMap::new().add("output", rendered))?;
        scene.run(&format!("cuechart vendor {name}"))?;
        let printed =
            scene.run_in(&name, r#"cue export . prod.yaml -l "values" -e objects"#).context(name.clone())?;
        let theirs = objects(&json::parse(&printed)?);
        ensure!(
            ours.len() == theirs.len() && ours.iter().all(|object| theirs.contains(object)),
            "{name}: the objects differ"
        );
        same(scene.run(&format!("cuechart eval {name} {name}/prod.yaml -l values -e objects"))?, printed)
            .context(name)?;
    }
    Ok(())
}

/// The stock cue is easily led to see a cycle in a state that each round builds on, and in a call within a call.
fn converted_loops_work_in_cue(scene: &Scene<'_>) -> Result<()> {
    let template = r#"{{- define "version" }}{{ int (.Values.version | default 1) }}{{ end }}
{{- define "flavour" }}{{ if eq (int .version) 2 }}new{{ else }}old{{ end }}-{{ .name }}{{ end }}
{{- $columns := dict }}
{{- range $row, $fields := .Values.rows }}
{{- range $key, $value := $fields }}
{{- $column := get $columns $key | default list }}
{{- range until (sub $row (len $column) | int) }}{{ $column = append $column "" }}{{ end }}
{{- $_ := set $columns $key (append $column $value) }}
{{- end }}
{{- end }}
{{- $widths := dict }}
{{- range $key, $column := $columns }}{{ $_ := set $widths $key (add (len $widths) (len $column)) }}{{ end }}
apiVersion: example.com/v1
kind: Table
metadata:
  name: {{ include "flavour" (dict "version" (include "version" .) "name" "a") | quote }}
  namespace: {{ include "flavour" (dict "version" (toString .Values.other) "name" "b") | quote }}
columns: {{ toJson $columns }}
widths: {{ toJson $widths }}
"#;
    scene.write("table/Chart.yaml", "{apiVersion: v2, name: table, version: 1.0.0}")?;
    scene.write("table/values.yaml", "{other: 2, rows: [{a: u, b: v}, {b: w, c: z}]}")?;
    scene.write("table/templates/table.yaml", template)?;
    scene.run("cuechart convert table -o package")?;
    scene.run_in("package", "cue fmt --check ./...")?;
    scene.run_in("package", "cue vet -c=false ./...")?;
    let theirs = objects(&json::parse(&scene.run_in("package", "cue export . -e objects")?)?);
    same(theirs, vec![yaml::parse_text(&scene.run("helm template table")?)?])
}

/// A chart that refuses its defaults gives a sound package, which the stock cue renders only with values.
fn required_values_are_awaited_in_cue(scene: &Scene<'_>) -> Result<()> {
    let template = r#"{{- define "user" }}{{ required "give a user" .Values.user }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: login
data:
  host: {{ required "give a host" .Values.host | quote }}
  user: {{ include "user" . | quote }}
"#;
    scene.write("login/Chart.yaml", "{apiVersion: v2, name: login, version: 1.0.0}")?;
    scene.write("login/templates/login.yaml", template)?;
    scene.write("given.yaml", "{host: a, user: b}")?;
    scene.run("cuechart convert login -o package")?;
    scene.run_in("package", "cue fmt --check ./...")?;
    scene.run_in("package", "cue vet -c=false ./...")?;
    let refusal = scene.run_in("package", "cue export . -e objects").err().context("no value was needed")?;
    same(format!("{refusal:#}").contains("give a"), true)?;
    let printed = scene.run_in("package", r#"cue export . ../given.yaml -l "values" -e objects"#)?;
    let expected = yaml::parse_text(&scene.run("helm template login -f given.yaml")?)?;
    same(objects(&json::parse(&printed)?), vec![expected])
}

/// The stock cue finds each package well formatted and sound, and gives its objects unless it says what it cannot run.
fn random_packages_work_in_cue(scene: &Scene<'_>) -> Result<()> {
    let mut compared = 0;
    let mut check = |seed: u64| -> Result<()> {
        let (chart, package) = (format!("chart{seed}"), format!("package{seed}"));
        charts::files(seed)
            .iter()
            .try_for_each(|(path, text)| scene.write(&format!("{chart}/{path}"), text))?;
        if scene.run(&format!("cuechart template release-name {chart} --no-validate")).is_err() {
            return Ok(());
        }
        scene.run(&format!("cuechart convert {chart} -o {package}"))?;
        scene.run_in(&package, "cue fmt --check ./...")?;
        scene.run_in(&package, "cue vet -c=false ./...")?;
        // Only cuechart leaves out the defaults of a subchart that is off.
        if std::fs::read_to_string(scene.path(&format!("{package}/reading.cue")))
            .is_ok_and(|text| text.contains(cuechart_package::WHILE_OFF))
        {
            return Ok(());
        }
        let theirs = match scene.run_in(&package, "cue export . -e objects") {
            Err(error) if format!("{error:#}").contains("undefined field: \"to ") => return Ok(()),
            printed => objects(&json::parse(&printed?)?),
        };
        let rendered =
            scene.run(&format!("cuechart template release-name {package} -n default --no-validate"))?;
        let ours = yaml::parse_all(&cuechart_data::SourceMap::new().add("output", rendered))?;
        let is_same = |one: &Node, other: &Node| compare::is_same_part("ConfigMap", one, other);
        let is_found = |object: &Node| theirs.iter().any(|other| is_same(object, other));
        ensure!(ours.len() == theirs.len() && ours.iter().all(is_found), "the objects differ");
        compared += 1;
        Ok(())
    };
    (0..60).try_for_each(|seed| check(seed).with_context(|| format!("seed {seed}")))?;
    ensure!(compared > 0, "no package was compared");
    Ok(())
}

fn packages_install(scene: &Scene<'_>) -> Result<()> {
    let names = packages(scene)?;
    let foreign = std::fs::read_to_string(scene.path("kubevela/application-crd.yaml"))?;
    scene.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &foreign)?;
    for name in names {
        let namespace = scene.namespace;
        scene.run(&format!(
            "cuechart bundle {name} {name} -f {name}/prod.yaml -n {namespace} -o {name}.bundle"
        ))?;
        scene.run(&format!("cuechart apply {name}.bundle --create-namespace"))?;
        same(scene.history(&name)?.len(), 1)?;
    }
    Ok(())
}
