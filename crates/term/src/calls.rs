//! The constructor for calls, with the identities that undo detours through text.

use crate::Function;
use cuechart_data::{Kinds, Node};

use crate::{Head, Id, Ir, Monoid};

/// Longer results of constant calls stay calls, since `until 1000` says more than its result.
const MAX_FOLDED_ITEMS: usize = 64;

impl Ir {
    /// A call, which is made now if its arguments are constants.
    pub fn call(&mut self, name: Function, args: &[Id]) -> Id {
        self.fold(name, args)
            .or_else(|| self.shortcut(name, args))
            .unwrap_or_else(|| self.raw(Head::Call(name), args))
    }

    /// The result of a pure function, however large it is, if the arguments are constants that it takes.
    pub fn evaluate(&mut self, name: Function, args: &[Id]) -> Option<Id> {
        let result = self.result(name, args)?;
        Some(self.constant(&result))
    }

    fn result(&self, name: Function, args: &[Id]) -> Option<Node> {
        let values: Vec<Node> = args.iter().map(|&arg| self.value(self.peel(arg))).collect::<Option<_>>()?;
        if self.is_exhausted() || name.is_impure() { None } else { (self.folder)(name, &values) }
    }

    /// The same, unless the call says more than its result.
    fn fold(&mut self, name: Function, args: &[Id]) -> Option<Id> {
        if name.runs_tpl() || matches!(name, Function::ToYaml | Function::ToJson) {
            return None;
        }
        let result = self.result(name, args)?;
        let is_small = result.as_list().is_none_or(|items| items.len() <= MAX_FOLDED_ITEMS || name.parses());
        is_small.then(|| self.constant(&result))
    }

    fn shortcut(&mut self, name: Function, args: &[Id]) -> Option<Id> {
        match (name, args) {
            (Function::Merge | Function::MergeOverwrite, &[base, other]) => self.merge(name, base, other),
            (Function::Omit | Function::Pick, &[map, keys]) => self.filter(name, map, keys),
            (Function::SplitList | Function::Split, &[separator, text])
                if self.is_constant(separator) && self.has_constant_arms(text, 0) =>
            {
                let choice = self.args(self.peel(text));
                let [then, otherwise] =
                    [*choice.get(1)?, *choice.get(2)?].map(|arm| self.call(name, &[separator, arm]));
                Some(self.choose(choice[0], then, otherwise))
            }
            (Function::Reread, &[data]) if !self.kinds(data).may_be(Kinds::COLLECTION) => Some(data),
            (Function::Prune, &[data, _]) if self.as_call(data, name).is_some() => Some(data),
            (Function::Float64 | Function::Lower | Function::Upper, &[value])
                if self.as_call(value, name).is_some() =>
            {
                Some(value)
            }
            (Function::Len, &[list]) => {
                let pieces = self.pieces(Monoid::List, list);
                let is_fixed = pieces.iter().all(|&piece| *self.head(piece) == Head::Item);
                is_fixed.then(|| self.int(pieces.len() as i64))
            }
            (Function::Gt, &[length, zero]) if self.as_int(zero) == Some(0) => {
                Some(self.truthy(self.as_call(length, Function::Len)?[0]))
            }
            (Function::Int, &[number]) if self.kinds(number) == Kinds::INT => Some(number),
            (Function::First, &[list]) => {
                let zero = self.int(0);
                Some(self.get(list, zero))
            }
            (Function::Trim, &[text])
                if self.as_call(text, Function::Trim).is_some()
                    || self.as_call(self.peel(text), Function::ToYaml).is_some() =>
            {
                Some(text)
            }
            (Function::TrimPrefix, &[prefix, text]) => {
                let mut pieces = self.pieces(Monoid::Text, text);
                let rest =
                    self.as_str(*pieces.first()?)?.strip_prefix(self.as_str(prefix)?.as_str())?.to_owned();
                pieces[0] = self.str(&rest);
                Some(self.text(&pieces))
            }
            (Function::Tpl, &[text, ..]) if !self.kinds(text).may_be(Kinds::STRING) => Some(text),
            (Function::TplYaml, &[value, ..])
                if !self.kinds(value).may_be(Kinds::STRING | Kinds::COLLECTION) =>
            {
                Some(value)
            }
            _ => None,
        }
    }

    fn merge(&mut self, name: Function, base: Id, other: Id) -> Option<Id> {
        let is_nothing = |id: Id| self.is_empty(id) || *self.head(id) == Head::Null;
        let is_repeated = self.as_call(base, name).is_some_and(|earlier| earlier[1] == other);
        // `merge` leaves out the nulls of all but its first map.
        let is_solid = name == Function::MergeOverwrite || !self.may_hold_null(other);
        if is_nothing(other) || is_nothing(base) && is_solid {
            return Some(self.join(Monoid::Map, &[base, other]));
        }
        if is_repeated || base == other {
            return Some(base);
        }
        let unmerged = self.without_merge(name, base, other);
        if unmerged != base {
            return Some(self.call(name, &[unmerged, other]));
        }
        let (first, second) = (self.known_keys(base), self.known_keys(other));
        if let (Some(first), Some(second)) = (&first, &second)
            && !first.iter().any(|key| second.contains(key))
            && (is_solid || first.iter().chain(second).any(|key| key == "Values"))
        {
            return Some(self.join(Monoid::Map, &[base, other]));
        }
        // Against a map whose keys are all written out, the merge can be done key by key.
        let is_literal = |ir: &Ir, map: Id| {
            ir.pieces(Monoid::Map, map).iter().all(|&piece| *ir.head(piece) == Head::Entry)
        };
        let has_root =
            |keys: &Option<Vec<_>>| keys.as_ref().is_some_and(|keys| keys.contains(&"Values".into()));
        if !(has_root(&first) && has_root(&second)
            || is_literal(self, base) && is_literal(self, other) && is_solid)
        {
            return None;
        }
        let (first, second) = (first?, second?);
        let mut pieces = vec![other, base];
        for key in first.iter().filter(|key| second.contains(key)) {
            let key = self.str(key);
            let (old, new) = (self.get(base, key), self.get(other, key));
            let kinds = (self.kinds(old), self.kinds(new));
            let merged = if old == new {
                old
            } else if kinds == (Kinds::MAP, Kinds::MAP) || self.as_str(key).is_some_and(|key| key == "Values")
            {
                self.call(name, &[old, new])
            } else if kinds.0.may_be(Kinds::MAP) && kinds.1.may_be(Kinds::MAP) {
                return None;
            } else if name == Function::Merge {
                self.or_else(old, new)
            } else {
                new
            };
            pieces.push(self.entry(key, merged));
        }
        Some(self.join(Monoid::Map, &pieces))
    }

    fn may_hold_null(&self, map: Id) -> bool {
        let args = self.args(map);
        match self.head(map) {
            Head::Entry => self.kinds(args[1]).may_be(Kinds::NULL),
            Head::Join(_) => args.iter().any(|&piece| self.may_hold_null(piece)),
            Head::If if self.is_empty(args[2]) => self.may_hold_null(args[1]),
            Head::Helper(_) | Head::Call(Function::Merge) => self.may_hold_null(args[0]),
            head => !matches!(head, Head::Comment(_) | Head::Input(crate::Input::Root)),
        }
    }

    /// A map as it would be had `other` never been merged into it under some condition. Charts merge
    /// into their values, in file after file.
    fn without_merge(&mut self, name: Function, map: Id, other: Id) -> Id {
        let args = self.args(map);
        match self.as_call(map, name) {
            Some(merged) if merged[1] == other => merged[0],
            None if *self.head(map) == Head::If
                && args[1..].iter().any(|&arm| self.as_call(arm, name).is_some()) =>
            {
                let (then, otherwise) =
                    (self.without_merge(name, args[1], other), self.without_merge(name, args[2], other));
                self.choose(args[0], then, otherwise)
            }
            _ => map,
        }
    }

    fn filter(&mut self, name: Function, map: Id, keys: Id) -> Option<Id> {
        if let Some(inner) = self.as_call(map, Function::Omit).filter(|_| name == Function::Omit) {
            let keys = self.join(Monoid::List, &[inner[1], keys]);
            return Some(self.call(name, &[inner[0], keys]));
        }
        let listed = self.value(keys)?;
        let mut kept = Vec::new();
        for piece in self.pieces(Monoid::Map, map) {
            if *self.head(piece) != Head::Entry {
                return None;
            }
            let key = self.as_str(self.arg(piece, 0))?;
            if listed.as_list()?.iter().any(|other| other.as_str() == Some(key)) == (name == Function::Pick) {
                kept.push(piece);
            }
        }
        Some(self.join(Monoid::Map, &kept))
    }
}
