//! Plain data as terms, and back.

use cuechart_data::{Map, Node, Str, Value};

use crate::{Function, Head, Id, Ir, Monoid};

impl Head {
    /// Whether a term is a constant if its arguments are.
    pub(super) fn is_data(&self) -> bool {
        let is_scalar =
            matches!(self, Head::Null | Head::Bool(_) | Head::Int(_) | Head::Float(_) | Head::Str(_));
        is_scalar || matches!(self, Head::Join(_) | Head::Item | Head::Entry)
    }
}

impl Ir {
    /// The constant null.
    pub fn null(&mut self) -> Id {
        self.raw(Head::Null, &[])
    }

    /// No value.
    pub fn undefined(&mut self) -> Id {
        self.raw(Head::Undefined, &[])
    }

    /// An error with a fixed message.
    pub fn fail(&mut self, message: &str) -> Id {
        let message = self.str(message);
        self.raw(Head::Call(Function::Fail), &[message])
    }

    /// `value` between two fixed texts.
    pub fn between(&mut self, before: &str, value: Id, after: &str) -> Id {
        let pieces = [self.str(before), value, self.str(after)];
        self.text(&pieces)
    }

    /// A constant boolean.
    pub fn bool(&mut self, value: bool) -> Id {
        self.raw(Head::Bool(value), &[])
    }

    /// A constant integer.
    pub fn int(&mut self, value: i64) -> Id {
        self.raw(Head::Int(value), &[])
    }

    /// A constant text.
    pub fn str(&mut self, text: &str) -> Id {
        self.raw(Head::Str(text.into()), &[])
    }

    /// A text, a list or a map with nothing in it.
    pub fn empty(&mut self, monoid: Monoid) -> Id {
        if monoid == Monoid::Text { self.str("") } else { self.raw(Head::Join(monoid), &[]) }
    }

    /// Texts, one after the other.
    pub fn text(&mut self, pieces: &[Id]) -> Id {
        self.join(Monoid::Text, pieces)
    }

    /// A list of one.
    pub fn item(&mut self, value: Id) -> Id {
        self.raw(Head::Item, &[value])
    }

    /// A map of one.
    pub fn entry(&mut self, key: Id, value: Id) -> Id {
        self.raw(Head::Entry, &[key, value])
    }

    /// A list of these items.
    pub fn list(&mut self, items: &[Id]) -> Id {
        let pieces: Vec<Id> = items.iter().map(|&item| self.item(item)).collect();
        self.join(Monoid::List, &pieces)
    }

    /// A map with these fields.
    pub fn record(&mut self, fields: &[(&str, Id)]) -> Id {
        let mut pieces = Vec::new();
        for &(key, value) in fields {
            let key = self.str(key);
            pieces.push(self.entry(key, value));
        }
        self.join(Monoid::Map, &pieces)
    }

    /// `piece` if the condition holds, and otherwise nothing.
    pub fn when(&mut self, monoid: Monoid, condition: Id, piece: Id) -> Id {
        let empty = self.empty(monoid);
        self.choose(condition, piece, empty)
    }

    /// A field with a fixed key; null if there is none.
    pub fn field(&mut self, base: Id, key: &str) -> Id {
        let key = self.str(key);
        self.get(base, key)
    }

    /// Data as a term. A whole float becomes an integer.
    pub fn constant(&mut self, value: &Value) -> Id {
        match value {
            Value::Null => self.null(),
            Value::Bool(value) => self.bool(*value),
            Value::Int(value) => self.int(*value),
            Value::Float(value) if value.fract() == 0.0 && value.abs() < 1e15 => self.int(*value as i64),
            Value::Float(value) => self.raw(Head::Float(value.to_bits()), &[]),
            Value::String(text) => self.str(text),
            Value::List(items) => {
                let items: Vec<Id> = items.iter().map(|item| self.constant(item)).collect();
                self.list(&items)
            }
            Value::Map(map) => {
                let fields: Vec<(&str, Id)> =
                    map.iter().map(|(key, node)| (key.as_str(), self.constant(node))).collect();
                self.record(&fields)
            }
        }
    }

    /// The value of a constant term.
    pub fn value(&self, id: Id) -> Option<Node> {
        if !self.is_constant(id) {
            return None;
        }
        let args = self.args(id);
        let value = match self.head(id) {
            Head::Bool(value) => Value::Bool(*value),
            Head::Int(value) => Value::Int(*value),
            Head::Float(bits) => Value::Float(f64::from_bits(*bits)),
            Head::Str(text) => Value::String(text.clone()),
            Head::Item => vec![self.value(args[0])?].into(),
            Head::Entry => Map::from_iter([(self.as_str(args[0])?.clone(), self.value(args[1])?)]).into(),
            Head::Join(Monoid::List) => {
                let mut items = Vec::new();
                for &piece in args.iter() {
                    items.extend_from_slice(self.value(piece)?.as_list()?);
                }
                items.into()
            }
            Head::Join(_) => {
                let mut map = Map::new();
                for &piece in args.iter() {
                    for (key, node) in self.value(piece)?.as_map()?.iter() {
                        map.insert(key.clone(), node.clone());
                    }
                }
                map.into()
            }
            _ => Value::Null,
        };
        Some(value.into())
    }

    /// The text, if the term is a constant one.
    pub fn as_str(&self, id: Id) -> Option<&Str> {
        if let Head::Str(text) = self.head(id) { Some(text) } else { None }
    }

    /// The boolean, if the term is a constant one.
    pub fn as_bool(&self, id: Id) -> Option<bool> {
        if let Head::Bool(value) = self.head(id) { Some(*value) } else { None }
    }

    /// The integer, if the term is a constant one.
    pub fn as_int(&self, id: Id) -> Option<i64> {
        if let Head::Int(value) = self.head(id) { Some(*value) } else { None }
    }

    /// Whether it is a text, a list or a map with nothing in it.
    pub fn is_empty(&self, id: Id) -> bool {
        match self.head(id) {
            Head::Join(_) => self.args(id).is_empty(),
            Head::Str(text) => text.is_empty(),
            _ => false,
        }
    }

    /// The pieces of a join; any other term is its own only piece.
    pub fn pieces(&self, monoid: Monoid, id: Id) -> Vec<Id> {
        match self.head(id) {
            Head::Join(own) if *own == monoid => self.args(id).to_vec(),
            _ if self.is_empty(id) => Vec::new(),
            _ => vec![id],
        }
    }
}
