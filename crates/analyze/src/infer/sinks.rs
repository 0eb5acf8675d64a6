//! Follows values into the Kubernetes fields that they become.

use cuechart_data::{Kinds, Step, Str};
use cuechart_schema::{Schema, Schemas, Type};
use cuechart_term::Function;
use rustc_hash::{FxHashMap, FxHashSet};

use super::uses::Observer;
use super::{ShapeId, Shapes};
use cuechart_term::{Head, Id, Ir, Monoid};

/// A Kubernetes field.
#[derive(Clone, Debug)]
pub struct Sink {
    /// What its schema admits.
    pub kinds: Kinds,
    /// Whether it takes any text, as an annotation does, so that "true" and "8080" are likely.
    pub is_free_text: bool,
    /// Whether it is an item of a list, where text that ends in a colon is read as a map.
    pub is_item: bool,
    /// Its schema, if the value arrives unchanged and so has to meet it.
    pub schema: Option<Schema>,
}

/// The field that each unquoted hole fills.
pub type Sinks = FxHashMap<Id, Sink>;

/// Where a term is going.
#[derive(Clone, Copy)]
struct Target<'s> {
    schema: &'s Schema,
    is_free_text: bool,
    is_item: bool,
    is_unchanged: bool,
}

struct Follower<'a, 's> {
    observer: Observer<'a>,
    schemas: &'s Schemas,
    holes: Sinks,
    seen: FxHashSet<(Id, *const Schema, bool)>,
}

impl Shapes {
    /// Notes the sinks of the values in a chart's lists of documents.
    pub fn follow(&mut self, ir: &Ir, values: ShapeId, documents: &[Id], schemas: &Schemas) -> Sinks {
        let mut follower = Follower {
            observer: Observer::new(ir, self, values),
            schemas,
            holes: Sinks::default(),
            seen: FxHashSet::default(),
        };
        for &list in documents {
            follower.documents(list);
        }
        follower.holes
    }
}

fn kinds(schema: &Schema) -> Kinds {
    match schema.kind {
        Type::Any => Kinds::NONE,
        Type::Boolean => Kinds::BOOL,
        Type::Integer => Kinds::INT,
        Type::Number => Kinds::NUMBER,
        Type::String => Kinds::STRING,
        Type::IntOrString => Kinds::INT | Kinds::STRING,
        Type::Quantity => Kinds::NUMBER | Kinds::STRING,
        Type::List => Kinds::LIST,
        Type::Object => Kinds::MAP,
    }
}

/// The terms that a join, a choice or a loop is made of.
fn leaves(ir: &Ir, id: Id) -> Vec<Id> {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![id], FxHashSet::default());
    while let Some(id) = pending.pop() {
        let args = ir.args(id);
        match ir.head(id) {
            _ if !seen.insert(id) => {}
            Head::If | Head::For(_) => pending.extend(args[1..].iter().rev()),
            Head::Join(monoid) if *monoid != Monoid::Text => pending.extend(args.iter().rev()),
            Head::Helper(_) | Head::Opaque => pending.push(args[0]),
            _ => found.push(id),
        }
    }
    found
}

/// A constant text, or the default of a value that is printed.
fn likely_text(ir: &Ir, id: Id) -> Option<Str> {
    match ir.head(id) {
        Head::Scalar | Head::Show(_) => likely_text(ir, ir.arg(id, 0)),
        _ => ir.as_str(id).cloned().or_else(|| Some(ir.default_of(id)?.as_str()?.into())),
    }
}

impl<'s> Follower<'_, 's> {
    fn documents(&mut self, list: Id) {
        let ir = self.observer.ir;
        for item in leaves(ir, list).into_iter().filter(|&leaf| *ir.head(leaf) == Head::Item) {
            let document = ir.arg(item, 0);
            self.documents(document);
            let entries: Vec<Id> =
                leaves(ir, document).into_iter().filter(|&leaf| *ir.head(leaf) == Head::Entry).collect();
            let texts = |key: &str| -> Vec<Str> {
                let values = entries
                    .iter()
                    .filter(|&&entry| ir.as_str(ir.arg(entry, 0)).is_some_and(|own| own == key));
                values
                    .flat_map(|&entry| leaves(ir, ir.arg(entry, 1)))
                    .filter_map(|value| likely_text(ir, value))
                    .collect()
            };
            let schemas = self.schemas;
            let is_kind_fixed = entries.iter().all(|&entry| {
                ir.as_str(ir.arg(entry, 0)).is_none_or(|key| key != "kind")
                    || leaves(ir, ir.arg(entry, 1)).into_iter().all(|kind| ir.is_constant(kind))
            });
            let versions = texts("apiVersion");
            let known: Vec<&Schema> = texts("kind")
                .iter()
                .filter_map(|kind| versions.iter().find_map(|version| schemas.kind(version, kind)))
                .collect();
            for &schema in &known {
                self.term(
                    document,
                    Target {
                        schema,
                        is_free_text: false,
                        is_item: false,
                        is_unchanged: known.len() == 1 && is_kind_fixed,
                    },
                );
            }
            // Of any other kind, only the metadata is known.
            if let Some(schema) = schemas
                .definition("io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta")
                .filter(|_| known.is_empty())
            {
                for &entry in entries
                    .iter()
                    .filter(|&&entry| ir.as_str(ir.arg(entry, 0)).is_some_and(|key| key == "metadata"))
                {
                    self.term(
                        ir.arg(entry, 1),
                        Target { schema, is_free_text: false, is_item: false, is_unchanged: true },
                    );
                }
            }
        }
    }

    fn inside(&self, target: Target<'s>, step: &Step) -> Option<Target<'s>> {
        let is_free_text = match step {
            Step::Key(key) => key == "value" || target.schema.field(key).is_none(),
            Step::Index(_) => target.is_free_text,
        };
        Some(Target {
            schema: self.schemas.child(target.schema, step)?,
            is_free_text,
            is_item: matches!(step, Step::Index(_)),
            ..target
        })
    }

    fn term(&mut self, id: Id, target: Target<'s>) {
        let ir = self.observer.ir;
        let changed = Target { is_unchanged: false, ..target };
        if !self.seen.insert((id, target.schema, target.is_unchanged)) {
            return;
        }
        // Where exactly one of some fields must be set, the template may be what sets it.
        let target =
            if target.schema.alternatives.is_some() && leaves(ir, id).len() > 1 { changed } else { target };
        for leaf in leaves(ir, id) {
            let args = ir.args(leaf);
            match ir.head(leaf) {
                Head::Entry | Head::Item => {
                    let step = if args.len() == 1 {
                        Step::Index(0)
                    } else {
                        Step::Key(ir.as_str(args[0]).cloned().unwrap_or_default())
                    };
                    if let Some(inner) = self.inside(target, &step) {
                        self.term(args[args.len() - 1], inner);
                    }
                }
                Head::Scalar => self.hole(leaf, target),
                // A quoted number is a likely annotation or argument, but no likely name.
                Head::Show(_)
                    if target.schema.kind == Type::String && !target.is_free_text && !target.is_item =>
                {
                    for (shape, _) in self.observer.origins(args[0]) {
                        self.observer.shapes[shape].uses.required |= Kinds::STRING;
                    }
                }
                Head::Call(name) => match name {
                    Function::TplYaml
                    | Function::Render
                    | Function::Reread
                    | Function::Omit
                    | Function::Pick
                    | Function::Uniq
                    | Function::Compact => self.term(args[0], changed),
                    Function::Merge | Function::MergeOverwrite => {
                        args.iter().for_each(|&map| self.term(map, changed))
                    }
                    _ => {}
                },
                _ => self.observer.origins(leaf).into_iter().for_each(|(shape, _)| self.value(shape, target)),
            }
        }
    }

    fn hole(&mut self, hole: Id, target: Target<'s>) {
        let ir = self.observer.ir;
        let sink = self.holes.entry(hole).or_insert(Sink {
            kinds: Kinds::NONE,
            is_free_text: false,
            is_item: false,
            schema: None,
        });
        sink.kinds |= kinds(target.schema);
        sink.is_free_text |= target.is_free_text;
        sink.is_item |= target.is_item;
        for text in
            leaves(ir, ir.arg(hole, 0)).into_iter().filter(|&text| matches!(ir.head(text), Head::Show(_)))
        {
            self.term(ir.arg(text, 0), target);
        }
    }

    fn value(&mut self, shape: ShapeId, target: Target<'s>) {
        let sink = Sink {
            kinds: kinds(target.schema),
            is_free_text: target.is_free_text,
            is_item: target.is_item,
            schema: target.is_unchanged.then(|| target.schema.clone()),
        };
        let is_same = |known: &Sink| {
            let describe = |sink: &Sink| {
                sink.schema
                    .as_ref()
                    .map(|schema| schema.name.as_ref().map_or_else(|| format!("{schema:?}"), Str::to_string))
            };
            known.kinds == sink.kinds && describe(known) == describe(&sink)
        };
        if sink.kinds.is_none() || self.observer.shapes[shape].sinks.iter().any(is_same) {
            return;
        }
        self.observer.shapes[shape].sinks.push(sink);
        for (key, field) in self.observer.shapes[shape].fields.clone() {
            if let Some(inner) = self.inside(Target { is_unchanged: false, ..target }, &Step::Key(key)) {
                self.value(field, inner);
            }
        }
    }
}
