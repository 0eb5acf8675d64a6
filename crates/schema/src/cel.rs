//! The CEL rules of a CRD (`x-kubernetes-validations`).

use cuechart_data::{Code, Map, Node, Step};
use kube_cel::{ErrorKind, Validator};

use crate::check::Checker;

const RULES: &str = "x-kubernetes-validations";

thread_local! {
    static VALIDATOR: Validator = Validator::new();
}

/// Runs the rules that stand directly on `schema`. Those about the previous object are left to the server.
pub(crate) fn check(schema: &Node, node: &Node, checker: &mut Checker<'_>) {
    let mut needed = needed_part(schema, &[node]);
    needed.insert(RULES, schema.get(RULES).cloned().unwrap_or_default());
    let [schema, value] = [&needed.into(), node].map(|node| serde_json::to_value(node).unwrap_or_default());
    let value = kube_cel::apply_defaults(&schema, &value);
    let Err(errors) = VALIDATOR.with(|validator| validator.validate(&schema, &value, None)) else { return };
    for error in errors.into_vec() {
        // The library lacks some of CEL, so a rule that it cannot run proves nothing.
        if error.kind != ErrorKind::ValidationFailure {
            checker.unchecked_rules += 1;
            continue;
        }
        let steps: Vec<Step> =
            error.field_path.split('.').filter(|key| !key.is_empty()).map(Step::from).collect();
        let steps = if node.at(&steps).is_some() { &steps[..] } else { &[] };
        let help =
            format!("the CRD demands: {}", error.rule.split_whitespace().collect::<Vec<_>>().join(" "));
        checker.report(steps, Code::CrdRule, error.message).help(help);
    }
}

/// What a rule needs of a schema to read `values`: their types, formats and defaults. A CRD can be
/// a thousand times the size of its object, and the rules further down have their own turn.
fn needed_part(schema: &Node, values: &[&Node]) -> Map {
    let mut part = Map::new();
    for (key, inner) in schema.as_map().into_iter().flat_map(Map::iter) {
        let kept: Node = match key.as_str() {
            "type"
            | "format"
            | "default"
            | "nullable"
            | "x-kubernetes-int-or-string"
            | "x-kubernetes-embedded-resource" => inner.clone(),
            "items" => needed_part(
                inner,
                &values.iter().filter_map(|value| value.as_list()).flatten().collect::<Vec<_>>(),
            )
            .into(),
            "additionalProperties" if inner.as_map().is_some() => {
                let entries = values.iter().filter_map(|value| value.as_map()).flat_map(Map::iter);
                needed_part(inner, &entries.map(|(_, value)| value).collect::<Vec<_>>()).into()
            }
            "properties" => {
                let fields = inner.as_map().into_iter().flat_map(Map::iter).filter_map(|(name, field)| {
                    let found: Vec<&Node> = values
                        .iter()
                        .filter_map(|value| value.get(name))
                        .chain(field.get("default"))
                        .collect();
                    (!found.is_empty()).then(|| (name.clone(), needed_part(field, &found)))
                });
                fields.collect::<Map>().into()
            }
            _ => continue,
        };
        part.insert(key.clone(), kept);
    }
    part
}
