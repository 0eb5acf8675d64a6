//! The values that templates compute with, typed as Go types them.

use std::rc::Rc;
use std::sync::Arc;

use crate::work;
use cuechart_data::{FileId, Map, Node, Str, Value as Data, share};

use crate::{Dict, Engine, Result, bail};

/// A Go value.
#[derive(Clone, Debug, Default)]
pub enum Value {
    /// No value: what nil becomes once it has passed through a pipeline. Its fields are missing too.
    #[default]
    Missing,
    /// A nil inside a dict or a list. Asking for its fields is an error.
    Nil,
    /// `bool`.
    Bool(bool),
    /// `int`, the type of literals.
    Int(i64),
    /// `int64`, the type of Sprig's arithmetic.
    Int64(i64),
    /// `float64`.
    Float(f64),
    /// `string`; see [`crate::bytes`] for text that is not UTF-8.
    String(Str),
    /// `[]byte`.
    Bytes(Arc<[u8]>),
    /// A slice.
    List(List),
    /// A map with string keys.
    Dict(Dict),
    /// A struct, or a pointer to one.
    Struct(Rc<Struct>),
}

/// Calls the method `name` of a receiver; `None` if its type has no such method.
pub type Methods = fn(&mut Engine, &Value, &str, &[Value]) -> Option<Result<Value>>;

/// The Go type of a list, a dict or a struct.
#[derive(Debug)]
pub struct GoType {
    /// What `typeOf` prints.
    pub name: &'static str,
    /// Its methods, if it has any.
    pub methods: Option<Methods>,
}

/// Go's unnamed collection types.
pub mod types {
    use super::GoType;

    /// `[]any`.
    pub static LIST: GoType = GoType { name: "[]interface {}", methods: None };
    /// A nil `[]any`, which is empty but is written as null.
    pub static NIL_LIST: GoType = GoType { name: "[]interface {}", methods: None };
    /// `[]string`.
    pub static STRINGS: GoType = GoType { name: "[]string", methods: None };
    /// A nil `[]string`.
    pub static NIL_STRINGS: GoType = GoType { name: "[]string", methods: None };
    /// `[]int`.
    pub static INTS: GoType = GoType { name: "[]int", methods: None };
    /// `[][]any`.
    pub static LISTS: GoType = GoType { name: "[][]interface {}", methods: None };
    /// `map[string]any`.
    pub static DICT: GoType = GoType { name: "map[string]interface {}", methods: None };
    /// A nil `map[string]any`, which cannot be written to.
    pub static NIL_DICT: GoType = GoType { name: "map[string]interface {}", methods: None };
    /// `map[string]string`, whose missing keys are empty strings.
    pub static STRING_DICT: GoType = GoType { name: "map[string]string", methods: None };
}

/// An immutable slice.
#[derive(Clone, Debug)]
pub struct List {
    /// The items.
    pub items: Rc<Vec<Value>>,
    /// The slice's type.
    pub go_type: &'static GoType,
}

/// A Go struct.
#[derive(Debug)]
pub struct Struct {
    /// Its type; a name that starts with `*` makes it a pointer.
    pub go_type: &'static GoType,
    /// Its fields. Templates can read those that start with a capital.
    pub fields: Vec<(&'static str, Value)>,
    /// What its `String` method gives, if it has one.
    pub text: Option<Str>,
    /// Its JSON, where that is not simply its fields.
    pub json: Option<Node>,
}

impl Struct {
    /// A struct with no special way to be printed.
    pub fn new(go_type: &'static GoType, fields: Vec<(&'static str, Value)>) -> Struct {
        Struct { go_type, fields, text: None, json: None }
    }

    /// The field `name`, exported or not.
    pub fn field(&self, name: &str) -> Option<&Value> {
        self.fields.iter().find(|(field, _)| *field == name).map(|(_, value)| value)
    }
}

/// Which Go type the integers of plain data get.
#[derive(Clone, Debug)]
pub enum Numbers {
    /// `int`, like literals.
    Int,
    /// `int64`.
    Int64,
    /// `float64`, as when Go reads JSON.
    Float,
    /// `int64` for those written in one of these files, and `float64` for the rest.
    Int64In(Rc<Vec<FileId>>),
}

impl Value {
    /// Plain data as a Go value. Maps are converted only as far as they are used.
    pub fn from_node(node: &Node, numbers: &Numbers) -> Value {
        match &node.value {
            Data::Null => Value::Nil,
            Data::Bool(value) => Value::Bool(*value),
            Data::Int(value) => match numbers {
                Numbers::Int => Value::Int(*value),
                Numbers::Int64 => Value::Int64(*value),
                Numbers::Int64In(files) if files.contains(&node.span.file) => Value::Int64(*value),
                _ => Value::Float(*value as f64),
            },
            Data::Float(value) => Value::Float(*value),
            Data::String(text) => Value::String(text.clone()),
            Data::List(items) => Value::list(items.iter().map(|item| Value::from_node(item, numbers))),
            Data::Map(map) => Value::Dict(Dict::from_map(map.clone(), numbers.clone())),
        }
    }

    /// The data that Go's `encoding/json` would write. A whole `float64` may come back as an integer.
    pub fn to_node(&self) -> Result<Node> {
        self.to_node_at(0, false)
    }

    /// Like [`Value::to_node`], but slower, and every `float64` stays a float.
    pub fn to_typed_node(&self) -> Result<Node> {
        self.to_node_at(0, true)
    }

    fn to_node_at(&self, depth: usize, typed: bool) -> Result<Node> {
        work::visit(self, depth)?;
        Ok(match self {
            Value::Missing | Value::Nil => Node::default(),
            _ if self.is_nil_collection() => Node::default(),
            Value::Bool(value) => (*value).into(),
            Value::Int(value) | Value::Int64(value) => (*value).into(),
            Value::Float(value) => (*value).into(),
            Value::String(text) => text.clone().into(),
            Value::Bytes(bytes) => data_encoding::BASE64.encode(bytes).into(),
            Value::List(list) => {
                work::spend(work::STEPS_OF_A_COPY)?;
                let items = list.items.iter().map(|item| item.to_node_at(depth + 1, typed));
                items.collect::<Result<Vec<_>>>()?.into()
            }
            Value::Dict(dict) => match dict.untouched().filter(|_| !typed) {
                Some(map) => {
                    let data = Data::Map(map);
                    work::visit_data(&data, depth)?;
                    data.into()
                }
                None => {
                    work::spend(work::STEPS_OF_A_COPY)?;
                    let entries = dict.entries();
                    let pairs = entries
                        .iter()
                        .map(|(key, value)| Ok((key.clone(), value.to_node_at(depth + 1, typed)?)));
                    pairs.collect::<Result<Map>>()?.into()
                }
            },
            Value::Struct(object) => match &object.json {
                Some(json) => json.clone(),
                None => {
                    let exported = object.fields.iter().filter(|(name, _)| is_exported(name));
                    let pairs =
                        exported.map(|(name, value)| Ok((*name, value.to_node_at(depth + 1, typed)?)));
                    pairs.collect::<Result<Map>>()?.into()
                }
            },
        })
    }

    /// A `[]any`.
    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        Value::typed_list(&types::LIST, items)
    }

    /// A slice of any type.
    pub fn typed_list(go_type: &'static GoType, items: impl IntoIterator<Item = Value>) -> Value {
        Value::List(List { items: Rc::new(items.into_iter().map(Value::stored).collect()), go_type })
    }

    /// A `[]string`.
    pub fn strings<S: Into<Str>>(items: impl IntoIterator<Item = S>) -> Value {
        Value::typed_list(&types::STRINGS, items.into_iter().map(|text| Value::String(text.into())))
    }

    /// This value as a collection holds it.
    pub(crate) fn stored(self) -> Value {
        if matches!(self, Value::Missing) { Value::Nil } else { self }
    }

    /// Whether this is nil or missing.
    pub fn is_nil(&self) -> bool {
        matches!(self, Value::Missing | Value::Nil)
    }

    pub(crate) fn is_nil_collection(&self) -> bool {
        [&types::NIL_LIST, &types::NIL_STRINGS, &types::NIL_DICT].into_iter().any(|nil| self.has_type(nil))
    }

    /// Whether `if` takes it.
    pub fn is_true(&self) -> bool {
        match self {
            Value::Missing | Value::Nil => false,
            Value::Bool(value) => *value,
            Value::Int(value) | Value::Int64(value) => *value != 0,
            Value::Float(value) => *value != 0.0,
            Value::String(text) => !text.is_empty(),
            Value::Bytes(bytes) => !bytes.is_empty(),
            Value::List(list) => !list.items.is_empty(),
            Value::Dict(dict) => !dict.is_empty(),
            Value::Struct(_) => true,
        }
    }

    /// The text of a string, and nothing for any other value.
    pub fn text(&self) -> &str {
        if let Value::String(text) = self { text } else { "" }
    }

    /// The value of an integer, and 0 for any other value.
    pub fn int(&self) -> i64 {
        if let Value::Int(value) | Value::Int64(value) = self { *value } else { 0 }
    }

    /// The dict, or an error if this is none.
    pub fn dict(&self) -> Result<&Dict> {
        match self {
            Value::Dict(dict) => Ok(dict),
            other => bail!("expected a map, found {}", other.describe()),
        }
    }

    /// The items, or an error if this is no list.
    pub fn items(&self) -> Result<&[Value]> {
        match self {
            Value::List(list) => Ok(&list.items),
            other => bail!("expected a list, found {}", other.describe()),
        }
    }

    pub(crate) fn go_type(&self) -> Option<&'static GoType> {
        match self {
            Value::List(list) => Some(list.go_type),
            Value::Dict(dict) => Some(dict.go_type),
            Value::Struct(object) => Some(object.go_type),
            _ => None,
        }
    }

    pub(crate) fn has_type(&self, go_type: &GoType) -> bool {
        self.go_type().is_some_and(|own| std::ptr::eq(own, go_type))
    }

    /// What `typeOf` prints.
    pub fn type_name(&self) -> &'static str {
        match self {
            Value::Missing | Value::Nil => "<nil>",
            Value::Bytes(_) => "[]uint8",
            _ => self.go_type().map_or_else(|| self.kind_name(), |go_type| go_type.name),
        }
    }

    /// What `kindOf` prints.
    pub fn kind_name(&self) -> &'static str {
        match self {
            Value::Missing | Value::Nil => "invalid",
            Value::Bool(_) => "bool",
            Value::Int(_) => "int",
            Value::Int64(_) => "int64",
            Value::Float(_) => "float64",
            Value::String(_) => "string",
            Value::Bytes(_) | Value::List(_) => "slice",
            Value::Dict(_) => "map",
            Value::Struct(object) if object.go_type.name.starts_with('*') => "ptr",
            Value::Struct(_) => "struct",
        }
    }

    /// The kind of this value, for a message. It never shows the value, which may be secret.
    pub fn describe(&self) -> String {
        match self {
            Value::Missing | Value::Nil => "nothing (nil)".into(),
            Value::Int(_) | Value::Int64(_) => format!("an {}", self.kind_name()),
            Value::List(_) => "a list".into(),
            Value::Dict(_) => "a map".into(),
            _ => format!("a {}", self.type_name()),
        }
    }

    /// Go's `reflect.DeepEqual`.
    pub(crate) fn deep_equal(&self, other: &Value, depth: usize) -> Result<bool> {
        work::visit(self, depth)?;
        if self.type_name() != other.type_name() || self.is_nil_collection() != other.is_nil_collection() {
            return Ok(false);
        }
        let all = |pairs: &mut dyn Iterator<Item = (&Value, &Value)>| {
            for (a, b) in pairs {
                if !a.deep_equal(b, depth + 1)? {
                    return Ok(false);
                }
            }
            Ok(true)
        };
        match (self, other) {
            (Value::Bool(a), Value::Bool(b)) => Ok(a == b),
            (Value::Int(a), Value::Int(b)) | (Value::Int64(a), Value::Int64(b)) => Ok(a == b),
            (Value::Float(a), Value::Float(b)) => Ok(a == b),
            (Value::String(a), Value::String(b)) => Ok(a == b),
            (Value::Bytes(a), Value::Bytes(b)) => Ok(a == b),
            (Value::List(a), Value::List(b)) => {
                Ok(a.items.len() == b.items.len() && all(&mut a.items.iter().zip(b.items.iter()))?)
            }
            (Value::Dict(a), Value::Dict(b)) => {
                let (a, b) = (a.entries(), b.entries());
                let same_keys = a.iter().map(|entry| &entry.0).eq(b.iter().map(|entry| &entry.0));
                Ok(same_keys && all(&mut a.iter().zip(b.iter()).map(|(a, b)| (&a.1, &b.1)))?)
            }
            (Value::Struct(a), Value::Struct(b)) => {
                all(&mut a.fields.iter().zip(&b.fields).map(|(a, b)| (&a.1, &b.1)))
            }
            _ => Ok(true),
        }
    }

    /// A copy that shares no dict with this value.
    pub(crate) fn deep_copy(&self, depth: usize) -> Result<Value> {
        work::visit(self, depth)?;
        Ok(match self {
            Value::List(list) => {
                let items = list.items.iter().map(|item| item.deep_copy(depth + 1));
                Value::List(List { items: Rc::new(items.collect::<Result<_>>()?), go_type: list.go_type })
            }
            Value::Dict(dict) => Value::Dict(dict.deep_copy(depth)?),
            other => other.clone(),
        })
    }
}

pub(crate) fn is_exported(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase())
}

macro_rules! value_from {
    ($($source:ty => $convert:expr),* $(,)?) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Value {
                $convert(source)
            }
        }
    )*};
}

value_from! {
    bool => Value::Bool,
    f64 => Value::Float,
    Str => Value::String,
    &str => |text: &str| Value::String(share(text)),
    String => |text: String| Value::String(share(&text)),
    std::borrow::Cow<'_, str> => |text: std::borrow::Cow<'_, str>| Value::String(share(&text)),
    Dict => Value::Dict,
    Struct => |object| Value::Struct(Rc::new(object)),
}
