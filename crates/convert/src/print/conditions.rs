//! Conditions, as plain comparisons wherever the kinds allow.

use cuechart_cue::syntax::{BinaryOp, Clause, Decl, Expr, UnaryOp};
use cuechart_data::Kinds;
use cuechart_term::Function;

use super::expressions::first_of;
use super::{Printer, builtin, library};

use cuechart_term::{Head, Id, Input};

/// What `kindOf` calls each kind.
const KIND_NAMES: [(Kinds, &str); 6] = [
    (Kinds::NULL, "invalid"),
    (Kinds::BOOL, "bool"),
    (Kinds::NUMBER, "float64"),
    (Kinds::STRING, "string"),
    (Kinds::LIST, "slice"),
    (Kinds::MAP, "map"),
];

impl Printer<'_> {
    /// `if` clauses for a condition. CUE's `&&` evaluates both sides, so a test that is only safe
    /// after another gets a clause of its own.
    pub(super) fn clauses(&mut self, condition: Id) -> Vec<Clause> {
        if *self.ir.head(condition) != Head::And || self.is_named(condition) {
            return vec![Clause::If(self.expression(condition))];
        }
        let mut groups: Vec<Vec<Expr>> = Vec::new();
        let mut tests = self.needed_tests(condition);
        let open: Vec<Id> = tests.iter().copied().filter(|&test| !self.holds_here(test)).collect();
        if !open.is_empty() {
            tests = open;
        }
        for &test in &tests {
            let (is_reliant, printed) = (self.assumes_more(test, tests[0]), self.expression(test));
            match groups.last_mut() {
                Some(group) if !is_reliant => group.push(printed),
                _ => groups.push(vec![printed]),
            }
        }
        groups.into_iter().filter_map(|group| Expr::chain(BinaryOp::And, group)).map(Clause::If).collect()
    }

    /// The clauses for a condition, and what `print` gives under them.
    pub(super) fn guard<T>(&mut self, condition: Id, print: impl FnOnce(&mut Self) -> T) -> (Vec<Clause>, T) {
        let (clauses, outer) = (self.clauses(condition), (self.body.present.len(), self.body.passed.len()));
        for test in self.ir.conjuncts(condition) {
            let bare = self.ir.bare(test);
            self.body.passed.push(bare);
            let mut shown = if *self.ir.head(test) == Head::Has {
                Some(self.ir.arg(bare, 0))
            } else {
                self.shown_present(test)
            };
            while let Some(value) = shown.filter(|&value| *self.ir.head(value) == Head::Get) {
                self.body.present.push(value);
                shown = Some(self.ir.arg(value, 0));
            }
        }
        let printed = print(self);
        self.body.present.truncate(outer.0);
        self.body.passed.truncate(outer.1);
        (clauses, printed)
    }

    /// The value that cannot be null or absent if a test holds.
    fn shown_present(&mut self, test: Id) -> Option<Id> {
        let args = self.ir.args(test);
        let value = match self.ir.head(test) {
            Head::Truthy => args[0],
            Head::Equal if self.ir.is_constant(args[1]) && !self.ir.kinds(args[1]).may_be(Kinds::NULL) => {
                args[0]
            }
            Head::Is(kinds) if !kinds.may_be(Kinds::NULL) => args[0],
            Head::Not if *self.ir.head(args[0]) == Head::Is(Kinds::NULL) => self.ir.arg(args[0], 0),
            _ => return None,
        };
        Some(self.ir.bare(value))
    }

    /// Whether the conditions around this place have shown that a value is there, and not null.
    pub(super) fn is_present(&mut self, value: Id) -> bool {
        !self.body.present.is_empty() && {
            let value = self.ir.bare(value);
            self.body.present.contains(&value)
        }
    }

    /// Whether they have shown that a condition holds.
    pub(super) fn holds_here(&mut self, condition: Id) -> bool {
        self.ir.conjuncts(condition).into_iter().all(|test| {
            let test = self.ir.bare(test);
            self.body.passed.contains(&test)
        })
    }

    /// The kinds that a value may have under those conditions.
    pub(super) fn kinds_here(&mut self, value: Id) -> Kinds {
        if self.is_present(value) { self.ir.kinds(value) - Kinds::NULL } else { self.ir.kinds(value) }
    }

    /// The tests of an `and`, less each test of a map or for a key that the next one, of that key, makes needless.
    fn needed_tests(&mut self, all: Id) -> Vec<Id> {
        let tests = self.ir.args(all);
        let mut is_needless = |at: usize| {
            if let Some(&next) = tests.get(at + 1)
                && *self.ir.head(tests[at]) == Head::Has
                && *self.ir.head(next) == Head::Truthy
                && *self.ir.head(self.ir.arg(next, 0)) == Head::Get
            {
                return self.ir.args(self.ir.arg(next, 0)) == self.ir.args(tests[at]);
            }
            let (Some(map), Some(&next)) = (self.shown_present(tests[at]), tests.get(at + 1)) else {
                return false;
            };
            let is_of_map = matches!(self.ir.head(tests[at]), Head::Truthy | Head::Not);
            let Some(key) = self.shown_present(next).filter(|&key| *self.ir.head(key) == Head::Get) else {
                return false;
            };
            // A key that is always there would be selected without a fallback.
            let written = self.ir.peel(self.ir.arg(next, 0));
            let is_loose = self.is_loose(written);
            let is_direct = matches!(self.ir.head(next), Head::Truthy | Head::Equal);
            is_of_map && is_loose && is_direct && self.ir.arg(key, 0) == map
        };
        (0..tests.len()).filter(|&at| !is_needless(at)).map(|at| tests[at]).collect()
    }

    /// Whether a test may fail where `first`, which is evaluated in any case, does not.
    pub(super) fn assumes_more(&mut self, test: Id, first: Id) -> bool {
        let shared = self.assumptions(first);
        self.assumptions(test).iter().any(|assumed| !shared.contains(assumed))
    }

    /// The values that a term takes not to be null without testing them itself, and the calls in it
    /// that fail on some arguments.
    fn assumptions(&mut self, id: Id) -> Vec<Id> {
        if let Some(known) = self.assumed.get(&id) {
            return known.clone();
        }
        let (head, args) = (self.ir.head(id).clone(), self.ir.args(id));
        // A selection with a fallback relies on nothing along its path.
        if head == Head::Get && self.may_be_absent(id) && self.ir.bare(id) != id {
            let bare = self.ir.bare(id);
            return self.assumptions(bare);
        }
        let mut open = match &head {
            Head::Sure if self.ir.kinds(args[0]).may_be(Kinds::NULL) => vec![self.ir.bare(args[0])],
            Head::Call(name)
                if name.parses()
                    || matches!(
                        name,
                        Function::Semver
                            | Function::SemverCompare
                            | Function::Div
                            | Function::Mod
                            | Function::Include
                            | Function::Lookup
                    ) =>
            {
                let is_safe = *name == Function::SemverCompare
                    && self.ir.terms(&args).iter().all(|&term| match self.ir.head(term) {
                        Head::Input(input) => *input == Input::Cluster,
                        head => !matches!(head, Head::Parameter(_) | Head::Apply(_)),
                    });
                match *name {
                    _ if is_safe => Vec::new(),
                    // Whatever the constraint, this fails on a version that cannot be read.
                    Function::SemverCompare if self.ir.is_constant(args[0]) => {
                        vec![self.ir.raw(Head::Call(Function::Semver), &args[1..])]
                    }
                    _ => vec![id],
                }
            }
            Head::Parameter(_) if self.typed.partial.contains(&id) => vec![id],
            Head::Apply(number) => {
                // A template that calls itself may always fail.
                self.assumed.insert(id, vec![id]);
                let inner = self.assumptions(self.routines[*number as usize].body);
                // A helper relies on no condition around its call, but a part of a template may.
                let is_part = self.routines[*number as usize].template.contains(cuechart_analyze::PART);
                let may_fail = inner
                    .iter()
                    .any(|&term| is_part || matches!(self.ir.head(term), Head::Call(_) | Head::Apply(_)));
                Vec::from_iter(may_fail.then_some(id))
            }
            _ => Vec::new(),
        };
        let mut proven = Vec::new();
        for (position, part) in self.parts(id).into_iter().enumerate() {
            match (&head, position) {
                (Head::If, 1 | 2) => {
                    proven.clear();
                    self.ir.proven_filled(args[0], position == 1, &mut proven);
                }
                (Head::And | Head::Or, 1..) => {
                    self.ir.proven_filled(args[position - 1], head == Head::And, &mut proven)
                }
                _ => {}
            }
            open.extend(self.assumptions(part).into_iter().filter(|assumed| !proven.contains(assumed)));
        }
        open.sort_unstable();
        open.dedup();
        self.assumed.insert(id, open.clone());
        open
    }

    fn condition(&mut self, id: Id, holds: bool) -> Expr {
        if self.is_named(id) { negated(self.named(id), holds) } else { self.spell_condition(id, holds) }
    }

    /// The expression for a condition if `holds`, and for its opposite if not.
    pub(super) fn spell_condition(&mut self, id: Id, holds: bool) -> Expr {
        let args = self.ir.args(id);
        let equals = if holds { BinaryOp::Equal } else { BinaryOp::NotEqual };
        match self.ir.head(id).clone() {
            Head::Not => self.condition(args[0], !holds),
            Head::Equal => {
                Expr::binary(equals, self.compared_with(args[0], args[1]), self.expression(args[1]))
            }
            Head::Is(Kinds::NULL) => Expr::binary(equals, self.expression(args[0]), Expr::null()),
            Head::Is(kinds) => {
                let kind = library("KindOf", vec![("of", self.expression(args[0]))]);
                let names = KIND_NAMES.into_iter().filter(|(own, _)| kinds.may_be(*own));
                let tests = names.map(|(_, name)| Expr::binary(equals, kind.clone(), Expr::string(name)));
                Expr::chain(if holds { BinaryOp::Or } else { BinaryOp::And }, tests)
                    .unwrap_or(Expr::bool(!holds))
            }
            Head::Has => {
                let mut map = self.path(args[0]).0;
                // The stock cue would look for the key before the merge has made it.
                if matches!(self.ir.head(args[0]), Head::Call(name) if name.merges())
                    && !self.is_named(args[0])
                {
                    map = library("Data", vec![("of", map)]);
                }
                let field = match self.ir.as_str(args[1]).cloned() {
                    Some(key) => map.select(&key),
                    None => map.index(self.expression(args[1])),
                };
                Expr::binary(if holds { BinaryOp::NotEqual } else { BinaryOp::Equal }, field, Expr::bottom())
            }
            Head::Truthy if let Some(test) = self.listed_test(id) => negated(test, holds),
            Head::Truthy => self.truthy(args[0], holds),
            Head::Or if let Some((value, options)) = self.options(&args) => {
                let options = self.ir.list(&options);
                negated(
                    builtin("list", "Contains", vec![self.expression(options), self.expression(value)]),
                    holds,
                )
            }
            head @ (Head::And | Head::Or)
                if args[1..].iter().any(|&test| self.assumes_more(test, args[0])) =>
            {
                self.in_turn(id, head == Head::And, holds)
            }
            head @ (Head::And | Head::Or) => {
                let tests: Vec<Expr> = args.iter().map(|&test| self.expression(test)).collect();
                let operator = if head == Head::And { BinaryOp::And } else { BinaryOp::Or };
                negated(Expr::chain(operator, tests).unwrap_or_else(|| Expr::bool(head == Head::And)), holds)
            }
            _ => negated(self.spell(id), holds),
        }
    }

    /// The value that all of several tests compare, and the constants that they compare it with.
    fn options(&self, tests: &[Id]) -> Option<(Id, Vec<Id>)> {
        let value = *self.ir.args(tests[0]).first()?;
        let option = |&test: &Id| {
            let is_option = *self.ir.head(test) == Head::Equal && self.ir.arg(test, 0) == value;
            is_option.then(|| self.ir.arg(test, 1)).filter(|&option| self.ir.as_str(option).is_some())
        };
        Some((value, tests.iter().map(option).collect::<Option<_>>().filter(|_| tests.len() > 2)?))
    }

    /// `and` or `or` that stops at the first test that decides it.
    fn in_turn(&mut self, id: Id, is_and: bool, holds: bool) -> Expr {
        let args = self.ir.args(id);
        let clauses: Vec<Clause> =
            args[..args.len() - 1].iter().map(|&test| Clause::If(self.condition(test, is_and))).collect();
        let last = self.condition(args[args.len() - 1], holds);
        first_of(vec![Decl::comprehension(clauses, last), Expr::bool(is_and != holds).into()])
    }

    /// Whether a value has too many empty forms, or too long a selection, to be compared with each.
    pub(super) fn needs_library_test(&self, value: Id) -> bool {
        let empties = [Kinds::NULL, Kinds::BOOL, Kinds::STRING, Kinds::NUMBER, Kinds::LIST, Kinds::MAP];
        let kinds = self.ir.kinds(value);
        let is_loose = self.is_loose(value);
        !kinds.within(Kinds::COLLECTION | Kinds::STRING)
            && self.only_empty(value).is_none()
            && empties.into_iter().filter(|&kind| kinds.may_be(kind)).count() > if is_loose { 1 } else { 2 }
    }

    /// The only empty value that a key can have, unless it may be missing with its map.
    fn only_empty(&self, value: Id) -> Option<Expr> {
        let shape = self.ir.shape(value)?;
        let empty = self.typed.types.only_empty(shape)?;
        let is_there =
            *self.ir.head(value) == Head::Get && self.ir.kinds(self.ir.arg(value, 0)) == Kinds::MAP;
        (is_there || empty.is_null()).then(|| Expr::from_value(empty))
    }

    fn truthy(&mut self, value: Id, holds: bool) -> Expr {
        if let Some(empty) = self.only_empty(value) {
            let operator = if holds { BinaryOp::NotEqual } else { BinaryOp::Equal };
            return Expr::binary(operator, self.expression(value), empty);
        }
        let (kinds, is_short) =
            (self.kinds_here(value), self.is_named(value) || self.ir.shape(value).is_some());
        let (kinds, printed) = self.or_empty(value).unwrap_or_else(|| (kinds, self.expression(value)));
        if kinds == Kinds::BOOL {
            return negated(printed, holds);
        }
        let compare = |operator: BinaryOp, empty: Expr| Expr::binary(operator, printed.clone(), empty);
        let (differs, both) =
            if holds { (BinaryOp::NotEqual, BinaryOp::And) } else { (BinaryOp::Equal, BinaryOp::Or) };
        if kinds == Kinds::BOOL | Kinds::NULL {
            return compare(if holds { BinaryOp::Equal } else { BinaryOp::NotEqual }, Expr::bool(true));
        }
        let stays_filled = self.ir.shape(value).is_some_and(|shape| self.typed.types.stays_filled(shape));
        if kinds.within(Kinds::COLLECTION | Kinds::STRING) && kinds != Kinds::STRING && !stays_filled {
            let length = builtin("", "len", vec![printed]);
            return Expr::binary(
                if holds { BinaryOp::Greater } else { BinaryOp::Equal },
                length,
                Expr::int(0),
            );
        }
        let empties = [
            (Kinds::NULL, Expr::null()),
            (Kinds::BOOL, Expr::bool(false)),
            (Kinds::STRING, Expr::string("")),
            (Kinds::NUMBER, Expr::int(0)),
            (Kinds::LIST, Expr::list(Vec::<Decl>::new())),
            (if stays_filled { Kinds::NONE } else { Kinds::MAP }, Expr::inline_struct(Vec::new())),
        ];
        let tests: Vec<Expr> = empties
            .into_iter()
            .filter(|(kind, _)| kinds.may_be(*kind))
            .map(|(_, empty)| compare(differs, empty))
            .collect();
        let is_chain = !matches!(printed.kind, cuechart_cue::syntax::ExprKind::Binary(..));
        if tests.len() > if is_short && is_chain { 2 } else { 1 } {
            let test = self.ir.raw(Head::Truthy, &[value]);
            let test = self.derived(test).unwrap_or_else(|| library("Truthy", vec![("of", printed)]));
            return negated(test, holds);
        }
        Expr::chain(both, tests).unwrap_or_else(|| Expr::bool(holds))
    }
}

fn negated(test: Expr, holds: bool) -> Expr {
    if holds { test } else { Expr::unary(UnaryOp::Not, test) }
}
