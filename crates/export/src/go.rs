//! Constructors that exist for how a template is written. Go has several types of number where a term has one, and
//! it fails on an index that a term would read as null.

use cuechart_data::{Kinds, Str};
use cuechart_term::{Function, Head, Id, Input, Ir, Monoid, Style};

/// A text of more pieces stays one piece of a longer text, so that using it twice does not double it.
const MOST_COPIED_PIECES: usize = 256;

pub trait Go {
    /// A call, which is made now whenever its arguments are constants, since a chart gains nothing from it.
    fn apply(&mut self, function: Function, args: &[Id]) -> Id;
    /// The same where the arguments start with fixed texts.
    fn apply_with(&mut self, function: Function, texts: &[&str], args: &[Id]) -> Id;
    /// A number as Go's `int`, which some functions insist on. Helm's values hold floats.
    fn go_int(&mut self, number: Id) -> Id;
    /// Two operands in one of Go's types.
    fn alike(&mut self, first: Id, second: Id) -> [Id; 2];
    /// `lt`, `le`, `gt` or `ge`. Go compares only numbers of one type.
    fn compare(&mut self, order: Function, first: Id, second: Id) -> Id;
    /// `add`, `sub` or `mul`, or its twin for numbers that may not be whole.
    fn arithmetic(&mut self, whole: Function, first: Id, second: Id) -> Id;
    /// A value as a piece of a text: nothing for null, and no exponent in a whole number.
    fn printed(&mut self, value: Id) -> Id;
    /// Whether `key` can only be a position in the list `base`.
    fn is_index(&self, base: Id, key: Id) -> bool;
    /// Whether a map has a key, or a list a position.
    fn has(&mut self, base: Id, key: Id) -> Id;
    /// A value as the chart finds it, whatever is declared about it.
    fn given(&mut self, path: &[Str]) -> Id;
    /// Whether a term is a part of the values, unchanged.
    fn is_input(&self, term: Id) -> bool;
    /// Such as `values`, `image` and `tag`, if the term only selects from an input.
    fn path(&self, term: Id) -> Option<Vec<Str>>;
}

impl Go for Ir {
    fn apply(&mut self, function: Function, args: &[Id]) -> Id {
        if let Some(&wrong) = args.iter().find(|&&arg| self.is_wrong(arg)) {
            return wrong;
        }
        // Helm's own gives an object with methods, which is no data.
        if function == Function::Semver {
            return self.raw(Head::Call(function), args);
        }
        let result = self.evaluate(function, args).unwrap_or_else(|| self.call(function, args));
        // Go has a nil list where it finds no items.
        let gives_list = function.signature().result == Kinds::LIST
            || matches!(function, Function::RegexFindAll | Function::Slice | Function::UntilStep);
        if gives_list { self.coerce(Monoid::List, result) } else { result }
    }

    fn apply_with(&mut self, function: Function, texts: &[&str], args: &[Id]) -> Id {
        let texts: Vec<Id> = texts.iter().map(|text| self.str(text)).collect();
        self.apply(function, &[&texts, args].concat())
    }

    fn go_int(&mut self, number: Id) -> Id {
        match self.head(number) {
            Head::Call(Function::Int | Function::Len) => number,
            _ if self.is_constant(number) || self.is_wrong(number) => self.apply(Function::Int, &[number]),
            _ => self.raw(Head::Call(Function::Int), &[number]),
        }
    }

    fn alike(&mut self, first: Id, second: Id) -> [Id; 2] {
        let kinds = [first, second].map(|operand| self.kinds(operand) - Kinds::NULL);
        [first, second].map(|operand| match kinds {
            _ if kinds.contains(&Kinds::STRING) => operand,
            [Kinds::INT, Kinds::INT] => self.go_int(operand),
            // A constant would be folded back into an integer.
            _ => self.raw(Head::Call(Function::Float64), &[operand]),
        })
    }

    fn compare(&mut self, order: Function, first: Id, second: Id) -> Id {
        let operands = self.alike(first, second);
        self.apply(order, &operands)
    }

    fn arithmetic(&mut self, whole: Function, first: Id, second: Id) -> Id {
        let function = match whole {
            _ if (self.kinds(first) | self.kinds(second)).within(Kinds::INT | Kinds::NULL) => whole,
            Function::Add => Function::Addf,
            Function::Sub => Function::Subf,
            _ => Function::Mulf,
        };
        self.apply(function, &[first, second])
    }

    fn printed(&mut self, value: Id) -> Id {
        let text = self.show(Style::Action, value);
        let is_long =
            *self.head(text) == Head::Join(Monoid::Text) && self.args(text).len() > MOST_COPIED_PIECES;
        if is_long { self.raw(Head::As(Monoid::Text), &[text]) } else { text }
    }

    fn is_index(&self, base: Id, key: Id) -> bool {
        let may_be_list = self.kinds(base).may_be(Kinds::LIST) && self.kinds(key).may_be(Kinds::NUMBER);
        may_be_list && (!self.kinds(base).may_be(Kinds::MAP) || !self.kinds(key).may_be(Kinds::STRING))
    }

    fn has(&mut self, base: Id, key: Id) -> Id {
        if !self.is_index(base, key) {
            return self.has_key(base, key);
        }
        let length = self.apply(Function::Len, &[base]);
        let bounds = [self.is(Kinds::LIST, base), self.compare(Function::Gt, length, key)];
        self.and(&bounds)
    }

    fn given(&mut self, path: &[Str]) -> Id {
        path.iter().fold(self.input(Input::Values), |map, key| {
            let parts = [self.coerce(Monoid::Map, map), self.str(key)];
            self.raw(Head::Call(Function::Index), &parts)
        })
    }

    fn is_input(&self, mut term: Id) -> bool {
        while matches!(
            self.head(term),
            Head::Get | Head::As(Monoid::Map) | Head::Loop(_) | Head::Element | Head::Call(Function::Omit)
        ) {
            term = self.arg(term, 0);
        }
        *self.head(term) == Head::Input(Input::Values)
    }

    fn path(&self, term: Id) -> Option<Vec<Str>> {
        match self.head(term) {
            Head::Input(input) => Some(vec![format!("{input:?}").to_lowercase().into()]),
            Head::As(Monoid::Map) => self.path(self.arg(term, 0)),
            Head::Get => {
                let key = self.as_str(self.arg(term, 1))?.clone();
                Some(self.path(self.arg(term, 0))?.into_iter().chain([key]).collect())
            }
            _ => None,
        }
    }
}
