//! Builds a chart's terms again with the types of its values known.
//!
//! The constructors do most of the work. What is decided here is whether an unquoted hole needs to
//! be parsed as YAML, or can be taken as it is.

use cuechart_data::{Kinds, Value, yaml};
use cuechart_package::{Rule, is_plain};
use cuechart_term::Function;
use rustc_hash::{FxHashMap, FxHashSet};

use cuechart_analyze::Reads;
use cuechart_analyze::{ShapeId, Shapes, Sink, Sinks};
use cuechart_term::{Head, Id, Input, Ir, Monoid, Quoting};

pub struct Simplifier<'a> {
    old: &'a Ir,
    pub ir: Ir,
    shapes: &'a Shapes,
    sinks: &'a Sinks,
    reads: &'a Reads,
    done: FxHashMap<Id, Id>,
    exact: FxHashMap<Id, Id>,
    /// The old terms that depend on a template that was kept.
    after_template: FxHashSet<Id>,
    /// What the shortcuts that were taken ask of the values.
    pub preconditions: Vec<(ShapeId, Rule)>,
}

/// Whether a function can tell a null field from an absent one.
fn shows_nulls(function: Function) -> bool {
    matches!(
        function,
        Function::ToYaml | Function::ToJson | Function::Keys | Function::Values | Function::Len
    ) || function.signature().parameters.is_none()
}

impl<'a> Simplifier<'a> {
    pub fn new(
        old: &'a Ir,
        ir: Ir,
        shapes: &'a Shapes,
        sinks: &'a Sinks,
        reads: &'a Reads,
    ) -> Simplifier<'a> {
        Simplifier {
            old,
            ir,
            shapes,
            sinks,
            reads,
            done: FxHashMap::default(),
            exact: FxHashMap::default(),
            after_template: FxHashSet::default(),
            preconditions: Vec::new(),
        }
    }

    pub fn term(&mut self, id: Id) -> Id {
        if let Some(&known) = self.done.get(&id) {
            return known;
        }
        let args: Vec<Id> = self.old.args(id).iter().map(|&arg| self.term(arg)).collect();
        if self.old.as_call(id, Function::Include).is_some()
            || self.old.args(id).iter().any(|arg| self.after_template.contains(arg))
        {
            self.after_template.insert(id);
        }
        let built = match self.old.head(id).clone() {
            Head::Scalar => self.scalar(args[0], self.sinks.get(&id)),
            Head::Get if self.needs_parent(id, args[0]) => {
                let parent = self.ir.sure(args[0]);
                self.ir.get(parent, args[1])
            }
            // A selection with a default would hide from the stock cue that it cannot run a template.
            Head::Get
                if self.after_template.contains(&id) && *self.old.head(self.old.arg(id, 0)) != Head::Get =>
            {
                let (is_there, null) = (self.ir.raw(Head::Truthy, &[args[0]]), self.ir.null());
                let field = self.ir.get(args[0], args[1]);
                self.ir.choose(is_there, field, null)
            }
            Head::Loop(depth) if self.ir.kinds(args[0]).may_be(Kinds::MAP) => {
                let over = self.with_true_nulls(args[0]);
                self.ir.raw(Head::Loop(depth), &[over])
            }
            Head::Has if self.ir.shape(args[0]).is_none() || self.ir.as_str(args[1]).is_none() => {
                let map = self.with_true_nulls(args[0]);
                self.ir.has_key(map, args[1])
            }
            Head::Call(name) if shows_nulls(name) => {
                let args: Vec<Id> = args.iter().map(|&arg| self.with_true_nulls(arg)).collect();
                self.ir.call(name, &args)
            }
            head => self.ir.build(head, &args),
        };
        if let Some(name) = self.old.names.get(&id) {
            self.ir.names.entry(built).or_insert_with(|| name.clone());
        }
        self.done.insert(id, built);
        built
    }

    /// Whether the chart fails on this read when the user deletes its parent, so that the package
    /// need not allow for that.
    fn needs_parent(&self, read: Id, parent: Id) -> bool {
        self.ir.kinds(parent) == Kinds::MAP | Kinds::NULL
            && self.ir.default_of(parent).is_some_and(|default| default.as_map().is_some())
            && self.old.values_path(read).is_some_and(|path| self.reads.get(&path) == Some(&true))
    }

    /// What a term became, if it has been built.
    pub fn image(&self, id: Id) -> Option<Id> {
        self.done.get(&id).copied()
    }

    /// Data for a use in which null and absent differ: a deleted default is absent,
    /// and a key without a value is null.
    fn with_true_nulls(&mut self, data: Id) -> Id {
        if let Some(&known) = self.exact.get(&data) {
            return known;
        }
        let (head, mut args) = (self.ir.head(data).clone(), self.ir.args(data).to_vec());
        let parts = match &head {
            _ if !self.ir.kinds(data).may_be(Kinds::COLLECTION) => return data,
            Head::Get | Head::Sure | Head::Input(_) if self.has_deletable_fields(data) => {
                let defaults = self.defaults_of(data);
                return self.ir.call(Function::Prune, &[data, defaults]);
            }
            Head::If | Head::For(_) | Head::Entry => 1..args.len(),
            Head::Join(_) | Head::Item => 0..args.len(),
            Head::Call(name) if name.merges() => 0..args.len(),
            Head::Call(Function::TplYaml | Function::Render | Function::Omit | Function::Pick) => 0..1,
            Head::Helper(_) | Head::Sure => 0..1,
            _ => return data,
        };
        for position in parts {
            args[position] = self.with_true_nulls(args[position]);
        }
        if head == Head::Entry
            && *self.ir.head(args[1]) == Head::If
            && self.ir.kinds(args[1]).may_be(Kinds::NULL)
        {
            args[1] = self.ir.raw(Head::OrNull, &[args[1]]);
        }
        let built = self.ir.build(head, &args);
        self.ir.inherit_name(data, built);
        self.exact.insert(data, built);
        built
    }

    /// The part of `#Values` that says which of a map's keys have defaults, or else null.
    fn defaults_of(&mut self, value: Id) -> Id {
        let is_map = self.ir.default_of(value).is_some_and(|default| default.as_map().is_some());
        let (Some(path), true) = (self.ir.values_path(value), is_map) else { return self.ir.null() };
        path.iter().fold(self.ir.input(Input::Defaults), |map, key| self.ir.field(map, key))
    }

    fn has_deletable_fields(&self, value: Id) -> bool {
        match (self.ir.shape(value), self.ir.head(self.ir.peel(value))) {
            (Some(shape), _) => !self.shapes[shape].fields.is_empty(),
            (None, Head::Get) => self.has_deletable_fields(self.ir.arg(self.ir.peel(value), 0)),
            (None, head) => matches!(head, Head::Call(name) if name.merges()),
        }
    }

    fn scalar(&mut self, text: Id, sink: Option<&Sink>) -> Id {
        let value = if matches!(self.ir.head(text), Head::Show(cuechart_term::Style::Action)) {
            self.ir.arg(text, 0)
        } else {
            text
        };
        let kinds = self.ir.kinds(value);
        let known = self.preconditions.len();
        if !kinds.may_be(Kinds::STRING | Kinds::COLLECTION) || self.is_plain(value, sink, false, 0) {
            return value;
        }
        self.preconditions.truncate(known);
        let args = self.ir.args(value);
        match self.ir.head(value) {
            Head::Str(_) => self.ir.call(Function::Parse, &[value]),
            Head::Helper(name) if *self.ir.head(args[0]) == Head::If => {
                let (name, body) = (name.clone(), self.scalar(args[0], sink));
                self.ir.helper(&name, body, args[1])
            }
            Head::If => {
                let (then, otherwise) = (self.scalar(args[1], sink), self.scalar(args[2], sink));
                self.ir.choose(args[0], then, otherwise)
            }
            _ => self.ir.raw(Head::Scalar, &[value]),
        }
    }

    fn may_be_empty(&self, text: Id) -> bool {
        match self.ir.head(text) {
            Head::Show(_) => self.may_be_empty(self.ir.arg(text, 0)),
            Head::Get => self.ir.kinds(text).may_be(Kinds::NULL) || self.ir.shape(text).is_some(),
            Head::If => self.ir.args(text)[1..].iter().any(|&arm| {
                self.ir.is_empty(arm) || *self.ir.head(arm) != Head::If && self.may_be_empty(arm)
            }),
            head => matches!(head, Head::For(_) | Head::Element),
        }
    }

    /// Asks of the values in each hole between quotes or in a block that they hold none of its syntax.
    pub fn constrain_holes(&mut self) {
        for &(hole, quoting) in &self.old.assumed {
            let rule = match quoting {
                Quoting::Double => Rule::DoubleQuoted,
                Quoting::Single => Rule::SingleQuoted,
                Quoting::Block => Rule::Line,
            };
            self.image(hole).into_iter().for_each(|text| self.constrain_text(text, rule));
        }
    }

    /// Asks `rule` of every value whose text may be a part of `text`.
    fn constrain_text(&mut self, text: Id, rule: Rule) {
        let (mut pending, mut seen) = (vec![text], FxHashSet::default());
        while let Some(id) = pending.pop() {
            let args = self.ir.args(id);
            match (self.source(id), self.ir.head(id)) {
                _ if !seen.insert(id) || !self.ir.kinds(id).may_be(Kinds::STRING) => {}
                (Some(shape), _) => self.preconditions.push((shape, rule)),
                (_, Head::If | Head::For(_)) => pending.extend(&args[1..]),
                (_, Head::Helper(_) | Head::Sure | Head::Show(_)) => pending.push(args[0]),
                (_, Head::Join(_)) => pending.extend(args.iter()),
                // The others encode their argument, or only take a pattern from it.
                (_, Head::Call(name)) => match name {
                    Function::Tpl | Function::Trim | Function::Lower | Function::Upper | Function::Quote => {
                        pending.push(args[0])
                    }
                    Function::Trunc
                    | Function::TrimSuffix
                    | Function::TrimPrefix
                    | Function::TrimAll
                    | Function::Replace => pending.extend(args.last()),
                    _ => {}
                },
                _ => {}
            }
        }
    }

    /// The key of the values that a term is, unchanged.
    fn source(&self, id: Id) -> Option<ShapeId> {
        self.ir.shape(id).or_else(|| match self.ir.head(id) {
            Head::Sure | Head::Helper(_) => self.source(self.ir.arg(id, 0)),
            Head::Call(Function::Prune) => self.source(self.ir.arg(id, 0)),
            Head::Element => self.shapes[self.source(self.ir.arg(self.ir.arg(id, 0), 0))?].element,
            Head::Get => {
                self.shapes.field(self.source(self.ir.arg(id, 0))?, self.ir.as_str(self.ir.arg(id, 1))?)
            }
            _ => None,
        })
    }

    /// Asks of a value that YAML reads it as itself. Fails if it is no key of the values, of which that could be asked.
    fn require_plain(&mut self, value: Id, is_filled: bool) -> bool {
        let Some(shape) = self.source(value).filter(|&shape| !self.shapes[shape].has_odd_sample) else {
            return false;
        };
        self.preconditions.extend(
            [Rule::Plain].into_iter().chain((!is_filled).then_some(Rule::Filled)).map(|rule| (shape, rule)),
        );
        true
    }

    /// Whether a value, printed without quotes, is read back as itself if the preconditions hold that this adds.
    fn is_plain(&mut self, value: Id, sink: Option<&Sink>, is_filled: bool, depth: usize) -> bool {
        const MAX_DEPTH: usize = 24;
        let shapes = self.shapes;
        let args = self.ir.args(value);
        let inner =
            |this: &mut Self, id: Id| depth < MAX_DEPTH && this.is_plain(id, sink, is_filled, depth + 1);
        // Kubernetes would refuse anything that YAML did not read as a string.
        let is_string = sink.is_some_and(|sink| sink.kinds == Kinds::STRING);
        let is_name = is_string && sink.is_some_and(|sink| !sink.is_free_text);
        match self.ir.head(value).clone() {
            Head::Str(text) => is_plain(&text) || is_filled && text.is_empty(),
            Head::Sure => self.is_plain(args[0], sink, true, depth),
            Head::Helper(_) => inner(self, args[0]),
            Head::Show(_) => {
                self.ir.kinds(args[0]) & (Kinds::STRING | Kinds::NULL) == Kinds::STRING
                    && (is_string || !self.ir.kinds(args[0]).may_be(Kinds::NUMBER | Kinds::BOOL))
                    && inner(self, args[0])
            }
            Head::If => inner(self, args[1]) && inner(self, args[2]),
            Head::Join(Monoid::Text) => {
                let outline: String =
                    args.iter().map(|&piece| self.ir.as_str(piece).map_or("1", |text| text)).collect();
                let is_number = matches!(yaml::resolve(&outline), Value::Int(_) | Value::Float(_));
                // An empty hole at either end leaves a space to trim, or a colon that makes a key.
                let ends: &[char] = if sink.is_some_and(|sink| sink.is_item) { &[' ', ':'] } else { &[' '] };
                let is_exposed = match args[..] {
                    [first, next, ..]
                        if self.may_be_empty(first)
                            && self.ir.as_str(next).is_some_and(|text| text.starts_with(' ')) =>
                    {
                        true
                    }
                    [.., before, last] => {
                        self.may_be_empty(last)
                            && self.ir.as_str(before).is_some_and(|text| text.ends_with(ends))
                    }
                    _ => false,
                };
                self.constrain_text(value, Rule::Inline);
                !is_exposed
                    && (is_plain(&outline)
                        || is_number
                            && args
                                .iter()
                                .any(|&piece| self.ir.as_str(piece).is_none() && inner(self, piece)))
            }
            Head::Call(name) => match name {
                Function::Sha256sum | Function::Sha1sum => true,
                Function::B64enc => *self.ir.head(args[0]) == Head::Sure || is_filled,
                Function::Trunc
                | Function::TrimSuffix
                | Function::TrimPrefix
                | Function::TrimAll
                | Function::Trim
                | Function::Lower
                | Function::Upper
                | Function::Replace => inner(self, args[args.len() - 1]),
                Function::RegexReplaceAll => inner(self, args[1]),
                _ => false,
            },
            Head::Key => self.ir.kinds(value) == Kinds::STRING && is_name,
            Head::Element => is_name && self.require_plain(value, is_filled),
            Head::Get => match (self.ir.shape(value).map(|shape| &shapes[shape]), self.ir.head(args[0])) {
                (Some(shape), _) => {
                    let is_blank = shape.default.as_str() == Some("") && !is_filled;
                    let is_other_kind = Kinds::of(&shape.default).may_be(Kinds::NUMBER | Kinds::BOOL);
                    let is_scalar = is_string || !self.ir.kinds(value).may_be(Kinds::COLLECTION);
                    !is_blank
                        && !shape.has_odd_sample
                        && is_scalar
                        && (is_string || shape.has_plain_sample || is_other_kind)
                        && self.require_plain(value, is_filled)
                }
                (None, Head::Input(Input::Release)) => true,
                (None, Head::Input(Input::Meta)) => self.ir.meta_text(args[1]).is_some_and(is_plain),
                _ => is_name && self.require_plain(value, is_filled),
            },
            _ => !self.ir.kinds(value).may_be(Kinds::STRING | Kinds::COLLECTION),
        }
    }
}
