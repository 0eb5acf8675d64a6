//! Infers the keys and types of a chart's values.
//!
//! The evidence is the defaults, how the templates use each value (`uses`), the Kubernetes field
//! that it flows into (`sinks`), and the chart's own example values and schema (`samples`).
//! `settle` weighs it.

mod fallbacks;
mod items;
mod known;
mod samples;
mod settle;
mod sinks;
mod uses;

use std::ops::{Index, IndexMut};
use std::sync::atomic::{AtomicBool, Ordering};

use cuechart_data::{Node, Span, Str};
use rustc_hash::FxHashMap;

use cuechart_data::Kinds;
pub use cuechart_term::ShapeId;
use cuechart_term::Typing;
pub use known::Known;
pub use sinks::{Sink, Sinks};

/// Every key of a chart's values, with those of its subcharts under their names.
#[derive(Default)]
pub struct Shapes(Vec<Shape>);

/// What is known of one key of the values.
#[derive(Default)]
pub struct Shape {
    /// Null if only the templates mention the key.
    pub default: Node,
    /// Where the key stands in values.yaml.
    pub key_span: Span,
    /// The keys under it, in the order that they were met.
    pub fields: Vec<(Str, ShapeId)>,
    /// The same, by key.
    index: FxHashMap<Str, ShapeId>,
    /// What loops over it read of each item.
    pub element: Option<ShapeId>,
    /// Keys that no template reads, but that the chart's schema or its default items have.
    pub also_known: Vec<Str>,
    /// Whether these are the values of a chart.
    pub is_chart: bool,
    /// Whether the chart fails on any values that lack this map.
    pub is_needed: bool,
    /// Whether it is a subchart's, and only a parent gave its default.
    pub is_from_parent: bool,
    /// Whether a template asks its map for it, even if it has a default.
    pub is_asked_for: bool,
    /// Whether every use takes its default in the place of an empty value.
    pub falls_back: bool,
    /// Whether its default stands for every empty value, so that its type admits no other.
    pub has_one_empty: bool,
    /// Whether some example is empty in another way than the default.
    pub has_empty_sample: bool,
    /// Whether a template that is kept gets them, as Helm would have them.
    pub is_seen_by_template: bool,
    /// Whether a values.schema.json applies to them.
    pub has_schema: bool,
    /// What the package admits here, once settled.
    pub kinds: Kinds,
    /// In or under an item, what the package declares. That is less strict than `kinds`, since an item has no defaults to go by.
    pub item_kinds: Option<Kinds>,
    /// The texts that it is compared with.
    pub choices: Vec<Str>,
    /// The only texts that values.schema.json admits.
    pub only_choices: Vec<Str>,
    /// Whether a map is open only because the chart prints all of its values.
    pub is_dumped: bool,
    /// Whether a map admits keys besides its fields, once settled.
    pub is_open: bool,
    /// What the templates do with it.
    pub uses: Uses,
    /// What they can tell apart in it.
    pub tells: Tells,
    /// Whether it is a map that is only empty when it is deleted whole, once settled.
    pub stays_filled: bool,
    /// Whether some use of a parent sees its null. That is only known once the types have simplified the terms.
    pub shows_null: AtomicBool,
    /// Whether its default is the package's, where the chart had none.
    pub is_invented: bool,
    /// The kinds of the default and the examples that are not empty.
    pub filled_samples: Kinds,
    /// The default and the examples that are text.
    pub texts: Vec<Str>,
    /// The kinds seen in examples or named by values.schema.json.
    pub sampled: Kinds,
    /// Whether some example is a string that YAML reads as itself without quotes, and whether some is not.
    pub has_plain_sample: bool,
    /// See `has_plain_sample`.
    pub has_odd_sample: bool,
    /// The Kubernetes fields that the value becomes.
    pub sinks: Vec<Sink>,
}

/// What the templates do with a value.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Uses {
    /// A condition tests whether it is empty.
    pub is_tested: bool,
    /// It becomes text.
    pub is_printed: bool,
    /// All of it may show in the result, whatever keys it has.
    pub is_whole: bool,
    /// A loop runs over it.
    pub is_ranged: bool,
    /// A loop uses its keys as names.
    pub is_keyed: bool,
    /// Some key under it is read by name.
    pub has_read_fields: bool,
    /// Being absent gives another result than being empty.
    pub needs_null: bool,
    /// The kinds that a function needs it to be.
    pub required: Kinds,
    /// The kinds that a template tests for, converts from or compares with.
    pub expected: Kinds,
    /// A condition tests its kind.
    pub is_kind_tested: bool,
}

/// What the templates can tell apart in a value.
#[derive(Clone, Copy, Default)]
pub struct Tells {
    /// An absent key from one that holds null.
    pub presence: bool,
    /// Some empty value from another.
    pub empties: bool,
    /// An empty text from null.
    pub blank: bool,
    /// A number or a boolean from its text.
    pub kind: bool,
    /// A boolean from its text.
    pub boolean: bool,
    /// Whether its text is read as YAML of several lines.
    pub is_parsed: bool,
    /// The kinds of the collections that it becomes a piece of.
    pub spliced: Kinds,
    /// Whether `tpl` runs it.
    pub is_expanded: bool,
}

impl Shapes {
    /// The top chart's values.
    pub const ROOT: ShapeId = ShapeId(0);

    /// The keys that have defaults.
    pub fn new(defaults: &Node) -> Shapes {
        let mut shapes = Shapes::default();
        shapes.add(defaults, Span::NONE);
        shapes
    }

    /// The keys of a chart of whose templates nothing is known, which therefore admit anything.
    pub fn unknown(defaults: &Node) -> Shapes {
        let mut shapes = Shapes::new(defaults);
        for shape in &mut shapes.0 {
            (shape.kinds, shape.is_open) = (Kinds::ANY, true);
        }
        shapes[Shapes::ROOT].kinds = Kinds::MAP;
        shapes
    }

    fn add(&mut self, default: &Node, key_span: Span) -> ShapeId {
        let id = ShapeId(self.0.len() as u32);
        self.0.push(Shape { default: default.clone(), key_span, ..Shape::default() });
        self.note_text(id, default);
        for entry in default.as_map().map(|map| map.entries()).unwrap_or_default() {
            let field = self.add(&entry.node, entry.key_span);
            self[id].add_field(entry.key.clone(), field);
        }
        id
    }

    /// Adds the keys that are null in a chart's `file` of values, each at its place there. Helm leaves them out of the
    /// defaults.
    pub fn add_null_keys(&mut self, map: ShapeId, file: &Node) {
        let mut next = 0;
        for entry in file.as_map().map(|map| map.entries()).unwrap_or_default() {
            match self.field(map, &entry.key) {
                Some(field) => {
                    let offset = self[map].fields[next..].iter().position(|&(_, own)| own == field);
                    next += offset.map_or(0, |offset| offset + 1);
                    self.add_null_keys(field, &entry.node);
                }
                None if entry.node.is_null() && self[map].default.as_map().is_some() => {
                    let field = self.add(&entry.node, entry.key_span);
                    self[map].add_field(entry.key.clone(), field);
                    self[map].fields[next..].rotate_right(1);
                    next += 1;
                }
                None => {}
            }
        }
    }

    /// Notes which defaults in a subchart's `map` are not among its `own`.
    pub fn note_parents_defaults(&mut self, map: ShapeId, own: Option<&Node>) {
        for (key, field) in self[map].fields.clone() {
            if !(self[field].is_chart || self[map].is_chart && key == "global") {
                let own = own.and_then(|own| own.get(&key));
                self[field].is_from_parent = own.is_none() && !self[field].default.is_null();
                self.note_parents_defaults(field, own);
            }
        }
    }

    /// Whether only a parent gave the default of a key, or of one below it.
    pub fn has_parents_default(&self, id: ShapeId) -> bool {
        self[id].is_from_parent || self[id].fields.iter().any(|&(_, field)| self.has_parents_default(field))
    }

    /// A key of a map, if it is known.
    pub fn field(&self, parent: ShapeId, key: &str) -> Option<ShapeId> {
        self[parent].index.get(key).copied()
    }

    /// The key at a path below a map, if it is known.
    pub fn at(&self, map: ShapeId, path: impl IntoIterator<Item = impl AsRef<str>>) -> Option<ShapeId> {
        path.into_iter().try_fold(map, |map, key| self.field(map, key.as_ref()))
    }

    /// What a loop over a list or a map visits, which is known from now on.
    pub fn element_or_add(&mut self, list: ShapeId) -> ShapeId {
        self[list].element.unwrap_or_else(|| {
            let element = self.add(&Node::default(), Span::NONE);
            let items = self[list].default.as_list().unwrap_or_default().iter();
            self[element].also_known =
                items.filter_map(|item| item.as_map()).flat_map(|item| item.keys().cloned()).collect();
            *self[list].element.insert(element)
        })
    }

    /// A key of a map, which is known from now on.
    pub fn field_or_add(&mut self, parent: ShapeId, key: &str) -> ShapeId {
        self.field(parent, key).unwrap_or_else(|| {
            let field = self.add(&Node::default(), Span::NONE);
            self[parent].add_field(key.into(), field);
            field
        })
    }
}

impl Shape {
    fn add_field(&mut self, key: Str, field: ShapeId) {
        self.index.insert(key.clone(), field);
        self.fields.push((key, field));
    }

    /// Forgets a key.
    pub fn remove_field(&mut self, key: &str) {
        self.index.remove(key);
        self.fields.retain(|(own, _)| own != key);
    }

    /// Whether the package leaves the key out until it is given, so that a null can be told from nothing.
    pub fn is_optional(&self) -> bool {
        self.tells_null() && self.default.is_null()
    }

    /// Whether some use tells a null here from an absent key.
    pub fn tells_null(&self) -> bool {
        self.tells.presence || self.shows_null.load(Ordering::Relaxed)
    }

    /// The one empty value that its type admits, if there is only one.
    pub fn only_empty(&self) -> Option<&Node> {
        (self.has_one_empty && !self.is_optional()).then_some(&self.default)
    }

    /// What the package's type for it admits.
    pub fn declared_kinds(&self) -> Kinds {
        self.item_kinds.unwrap_or(self.kinds)
    }

    /// What the Kubernetes fields that it becomes admit; nothing if none is known.
    pub fn sink_kinds(&self) -> Kinds {
        self.sinks.iter().fold(Kinds::NONE, |all, sink| all | sink.kinds)
    }
}

impl Typing for Shapes {
    fn field(&self, map: ShapeId, key: &str) -> Option<ShapeId> {
        Shapes::field(self, map, key)
    }

    fn kinds(&self, shape: ShapeId) -> Kinds {
        self[shape].kinds
    }
}

impl Index<ShapeId> for Shapes {
    type Output = Shape;
    fn index(&self, id: ShapeId) -> &Shape {
        &self.0[id.0 as usize]
    }
}

impl IndexMut<ShapeId> for Shapes {
    fn index_mut(&mut self, id: ShapeId) -> &mut Shape {
        &mut self.0[id.0 as usize]
    }
}
