//! Terraform's values, which travel as MessagePack and may be unknown in any part.

use std::collections::BTreeMap;

use cuechart_data::{Map, Node, Path, Step};
use rmpv::Value;
use serde_json::{Value as Json, json};

use super::protocol::DynamicValue;
use super::schema::{Row, is_computed, type_of};

pub(super) fn unknown() -> Value {
    Value::Ext(0, vec![0])
}

pub(super) fn is_unknown(value: &Value) -> bool {
    value.is_ext()
}

/// The attributes of a resource or a provider. Those that the provider does not set go back as they came.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Attributes(BTreeMap<String, Value>);

impl Attributes {
    /// `None` for null, as the state of a resource that does not exist is.
    pub fn decode(value: Option<&DynamicValue>) -> Option<Attributes> {
        let Value::Map(entries) = rmpv::decode::read_value(&mut &value?.msgpack[..]).ok()? else {
            return None;
        };
        Some(Attributes(
            entries.into_iter().filter_map(|(name, value)| Some((name.as_str()?.into(), value))).collect(),
        ))
    }

    /// All of them are null.
    pub fn empty(rows: &[Row]) -> Attributes {
        Attributes(rows.iter().map(|row| (row.0.into(), Value::Nil)).collect())
    }

    pub fn encode(this: Option<&Attributes>) -> Option<DynamicValue> {
        let entries = this
            .map(|this| this.0.iter().map(|(name, value)| (name.as_str().into(), value.clone())).collect());
        let mut msgpack = Vec::new();
        rmpv::encode::write_value(&mut msgpack, &entries.map_or(Value::Nil, Value::Map)).ok()?;
        Some(DynamicValue { msgpack, json: Vec::new() })
    }

    pub fn get(&self, name: &str) -> &Value {
        self.0.get(name).unwrap_or(&Value::Nil)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name).as_str()
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.into(), value.into());
    }

    /// What a configuration can give, as plain data, and the paths that are unknown. An unknown part is left out, and
    /// so is any list of values that has one.
    pub fn given(&self, rows: &[Row]) -> (Node, Vec<Path>) {
        let (mut fields, mut unknowns) = (Map::new(), Vec::new());
        for row in rows.iter().filter(|row| !is_computed(row)) {
            let node = to_node(self.get(row.0), &type_of(row), Path(vec![row.0.into()]), &mut unknowns);
            node.and_then(|node| fields.insert(row.0, node));
        }
        (fields.into(), unknowns)
    }
}

fn to_node(value: &Value, kind: &Json, path: Path, unknowns: &mut Vec<Path>) -> Option<Node> {
    let of_member = |step: &Step| match (kind[0].as_str(), step) {
        (Some("tuple"), Step::Index(at)) => &kind[1][*at],
        (Some("object"), Step::Key(key)) => &kind[1][key.as_str()],
        _ => &kind[1],
    };
    let mut member = |value: &Value, step: Step| to_node(value, of_member(&step), path.join(step), unknowns);
    Some(match value {
        // A value of any type comes with its type.
        Value::Array(pair) if kind == "dynamic" => {
            let kind = serde_json::from_slice(pair.first()?.as_slice()?).ok()?;
            return to_node(pair.get(1)?, &kind, path, unknowns);
        }
        Value::Array(items) => {
            let items =
                Vec::from_iter(items.iter().enumerate().map(|(at, item)| member(item, Step::Index(at))));
            // The layers of values stand by themselves, where the items of any other list depend on their places.
            let are_layers = path.0.len() == 1 && path.to_string().ends_with("values");
            if !are_layers && unknowns.iter().any(|unknown| unknown.0.starts_with(&path.0)) {
                return None;
            }
            Vec::from_iter(items.into_iter().map(Option::unwrap_or_default)).into()
        }
        Value::Map(entries) => {
            let known = entries
                .iter()
                .filter_map(|(key, inner)| Some((key.as_str()?, member(inner, key.as_str()?.into())?)));
            Map::from_iter(known).into()
        }
        Value::Ext(..) => {
            unknowns.push(path);
            return None;
        }
        Value::Boolean(flag) => (*flag).into(),
        // A number that no float is exactly, such as 0.1, comes as text.
        Value::String(digits) if kind == "number" => digits.as_str()?.parse::<f64>().ok()?.into(),
        Value::String(text) => text.as_str()?.into(),
        Value::Nil | Value::Binary(_) => Node::default(),
        number => number.as_i64().map(Node::from).or(number.as_f64().map(Node::from))?,
    })
}

/// Plain data for an attribute of any type.
pub(super) fn dynamic(node: &Node) -> Value {
    fn typed(node: &Node) -> (Json, Value) {
        match &node.value {
            cuechart_data::Value::Null => (json!("string"), Value::Nil),
            cuechart_data::Value::Bool(flag) => (json!("bool"), (*flag).into()),
            cuechart_data::Value::Int(number) => (json!("number"), (*number).into()),
            cuechart_data::Value::Float(number) => (json!("number"), number.to_string().into()),
            cuechart_data::Value::String(text) => (json!("string"), text.as_str().into()),
            cuechart_data::Value::List(items) => {
                let (kinds, items): (Vec<_>, Vec<_>) = items.iter().map(typed).unzip();
                (json!(["tuple", kinds]), items.into())
            }
            cuechart_data::Value::Map(map) => {
                let present = map
                    .iter()
                    .filter(|(_, inner)| !inner.is_null())
                    .map(|(key, inner)| (key.as_str(), typed(inner)));
                let (kinds, entries): (serde_json::Map<_, _>, Vec<_>) = present
                    .map(|(key, (kind, value))| ((key.into(), kind), (Value::from(key), value)))
                    .unzip();
                (json!(["object", kinds]), entries.into())
            }
        }
    }
    let (kind, value) = typed(node);
    Value::Array(vec![Value::Binary(kind.to_string().into()), value])
}

#[cfg(test)]
mod tests {
    use cuechart_data::{json::to_string, yaml};

    use super::*;

    fn read(value: &Value) -> (String, Vec<String>) {
        let mut unknowns = Vec::new();
        let node = to_node(value, &json!("dynamic"), Path(vec!["values".into()]), &mut unknowns).unwrap();
        (to_string(&node), unknowns.iter().map(Path::to_string).collect())
    }

    #[test]
    fn numbers_and_texts_keep_their_kinds() {
        let text = r#"{"a":[9007199254740993,0.1,"0.1",true],"b.c":{}}"#;
        assert_eq!(read(&dynamic(&yaml::parse_text(text).unwrap())), (text.into(), vec![]));
    }

    #[test]
    fn an_unknown_item_takes_its_list_with_it() {
        let kind = json!(["object", {"a": ["list", "string"], "b": "string", "c": "number"}]);
        let entries = [("a", Value::Array(vec!["x".into(), unknown()])), ("b", unknown()), ("c", 1.into())];
        let entries = Value::Map(entries.map(|(key, value)| (key.into(), value)).into());
        let found = read(&Value::Array(vec![Value::Binary(kind.to_string().into()), entries]));
        assert_eq!(found, (r#"{"c":1}"#.into(), vec!["values.a[1]".into(), "values.b".into()]));
    }
}
