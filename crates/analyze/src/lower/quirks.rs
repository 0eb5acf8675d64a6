//! Two habits of Go that most uses of a value cannot see. Terms leave them out, except for the uses that can.
//!
//! An action prints null as `<no value>`, which Helm removes from a file's text only at the very end. And `concat`,
//! `rest` and `initial` give a nil list when they get no items, which prints as `null`.

use cuechart_data::Kinds;
use cuechart_helm::NO_VALUE;
use cuechart_term::{Function, Head, Id, Monoid, Style};
use rustc_hash::FxHashMap;

use super::Lowerer;

/// How a package refuses a null that its chart printed for `fromYaml`.
pub const NULL_READ_BACK: &str = "the chart would read this null back as a text";

impl Lowerer<'_> {
    /// The pure term for an argument, as `function` sees it.
    pub(super) fn argument(&mut self, function: Function, value: Id) -> Id {
        use Function as F;
        let value = if function.prints_data() { self.as_data(value) } else { value };
        let (given, mut value) = (value, self.read(value));
        if function.prints_data() {
            value = self.with_nulls(given).unwrap_or(value);
            let unguarded = self.read_back.get(&value).copied().unwrap_or(value);
            value = self.with_globals(unguarded);
        }
        let value = if matches!(function, F::Not | F::Empty | F::KindIs | F::TypeIs) {
            self.outline(value)
        } else {
            value
        };
        match function {
            F::Not
            | F::Empty
            | F::All
            | F::Any
            | F::Eq
            | F::Ne
            | F::Len
            | F::B64enc
            | F::Upper
            | F::Title => self.with_no_value(value),
            _ if function.prints_json() => self.uncleaned(value, false),
            F::ToYaml | F::ToYamlPretty => self.with_blanks(value, false, &mut FxHashMap::default()),
            _ => value,
        }
    }

    /// A `call` of a function on text, which cuts, searches or changes `<no value>` like any other.
    pub(super) fn on_uncleaned(&mut self, call: Id, function: Function) -> Id {
        use Function as F;
        let result = function.signature().result;
        // These fail or do the same on an empty text, or have been handed `<no value>` already.
        let is_blind =
            matches!(function, F::Trim | F::Lower | F::SemverCompare | F::B64enc | F::Upper | F::Title);
        if is_blind
            || function.prints_data()
            || function.is_impure()
            || !result.within(Kinds::STRING | Kinds::BOOL)
        {
            return call;
        }
        let args: Vec<Id> = self.ir.args(call).iter().map(|&arg| self.with_no_value(arg)).collect();
        if args[..] == self.ir.args(call)[..] {
            return call;
        }
        let seen = self.ir.call(function, &args);
        if result == Kinds::BOOL {
            return seen;
        }
        let args = [self.ir.str(NO_VALUE), self.ir.str(""), seen];
        let cleaned = self.ir.call(F::Replace, &args);
        self.cleaned.insert(cleaned, seen);
        cleaned
    }

    /// A text for `fromYaml` that is an error where an action printed null, which would be data from then on.
    pub(super) fn without_no_value(&mut self, text: Id) -> Id {
        let error = self.ir.fail(NULL_READ_BACK);
        self.marked(text, false, error, &mut FxHashMap::default())
    }

    /// `%s` prints null as `%!s(<nil>)`, which at the start of a hole without quotes breaks the YAML that gave `data`.
    pub(super) fn refuse_leading_nulls(&mut self, data: Id) {
        let is_broken = self.has_leading_null(data, false, &mut FxHashMap::default());
        if self.ir.as_bool(is_broken) != Some(false) {
            let message = self.ir.str(NULL_READ_BACK);
            self.refuse(is_broken, message);
        }
    }

    /// When that happens in some data, or with `is_hole` in the text of a hole.
    fn has_leading_null(&mut self, term: Id, is_hole: bool, done: &mut FxHashMap<(Id, bool), Id>) -> Id {
        if let Some(&known) = done.get(&(term, is_hole)) {
            return known;
        }
        let (head, args) = (self.ir.head(term).clone(), self.ir.args(term));
        let is_inside = is_hole || head == Head::Scalar;
        let parts = match head {
            Head::Scalar => 0..1,
            Head::Join(Monoid::Text) => 0..args.len().min(usize::from(is_hole)),
            _ => self.data_parts(term),
        };
        let tests: Vec<Id> =
            args[parts].iter().map(|&part| self.has_leading_null(part, is_inside, done)).collect();
        let found = match head {
            Head::Show(Style::String) if is_hole => self.ir.is(Kinds::NULL, args[0]),
            Head::If => self.ir.choose(args[0], tests[0], tests[1]),
            Head::For(_) => self.ir.any(args[0], tests[0]),
            _ => self.ir.or(&tests),
        };
        done.insert((term, is_hole), found);
        found
    }

    /// Data as it is read back from YAML that Helm has cleaned: a text that was only `<no value>` leaves null.
    fn with_blanks(&mut self, data: Id, is_inside: bool, done: &mut FxHashMap<(Id, bool), Id>) -> Id {
        if let Some(&known) = done.get(&(data, is_inside)) {
            return known;
        }
        let built = if self.ir.kinds(data) == Kinds::STRING {
            let raw = self.uncleaned(data, is_inside);
            let (mark, null) = (self.ir.str(NO_VALUE), self.ir.null());
            let is_blank = if raw == data { self.ir.bool(false) } else { self.is_only(raw, mark) };
            self.ir.choose(is_blank, null, data)
        } else {
            let (head, mut args) = (self.ir.head(data).clone(), self.ir.args(data).to_vec());
            let is_inside_parts = is_inside || matches!(head, Head::Helper(_));
            let parts = match head {
                Head::Call(Function::Omit | Function::Pick) => 0..1,
                _ => self.data_parts(data),
            };
            for position in parts {
                args[position] = self.with_blanks(args[position], is_inside_parts, done);
            }
            if args[..] == self.ir.args(data)[..] { data } else { self.ir.build(head, &args) }
        };
        done.insert((data, is_inside), built);
        built
    }

    /// When a text is nothing but `mark`, which one of its actions has printed.
    fn is_only(&mut self, text: Id, mark: Id) -> Id {
        let args = self.ir.args(text);
        match self.ir.head(text) {
            Head::Helper(_) => self.is_only(args[0], mark),
            Head::If => {
                let (then, otherwise) = (self.is_only(args[1], mark), self.is_only(args[2], mark));
                self.ir.choose(args[0], then, otherwise)
            }
            Head::Join(_) if args.iter().any(|&piece| self.ir.as_str(piece).is_some()) => self.ir.bool(false),
            Head::Join(_) | Head::For(_) | Head::Call(Function::Trim) => self.ir.equal(text, mark),
            _ => self.ir.bool(text == mark),
        }
    }

    /// The positions of the arguments that end up in a term's value as they are.
    fn data_parts(&self, term: Id) -> std::ops::Range<usize> {
        let count = self.ir.args(term).len();
        match self.ir.head(term) {
            Head::If | Head::For(_) | Head::Entry => 1..count,
            Head::Join(_) | Head::Item => 0..count,
            Head::Helper(_) | Head::Sure | Head::Opaque | Head::As(_) | Head::OrNull => 0..1,
            _ => 0..0,
        }
    }

    pub(super) fn concatenated(&mut self, lists: &[Id]) -> Id {
        let joined = self.ir.join(Monoid::List, lists);
        if lists.contains(&joined) {
            return self.nil_if_empty(joined, joined);
        }
        self.concatenations.insert(joined);
        joined
    }

    /// A value that is about to be stored in a dict, or printed as data.
    pub(super) fn as_data(&mut self, value: Id) -> Id {
        let list = self
            .as_place(value)
            .filter(|place| place.path.is_empty())
            .map_or(value, |place| self.cell(place.cell));
        match self.ir.head(list) {
            Head::Call(Function::Rest | Function::Initial) => self.nil_if_empty(value, self.ir.arg(list, 0)),
            _ if self.concatenations.contains(&list) => self.nil_if_empty(value, list),
            _ => value,
        }
    }

    fn nil_if_empty(&mut self, list: Id, source: Id) -> Id {
        let (is_filled, null) = (self.ir.truthy(source), self.ir.null());
        let is_empty = self.ir.not(is_filled);
        let may_be_empty = self.ir.is_possible(&[&self.conditions[..], &[is_empty]].concat());
        if may_be_empty { self.ir.choose(is_filled, list, null) } else { list }
    }

    /// A helper's text as it is before Helm cleans it. Any other value stays as it is.
    pub(super) fn with_no_value(&mut self, value: Id) -> Id {
        if self.ir.kinds(value) == Kinds::STRING { self.uncleaned(value, false) } else { value }
    }

    fn uncleaned(&mut self, text: Id, is_inside: bool) -> Id {
        let mark = self.ir.str(NO_VALUE);
        self.marked(text, is_inside, mark, &mut FxHashMap::default())
    }

    /// Puts `mark` for each null that an action printed. Only within a helper is the printing of a value an action's.
    fn marked(&mut self, text: Id, is_inside: bool, mark: Id, done: &mut FxHashMap<(Id, bool), Id>) -> Id {
        if let Some(&known) = done.get(&(text, is_inside)) {
            return known;
        }
        let (head, mut args) = (self.ir.head(text).clone(), self.ir.args(text).to_vec());
        let parts = match head {
            // `tpl` cleans its result.
            _ if self.expansions.contains_key(&text) => return text,
            _ if let Some(&seen) = self.cleaned.get(&text).filter(|_| self.ir.as_str(mark).is_some()) => {
                return seen;
            }
            Head::Show(Style::Action) if is_inside && self.printed.contains(&text) => {
                let is_null = self.ir.is(Kinds::NULL, args[0]);
                return self.ir.choose(is_null, mark, text);
            }
            Head::Scalar | Head::Hang(_) | Head::Get | Head::Call(Function::Trim | Function::ToYaml) => 0..1,
            Head::Call(_) if !self.ir.kinds(text).may_be(Kinds::STRING | Kinds::NUMBER | Kinds::BOOL) => {
                0..args.len()
            }
            _ => self.data_parts(text),
        };
        let is_inside_parts = is_inside || matches!(head, Head::Helper(_));
        for position in parts {
            args[position] = self.marked(args[position], is_inside_parts, mark, done);
        }
        let built = if args[..] == self.ir.args(text)[..] { text } else { self.ir.build(head, &args) };
        done.insert((text, is_inside), built);
        built
    }
}
