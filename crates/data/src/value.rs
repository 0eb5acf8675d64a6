//! JSON's data model, with an origin on every value. Collections are shared until written to.

use std::sync::Arc;

use crate::{Map, Span, Step, Str};

/// A value and the place where it was written. Equality ignores the place.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// The value.
    pub value: Value,
    /// Its origin, or [`Span::NONE`].
    pub span: Span,
}

/// Plain data.
#[derive(Clone, Debug, Default)]
pub enum Value {
    /// Null.
    #[default]
    Null,
    /// A boolean.
    Bool(bool),
    /// A number that was written without a fraction or exponent.
    Int(i64),
    /// Any other number.
    Float(f64),
    /// Text.
    String(Str),
    /// A list.
    List(Arc<Vec<Node>>),
    /// A map, in the order that its keys were added.
    Map(Arc<Map>),
}

impl Node {
    /// The same data, with every key and value of it at `span`.
    pub fn placed(&self, span: Span) -> Node {
        let value = match &self.value {
            Value::List(items) => items.iter().map(|item| item.placed(span)).collect::<Vec<_>>().into(),
            Value::Map(old) => {
                let mut map = Map::new();
                for (key, node) in old.iter() {
                    map.insert_entry(crate::Entry {
                        key: key.clone(),
                        key_span: span,
                        node: node.placed(span),
                    });
                }
                map.into()
            }
            scalar => scalar.clone(),
        };
        Node { value, span }
    }

    /// Each value in it that is no list and no map, with its path.
    pub fn scalars(&self) -> Vec<(crate::Path, &Node)> {
        fn walk<'n>(node: &'n Node, path: crate::Path, found: &mut Vec<(crate::Path, &'n Node)>) {
            match &node.value {
                Value::List(items) => items
                    .iter()
                    .enumerate()
                    .for_each(|(at, item)| walk(item, path.join(Step::Index(at)), found)),
                Value::Map(map) => {
                    map.iter().for_each(|(key, inner)| walk(inner, path.join(Step::Key(key.clone())), found))
                }
                _ => found.push((path, node)),
            }
        }
        let mut found = Vec::new();
        walk(self, crate::Path::default(), &mut found);
        found
    }

    /// A value written at `span`.
    pub fn new(value: impl Into<Value>, span: Span) -> Node {
        Node { value: value.into(), span }
    }

    /// The node that `steps` lead to.
    pub fn at(&self, steps: &[Step]) -> Option<&Node> {
        steps.iter().try_fold(self, |node, step| match step {
            Step::Key(key) => node.get(key),
            Step::Index(index) => node.as_list()?.get(*index),
        })
    }
}

impl Value {
    /// What people call this kind of value.
    pub fn kind_name(&self) -> &'static str {
        match self {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Int(_) => "integer",
            Value::Float(_) => "number",
            Value::String(_) => "string",
            Value::List(_) => "list",
            Value::Map(_) => "map",
        }
    }

    /// Whether this is null.
    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    /// The boolean, if this is one.
    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(value) = self { Some(*value) } else { None }
    }

    /// The number, if it is whole and fits.
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Value::Int(value) => Some(value),
            Value::Float(value) if value.fract() == 0.0 && value.abs() < 9.2e18 => Some(value as i64),
            _ => None,
        }
    }

    /// The number, if this is one.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Value::Int(value) => Some(value as f64),
            Value::Float(value) => Some(value),
            _ => None,
        }
    }

    /// The text, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(text) = self { Some(text) } else { None }
    }

    /// The items, if this is a list.
    pub fn as_list(&self) -> Option<&[Node]> {
        if let Value::List(items) = self { Some(items) } else { None }
    }

    /// The items for writing, copied first if they are shared.
    pub fn as_list_mut(&mut self) -> Option<&mut Vec<Node>> {
        if let Value::List(items) = self { Some(Arc::make_mut(items)) } else { None }
    }

    /// The entries, if this is a map.
    pub fn as_map(&self) -> Option<&Map> {
        if let Value::Map(map) = self { Some(map) } else { None }
    }

    /// The entries for writing, copied first if they are shared.
    pub fn as_map_mut(&mut self) -> Option<&mut Map> {
        if let Value::Map(map) = self { Some(Arc::make_mut(map)) } else { None }
    }

    /// The value under `key`, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.as_map()?.get(key)
    }

    /// The value under nested `keys`; `None` also when there are no keys.
    pub fn get_in(&self, keys: &[&str]) -> Option<&Node> {
        let (first, rest) = keys.split_first()?;
        rest.iter().try_fold(self.get(first)?, |node, key| node.get(key))
    }

    /// The string under nested `keys`.
    pub fn str_in(&self, keys: &[&str]) -> Option<&str> {
        self.get_in(keys)?.as_str()
    }
}

/// Equality as JSON sees it: `1` equals `1.0`, and the order of keys does not matter.
impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Null, Value::Null) => true,
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::String(a), Value::String(b)) => a == b,
            (Value::List(a), Value::List(b)) => a == b,
            (Value::Map(a), Value::Map(b)) => a == b,
            _ => self.as_f64().is_some_and(|number| Some(number) == other.as_f64()),
        }
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Node) -> bool {
        self.value == other.value
    }
}

impl std::ops::Deref for Node {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.value
    }
}

impl std::ops::DerefMut for Node {
    fn deref_mut(&mut self) -> &mut Value {
        &mut self.value
    }
}

impl From<Value> for Node {
    fn from(value: Value) -> Node {
        Node { value, span: Span::NONE }
    }
}

/// `text` as a [`Str`]. `Str::from` does the same, but copies long text byte by byte.
pub fn share(text: &str) -> Str {
    let mut shared = Str::with_capacity(text.len());
    shared.push_str(text);
    shared
}

macro_rules! value_from {
    ($($source:ty => $convert:expr),* $(,)?) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Value {
                $convert(source)
            }
        }

        impl From<$source> for Node {
            fn from(source: $source) -> Node {
                Value::from(source).into()
            }
        }
    )*};
}

value_from! {
    bool => Value::Bool,
    i64 => Value::Int,
    f64 => Value::Float,
    Str => Value::String,
    &str => |text: &str| Value::String(share(text)),
    String => |text: String| Value::String(share(&text)),
    Vec<Node> => |items| Value::List(Arc::new(items)),
    Map => |map| Value::Map(Arc::new(map)),
}
