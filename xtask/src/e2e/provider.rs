//! cuechart's own provider, under the real OpenTofu and the real Terraform.

use anyhow::{Result, ensure};

use super::Test;
use super::objects::{config_map, deployment, secret};
use super::repositories::{publish, serve};
use super::scene::{Running, Scene, has, lacks, same};
use super::terraform::{NUMBERS, PRINTED_NUMBERS};
use super::tofu::{NEW, PIN, REQUIRED, TOKEN, Tofu};

pub const TESTS: &[Test] = &[
    ("native-tofu-life", |scene| life(&Tofu::new(scene, "tofu", NEW)?)),
    ("native-terraform-life", |scene| life(&Tofu::new(scene, "terraform", NEW)?)),
    ("native-tofu-arrivals", |scene| arrivals(&Tofu::new(scene, "tofu", NEW)?)),
    ("native-terraform-arrivals", |scene| arrivals(&Tofu::new(scene, "terraform", NEW)?)),
    ("native-tofu-failures", |scene| failures(&Tofu::new(scene, "tofu", NEW)?)),
    ("native-terraform-failures", |scene| failures(&Tofu::new(scene, "terraform", NEW)?)),
    ("native-tofu-secrets", |scene| secrets(&Tofu::new(scene, "tofu", NEW)?)),
    ("native-terraform-secrets", |scene| secrets(&Tofu::new(scene, "terraform", NEW)?)),
    ("native-unknowns", |scene| unknowns(&Tofu::new(scene, "tofu", NEW)?)),
    ("native-versions", |scene| versions(&Tofu::new(scene, "terraform", NEW)?)),
    ("native-export", |scene| export(&Tofu::new(scene, "tofu", NEW)?)),
];

/// The block of the release `name`, of the chart in `chart/` unless `arguments` name another.
fn release(scene: &Scene<'_>, name: &str, arguments: &str) -> String {
    let source = if arguments.contains("source =") { "" } else { "source = \"../chart\"" };
    format!(
        "resource \"cuechart_release\" \"{name}\" {{\nname = \"{name}\"\nnamespace = \"{}\"\n{source}\n{arguments}\n}}\n",
        scene.namespace
    )
}

fn configure(scene: &Scene<'_>, blocks: &[&str]) -> Result<()> {
    scene.write("tf/main.tf", &format!("{REQUIRED}{}", blocks.join("\n")))
}

fn web(image: &str) -> String {
    deployment("web", image).replace("spec: {selector", "spec: {replicas: <% .Values.replicas %>, selector")
}

fn life(tofu: &Tofu<'_>) -> Result<()> {
    let scene = tofu.scene;
    let write_chart = |edition: &str| {
        let data = format!("{NUMBERS}, level: '<% .Values.level %>', edition: {edition}");
        scene.chart(&[config_map("app", "", &data), web("shop")])
    };
    let set = |replicas: &str| {
        let first = format!(
            "{{ exact = 9007199254740993, ports = [0.5, 443], replicas = {replicas}, level = \"info\" }}"
        );
        configure(
            scene,
            &[&release(scene, "app", &format!("values = [\n\"{{float: 123456789012}}\",\n{first},\n]"))],
        )
    };
    write_chart("first")?;
    scene.write("chart/values.yaml", "{replicas: 1, level: warn, exact: 0, float: 0, ports: []}")?;
    set("2")?;
    has(&tofu.apply()?, &["ConfigMap/app", "spec.replicas"])?;
    same(scene.live("v1 ConfigMap app", "data.numbers")?, PRINTED_NUMBERS)?;

    set("3")?;
    let plan = tofu.plan()?;
    has(&plan, &["~ replicas = 2 -> 3", r#"~ "spec.replicas" = "2" -> "3""#])?;
    lacks(&plan, &["ConfigMap/app"])?;
    tofu.apply()?;

    scene.edit_by_hand("v1 ConfigMap app", "data: {level: debug}")?;
    scene.run(&format!("kubectl delete deployment web -n {}", scene.namespace))?;
    has(&tofu.plan()?, &[r#"~ "data.level" = "debug" -> "info""#, r#"+ "Deployment/web""#])?;
    tofu.apply()?;
    same(scene.live("v1 ConfigMap app", "data.level")?, "\"info\"")?;
    same(scene.live("apps/v1 Deployment web", "spec.replicas")?, "3")?;

    write_chart("second")?;
    has(&tofu.plan()?, &[r#"~ "data.edition" = "first" -> "second""#])?;
    tofu.apply()?;

    // Helm can still manage the release, and the next plan sees what it did.
    scene.run("helm rollback app 1")?;
    has(&tofu.plan()?, &[r#"~ "spec.replicas" = "2" -> "3""#])?;
    tofu.apply()?;

    set("\"two\"")?;
    scene.writes()?;
    has(&tofu.run("plan", 1)?, &["wrong-type", "replicas = \"two\""])?;
    same(scene.writes()?, [""; 0])?;
    set("3")?;
    tofu.run("destroy -auto-approve", 0)?;
    same((scene.run("helm list -q")?.as_str(), scene.exists("v1 ConfigMap app")?), ("", false))
}

/// Releases that exist already come under the provider without a restart.
fn arrivals(tofu: &Tofu<'_>) -> Result<()> {
    let (scene, namespace) = (tofu.scene, tofu.scene.namespace);
    let own = web("shop").replace("{name: web}", "{name: '<% .Release.Name %>'}");
    scene.chart(&[own, secret("'<% .Release.Name %>'", "token: <% .Values.token | quote %>")])?;
    scene.write("chart/values.yaml", "{replicas: 1, token: none}")?;
    scene.run("helm install listed chart --set replicas=2")?;
    let variable = "variable \"pin\" {\nsensitive = true\n}\n";
    let old = format!(
        "resource \"helm_release\" \"old\" {{\nname = \"old\"\nnamespace = \"{namespace}\"\nchart = \"../chart\"\n\
         set_sensitive = [{{ name = \"token\", value = var.pin, type = \"string\" }}]\n}}\n"
    );
    configure(scene, &[variable, &old])?;
    tofu.apply()?;
    let generations = || {
        ["listed", "old"]
            .map(|name| scene.live(&format!("apps/v1 Deployment {name}"), "metadata.generation").ok())
    };
    let before = generations();

    let listed = release(scene, "listed", "values = { replicas = 2 }");
    let moved = release(scene, "old", "sensitive_values = { token = var.pin }")
        + "moved {\nfrom = helm_release.old\nto = cuechart_release.old\n}\n";
    configure(scene, &[variable, &old, &listed])?;
    has(&tofu.run("apply -auto-approve", 1)?, &["release-exists", &format!("{namespace}/listed")])?;
    let import = format!("import {{\nto = cuechart_release.listed\nid = \"{namespace}/listed\"\n}}\n");
    configure(scene, &[variable, &listed, &import, &moved])?;
    let said = tofu.apply()?;
    has(&said, &["1 imported, 0 added", "0 destroyed"])?;
    lacks(&said, &[PIN])?;
    same(generations(), before)?;
    same(scene.secret("old", "token")?, PIN)
}

fn failures(tofu: &Tofu<'_>) -> Result<()> {
    let scene = tofu.scene;
    scene.chart(&[deployment("web", "'<% .Values.image %>'")])?;
    let set = |image: &str, timeout: &str| {
        configure(
            scene,
            &[&release(
                scene,
                "app",
                &format!("values = {{ image = \"{image}\" }}\ntimeout = \"{timeout}\""),
            )],
        )
    };
    set("broken", "5m")?;
    tofu.run("init", 0)?;
    let running = Running::start(&mut tofu.command("apply -auto-approve"))?;
    scene.wait_until_exists("apps/v1 Deployment web")?;
    running.interrupt()?;
    same(running.finish()?.0, Some(1))?;
    same(scene.history("app")?, ["failed"])?;
    ensure!(!scene.exists("coordination.k8s.io/v1 Lease cuechart.app")?, "the lock is still held");
    set("shop", "5m")?;
    has(&tofu.apply()?, &["1 added, 0 changed, 0 destroyed"])?;

    set("broken-too", "1s")?;
    tofu.run("apply -auto-approve", 1)?;
    set("shop", "5m")?;
    tofu.apply()?;
    same(scene.history("app")?.pop(), Some("deployed".to_owned()))
}

fn secrets(tofu: &Tofu<'_>) -> Result<()> {
    let scene = tofu.scene;
    let found = r#"<% $old := (lookup "v1" "Secret" .Release.Namespace "app").data | default dict %>"#;
    let kept = "kept: <% $old.kept | default (randAlphaNum 20 | b64enc) | b64dec %>";
    let given = "token: <% .Values.token | quote %>, pin: '<% .Values.pin %>'";
    let shown = "url: <% print \"db://u:\" .Values.token \"@h\" | quote %>, hex: <% sha1sum .Values.token | quote %>, \
                 level: '<% .Values.level %>', nonce: x<% randAlpha 5 | lower %>";
    scene.chart(&[
        format!("{found}\n{}", secret("app", &format!("{kept}, drawn: <% randAlphaNum 20 %>, {given}"))),
        config_map("app", "annotations: {checksum: '<% empty $old | toString | sha256sum %>'}", shown),
    ])?;
    scene.write("chart/templates/NOTES.txt", "Log in with {{ .Values.token }}.")?;
    let variables = "variable \"token\" {\nephemeral = true\n}\nvariable \"pin\" {\nsensitive = true\n}\n";
    let set = |level: &str, suffix: &str| {
        let arguments = format!(
            "values = {{ level = \"{level}\" }}\nsensitive_values = {{ pin = var.pin }}\n\
             write_only_values = {{ token = \"${{var.token}}{suffix}\" }}"
        );
        configure(scene, &[variables, &release(scene, "app", &arguments)])
    };
    let passwords = || ["kept", "drawn"].map(|key| scene.secret("app", key).ok());
    set("info", "")?;
    let mut said = tofu.apply()?;
    let first = passwords();
    set("debug", "")?;
    has(&tofu.plan()?, &[r#"~ "data.level" = "info" -> "debug""#])?;
    said += &tofu.apply()?;
    set("debug", "-next")?;
    said += &tofu.run("plan -out saved", 0)?;
    said += &tofu.run("apply saved", 0)?;
    said += &tofu.run("plan -detailed-exitcode", 0)?;
    same(scene.secret("app", "token")?, format!("{TOKEN}-next"))?;
    same(passwords(), first.clone())?;
    scene.edit_by_hand("v1 Secret app", "stringData: {token: Xq9word-by-hand}")?;
    said += &tofu.run("apply -auto-approve", 1)?;
    has(&said, &["set force_conflicts"])?;
    scene.write(
        "tf/main.tf",
        &scene.read("tf/main.tf")?.replace("write_only", "force_conflicts = true\nwrite_only"),
    )?;
    said += &tofu.apply()?;

    let hex = scene.live("v1 ConfigMap app", "data.hex")?;
    let mut hidden = vec!["Xq9word", "e1hxOXdvcm", hex.trim_matches('"')];
    hidden.extend(first.iter().flatten().map(String::as_str));
    lacks(&(scene.read("tf/terraform.tfstate")? + &tofu.run("show -json saved", 0)?), &hidden)?;
    said += &tofu.run("destroy -auto-approve", 0)?;
    lacks(&said, &[&hidden[..], &[PIN]].concat())?;
    // When asked to debug, the tool itself logs each dynamic attribute of the state, before it starts a provider.
    let log = scene.read("log")?;
    lacks(&String::from_iter(log.lines().filter(|line| !line.contains("ignoring dynamic block"))), &[PIN])?;
    log.lines().try_for_each(|line| lacks(line, &hidden))
}

/// The cluster's address, and one value, are known only during the apply.
fn unknowns(tofu: &Tofu<'_>) -> Result<()> {
    let scene = tofu.scene;
    scene.chart(&[
        config_map("'<% .Release.Name %>'", "", "id: '<% .Values.id %>'"),
        web("shop").replace("name: web", "name: '<% .Release.Name %>'"),
    ])?;
    scene.write("chart/values.yaml", "{replicas: 1, id: none}")?;
    let kubeconfig = scene.world.cluster.kubeconfig(scene.namespace, &[])?;
    let (cluster, (_, token)) = (&kubeconfig["clusters"][0]["cluster"], scene.world.cluster.login()?);
    let credential = serde_json::json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": token}});
    scene.write("credential", &credential.to_string())?;
    let place = format!(
        "host = terraform_data.cluster.output\ncluster_ca_certificate = file({})",
        cluster["certificate-authority"]
    );
    let providers = format!(
        "resource \"terraform_data\" \"cluster\" {{\ninput = {}\n}}\n\
         provider \"cuechart\" {{\n{place}\ntoken = \"{token}\"\n}}\n\
         provider \"cuechart\" {{\nalias = \"plugin\"\n{place}\nexec = {{ command = \"cat\", args = [\"../credential\"] }}\n}}\n",
        cluster["server"]
    );
    let set = |replicas: &str| {
        let values = format!("values = {{ id = terraform_data.cluster.id, replicas = {replicas} }}");
        let others = ["b", "c"].map(|name| release(scene, name, "provider = cuechart.plugin"));
        configure(scene, &[&providers, &release(scene, "a", &values), &others.concat()])
    };
    set("\"two\"")?;
    tofu.run("init", 0)?;
    has(&tofu.run("plan", 1)?, &["wrong-type"])?;
    set("2")?;
    tofu.apply()?;
    same(scene.run("helm list -q")?, "a\nb\nc\n")?;
    same(scene.live("v1 ConfigMap a", "data.id")?.len(), 38)
}

fn versions(tofu: &Tofu<'_>) -> Result<()> {
    let scene = tofu.scene;
    publish(scene, &["1.0.0"])?;
    let site = serve(scene)?;
    let source = format!("source = \"chart\"\nrepository = \"http://{}\"\nversion = \"^1\"", site.host);
    let data = format!(
        "data \"cuechart_template\" \"t\" {{\nname = \"t\"\n{source}\n}}\n\
         output \"version\" {{\nvalue = data.cuechart_template.t.objects[\"ConfigMap/t-chart\"].data.version\n}}\n"
    );
    configure(scene, &[&release(scene, "app", &source), &data])?;
    tofu.run("init", 0)?;
    has(&tofu.run("plan -out saved", 0)?, &["+ version = \"1.0.0\""])?;
    publish(scene, &["1.1.0", "2.0.0"])?;
    tofu.run("apply saved", 0)?;
    same(scene.live("v1 ConfigMap app-chart", "data.version")?, "\"1.0.0\"")?;
    has(&tofu.plan()?, &[r#"~ source_version = "1.0.0" -> "1.1.0""#])?;
    tofu.apply()?;

    // A bundle takes the source's place.
    scene.run("cuechart bundle app site/chart-2.0.0.tgz -o app.bundle")?;
    configure(scene, &[&release(scene, "app", "source = \"../app.bundle\"")])?;
    tofu.apply()?;
    same(scene.live("v1 ConfigMap app-chart", "data.version")?, "\"2.0.0\"")
}

fn export(tofu: &Tofu<'_>) -> Result<()> {
    let scene = tofu.scene;
    scene.chart(&[config_map(
        "'<% .Release.Name %>'",
        "",
        &format!("{NUMBERS}, text: <% .Values.text | quote %>"),
    )])?;
    let values = r#"{exact: 9007199254740993, float: 123456789012, ports: [80, 443], text: "${a} %{b} \(secrets.token.value)"}"#;
    scene.write(
        "stack.cue",
        &format!(
            "name: \"s\"\nsecrets: token: env: \"T\"\nreleases: [_]: {{source: \"./chart\", namespace: \"{}\"}}\n\
             releases: a: {{integers: [\"exact\", \"ports[1]\"], values: {values}}}\nreleases: b: needs: [\"a\"]\n",
            scene.namespace
        ),
    )?;
    scene.run("cuechart export terraform --native -o tf")?;
    tofu.run("fmt -check -diff", 0)?;
    lacks(&tofu.apply()?, &["Xq9word"])?;
    same(scene.live("v1 ConfigMap a", "data.numbers")?, PRINTED_NUMBERS)?;
    same(
        scene.live("v1 ConfigMap a", "data.text")?,
        serde_json::to_string(&format!("${{a}} %{{b}} {TOKEN}"))?,
    )
}
