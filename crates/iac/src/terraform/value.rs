//! Terraform's values. One that is not known is the word of a hole, as text.

use std::collections::BTreeMap;

use cuechart_data::{self as data, Map, Node};

/// Why a value will not do.
pub(super) type Cause = String;

#[derive(Clone, Debug, Default, PartialEq, PartialOrd)]
pub(super) enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(f64),
    /// An integer with more digits than a float holds. Terraform keeps them all.
    Large(i64),
    Text(String),
    List(Vec<Value>),
    /// In order, and without repeats.
    Set(Vec<Value>),
    Map(BTreeMap<String, Value>),
}

impl Value {
    pub fn set(mut items: Vec<Value>) -> Value {
        items.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        items.dedup();
        Value::Set(items)
    }

    pub fn whole(number: i64) -> Value {
        let is_exact = number.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS;
        if is_exact { Value::Number(number as f64) } else { Value::Large(number) }
    }

    pub fn object<const N: usize>(entries: [(&str, Value); N]) -> Value {
        Value::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Value::Text(text) = self { Some(text) } else { None }
    }

    /// An attribute that is there and is not null.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.map().ok()?.get(key).filter(|value| **value != Value::Null)
    }

    /// As a string, by Terraform's own conversion.
    pub fn text(&self) -> Result<String, Cause> {
        match self {
            Value::Text(text) => Ok(text.clone()),
            Value::Bool(flag) => Ok(flag.to_string()),
            Value::Number(number) => Ok(number.to_string()),
            Value::Large(number) => Ok(number.to_string()),
            _ => Err("a string is required".into()),
        }
    }

    pub fn number(&self) -> Result<f64, Cause> {
        let number = match self {
            Value::Number(number) => Some(*number),
            Value::Large(number) => Some(*number as f64),
            _ => self.as_text().and_then(|text| text.parse().ok()),
        };
        number.filter(|number| number.is_finite()).ok_or("a number is required".into())
    }

    /// As a number with all its digits, if it is whole.
    pub fn integer(&self) -> Option<i64> {
        self.text().ok()?.parse().ok()
    }

    /// As a number, by Terraform's own conversion.
    pub fn to_number(&self) -> Result<Value, Cause> {
        self.integer().map_or_else(|| self.number().map(Value::Number), |whole| Ok(Value::whole(whole)))
    }

    pub fn index(&self) -> Result<usize, Cause> {
        Some(self.number()?)
            .filter(|number| *number >= 0.0 && number.fract() == 0.0)
            .map(|number| number as usize)
            .ok_or("a whole number is required".into())
    }

    pub fn flag(&self) -> Result<bool, Cause> {
        match (self, self.as_text()) {
            (Value::Bool(flag), _) => Ok(*flag),
            (_, Some(text @ ("true" | "false"))) => Ok(text == "true"),
            _ => Err("a bool is required".into()),
        }
    }

    pub fn items(&self) -> Result<&[Value], Cause> {
        if let Value::List(items) | Value::Set(items) = self {
            Ok(items)
        } else {
            Err("a list is required".into())
        }
    }

    pub fn map(&self) -> Result<&BTreeMap<String, Value>, Cause> {
        if let Value::Map(map) = self { Ok(map) } else { Err("a map is required".into()) }
    }

    /// The keys and values that a `for` goes through.
    pub fn pairs(&self) -> Result<Vec<(Value, Value)>, Cause> {
        match self {
            Value::List(items) => {
                Ok(items.iter().enumerate().map(|(at, item)| (at.into(), item.clone())).collect())
            }
            Value::Set(items) => Ok(items.iter().map(|item| (item.clone(), item.clone())).collect()),
            Value::Map(map) => {
                Ok(map.iter().map(|(key, item)| (key.as_str().into(), item.clone())).collect())
            }
            _ => Err("a collection is required".into()),
        }
    }

    pub fn visit_texts(&self, visit: &mut dyn FnMut(&str)) {
        match self {
            Value::Text(text) => visit(text),
            Value::List(items) | Value::Set(items) => items.iter().for_each(|item| item.visit_texts(visit)),
            Value::Map(map) => map.iter().for_each(|(key, item)| {
                visit(key);
                item.visit_texts(visit);
            }),
            _ => {}
        }
    }

    /// Roughly how much memory it takes, in values.
    pub fn weight(&self) -> usize {
        1 + match self {
            Value::Text(text) => text.len() / 32,
            Value::List(items) | Value::Set(items) => items.iter().map(Value::weight).sum(),
            Value::Map(map) => map.values().map(Value::weight).sum(),
            _ => 0,
        }
    }

    pub fn to_node(&self) -> Node {
        match self {
            Value::Null => Node::default(),
            Value::Bool(flag) => (*flag).into(),
            Value::Number(number) => {
                data::Value::Float(*number).as_i64().map_or((*number).into(), Node::from)
            }
            Value::Large(number) => (*number).into(),
            Value::Text(text) => text.as_str().into(),
            Value::List(items) | Value::Set(items) => {
                items.iter().map(Value::to_node).collect::<Vec<_>>().into()
            }
            Value::Map(map) => {
                map.iter().map(|(key, item)| (key.as_str(), item.to_node())).collect::<Map>().into()
            }
        }
    }
}

impl From<&Node> for Value {
    fn from(node: &Node) -> Value {
        match &node.value {
            data::Value::Null => Value::Null,
            data::Value::Bool(flag) => Value::Bool(*flag),
            data::Value::String(text) => text.as_str().into(),
            data::Value::List(items) => items.iter().map(Value::from).collect(),
            data::Value::Map(map) => {
                Value::Map(map.iter().map(|(key, item)| (key.to_string(), item.into())).collect())
            }
            data::Value::Int(number) => Value::whole(*number),
            number => Value::Number(number.as_f64().unwrap_or_default()),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::Text(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Value {
        Value::Text(text)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Value {
        Value::Bool(flag)
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Value {
        Value::Number(count as f64)
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Value {
        Value::List(items.into_iter().map(Into::into).collect())
    }
}
