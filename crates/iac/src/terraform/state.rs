//! State files, and the JSON of `terraform show` for a state or a plan.

use std::collections::BTreeSet;
use std::path::Path;

use cuechart_data::{Code, Diagnostic, Node, json};

use super::value::Value;
use super::{Attribute, Context, Declared, RESOURCE_TYPE, without_keys};
use crate::Hole;

/// One instance, before its secrets are taken out.
#[derive(Default)]
struct Recorded {
    address: String,
    key: Option<String>,
    attributes: Value,
    /// Of the attributes' shape, with `true` for what is sensitive, and for what a plan does not know.
    sensitive: Value,
    unknown: Value,
    /// Addresses without keys, of releases, other resources and modules.
    dependencies: Vec<String>,
    /// The alias of its provider, where that is recorded.
    alias: String,
}

fn list<'n>(node: &'n Node, key: &str) -> &'n [Node] {
    node.get(key).and_then(|list| list.as_list()).unwrap_or_default()
}

fn texts(node: &Node, key: &str) -> Vec<String> {
    list(node, key).iter().filter_map(|item| item.as_str()).map(String::from).collect()
}

fn value(node: Option<&Node>) -> Value {
    node.map(Value::from).unwrap_or_default()
}

fn is_release(resource: &&Node) -> bool {
    resource.str_in(&["type"]) == Some(RESOURCE_TYPE) && resource.str_in(&["mode"]) != Some("data")
}

fn address(module: Option<&str>, resource: &Node) -> String {
    format!(
        "{}{RESOURCE_TYPE}.{}",
        module.map_or(String::new(), |module| format!("{module}.")),
        resource.str_in(&["name"]).unwrap_or("")
    )
}

pub(super) fn read(context: &Context<'_>, path: &Path) -> Result<Vec<Declared>, Diagnostic> {
    // The text stays out of the source map, so that no error can show a line of it.
    let text = std::fs::read_to_string(path).map_err(|error| Diagnostic::io("read", path, &error))?;
    let invalid = |cause: &str| {
        Diagnostic::error(Code::InvalidState, format!("{} {cause}", path.display()))
            .with_help("give a folder of .tf files, a state file, or what `terraform show -json` prints")
    };
    let root = json::parse(text.trim_start_matches('\u{feff}'))
        .map_err(|error| invalid(&format!("is not JSON: {error}")))?;
    let mut recorded = Vec::new();
    if root.get("resource_changes").is_some() {
        recorded.extend(
            list(&root, "resource_changes")
                .iter()
                .filter(is_release)
                .filter_map(|change| planned(change, &root)),
        );
    } else if root.get("format_version").is_some() {
        root.get_in(&["values", "root_module"]).into_iter().for_each(|module| shown(module, &mut recorded));
    } else if root.get("version").and_then(|version| version.as_i64()) == Some(4) {
        recorded.extend(list(&root, "resources").iter().filter(is_release).flat_map(stored));
    } else {
        return Err(invalid("is not a state of Terraform 0.12 or later"));
    }
    let addresses: BTreeSet<String> = recorded.iter().map(|one| one.address.clone()).collect();
    Ok(recorded.into_iter().map(|one| declare(context, one, &addresses)).collect())
}

fn stored(resource: &Node) -> Vec<Recorded> {
    let current = list(resource, "instances").iter().filter(|instance| instance.get("deposed").is_none());
    let recorded = current.map(|instance| {
        let (attributes, mut sensitive) = (value(instance.get("attributes")), Value::Null);
        for path in list(instance, "sensitive_attributes") {
            mark(&mut sensitive, &attributes, path.as_list().unwrap_or_default());
        }
        Recorded {
            address: address(resource.str_in(&["module"]), resource),
            key: value(instance.get("index_key")).text().ok(),
            dependencies: [texts(instance, "dependencies"), texts(instance, "depends_on")].concat(),
            attributes,
            sensitive,
            alias: resource
                .str_in(&["provider"])
                .and_then(|text| text.rsplit_once("]."))
                .map_or("", |(_, alias)| alias)
                .into(),
            unknown: Value::Null,
        }
    });
    recorded.collect()
}

/// Marks the end of a state's path. Where a step cannot be followed, all below it is marked.
fn mark(marks: &mut Value, attributes: &Value, path: &[Node]) {
    let step =
        path.first().and_then(|step| step.get("value")).map(|step| value(step.get("value").or(Some(step))));
    let inner = step.and_then(|step| attributes.pairs().ok()?.into_iter().find(|(key, _)| *key == step));
    match (inner, &mut *marks) {
        (_, Value::Bool(true)) => {}
        (None, _) => *marks = true.into(),
        (Some((key, inner)), Value::Map(map)) => {
            mark(map.entry(key.text().unwrap_or_default()).or_default(), &inner, &path[1..])
        }
        (Some(_), _) => {
            *marks = Value::object([]);
            mark(marks, attributes, path);
        }
    }
}

fn shown(module: &Node, recorded: &mut Vec<Recorded>) {
    recorded.extend(list(module, "resources").iter().filter(is_release).map(|resource| Recorded {
        address: address(module.str_in(&["address"]), resource),
        key: value(resource.get("index")).text().ok(),
        attributes: value(resource.get("values")),
        sensitive: value(resource.get("sensitive_values")),
        unknown: Value::Null,
        dependencies: texts(resource, "depends_on"),
        alias: String::new(),
    }));
    list(module, "child_modules").iter().for_each(|child| shown(child, recorded));
}

/// A release as a plan would leave it. Only the plan's configuration says what it depends on.
fn planned(change: &Node, plan: &Node) -> Option<Recorded> {
    let (module, attributes) = (
        change.str_in(&["module_address"]),
        change.get_in(&["change", "after"]).filter(|after| !after.is_null())?,
    );
    let (mut configuration, mut prefix, mut dependencies) =
        (plan.get_in(&["configuration", "root_module"]), String::new(), Vec::new());
    for name in without_keys(module.unwrap_or("")).split('.').skip(1).step_by(2) {
        let call = configuration.and_then(|outer| outer.get_in(&["module_calls", name]));
        dependencies.extend(
            call.into_iter()
                .flat_map(|call| texts(call, "depends_on"))
                .map(|other| format!("{prefix}{other}")),
        );
        (configuration, prefix) =
            (call.and_then(|call| call.get("module")), format!("{prefix}module.{name}."));
    }
    let resources = configuration.map_or(&[][..], |module| list(module, "resources"));
    let mut alias = "";
    if let Some(resource) =
        resources.iter().filter(is_release).find(|resource| resource.get("name") == change.get("name"))
    {
        let provider = resource.str_in(&["provider_config_key"]).and_then(|key| key.rsplit(':').next());
        alias = provider.and_then(|provider| provider.split_once('.')).map_or("", |(_, alias)| alias);
        let mut named = texts(resource, "depends_on");
        references(resource, &mut named);
        dependencies.extend(named.iter().map(|other| format!("{prefix}{}", without_keys(other))));
    }
    Some(Recorded {
        address: address(module, change),
        key: value(change.get("index")).text().ok(),
        attributes: attributes.into(),
        sensitive: value(change.get_in(&["change", "after_sensitive"])),
        unknown: value(change.get_in(&["change", "after_unknown"])),
        dependencies,
        alias: alias.into(),
    })
}

fn references(node: &Node, found: &mut Vec<String>) {
    found.extend(texts(node, "references").into_iter().filter(|name| name.starts_with(RESOURCE_TYPE)));
    node.as_list().into_iter().flatten().for_each(|item| references(item, found));
    node.as_map().into_iter().flat_map(|map| map.iter()).for_each(|(_, item)| references(item, found));
}

fn declare(context: &Context<'_>, recorded: Recorded, addresses: &BTreeSet<String>) -> Declared {
    let Recorded { address, key, mut attributes, sensitive, unknown, dependencies, alias } = recorded;
    // Version 2 of the provider has a list here, and version 3 an object.
    let is_block = attributes.get("metadata").is_some_and(|metadata| metadata.items().is_ok())
        || attributes.map().is_ok_and(|map| !map.contains_key("set_wo"));
    open(&mut attributes, &unknown, &address, &mut |place| {
        context.hole(format!("{key:?}{place}"), || Hole {
            note: format!("{place}, which is known only after an apply"),
            ..Hole::default()
        })
    });
    hide(&mut attributes, &sensitive, &address, context);
    let is_same_instance = |other: &String| {
        let module = |address: &str| {
            address.rsplit_once(RESOURCE_TYPE).map_or(String::new(), |(module, _)| module.into())
        };
        module(other) == module(&address) || without_keys(&module(other)) != without_keys(&module(&address))
    };
    let is_needed = |other: &&String| {
        let plain = format!("{}.", without_keys(other));
        **other != address
            && is_same_instance(other)
            && dependencies.iter().any(|one| plain.starts_with(&format!("{one}.")))
    };
    let needs = addresses.iter().filter(is_needed).cloned().collect();
    let attributes = attributes.map().into_iter().flatten().map(|(name, value)| Attribute {
        name: name.clone(),
        value: value.clone(),
        is_block,
        span: Default::default(),
    });
    let provider = super::providers::Provider { alias, context: None };
    Declared { attributes: attributes.collect(), provider, address, key, needs, ..Declared::default() }
}

/// The marks for one member of a collection. A mark on the whole is one on each member.
fn marks_of<'m>(marks: &'m Value, key: &str) -> &'m Value {
    let member = marks.get(key).or_else(|| marks.items().ok()?.get(key.parse::<usize>().ok()?));
    if *marks == Value::Bool(true) { marks } else { member.unwrap_or(&Value::Null) }
}

fn members(value: &mut Value) -> Vec<(String, &mut Value)> {
    match value {
        Value::Map(map) => map.iter_mut().map(|(key, item)| (key.clone(), item)).collect(),
        Value::List(items) => items.iter_mut().enumerate().map(|(at, item)| (at.to_string(), item)).collect(),
        _ => Vec::new(),
    }
}

/// Puts holes where a plan does not know a value. A version is unknown when the newest is meant.
fn open(value: &mut Value, marks: &Value, place: &str, hole: &mut dyn FnMut(&str) -> Value) {
    if *marks == Value::Bool(true) {
        *value = hole(place);
        return;
    }
    if let (Value::Map(map), Value::Map(marks)) = (&mut *value, marks) {
        marks
            .iter()
            .filter(|(key, mark)| *key != "version" && **mark == Value::Bool(true))
            .for_each(|(key, _)| _ = map.entry(key.clone()).or_default());
    }
    members(value)
        .into_iter()
        .for_each(|(key, item)| open(item, marks_of(marks, &key), &format!("{place}.{key}"), hole));
}

/// Puts secrets where values are sensitive. The names of `set` entries are kept, even if all of `set` is marked.
fn hide(value: &mut Value, marks: &Value, place: &str, context: &Context<'_>) {
    if *marks == Value::Bool(true) && value.text().is_ok_and(|text| !text.is_empty()) {
        *value = context.secret("", format!("The sensitive {place}")).into();
    }
    let is_entry = value.get("name").is_some() && value.map().is_ok_and(|map| map.contains_key("value"));
    for (key, item) in members(value).into_iter().filter(|(key, _)| !is_entry || key == "value") {
        hide(item, marks_of(marks, &key), &format!("{place}.{key}"), context);
    }
}
