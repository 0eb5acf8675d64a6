//! `diff`, and the secrets that nothing may show.

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::Test;
use super::objects::{config_map, deployment, hook_job, secret};
use super::scene::{Scene, has, lacks, same};

pub const TESTS: &[Test] = &[
    ("diff-by-field", by_field),
    ("diff-drift", drift),
    ("diff-as-a-reader", as_a_reader),
    ("diff-secrets", secrets),
    ("diff-named-secrets", named_secrets),
];

fn exit_code(scene: &Scene<'_>, line: &str) -> Result<Option<i32>> {
    Ok(scene.command(line).output()?.status.code())
}

fn by_field(scene: &Scene<'_>) -> Result<()> {
    let web = |env| {
        deployment(
            "web",
            &format!("'shop:<% .Values.tag %>', resources: {{limits: {{cpu: 0.5}}}}, env: [{env}]"),
        )
    };
    let service = |target| {
        format!(
            "{{apiVersion: v1, kind: Service, metadata: {{name: web}}, spec: {{ports: [{{port: 80, targetPort: {target}}}]}}}}"
        )
    };
    scene.chart(&[
        web("{name: A, value: a}"),
        service(80),
        config_map("old", "", ""),
        config_map("file", "", r#"k: "a\nb\n""#),
    ])?;
    has(&scene.run("cuechart diff r chart --set tag=1")?, &["+ Deployment/web will be created"])?;
    scene.run("cuechart install r chart --set tag=1 --create-namespace")?;
    same(scene.run("cuechart diff r chart --set tag=1 --detailed-exitcode")?, "")?;
    scene.writes()?;
    scene.chart(&[
        web("{name: B, value: b}, {name: A, value: a}"),
        service(8080),
        config_map("hook", "annotations: {helm.sh/hook: post-upgrade}", ""),
        config_map("new", "", "k: v"),
        config_map("file", "", r#"k: "a\nc\n""#),
    ])?;
    let expected = r#"~ values
    ~ tag: 1 -> 2
+ ConfigMap/new will be created
    + data.k: "v"
~ ConfigMap/file will be changed
    ~ data.k:
          a
        - b
        + c
~ Service/web will be changed
    ~ spec.ports[port=80,protocol=TCP].targetPort: 80 -> 8080
~ Deployment/web will be changed
    ~ spec.template.spec.containers[name=main].image: "shop:1" -> "shop:2"
    + spec.template.spec.containers[name=main].env[name=B]: {"name":"B","value":"b"}
- ConfigMap/old will be deleted
+ the hook ConfigMap/hook will be created
    + data: {}
    + metadata.annotations["helm.sh/hook"]: "post-upgrade"
"#;
    same(scene.run("cuechart diff r chart --set tag=2")?, expected)?;
    same(&scene.json("cuechart diff r chart --set tag=2")?["objects"][4]["action"], "delete")?;
    same(exit_code(scene, "cuechart diff r chart --set tag=2 --detailed-exitcode")?, Some(2))?;
    same(scene.writes()?, [""; 0])
}

fn drift(scene: &Scene<'_>) -> Result<()> {
    scene.chart(&[
        config_map("edited", "", "k: v"),
        config_map("emptied", "", "k: v"),
        config_map("deleted", "", "k: v"),
    ])?;
    scene.run("cuechart install r chart --create-namespace")?;
    scene.edit("v1 ConfigMap emptied", "data: {k: null}")?;
    scene.client().delete(&scene.locate("v1 ConfigMap deleted")?, None)?;
    has(
        &scene.run("cuechart diff r chart")?,
        &[r#"+ data.k: "v" (drift)"#, "ConfigMap/deleted will be created again"],
    )?;
    has(&scene.run("cuechart status r")?, &["missing"])?;
    scene.run("cuechart upgrade r chart")?;
    same(scene.run("cuechart diff r chart --detailed-exitcode")?, "")?;
    scene.edit_by_hand("v1 ConfigMap edited", "data: {k: other}")?;
    has(&scene.run("cuechart diff r chart")?, &[r#"~ data.k: "other" -> "v" (drift)"#])?;
    has(&scene.says("cuechart upgrade r chart")?, &["kubectl-edit", "data.k"])?;
    same(scene.live("v1 ConfigMap edited", "data.k")?, r#""v""#)?;
    scene.edit("v1 ConfigMap edited", "data: {k: other}")?;
    has(&scene.says("cuechart upgrade r chart")?, &["nothing has changed", "someone", "--force-conflicts"])?;
    scene.run("cuechart upgrade r chart --force-conflicts")?;
    same(scene.live("v1 ConfigMap edited", "data.k")?, r#""v""#)
}

fn as_a_reader(scene: &Scene<'_>) -> Result<()> {
    scene.chart(&[deployment(
        "web",
        "<% .Values.image %>, stdin: false, resources: {limits: {cpu: 0.5, memory: 1024Mi} }",
    )])?;
    scene.run("cuechart install r chart --create-namespace --set image=one")?;
    let place = format!("-n {}", scene.namespace);
    scene.run(&format!("kubectl {place} create role read --verb=get,list --resource=secrets,deployments"))?;
    scene.run(&format!("kubectl {place} create rolebinding read --role=read --user=reader"))?;
    scene.write("reader", &scene.world.cluster.kubeconfig("reader", &[])?.to_string())?;
    same(scene.run("cuechart diff r chart --kubeconfig reader --detailed-exitcode")?, "")?;
    has(
        &scene.run("cuechart diff r chart --kubeconfig reader --set image=two")?,
        &[r#"image: "one" -> "two""#],
    )
}

fn named_secrets(scene: &Scene<'_>) -> Result<()> {
    let data =
        "plain: 'x-<% .Values.apiToken %>', link: '<% .Values.link %>', text: <% toJson .Values.text %> ";
    scene.chart(&[config_map("c", "", data)])?;
    scene.write("chart/templates/NOTES.txt", "{{ .Values.apiToken }} {{ .Values.text }}")?;
    let values = |age: &str| {
        let text =
            format!("apiToken: {age}Token42\nlink: amqp://me:{age}word@host\ntext: \"{age}\\n\\e[2J\"");
        scene.write("values.yaml", &text)
    };
    let secrets = ["oldToken42", "newToken42", "oldword", "newword", "\x1b"];
    values("old")?;
    lacks(&scene.says("cuechart install r chart --create-namespace -f values.yaml")?, &secrets)?;
    values("new")?;
    for format in ["text", "json", "yaml"] {
        let said = scene.says(&format!("cuechart diff r chart -f values.yaml -o {format}"))?;
        has(&said, &["x-(hidden)", "amqp://me:(hidden)@host", "[2J"]).and(lacks(&said, &secrets))?;
        lacks(&scene.says(&format!("cuechart status r -o {format}"))?, &secrets)?;
    }
    has(&scene.run("cuechart get values r")?, &["oldToken42", "oldword"])
}

fn secrets(scene: &Scene<'_>) -> Result<()> {
    let texts =
        ["first-in-secret", "second-in-secret", "first-sensitive", "second-sensitive", "Bad_Sensitive!"];
    let encoded = texts.map(|text| BASE64_STANDARD.encode(text));
    let is_discreet =
        |said: &str| lacks(said, &texts).and(lacks(said, &encoded.each_ref().map(String::as_str)));
    let objects = |more: &[String]| {
        let data = "url: 'https://u:<% .Values.b %>@host', encoded: '<% b64enc .Values.b %>', copy: '<% .Values.a %>'";
        scene.chart(&[&[secret("s", "k: '<% .Values.a %>'"), config_map("c", "", data)], more].concat())
    };
    objects(&[])?;
    scene.write("chart/templates/NOTES.txt", "Log in with {{ .Values.b }}.")?;
    let values = |a: &str, b: &str| format!("r chart --set a={a} --set-sensitive b={b}");
    is_discreet(&scene.says(&format!("cuechart diff {}", values(texts[0], texts[2])))?)?;
    is_discreet(
        &scene.says(&format!("cuechart install {} --create-namespace", values(texts[0], texts[2])))?,
    )?;
    let changed = values(texts[1], texts[3]);
    let said = scene.says(&format!("cuechart diff {changed}"))?;
    has(&said, &["~ Secret/s", "data.k: (hidden) -> (hidden)", "https://u:(hidden)@host"])?;
    is_discreet(&said)?;
    for line in [
        format!("diff {changed} -o json"),
        format!("upgrade {changed} --dry-run -o json"),
        "upgrade r chart --reuse-values --set c=1".into(),
        format!("diff r chart --set a={},b=plain", texts[1]),
        "status r".into(),
        "status r -o json".into(),
    ] {
        is_discreet(&scene.says(&format!("cuechart {line}"))?)?;
    }
    let bad = values(texts[0], texts[4]);
    objects(&[hook_job("check", "shop", "").replace("name: main", "name: '<% .Values.b %>'")])?;
    is_discreet(&scene.fails(&format!("cuechart upgrade {bad}"), &["name"])?)?;
    is_discreet(&scene.fails(&format!("cuechart upgrade {bad} --no-validate"), &["(hidden)"])?)?;
    objects(&["<% fail .Values.b %>".into()])?;
    is_discreet(&scene.fails(&format!("cuechart upgrade {bad}"), &["(hidden)"])?)?;
    is_discreet(&scene.fails("cuechart upgrade r chart", &["(hidden)"])?)
}
