//! Terms as expressions: references, choices, and the dispatch to the other forms.

use cuechart_cue::syntax::{BinaryOp, Decl, Expr, Layout, UnaryOp};
use cuechart_data::Kinds;
use cuechart_term::Function;

use super::{Printer, library, tidy};
use cuechart_term::{Head, Id, Input, Monoid, Typing};

impl Printer<'_> {
    pub(super) fn expression(&mut self, id: Id) -> Expr {
        if self.is_named(id) { self.named(id) } else { self.spell(id) }
    }

    /// The term written out, even if it has a name.
    pub(super) fn spell(&mut self, id: Id) -> Expr {
        let args = self.ir.args(id);
        match self.ir.head(id).clone() {
            Head::Bool(value) => Expr::bool(value),
            Head::Int(value) => Expr::int(value),
            Head::Float(bits) => Expr::float(f64::from_bits(bits)),
            Head::Str(text) => Expr::string(text),
            Head::Input(input) => self.input(input),
            head @ (Head::Element | Head::Key | Head::Round) => Expr::ident(self.variable(head, args[0])),
            Head::State => self.state(args[0]),
            Head::Steps => self.steps(&args),
            Head::Sure => self.path(args[0]).0,
            Head::Get if self.is_only_object(args[0]) && self.ir.as_int(args[1]) == Some(0) => {
                self.expression(args[0])
            }
            Head::Get => match self.selection(id) {
                (path, true) => path,
                (path, false) => {
                    Expr::binary(BinaryOp::Disjoin, Expr::unary(UnaryOp::Default, path), Expr::null())
                }
            },
            Head::If if self.holds_here(args[0]) => self.expression(args[1]),
            Head::If
                if self.ir.kinds(id) == Kinds::LIST
                    && self.ir.is_empty(args[2])
                    && self.is_written_out(args[1]) =>
            {
                self.list(id)
            }
            Head::If
                if self.ir.kinds(id) == Kinds::MAP
                    && self.ir.is_empty(args[2])
                    && self.is_written_out(args[1]) =>
            {
                tidy::anchored(self.map(id))
            }
            Head::If if self.is_field_or_constant(&args) => {
                let field = Expr::unary(UnaryOp::Default, self.selection(args[1]).0);
                Expr::binary(BinaryOp::Disjoin, field, self.spell(args[2]))
            }
            Head::If => self.choice(id),
            Head::OrNull | Head::Opaque | Head::Helper(_) => self.expression(args[0]),
            Head::And | Head::Or | Head::Not | Head::Truthy | Head::Equal | Head::Is(_) | Head::Has => {
                self.spell_condition(id, true)
            }
            Head::Join(Monoid::Text) | Head::For(Monoid::Text) | Head::Show(_) | Head::Hang(_) => {
                self.text(id)
            }
            Head::Join(Monoid::List) | Head::For(Monoid::List) | Head::Item => self.list(id),
            Head::Join(Monoid::Map) | Head::For(Monoid::Map) | Head::Entry | Head::Comment(_) => {
                tidy::anchored(self.map(id))
            }
            Head::Join(Monoid::Block) | Head::For(Monoid::Block) => self.splice(id),
            Head::Scalar | Head::Call(_) if let Some(field) = self.derived(id) => field,
            Head::Scalar => library("Scalar", vec![("of", self.expression(args[0]))]),
            Head::Call(name) => self.call(id, name, &args),
            // Only an export makes these.
            Head::As(_) | Head::Undefined | Head::Unknown(_) => Expr::null(),
            Head::Objects(file) => Expr::ident("objects").select(&self.unit.label_of(&file)),
            Head::Apply(number) => self.definition_call(id, number),
            Head::Null | Head::Parameter(_) | Head::Place(_) | Head::Carried(_) | Head::Loop(_) => {
                Expr::null()
            }
        }
    }

    fn is_written_out(&self, id: Id) -> bool {
        matches!(self.ir.head(id), Head::Item | Head::Entry | Head::Join(_) | Head::For(_))
    }

    /// Whether a choice is `*map.key | constant`. Anything else after the bar would lose its own default.
    fn is_field_or_constant(&self, choice: &[Id]) -> bool {
        let (test, field) = (choice[0], choice[1]);
        *self.ir.head(test) == Head::Has
            && *self.ir.head(field) == Head::Get
            && self.ir.args(test) == self.ir.args(field)
            && self.ir.is_constant(choice[2])
    }

    /// Whether a term is the objects of a file that is printed as its one object, and not as a list.
    fn is_only_object(&self, id: Id) -> bool {
        matches!(self.ir.head(id), Head::Objects(file) if self.single_files.contains(file))
    }

    fn input(&mut self, input: Input) -> Expr {
        Expr::ident(match input {
            Input::Root if self.definitions.library.is_some() => "root",
            Input::Root => "_root",
            Input::Values => "values",
            Input::Defaults => "#Values",
            Input::Release => "release",
            Input::Cluster => "cluster",
            Input::Meta => "meta",
            Input::Files => "_files",
        })
    }

    /// The term as the start of a selection, and whether it is certain to exist.
    pub(super) fn path(&mut self, id: Id) -> (Expr, bool) {
        if *self.ir.head(id) == Head::Get && !self.is_named(id) && !self.is_only_object(self.ir.arg(id, 0)) {
            self.selection(id)
        } else {
            (self.expression(id), true)
        }
    }

    fn selection(&mut self, id: Id) -> (Expr, bool) {
        let (base, key) = (self.ir.arg(id, 0), self.ir.arg(id, 1));
        let (start, exists) = self.path(base);
        let is_declared = self.ir.shape(id).is_some_and(|shape| !self.typed.types.is_optional(shape))
            && self.kinds_here(base) == Kinds::MAP;
        let is_fixed = self.is_fixed(base, key);
        let path = match self.ir.as_str(key).cloned() {
            Some(key) => start.select(&key),
            None => start.index(self.expression(key)),
        };
        let has_key = self.ir.raw(Head::Has, &[base, key]);
        (path, exists && (is_declared || is_fixed) || self.is_present(id) || self.holds_here(has_key))
    }

    /// Whether a selection needs a fallback even where its map is there.
    pub(super) fn may_be_absent(&self, id: Id) -> bool {
        let (base, key) = (self.ir.arg(id, 0), self.ir.arg(id, 1));
        self.ir.shape(id).is_none_or(|shape| self.typed.types.is_optional(shape))
            && !self.is_fixed(base, key)
            && !self.is_only_object(base)
    }

    /// `*map.key | ""`, with its kind, for a key of one kind that is only null with its map. It is for the uses to which
    /// null is as good as empty.
    pub(super) fn or_empty(&mut self, id: Id) -> Option<(Kinds, Expr)> {
        let own = self.typed.types.kinds(self.ir.shape(id)?);
        let empty = match own {
            Kinds::BOOL => Expr::bool(false),
            Kinds::STRING => Expr::string(""),
            Kinds::LIST => Expr::list(Vec::<Decl>::new()),
            _ => return None,
        };
        let is_loose = *self.ir.head(id) == Head::Get && self.kinds_here(id) != own && !self.is_named(id);
        is_loose.then(|| {
            (own, Expr::binary(BinaryOp::Disjoin, Expr::unary(UnaryOp::Default, self.selection(id).0), empty))
        })
    }

    /// Whether a term has this key whatever the values are.
    fn is_fixed(&self, base: Id, key: Id) -> bool {
        self.ir.fixed_field_kinds(base, key).is_some()
            || self.is_always_there(base)
            || self.ir.is_first_of_some(base, key)
    }

    /// Whether only the converter selects from the term, so that it knows the field to exist.
    fn is_always_there(&self, base: Id) -> bool {
        match self.ir.head(base) {
            Head::Input(Input::Defaults) | Head::State | Head::Steps => true,
            Head::Get => matches!(self.ir.head(self.ir.arg(base, 0)), Head::Steps) || self.is_default(base),
            Head::Call(name) => *name == Function::Last && *self.ir.head(self.ir.arg(base, 0)) == Head::Steps,
            _ => false,
        }
    }

    fn is_default(&self, id: Id) -> bool {
        *self.ir.head(id) == Head::Input(Input::Defaults)
            || *self.ir.head(id) == Head::Get && self.is_default(self.ir.arg(id, 0))
    }

    /// `[if a {x}, if b {y}, z][0]`
    fn choice(&mut self, id: Id) -> Expr {
        let mut arms = Vec::new();
        let mut rest = id;
        while *self.ir.head(rest) == Head::If && (rest == id || !self.is_named(rest)) {
            let args = self.ir.args(rest);
            // CUE may look at a later condition even when an earlier one holds.
            if rest != id && self.assumes_more(args[0], self.ir.arg(id, 0)) {
                break;
            }
            // The case in which a value is there comes first, so that its arm can rely on that.
            let is_last = *self.ir.head(args[2]) != Head::If;
            let (condition, then, otherwise) = match *self.ir.head(args[0]) {
                Head::Not
                    if is_last
                        && *self.ir.head(self.ir.arg(args[0], 0)) == Head::Truthy
                        && *self.ir.head(args[1]) != Head::If =>
                {
                    (self.ir.arg(args[0], 0), args[2], args[1])
                }
                _ => (args[0], args[1], args[2]),
            };
            let (clauses, value) =
                self.guard(condition, |this| this.in_struct(then, |this| this.expression(then)));
            arms.push(Decl::comprehension(clauses, tidy::embed(Vec::new(), value)));
            rest = otherwise;
        }
        arms.push(self.expression(rest).into());
        first_of(arms)
    }
}

/// The first element of a list.
pub fn first_of(arms: Vec<Decl>) -> Expr {
    let is_long = arms.len() > 2;
    let list = Expr::list(arms);
    let layout = if is_long || tidy::is_long(&list) { Layout::Block } else { Layout::Line };
    list.with_layout(layout).index(Expr::int(0))
}
