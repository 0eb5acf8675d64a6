//! A plan as a Pulumi YAML program, and the file with which Pulumi adopts releases that exist.

use std::collections::BTreeMap;

use cuechart_data::{Code, Map, Node, Value, json, yaml};

use crate::holes::map_texts;
use crate::names::Unique;
use crate::{Plan, Release, Written};

const TYPE: &str = "kubernetes:helm.sh/v3:Release";
/// Pulumi takes a key that starts with `fn::` for a call, unless the key is itself computed.
const FUNCTION_PREFIX: &str = "fn::";
const PREFIX_VARIABLE: &str = "literalPrefix";

fn object<const N: usize>(entries: [(&str, Node); N]) -> Node {
    let is_empty = |node: &Node| node.is_null() || node.as_map().is_some_and(Map::is_empty);
    entries.into_iter().filter(|(_, node)| !is_empty(node)).collect::<Map>().into()
}

/// `Pulumi.yaml` and `import.json`.
pub fn write(plan: &Plan) -> Written {
    let mut names = Unique::reserving(&["pulumi", PREFIX_VARIABLE]);
    // Resources, configuration and variables share one namespace, and a dot would select from a name.
    let resources: BTreeMap<&str, String> = plan
        .releases
        .iter()
        .map(|release| (release.key.as_str(), names.take(&release.key.replace('.', "-"), "-")))
        .collect();
    let taken: Vec<&str> =
        resources.values().map(String::as_str).chain(["pulumi", PREFIX_VARIABLE]).collect();
    let used = plan.used_holes(&taken);
    let name_of = |number| used.iter().find(|(known, _)| *known == number).map_or("", |(_, hole)| &hole.name);
    let mut variables = Map::new();
    let mut spell = |text: &str| {
        let spelt = plan.holes.spell(
            text,
            |plain| plain.replace('$', "$$"),
            |number| format!("${{{}}}", name_of(number)),
        );
        let Some(prefix) =
            spelt.get(..FUNCTION_PREFIX.len()).filter(|start| start.eq_ignore_ascii_case(FUNCTION_PREFIX))
        else {
            return spelt;
        };
        variables.insert(PREFIX_VARIABLE, "::");
        format!("{}${{{PREFIX_VARIABLE}}}{}", &prefix[..2], &spelt[prefix.len()..])
    };

    let (mut written, mut declared, mut imports) = (Written::default(), Map::new(), Vec::new());
    for release in &plan.releases {
        let name = resources[release.key.as_str()].as_str();
        let needs: Vec<Node> =
            release.needs.iter().map(|key| format!("${{{}}}", resources[key.as_str()]).into()).collect();
        let options = object([("dependsOn", if needs.is_empty() { Node::default() } else { needs.into() })]);
        let properties = map_texts(&properties(release, &mut written).into(), &mut spell);
        declared
            .insert(name, object([("type", TYPE.into()), ("properties", properties), ("options", options)]));
        let id = format!("{}/{}", release.namespace(), release.name());
        if plan.holes.within(&id).is_empty() {
            imports.push(object([("type", TYPE.into()), ("name", name.into()), ("id", id.into())]));
        } else {
            let message = format!(
                "import.json lacks {}, whose name or namespace is an input without a value",
                release.key
            );
            written
                .warnings
                .push(cuechart_data::Diagnostic::warning(Code::NoCounterpart, message).at(release.span));
        }
    }
    let config = used.iter().map(|(_, hole)| {
        (
            hole.name.as_str(),
            object([
                ("type", "string".into()),
                ("secret", if hole.is_secret { true.into() } else { Node::default() }),
            ]),
        )
    });
    let program = object([
        ("name", plan.name.as_str().into()),
        ("runtime", "yaml".into()),
        ("config", config.collect::<Map>().into()),
        ("variables", variables.into()),
        ("resources", declared.into()),
    ]);
    let format = json::Format { sort_keys: false, escape_html: false, indent: "  " };
    let imports = json::write(&Map::from_iter([("resources", imports)]).into(), format) + "\n";
    written.files = vec![("Pulumi.yaml".into(), yaml::to_string(&program)), ("import.json".into(), imports)];
    written
}

fn properties(release: &Release, written: &mut Written) -> Map {
    let (chart, repository) = release.chart();
    let mut properties =
        Map::from_iter([("name", release.name()), ("namespace", release.namespace()), ("chart", &chart)]);
    let settings = release.settings_for("Pulumi", |setting| setting.pulumi, &mut written.warnings);
    for (path, value) in repository.map(|url| ("repositoryOpts.repo", url.into())).into_iter().chain(settings)
    {
        match path.split_once('.') {
            Some((outer, inner)) => {
                _ = properties
                    .get_or_insert_with(outer, || Map::new().into())
                    .as_map_mut()
                    .map(|map| map.insert(inner, value))
            }
            None => _ = properties.insert(path, value),
        }
    }
    if let Some(values) = release.values.first() {
        // Otherwise the provider drops the nulls that delete a chart's defaults.
        if has_null(values) {
            properties.insert("allowNullValues", true);
        }
        properties.insert("values", values.clone());
    } else {
        // Given no values at all, Helm keeps those of the last revision.
        properties.insert("resetValues", true);
    }
    if let Some(chart) = &release.local_chart {
        // So that a changed chart is a changed input.
        let own = release.text("description").map_or(String::new(), |text| format!("{text}; "));
        properties.insert("description", format!("{own}chart sha256:{}", chart.digest));
    }
    properties
}

fn has_null(value: &Value) -> bool {
    match value {
        Value::List(items) => items.iter().any(|item| has_null(item)),
        Value::Map(map) => map.iter().any(|(_, item)| has_null(item)),
        other => other.is_null(),
    }
}
