//! The fast twins of the `helm` library's pure functions. A test holds each equal to its CUE.

use cuechart_data::{Diagnostic, Entry, Map, Node, Value, go, yaml};
use cuechart_helm::{Runner, split_documents};

use crate::{ending, pruned};

/// Calls a template function as the `helm` library would, where that has one of the name, and
/// otherwise as Helm would.
pub fn call_function(runner: &mut Runner, name: &str, arguments: &[Node]) -> Result<Node, Diagnostic> {
    let twin = match (name, arguments) {
        ("merge" | "mergeOverwrite", _) => Some(Ok(merge(arguments, name == "merge").into())),
        ("subchart", [own, global]) => Some(Ok(subchart(own, global))),
        ("omit" | "pick" | "without" | "reread" | "clip" | "strip", _) => {
            call(runner, &(name[..1].to_uppercase() + &name[1..]), arguments)
        }
        _ => None,
    };
    twin.unwrap_or_else(|| runner.call(name, arguments))
}

/// The result of the library's function `name`; `None` leaves it to the CUE.
pub(crate) fn call(runner: &mut Runner, name: &str, arguments: &[Node]) -> Option<Result<Node, Diagnostic>> {
    let value: Value = match (name, arguments) {
        ("Data", [of]) => of.value.clone(),
        ("KindOf", [of]) => kind(of).into(),
        ("Truthy", [of]) => is_truthy(of).into(),
        ("Map", [of]) => of.as_map().cloned().unwrap_or_default().into(),
        ("List", [of]) => of.as_list().unwrap_or_default().to_vec().into(),
        ("Truths", [of, keys]) => truths(of, keys.as_list()?)?.value,
        ("Prune", [of, defaults]) => prune(of, defaults).value,
        ("Reread", [of]) => {
            ending::shortened(of).filter(|_| of.as_str().is_none()).unwrap_or_else(|| of.clone()).value
        }
        ("Keys", [of]) => sorted(of)
            .into_iter()
            .map(|entry| Node::new(entry.key.clone(), entry.key_span))
            .collect::<Vec<_>>()
            .into(),
        ("Entries", [of]) => entries(of)?
            .into_iter()
            .map(|(key, value)| Map::from_iter([("key", key), ("value", value)]).into())
            .collect::<Vec<Node>>()
            .into(),
        ("Values", [of]) => entries(of)?.into_iter().map(|(_, value)| value).collect::<Vec<_>>().into(),
        ("Len", [of]) => {
            (of.as_list().map(<[_]>::len).or(of.as_str().map(str::len)).unwrap_or(fields(of).count()) as i64)
                .into()
        }
        ("Overlay", [maps]) => overlay(maps.as_list()?).into(),
        ("Splice", [parts]) if parts.as_list()?.iter().any(|part| part.as_list().is_some()) => parts
            .as_list()?
            .iter()
            .filter_map(|part| part.as_list())
            .flatten()
            .cloned()
            .collect::<Vec<_>>()
            .into(),
        ("Splice", _) => return call(runner, "Overlay", arguments),
        ("Merge" | "MergeOverwrite", [maps]) => merge(maps.as_list()?, name == "Merge").into(),
        ("Omit" | "Pick", [of, keys]) => {
            let (keys, mut map) = (keys.as_list()?, of.as_map().cloned().unwrap_or_default());
            map.retain(|own, _| keys.iter().any(|key| key.as_str() == Some(own)) == (name == "Pick"));
            map.into()
        }
        ("Uniq", [of]) => {
            let items = of.as_list()?;
            items
                .iter()
                .enumerate()
                .filter(|(index, item)| !items[..*index].contains(item))
                .map(|(_, item)| item.clone())
                .collect::<Vec<_>>()
                .into()
        }
        ("Without", [of, items]) => {
            let unwanted = items.as_list()?;
            of.as_list()?.iter().filter(|item| !unwanted.contains(item)).cloned().collect::<Vec<_>>().into()
        }
        ("Text", [of]) if of.is_null() => "".into(),
        ("Text" | "ToString", [of]) => text(of).into(),
        ("Printf", [format, values]) => printf(format.as_str()?, values.as_list()?)?.into(),
        ("Join", [separator, of]) => {
            let items = of.as_list().unwrap_or(std::slice::from_ref(of));
            items
                .iter()
                .filter(|item| !item.is_null())
                .map(text)
                .collect::<Vec<_>>()
                .join(separator.as_str()?)
                .into()
        }
        ("Clip" | "Strip", [text]) if text.as_str()?.trim().is_empty() => "".into(),
        ("Clip" | "Strip", [text]) => {
            format!("{}{}", text.as_str()?.trim_end_matches('\n'), if name == "Clip" { "\n" } else { "" })
                .into()
        }
        ("Scalar", [of]) if matches!(kind(of), "bool" | "float64" | "invalid") => of.value.clone(),
        ("Scalar" | "Parse", [of]) => return Some(parse(&text(of), of)),
        ("ParseAll", [of]) => {
            let documents: Result<Vec<Node>, _> = split_documents(of.as_str()?)
                .into_iter()
                .map(|text| parse(&format!("{text}\n"), of))
                .collect();
            return Some(documents.map(|documents| Value::from(documents).into()));
        }
        (
            "ToYaml" | "ToJson" | "FromYaml" | "FromJson" | "FromYamlArray" | "FromJsonArray" | "Int"
            | "Float64" | "Trunc" | "B64enc" | "B64dec" | "Sha256sum" | "SemverCompare" | "Snakecase"
            | "Kebabcase" | "Camelcase" | "Untitle" | "Nospace" | "Abbrev" | "Splitn" | "ToStrings"
            | "UntilStep" | "RegexFindAll" | "RegexQuoteMeta" | "Urlquery" | "Dir" | "Ext" | "Clean"
            | "IsAbs" | "Sha512sum" | "ToPrettyJson" | "ToRawJson",
            _,
        ) => {
            return Some(runner.call(&(name[..1].to_lowercase() + &name[1..]), arguments));
        }
        _ => return None,
    };
    Some(Ok(Node::new(value, arguments.last()?.span)))
}

pub(crate) fn parse(text: &str, origin: &Node) -> Result<Node, Diagnostic> {
    let parsed = yaml::Reader::of_part(text, origin.span).next_document();
    Ok(parsed?.unwrap_or_default())
}

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "invalid",
        Value::Bool(_) => "bool",
        Value::Int(_) | Value::Float(_) => "float64",
        Value::String(_) => "string",
        Value::List(_) => "slice",
        Value::Map(_) => "map",
    }
}

fn is_truthy(node: &Node) -> bool {
    match &node.value {
        Value::Null => false,
        Value::Bool(value) => *value,
        Value::Int(_) | Value::Float(_) => node.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::List(items) => !items.is_empty(),
        Value::Map(map) => !map.is_empty(),
    }
}

fn fields(node: &Node) -> impl Iterator<Item = &Entry> {
    node.as_map().map(Map::entries).unwrap_or_default().iter()
}

fn prune(values: &Node, defaults: &Node) -> Node {
    let (Some(map), Some(_)) = (values.as_map(), defaults.as_map()) else {
        return if defaults.is_null() { pruned(values.clone()) } else { values.clone() };
    };
    let mut map = map.clone();
    map.retain(|key, value| {
        let Some(default) = defaults.get(key) else { return true };
        *value = prune(value, default);
        !value.is_null()
    });
    Node::new(map, values.span)
}

/// `None` if one key lies inside another, which is a conflict in CUE.
fn truths(data: &Node, keys: &[Node]) -> Option<Node> {
    let mut all = Node::from(Map::new());
    for key in keys {
        let steps: Vec<&str> = key.as_str()?.split('.').collect();
        let (last, outer) = steps.split_last()?;
        let inner = outer.iter().try_fold(&mut all, |map, &step| {
            Some(map.as_map_mut()?.get_or_insert_with(step, || Map::new().into()))
        });
        let truth = Node::from(data.get_in(&steps).is_some_and(is_truthy));
        (*inner?.as_map_mut()?.get_or_insert_with(last, || truth.clone()) == truth).then_some(())?;
    }
    Some(all)
}

/// A subchart's `own` values, with its parent's `global` over its own. Only a map replaces a map.
fn subchart(own: &Node, global: &Node) -> Node {
    let (mut values, mut passed) =
        (own.as_map().cloned().unwrap_or_default(), global.as_map().cloned().unwrap_or_default());
    let weak = values.get("global").cloned().unwrap_or_default();
    passed.retain(|key, value| {
        value.as_map().is_some() || weak.get(key).is_none_or(|old| old.as_map().is_none())
    });
    values.insert("global", merge(&[weak, passed.into()], false));
    values.into()
}

/// The later key wins.
fn overlay(maps: &[Node]) -> Map {
    let mut joined = Map::new();
    maps.iter().flat_map(fields).for_each(|entry| _ = joined.insert_entry(entry.clone()));
    joined
}

fn sorted(node: &Node) -> Vec<&Entry> {
    let mut entries: Vec<&Entry> = fields(node).collect();
    entries.sort_by_key(|entry| &entry.key);
    entries
}

fn entries(node: &Node) -> Option<Vec<(Node, Node)>> {
    Some(match &node.value {
        Value::Int(_) | Value::Float(_) => return None,
        Value::List(items) => {
            items.iter().zip(0_i64..).map(|(item, index)| (Value::from(index).into(), item.clone())).collect()
        }
        _ => sorted(node)
            .into_iter()
            .map(|entry| (Node::new(entry.key.clone(), entry.key_span), entry.node.clone()))
            .collect(),
    })
}

fn merge(maps: &[Node], first_wins: bool) -> Map {
    let mut merged = maps.first().and_then(|first| first.as_map()).cloned().unwrap_or_default();
    for entry in maps.iter().skip(1).flat_map(fields) {
        match merged.get_mut(&entry.key) {
            Some(old) if old.as_map().is_some() && entry.node.as_map().is_some() => {
                old.value = merge(&[old.clone(), entry.node.clone()], first_wins).into()
            }
            old if first_wins && (entry.node.is_null() || old.as_deref().is_some_and(is_truthy)) => {}
            _ => _ = merged.insert_entry(entry.clone()),
        }
    }
    merged
}

/// Go's `%v`, except that a whole number never has an exponent.
fn text(node: &Node) -> String {
    printed(node, false)
}

/// As `%s`, Go names the type of each boolean and number.
fn printed(node: &Node, is_percent_s: bool) -> String {
    let inner = |node: &Node| printed(node, is_percent_s);
    match &node.value {
        Value::Bool(_) | Value::Int(_) | Value::Float(_) if is_percent_s => {
            format!("%!s({}={})", kind(node), text(node))
        }
        Value::Null => "<nil>".to_owned(),
        Value::Bool(value) => value.to_string(),
        Value::Int(value) => value.to_string(),
        Value::Float(value) => go::format_float(*value),
        Value::String(text) => text.to_string(),
        Value::List(items) => format!("[{}]", items.iter().map(inner).collect::<Vec<_>>().join(" ")),
        Value::Map(_) => {
            let fields =
                sorted(node).into_iter().map(|entry| format!("{}:{}", entry.key, inner(&entry.node)));
            format!("map[{}]", fields.collect::<Vec<_>>().join(" "))
        }
    }
}

fn printf(format: &str, values: &[Node]) -> Option<String> {
    let (mut out, mut rest, mut values) = (String::new(), format, values.iter());
    while let Some((before, after)) = rest.split_once('%') {
        let (verb, after) = after.split_at_checked(1)?;
        out.push_str(before);
        rest = after;
        if verb == "%" {
            out.push('%');
            continue;
        }
        let value = values.next()?;
        out.push_str(&match (verb, kind(value)) {
            ("s", "invalid") => "%!s(<nil>)".to_owned(),
            ("s" | "v", _) => printed(value, verb == "s"),
            _ => return None,
        });
    }
    Some(out + rest)
}
