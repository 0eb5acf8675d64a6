//! `--reuse-values` keeps the old defaults of subcharts, whichever program wrote the record.

use anyhow::{Context, Result};

use super::Test;
use super::scene::{Scene, same};

pub const TESTS: &[Test] =
    &[("reuse-subchart-defaults", subchart_defaults), ("reuse-what-subcharts-renew", renewed)];

/// Each chart has a ConfigMap that shows its own default and the two globals.
const NAMES: [&str; 5] = ["app", "db", "replica", "disk", "extra"];

/// Writes `vN`, in which every default is `N`. It has `db` twice, once by an alias; `disk` inside that; and
/// `extra`, which is off by default.
fn write_chart(scene: &Scene<'_>, version: u32) -> Result<()> {
    let app = "{name: db, version: '*'}, {name: db, version: '*', alias: replica}, \
        {name: extra, version: '*', condition: extra.enabled}";
    for (folder, name, dependencies, more) in [
        (
            "",
            "app",
            app,
            format!(
                "global: {{top: {version}}}\nextra: {{enabled: false}}\nreplica: {{disk: {{shown: false}}}}"
            ),
        ),
        ("charts/db/", "db", "{name: disk, version: '*'}", format!("global: {{inner: {version}}}")),
        ("charts/db/charts/disk/", "disk", "", String::new()),
        ("charts/extra/", "extra", "", String::new()),
    ] {
        let write = |file: &str, text: &str| scene.write(&format!("v{version}/{folder}{file}"), text);
        write(
            "Chart.yaml",
            &format!(
                "{{apiVersion: v2, name: {name}, version: {version}.0.0, dependencies: [{dependencies}]}}"
            ),
        )?;
        write("values.yaml", &format!("shown: true\nown: {version}\n{more}\n"))?;
        write(
            "templates/seen.yaml",
            "{{ if .Values.shown }}{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }}-{{ .Chart.Name }} }, \
             data: {seen: '{{ .Values.own }}{{ .Values.global.top }}{{ .Values.global.inner }}'} }{{ end }}",
        )?;
    }
    Ok(())
}

fn subchart_defaults(scene: &Scene<'_>) -> Result<()> {
    (1..=3).try_for_each(|version| write_chart(scene, version))?;
    scene.create_namespace()?;
    let seen = |release: &str| {
        let of =
            |name| Ok(scene.live(&format!("v1 ConfigMap {release}-{name}"), "data.seen")?.replace('"', ""));
        NAMES.into_iter().map(of).collect::<Result<Vec<_>>>()
    };
    // Helm by itself comes first, and shows that the expected values are Helm's.
    for programs in [
        ["helm", "helm", "helm"],
        ["cuechart", "cuechart", "cuechart"],
        ["helm", "cuechart", "helm"],
        ["helm3", "cuechart", "cuechart"],
        ["cuechart", "helm", "cuechart"],
    ] {
        let ([first, second, third], release) = (programs, programs.join("-"));
        scene.run(&format!("{first} install {release} v1"))?;
        scene.run(&format!("{second} upgrade {release} v2 --reuse-values"))?;
        same(seen(&release)?, ["11", "111", "111", "111", "absent"]).context(release.clone())?;
        scene.run(&format!(
            "{third} upgrade {release} v3 --reuse-values --set extra.enabled=true,db.own=7,global.top=8"
        ))?;
        same(seen(&release)?, ["18", "781", "181", "181", "38"]).context(release.clone())?;
    }

    scene.run("cuechart bundle sealed v1 -o sealed.bundle")?;
    scene.run("cuechart apply sealed.bundle")?;
    scene.run("helm install helms v1")?;
    same(scene.json("helm get values sealed --all")?, scene.json("helm get values helms --all")?)?;
    scene.run("cuechart upgrade sealed v2 --reuse-values")?;
    same(seen("sealed")?, ["11", "111", "111", "111", "absent"])?;
    scene.run("cuechart upgrade sealed v2 --reset-then-reuse-values")?;
    same(seen("sealed")?, ["22", "222", "222", "222", "absent"])
}

/// A subchart's new default counts where the old one was null, and where no dependency is declared.
fn renewed(scene: &Scene<'_>) -> Result<()> {
    scene.create_namespace()?;
    for (name, dependencies, expected) in
        [("declared", "{name: db, version: '*'}", "12"), ("found", "", "22")]
    {
        for (version, later) in [(1, "null"), (2, "2")] {
            let write = |file: &str, text: &str| scene.write(&format!("{name}{version}/{file}"), text);
            write(
                "Chart.yaml",
                &format!("{{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{dependencies}]}}"),
            )?;
            write("charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}")?;
            write("charts/db/values.yaml", &format!("own: {version}\nlater: {later}\n"))?;
            write(
                "charts/db/templates/seen.yaml",
                "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }, \
                 data: {seen: '{{ .Values.own }}{{ .Values.later }}'} }",
            )?;
        }
        for program in ["helm", "cuechart"] {
            let release = format!("{program}-{name}");
            scene.run(&format!("{program} install {release} {name}1"))?;
            scene.run(&format!("{program} upgrade {release} {name}2 --reuse-values"))?;
            let seen = scene.live(&format!("v1 ConfigMap {release}"), "data.seen")?;
            same(seen.trim_matches('"'), expected).context(release)?;
        }
    }
    Ok(())
}
