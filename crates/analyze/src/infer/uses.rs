//! Learns what the templates do with each value.

use cuechart_data::Kinds;
use cuechart_term::Function;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{ShapeId, Shapes, Tells, Uses};
use cuechart_term::Takes;
use cuechart_term::{Head, Id, Input, Ir, Monoid, Style};

/// A value that a term may be, and whether a condition has shown it not to be empty.
pub type Origin = (ShapeId, bool);

pub struct Observer<'a> {
    pub ir: &'a Ir,
    pub shapes: &'a mut Shapes,
    values: ShapeId,
    origins: FxHashMap<Id, Vec<Origin>>,
}

impl Shapes {
    /// Notes the uses in `roots`, whose chart has its values at `values`.
    pub fn observe(&mut self, ir: &Ir, values: ShapeId, roots: &[Id]) {
        let mut observer = Observer::new(ir, self, values);
        let terms = outside_contexts(ir, roots);
        let ranged = only_ranged(ir, roots, &terms);
        for term in terms {
            if ranged.contains(&term) { observer.observe_ranged(term) } else { observer.observe(term) }
        }
        ir.assumed_lists.iter().for_each(|&list| observer.splice(list, Kinds::LIST));
    }
}

/// The terms under `roots`, less those that are only the dot of users' template text. That may read any value,
/// which must not make every key count as used.
fn outside_contexts(ir: &Ir, roots: &[Id]) -> Vec<Id> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending: Vec<Id> = roots.iter().rev().copied().collect();
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            found.push(id);
            let (head, args) = (ir.head(id), ir.args(id));
            let is_root = |&piece: &Id| *ir.head(piece) == Head::Input(Input::Root);
            let is_context = matches!(head, Head::Call(name) if name.runs_tpl())
                && ir.pieces(Monoid::Map, args[1]).iter().any(is_root);
            let is_followed =
                |position: usize| position != 1 || !(is_context || matches!(head, Head::Helper(_)));
            pending.extend(
                args.iter()
                    .enumerate()
                    .rev()
                    .filter(|(position, _)| is_followed(*position))
                    .map(|(_, arg)| arg),
            );
        }
    }
    found
}

fn without_omit(ir: &Ir, map: Id) -> Id {
    ir.as_call(map, Function::Omit).map_or(map, |args| args[0])
}

fn is_list_of_values(ir: &Ir, list: Id) -> bool {
    let is_value = |&item: &Id| *ir.head(item) == Head::Item && ir.values_path(ir.arg(item, 0)).is_some();
    *ir.head(list) == Head::Join(Monoid::List) && ir.args(list).iter().all(is_value)
}

/// The parts of the maps and lists that a template puts together only to range over them.
fn only_ranged(ir: &Ir, roots: &[Id], terms: &[Id]) -> FxHashSet<Id> {
    let mut shown: FxHashSet<Id> = roots.iter().copied().collect();
    let mut ranged = FxHashSet::default();
    let mut users_first = terms.to_vec();
    users_first.sort_unstable_by(|a, b| b.cmp(a));
    for term in users_first {
        let args = ir.args(term);
        let is_hidden = !shown.contains(&term);
        let is_plain_piece = |&piece: &Id| *ir.head(piece) == Head::Entry || ir.values_path(piece).is_some();
        let follows = |part: Id| match ir.head(term) {
            Head::Loop(_) | Head::Truthy => {
                *ir.head(part) == Head::Join(Monoid::Map) || is_list_of_values(ir, part)
            }
            Head::Join(Monoid::List) => is_hidden && is_list_of_values(ir, term),
            Head::Join(Monoid::Map) => is_hidden && args.iter().all(is_plain_piece),
            Head::Entry => is_hidden && ir.as_call(part, Function::Omit).is_some(),
            _ => false,
        };
        let is_part = matches!(ir.head(term), Head::Entry | Head::Item | Head::Call(_))
            || is_list_of_values(ir, term)
            || *ir.head(term) == Head::Join(Monoid::Map) && args.iter().all(is_plain_piece);
        if is_hidden && is_part {
            ranged.insert(term);
        }
        shown.extend(args.iter().copied().filter(|&part| {
            !follows(part)
                || !matches!(ir.head(part), Head::Join(_) | Head::Entry | Head::Item)
                    && ir.as_call(part, Function::Omit).is_none()
        }));
    }
    ranged
}

impl<'a> Observer<'a> {
    pub fn new(ir: &'a Ir, shapes: &'a mut Shapes, values: ShapeId) -> Observer<'a> {
        Observer { ir, shapes, values, origins: FxHashMap::default() }
    }

    /// The values that a term may be, unchanged.
    pub fn origins(&mut self, id: Id) -> Vec<Origin> {
        if let Some(known) = self.origins.get(&id) {
            return known.clone();
        }
        let args = self.ir.args(id);
        let mut found = match self.ir.head(id) {
            Head::Input(Input::Values) => vec![(self.values, true)],
            Head::Helper(_) | Head::Call(Function::Reread) => self.origins(args[0]),
            Head::Sure => self.origins(args[0]).into_iter().map(|(shape, _)| (shape, true)).collect(),
            Head::Element => self.elements(self.ir.arg(args[0], 0)),
            Head::If => [self.origins(args[1]), self.origins(args[2])].concat(),
            Head::Get => match self.ir.as_str(args[1]) {
                Some(key) => {
                    let parents = self.origins(args[0]);
                    parents
                        .into_iter()
                        .map(|(parent, _)| (self.shapes.field_or_add(parent, key), false))
                        .collect()
                }
                None => Vec::new(),
            },
            _ => Vec::new(),
        };
        found.sort_unstable_by_key(|&(shape, is_sure)| (shape.0, is_sure));
        found.dedup();
        self.origins.insert(id, found.clone());
        found
    }

    /// The values that the items of a collection may be, whole or less some keys.
    fn elements(&mut self, collection: Id) -> Vec<Origin> {
        let args = self.ir.args(collection);
        match self.ir.head(collection) {
            Head::Join(Monoid::Map | Monoid::List) => {
                args.iter().flat_map(|&piece| self.elements(piece)).collect()
            }
            Head::Item => self.origins(args[0]),
            Head::Entry => self.origins(without_omit(self.ir, args[1])),
            _ => self
                .origins(collection)
                .into_iter()
                .map(|(list, _)| (self.shapes.element_or_add(list), false))
                .collect(),
        }
    }

    /// Notes a part of a map that is only ranged over. What the loop does with its items is noted there.
    fn observe_ranged(&mut self, term: Id) {
        for &piece in self.ir.args(term).iter().filter(|_| *self.ir.head(term) == Head::Join(Monoid::Map)) {
            self.note(piece, |uses| {
                uses.is_ranged = true;
                uses.required |= Kinds::MAP;
            });
        }
    }

    fn note(&mut self, id: Id, change: impl Fn(&mut Uses)) {
        for (shape, _) in self.origins(id) {
            change(&mut self.shapes[shape].uses);
        }
    }

    fn needs_null(&mut self, id: Id) {
        for (shape, is_sure) in self.origins(id) {
            self.shapes[shape].uses.needs_null |= !is_sure;
        }
    }

    /// `change` also hears whether the value may be empty here.
    fn tell(&mut self, id: Id, change: impl Fn(&mut Tells, bool)) {
        for (shape, is_sure) in self.origins(id) {
            change(&mut self.shapes[shape].tells, !is_sure);
        }
    }

    fn tell_all(&mut self, id: Id) {
        self.tell(id, |tells, may_be_empty| {
            tells.kind = true;
            tells.empties |= may_be_empty;
            tells.blank |= may_be_empty;
        });
    }

    fn whole(&mut self, id: Id, required: Kinds) {
        self.tell_all(id);
        self.note(id, |uses| {
            uses.is_whole = true;
            uses.required |= required;
        });
        if required.is_none() {
            self.needs_null(id);
        }
    }

    /// Notes that a term is a piece of a collection of one of `kinds`.
    fn splice(&mut self, piece: Id, kinds: Kinds) {
        let ir = self.ir;
        let follow = |id: Id| match ir.head(id) {
            Head::If => 3,
            Head::For(Monoid::Block) => 2,
            Head::Join(Monoid::Block) => usize::MAX,
            Head::Helper(_) | Head::Show(_) => 1,
            Head::Call(name) if name.runs_tpl() || matches!(name, Function::Parse | Function::Trim) => 1,
            _ => 0,
        };
        for term in ir.reachable(&[piece], follow).into_iter().filter(|&term| follow(term) == 0) {
            self.tell(term, |tells, _| tells.spliced |= kinds);
        }
    }

    /// The values that a text may be the printing of.
    fn printed(&self, text: Id) -> Vec<Id> {
        let follow = |id: Id| match self.ir.head(id) {
            Head::If => 3,
            Head::Helper(_) => 1,
            _ => 0,
        };
        let shows = self
            .ir
            .reachable(&[text], follow)
            .into_iter()
            .filter(|&id| matches!(self.ir.head(id), Head::Show(_)));
        shows.map(|show| self.ir.arg(show, 0)).collect()
    }

    fn observe(&mut self, term: Id) {
        let args = self.ir.args(term);
        match self.ir.head(term) {
            Head::Get if self.ir.as_str(args[1]).is_some() => {
                self.note(args[0], |uses| uses.has_read_fields = true);
                self.origins(term);
            }
            Head::Get => {
                self.whole(
                    args[0],
                    if self.ir.as_int(args[1]).is_some() { Kinds::LIST } else { Kinds::COLLECTION },
                );
                self.note(args[1], |uses| uses.is_printed = true);
            }
            Head::Has => match self.ir.as_str(args[1]) {
                Some(key) => {
                    for (parent, _) in self.origins(args[0]) {
                        self.shapes[parent].uses.has_read_fields = true;
                        let field = self.shapes.field_or_add(parent, key);
                        let field = &mut self.shapes[field];
                        field.uses.needs_null = true;
                        field.tells = Tells { presence: true, empties: true, blank: true, ..field.tells };
                    }
                }
                None => self.whole(args[0], Kinds::MAP),
            },
            Head::Truthy => self.note(args[0], |uses| uses.is_tested = true),
            Head::Loop(_) => self.note(args[0], |uses| uses.is_ranged = true),
            Head::Is(kinds) if *kinds == Kinds::NULL => {
                self.needs_null(args[0]);
                self.tell(args[0], |tells, may_be_empty| {
                    (tells.empties, tells.blank) = (tells.empties | may_be_empty, tells.blank | may_be_empty)
                });
            }
            Head::Is(kinds) => {
                self.tell_all(args[0]);
                self.needs_null(args[0]);
                self.note(args[0], |uses| {
                    uses.expected |= *kinds;
                    uses.is_kind_tested = true;
                });
            }
            Head::Equal => self.compared(args[0], args[1]),
            Head::Show(style) => self.shown(args[0], *style),
            Head::Scalar => self.printed(args[0]).into_iter().for_each(|value| self.needs_null(value)),
            Head::Join(monoid) | Head::For(monoid) if *monoid != Monoid::Text => {
                for &piece in args.iter() {
                    self.whole(piece, monoid.kinds());
                    self.splice(piece, monoid.kinds());
                }
            }
            Head::Item | Head::Opaque => self.whole(args[0], Kinds::NONE),
            Head::Apply(_) => args.iter().for_each(|&arg| self.whole(arg, Kinds::NONE)),
            Head::Entry => self.whole(args[1], Kinds::NONE),
            Head::Call(name) => self.called(*name, &args),
            _ => {}
        }
    }

    fn compared(&mut self, value: Id, other: Id) {
        let Some(constant) = self.ir.value(other) else {
            [value, other].into_iter().for_each(|side| self.tell_all(side));
            [value, other].into_iter().for_each(|side| self.needs_null(side));
            return [value, other]
                .into_iter()
                .for_each(|side| self.note(side, |uses| uses.is_printed = true));
        };
        self.note(value, |uses| uses.expected |= Kinds::of(&constant));
        // A value that only stands in for another has not its choices.
        if let [(shape, _)] = self.origins(value)[..]
            && *self.ir.head(value) != Head::If
        {
            let choices = &mut self.shapes[shape].choices;
            choices.extend(
                constant
                    .as_str()
                    .filter(|text| !text.is_empty() && !choices.iter().any(|own| own == text))
                    .map(Into::into),
            );
        }
        if self.ir.is_empty(other) || constant.as_bool() == Some(false) {
            self.needs_null(value);
            self.tell_all(value);
        }
    }

    fn shown(&mut self, value: Id, style: Style) {
        if *self.ir.head(value) == Head::Key {
            return self.note(self.ir.arg(self.ir.arg(value, 0), 0), |uses| uses.is_keyed = true);
        }
        for (shape, is_sure) in self.origins(value) {
            let shape = &mut self.shapes[shape];
            shape.uses.is_printed = true;
            shape.tells.empties |= !is_sure;
            shape.tells.blank |= !is_sure && style != Style::Action;
            shape.tells.kind |= style == Style::String;
            shape.uses.is_whole |= Kinds::of(&shape.default).may_be(Kinds::COLLECTION);
            shape.uses.needs_null |= !is_sure && (style != Style::Action || shape.default.as_str().is_none());
            match style {
                Style::String => shape.uses.required |= Kinds::STRING,
                Style::Value if shape.default.as_str().is_some() => shape.uses.expected |= Kinds::NUMBER,
                Style::Value => shape.uses.expected |= Kinds::NUMBER | Kinds::STRING,
                Style::Action => {}
            }
        }
    }

    fn called(&mut self, name: Function, args: &[Id]) {
        if name == Function::Include
            && self.ir.terms(args).iter().any(|&term| *self.ir.head(term) == Head::Input(Input::Root))
        {
            self.shapes[self.values].is_seen_by_template = true;
        }
        // Template text may look at an item in its dot.
        for item in if name.runs_tpl() { self.ir.terms(&args[1..2]) } else { Vec::new() } {
            if *self.ir.head(item) == Head::Element {
                self.tell(item, |tells, _| tells.kind = true);
            }
        }
        if name == Function::Render {
            self.note(args[0], |uses| {
                uses.expected |= Kinds::STRING;
                uses.is_kind_tested = true;
            });
        }
        if name == Function::Tpl {
            self.printed(args[0])
                .into_iter()
                .for_each(|value| self.tell(value, |tells, _| tells.is_expanded = true));
        }
        if matches!(name, Function::Parse | Function::ParseAll | Function::FromYaml | Function::Render) {
            let text = self.ir.as_call(args[0], Function::Tpl).map_or(args[0], |inner| inner[0]);
            let values = if name == Function::Render { vec![text] } else { self.printed(text) };
            values.into_iter().for_each(|value| self.tell(value, |tells, _| tells.is_parsed = true));
        }
        if name == Function::Join {
            self.note(args[1], |uses| uses.expected |= Kinds::LIST | Kinds::STRING);
        }
        let Some(parameters) = name.signature().parameters else {
            return args.iter().for_each(|&arg| self.whole(arg, Kinds::NONE));
        };
        for (&arg, takes) in args.iter().zip(parameters) {
            match takes {
                Takes::Text => {
                    for value in self.printed(arg) {
                        match name {
                            Function::Parse | Function::ParseAll => self.needs_null(value),
                            Function::Quote => {}
                            _ => self.note(value, |uses| uses.required |= Kinds::STRING),
                        }
                    }
                }
                Takes::Number => self.note(arg, |uses| uses.required |= Kinds::NUMBER),
                Takes::Numeric => {
                    self.note(arg, |uses| uses.expected |= Kinds::NUMBER | Kinds::STRING);
                    // As a number, `true` is 1 and `"true"` is 0, but `"3"` is 3.
                    for (shape, _) in self.origins(arg) {
                        let shape = &mut self.shapes[shape];
                        shape.tells.kind |= !matches!(shape.default.value, cuechart_data::Value::Int(_));
                        shape.tells.boolean = true;
                    }
                }
                Takes::List => self.whole(arg, Kinds::LIST),
                Takes::Map => self.whole(arg, Kinds::MAP),
                Takes::Data if name == Function::Len || name == Function::Join => {
                    self.whole(arg, Kinds::COLLECTION)
                }
                Takes::Data => self.whole(arg, Kinds::NONE),
                Takes::Context => self.whole(arg, Kinds::MAP),
            }
        }
    }
}
