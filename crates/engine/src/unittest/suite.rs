//! A file of helm-unittest's suites.

use cuechart_data::yaml::Reader;
use cuechart_data::{Diagnostic, Node, SourceFile, Span, Str};
use cuechart_helm::{Capabilities, KubeVersion, Release};

use super::assertion::{Assertion, Selection};
use super::fields::{Fields, invalid};

pub struct Suite {
    pub name: String,
    /// Patterns for the templates that run, and for those that do not.
    pub templates: Vec<Str>,
    pub excluded: Vec<Str>,
    pub includes_crds: bool,
    pub tests: Vec<Test>,
}

/// A test, with what it takes over from its suite.
pub struct Test {
    pub name: String,
    pub span: Span,
    pub skip: Option<String>,
    /// The paths of its files of values, and the maps under `set`, the weakest first.
    pub files: Vec<Node>,
    pub sets: Vec<Node>,
    pub release: Release,
    pub capabilities: Capabilities,
    /// Fields of `Chart.yaml` that get other texts.
    pub stamp: Vec<(&'static str, Str)>,
    /// What `lookup` finds.
    pub cluster: Vec<Node>,
    /// Why it cannot run fails only this test.
    pub assertions: Result<Vec<Assertion>, Diagnostic>,
}

/// The documents of YAML as helm-unittest reads it.
pub fn documents(reader: Reader<'_>) -> Result<Vec<Node>, Diagnostic> {
    let mut reader = reader.with_two_booleans();
    let all = std::iter::from_fn(|| reader.next_document().transpose());
    all.filter(|document| !document.as_ref().is_ok_and(|node| node.is_null())).collect()
}

pub fn read(file: &SourceFile) -> Result<Vec<Suite>, Diagnostic> {
    let all = documents(Reader::new(file))?;
    if all.is_empty() {
        return Err(invalid("the file has no tests", Span::new(file.id, 0, 0)));
    }
    all.iter().map(|node| suite(Fields::of(node, "a suite")?)).collect()
}

fn suite(fields: Fields<'_>) -> Result<Suite, Diagnostic> {
    let tests = fields.list("tests")?.iter().filter(|node| !node.is_null());
    let tests = tests.map(|node| test(fields, Fields::of(node, "a test")?)).collect::<Result<Vec<_>, _>>()?;
    if tests.is_empty() {
        return Err(invalid("the suite has no `tests`", fields.0.span));
    }
    Ok(Suite {
        name: fields.text("suite")?.unwrap_or_default().into(),
        templates: fields.texts("templates")?,
        excluded: fields.texts("excludeTemplates")?,
        includes_crds: fields.flag("includeCrds")?,
        tests,
    })
}

fn test(suite: Fields<'_>, own: Fields<'_>) -> Result<Test, Diagnostic> {
    let text =
        |map: &str, key: &str| Ok::<_, Diagnostic>(own.map(map)?.text(key)?.or(suite.map(map)?.text(key)?));
    let (releases, span) =
        ([own.map("release")?, suite.map("release")?], own.get("it").unwrap_or(own.0).span);
    let revision = releases[0].number("revision")?.or(releases[1].number("revision")?);
    let release = Release {
        name: text("release", "name")?.unwrap_or("RELEASE-NAME".into()),
        namespace: text("release", "namespace")?.unwrap_or("NAMESPACE".into()),
        revision: revision.and_then(|revision| revision.try_into().ok()).unwrap_or(0),
        is_upgrade: releases[0].flag("upgrade")? || releases[1].flag("upgrade")?,
    };
    let usual = KubeVersion::default();
    let [major, minor] = [("majorVersion", usual.major), ("minorVersion", usual.minor)]
        .map(|(key, usual)| text("capabilities", key).map(|given| given.unwrap_or(usual.to_string().into())));
    let kube_version = format!("{}.{}.0", major?, minor?.trim_end_matches('+')).parse();
    // No API is served but those that are listed, and a null in the test takes the suite's away.
    let is_cleared = own.0.get_in(&["capabilities", "apiVersions"]).is_some_and(|list| list.is_null());
    let mut api_versions = own.map("capabilities")?.texts("apiVersions")?;
    api_versions.extend(suite.map("capabilities")?.texts("apiVersions")?.into_iter().filter(|_| !is_cleared));
    let mut stamp = Vec::new();
    for key in ["version", "appVersion"] {
        stamp.extend(text("chart", key)?.map(|text| (key, text)));
    }
    let objects =
        |fields: Fields<'_>| Ok::<_, Diagnostic>(fields.map("kubernetesProvider")?.list("objects")?.to_vec());
    Ok(Test {
        name: own.text("it")?.unwrap_or_default().into(),
        span,
        skip: text("skip", "reason")?.map(String::from),
        files: [suite.list("values")?, own.list("values")?].concat(),
        sets: vec![suite.map("set")?.0.clone(), own.map("set")?.0.clone()],
        release,
        capabilities: Capabilities {
            kube_version: kube_version.map_err(|error: Diagnostic| error.at(span))?,
            api_versions,
        },
        stamp,
        cluster: [objects(own)?, objects(suite)?].concat(),
        assertions: assertions(suite, own, span),
    })
}

fn assertions(suite: Fields<'_>, test: Fields<'_>, span: Span) -> Result<Vec<Assertion>, Diagnostic> {
    if let Some(renderer) = test.get("postRenderer").or(suite.get("postRenderer")) {
        return Err(invalid("`postRenderer` is not supported, since a test runs no program", renderer.span));
    }
    let (shared, nodes) =
        (Selection::read(test)?, test.list("asserts")?.iter().filter(|node| !node.is_null()));
    let all = nodes.map(|node| Assertion::read(node, &shared)).collect::<Result<Vec<_>, _>>()?;
    if all.is_empty() { Err(invalid("the test has no `asserts`", span)) } else { Ok(all) }
}
