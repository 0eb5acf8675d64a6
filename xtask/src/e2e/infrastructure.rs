//! Terraform and Bicep, beside Helm, OpenTofu and Bicep's compiler. Nothing is deployed to a cloud.

use std::io::Write;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use cuechart_data::{Node, SourceMap, json, yaml};

use super::Test;
use super::objects::config_map;
use super::scene::{Scene, same};
use crate::tools;

pub const TESTS: &[Test] = &[
    ("terraform-values-are-helms", values_are_helms),
    ("terraform-expressions-are-tofus", expressions_are_tofus),
    ("terraform-round-trip", round_trip),
    ("terraform-package", package),
    ("bicep-builds", bicep_builds),
];

/// Makes `chart/` a chart that renders nothing but its values.
fn mirror_chart(scene: &Scene<'_>) -> Result<()> {
    scene.chart(&[config_map("mirror", "", "values: <% toJson .Values | quote %>")])
}

fn mirrored(printed: &str) -> Result<Node> {
    let documents = yaml::parse_all(&SourceMap::new().add("printed", printed))?;
    Ok(json::parse(
        documents.iter().find_map(|object| object.str_in(&["data", "values"])).context("no values")?,
    )?)
}

/// The value of an expression in a folder that needs no provider.
fn tofu_value(scene: &Scene<'_>, folder: &str, expression: &str) -> Result<Node> {
    let mut command = scene.command("TF_VAR_token=hunter2 tofu console");
    let mut console =
        command.current_dir(scene.path(folder)).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    writeln!(
        console.stdin.take().context("no input")?,
        "base64encode(nonsensitive(sensitive(jsonencode({expression}))))"
    )?;
    let printed = String::from_utf8(console.wait_with_output()?.stdout)?;
    let bytes = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, printed.trim().trim_matches('"'))?;
    Ok(json::parse(&String::from_utf8(bytes)?)?)
}

fn values_are_helms(scene: &Scene<'_>) -> Result<()> {
    mirror_chart(scene)?;
    scene.write("chart/values.yaml", "dropped: 1\nkept: {a: 1}\n")?;
    scene.write("a.yaml", "on: yes\nmode: 0755\nlist: [a, b]\nbase: &base {x: 1, y: 2}\ncopy: {<<: *base, y: 3}\nkept: {b: 2}\n")?;
    scene.write("b.yaml", "\u{feff}base: {x: null}\r\ntext: |\r\n  two\r\n  lines\r\n")?;
    let sets = [
        (r"annotations.kubernetes\.io/tls-acme", "true", "auto"),
        (r"annotations.kubernetes.io/split", "1", "auto"),
        ("list[3].name", r"a\,b", "auto"),
        ("numbers", "{1,007,-3,1.5,null,TRUE}", "auto"),
        ("dropped", "null", "auto"),
        ("first", "a=b,second=c", "auto"),
        ("tag", "1234", "string"),
    ];
    let secret = (r"grafana\.ini.auth\.generic_oauth.client_secret", "hunter2");
    let flag = |(name, value, kind): &(&str, &str, &str)| {
        format!(" --set{} {name}={value}", if *kind == "string" { "-string" } else { "" })
    };
    let flags = format!(
        "-f a.yaml -f b.yaml{} --set zones={{a,2}} --set {}={}",
        sets.iter().map(flag).collect::<String>(),
        secret.0,
        secret.1
    );
    let helms = mirrored(&scene.run(&format!("helm template r chart {flags}"))?)?;
    scene.run(&format!("helm install r chart --create-namespace {flags}"))?;
    let identity = scene.live("v1 ConfigMap mirror", "metadata.uid")?;

    let entries = sets
        .map(|(name, value, kind)| format!("{{\nname = {name:?}\nvalue = {value:?}\ntype = {kind:?}\n}}"));
    let (list, sensitive) = (
        "{\nname = \"zones\"\nvalue = [\"a\", 2]\n}",
        format!("{{\nname = {:?}\nvalue = var.oauth\n}}", secret.0),
    );
    let blocks = format!("set_sensitive {sensitive}\nset_list {list}\nset {}", entries.join("\nset "));
    let lists = format!("set_sensitive = [{sensitive}]\nset_list = [{list}]\nset = [{}]", entries.join(","));
    for form in [blocks, lists] {
        let head = format!(
            "name = \"r\"\nnamespace = \"{}\"\nchart = \"./chart\"\nvalues = [file(\"a.yaml\"), file(\"b.yaml\")]",
            scene.namespace
        );
        scene.write(
            "main.tf",
            &format!("variable \"oauth\" {{}}\nresource \"helm_release\" \"r\" {{\n{form}\n{head}\n}}\n"),
        )?;
        scene.run("cuechart import terraform . --force")?;
        scene.run("cue vet -c=false stack.cue")?;
        same(mirrored(&scene.run(&format!("OAUTH={} cuechart stack template", secret.1))?)?, helms.clone())?;
    }
    scene.run(&format!("OAUTH={} cuechart stack apply", secret.1))?;
    same(scene.history("r")?, ["superseded", "deployed"])?;
    same(scene.live("v1 ConfigMap mirror", "metadata.uid")?, identity)
}

fn expressions_are_tofus(scene: &Scene<'_>) -> Result<()> {
    scene.write("tf/expressions.tf", include_str!("terraform/expressions.tf"))?;
    scene.write("tf/a.txt", "\u{feff}one\r\n")?;
    scene.write("tf/sub/b.txt", "two")?;
    let tofus = tofu_value(scene, "tf", "local.cases")?;
    scene.write("tf/main.tf", "resource \"helm_release\" \"r\" {\nname = \"r\"\nchart = \"a/b\"\nvalues = [yamlencode(local.cases)]\n}\n")?;
    scene.run("cuechart import terraform tf")?;
    let ours = json::parse(&scene.run("cue export stack.cue -e releases.r.values")?)?;
    tofus.as_map().context("no cases")?.iter().try_for_each(|(name, expected)| {
        same(
            (name, ours.get(name).map(|value| json::to_go_string(value))),
            (name, Some(json::to_go_string(expected))),
        )
    })
}

fn round_trip(scene: &Scene<'_>) -> Result<()> {
    mirror_chart(scene)?;
    scene.write("stack.cue", include_str!("terraform/stack.cue"))?;
    scene.write("secret.cue", "secrets: token: value: \"hunter2\"\n")?;
    scene.run("cuechart export terraform -o tf --import")?;
    scene.run("tofu fmt -check -diff tf")?;
    scene.write("removed/removed.tf", &scene.run("cuechart import terraform tf -o again.cue")?)?;
    scene.run("tofu fmt -check removed")?;

    let releases = |file: &str| {
        let text = std::fs::read_to_string(scene.path(file))?.replace("package stack", "");
        scene.write(
            "plain.cue",
            &text
                .replace("\"1st.one\"", "\"1st-one\"")
                .replace("\t\tnamespace:  \"default\"\n", "")
                .replace("\t\tnamespace: \"default\"\n", ""),
        )?;
        Ok::<_, anyhow::Error>(json::parse(&scene.run("cue export plain.cue secret.cue -e releases")?)?)
    };
    let original = releases("stack.cue")?;
    same(json::to_go_string(&releases("again.cue")?.value), json::to_go_string(&original))?;

    let exported = std::fs::read_to_string(scene.path("tf/main.tf"))?;
    let needs_no_provider = |block: &&str| block.starts_with("locals") || block.starts_with("variable");
    scene.write(
        "values/main.tf",
        &exported.split_inclusive("\n\n").filter(needs_no_provider).collect::<String>(),
    )?;
    same(Some(&tofu_value(scene, "values", "local.hard_values")?), original.get_in(&["hard", "values"]))
}

fn package(scene: &Scene<'_>) -> Result<()> {
    scene.copy(&tools::root().join("examples/stack"), "market")?;
    scene.run("cuechart export terraform market -e prod -o tf")?;
    scene.run("tofu fmt -check tf")?;
    scene.run("helm template orders tf/charts/orders")?;
    scene.run("cuechart import terraform tf")?;
    let objects = |line: &str| {
        let printed = scene
            .run(&format!("BROKER_PASSWORD=hunter2 BROKERPASSWORD=hunter2 cuechart stack template {line}"))?;
        Ok::<_, anyhow::Error>(yaml::parse_all(&SourceMap::new().add("printed", printed))?)
    };
    same(objects("stack.cue")?, objects("market -e prod")?)
}

fn bicep_builds(scene: &Scene<'_>) -> Result<()> {
    scene.copy(&tools::root().join("examples/stack/broker"), "chart")?;
    scene.copy(&tools::root().join("examples/stack/crds/crds"), "chart/crds")?;
    scene.copy(&tools::root().join("examples/shop"), "shop")?;
    let text = "${a} \\${b} ''' \\ \n\t\u{1} é [x]";
    let data = format!(
        "text: {}, url: 'x://u:{{{{ .Values.password }}}}@h', 'for': ''",
        json::to_string(&text.into())
    );
    scene.write(
        "chart/templates/hard.yaml",
        &config_map("hard", "finalizers: [example.com/a], creationTimestamp: null", &data),
    )?;
    scene.write(
        "chart/templates/other.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: other}, stringData: {a.b: opensesame}}",
    )?;
    scene.write(
        "chart/templates/odd.yaml",
        "{apiVersion: odd.example.com/v1, kind: Odd, metadata: {name: odd}, spec: {ratio: 0.5, none: null}}",
    )?;
    scene.run("cuechart export bicep broker chart -o broker --create-namespace --set-sensitive password=hunter2 --set queues.a.partitions=1")?;
    scene.fails("cuechart export bicep shop -o hooks", &["needs-hooks", "--no-hooks"])?;
    scene.run("cuechart export bicep shop -o broker/shop --no-hooks --set resources.limits.cpu=1")?;
    let main = std::fs::read_to_string(scene.path("broker/main.bicep"))?;
    ensure!(["hunter2", "aHVudGVyMg", "opensesame"].iter().all(|secret| !main.contains(secret)), "{main}");

    for file in ["broker/main.bicep", "broker/shop/main.bicep"] {
        super::bicep::bicep(scene, "", &format!("build --no-restore {file}"))?;
    }
    let built = json::parse(&std::fs::read_to_string(scene.path("broker/main.json"))?)?;
    same(built.str_in(&["resources", "configmap_hard", "properties", "data", "text"]), Some(text))?;
    same(built.str_in(&["parameters", "secret_other_a_b", "type"]), Some("securestring"))?;
    same(
        built.str_in(&["resources", "secret_broker", "properties", "data", "PASSWORD"]),
        Some("[base64(parameters('sensitive'))]"),
    )?;
    let waits_for = built.get_in(&["resources", "deployment_broker", "dependsOn"]).context("no order")?;
    same(json::to_string(waits_for), r#"["service_broker"]"#)
}
