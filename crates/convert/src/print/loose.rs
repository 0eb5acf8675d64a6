//! Keys that may be missing: those of items, of parameters, and those that a type leaves optional.
//!
//! Each use of one needs a fallback, as in `*port.http.tls | null`. So the keys that are tested in one map are listed
//! once, and a test reads `portHas.http.tls`. A key that is compared again gets a name.

use std::collections::BTreeSet;

use cuechart_cue::syntax::{BinaryOp, DeclKind, Expr, ExprKind, UnaryOp};
use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Printer, tidy};

/// With fewer tests, the list of keys would be more to read than it saves.
const FEWEST_TESTS: usize = 2;

/// What one body does with such keys.
#[derive(Default)]
pub struct Loose {
    /// The keys that are listed for each map, with dots between their steps.
    tested: FxHashMap<Id, BTreeSet<String>>,
    /// The selections that are compared more than once.
    compared: FxHashSet<Id>,
}

impl Printer<'_> {
    /// Looks at the `terms` of a body, each with the number of its uses.
    pub(super) fn loose_keys(&mut self, terms: Vec<(Id, usize)>) -> Loose {
        let (mut loose, mut comparisons) = (Loose::default(), FxHashMap::<Id, usize>::default());
        for (term, uses) in terms {
            let Some(&value) = self.ir.args(term).first() else { continue };
            match self.ir.head(term) {
                Head::Truthy => {
                    if let Some((map, key)) = self.tested_key(term) {
                        loose.tested.entry(map).or_default().insert(key);
                    }
                }
                Head::Equal | Head::Is(_) if self.is_loose(value) && self.ir.is_bare(value) => {
                    *comparisons.entry(value).or_default() += uses
                }
                _ => {}
            }
        }
        for keys in loose.tested.values_mut() {
            // A field cannot be both a truth and a struct of them.
            let outer: Vec<&str> =
                keys.iter().flat_map(|key| key.match_indices('.').map(|(at, _)| &key[..at])).collect();
            *keys = keys.iter().filter(|key| !outer.contains(&key.as_str())).cloned().collect();
        }
        loose.tested.retain(|_, keys| keys.len() >= FEWEST_TESTS);
        loose
            .compared
            .extend(comparisons.into_iter().filter(|&(_, count)| count > 1).map(|(value, _)| value));
        loose
    }

    pub(super) fn is_loose(&self, value: Id) -> bool {
        *self.ir.head(value) == Head::Get && self.may_be_absent(value)
    }

    /// An item has no defaults, so even the keys that it declares admit every empty value.
    fn is_in_item(&self, value: Id) -> bool {
        *self.ir.head(value) == Head::Get && *self.ir.head(self.ir.arg(value, 0)) == Head::Element
    }

    pub(super) fn is_compared_again(&self, value: Id) -> bool {
        self.body.loose.compared.contains(&value)
    }

    /// The map and the key in it whose truth is a `test` that would call the library.
    fn tested_key(&mut self, test: Id) -> Option<(Id, String)> {
        let value = self.ir.arg(test, 0);
        if !self.needs_library_test(value) {
            return None;
        }
        let (mut map, mut steps) = (self.ir.bare(value), Vec::new());
        while (self.is_loose(map) || self.is_in_item(map)) && !self.is_given(map) {
            let Some(step) = self.ir.as_str(self.ir.arg(map, 1)).filter(|step| !step.contains('.')) else {
                break;
            };
            steps.insert(0, step.to_string());
            map = self.ir.arg(map, 0);
        }
        // All the values, or a template's result, would be much to hand over for a few tests.
        let is_small = matches!(self.ir.head(map), Head::Element | Head::Parameter(_) | Head::Get)
            || self.ir.as_call(map, Function::Merge).is_some();
        (is_small && !steps.is_empty()).then(|| (map, steps.join(".")))
    }

    /// The same, if this body lists that key.
    pub(super) fn listed_key(&mut self, test: Id) -> Option<(Id, String)> {
        self.tested_key(test)
            .filter(|(map, key)| self.body.loose.tested.get(map).is_some_and(|all| all.contains(key)))
    }

    /// `mapHas.key` for the truth of `map.key`, if that is listed.
    pub(super) fn listed_test(&mut self, test: Id) -> Option<Expr> {
        let (map, key) = self.listed_key(test)?;
        let none = self.ir.list(&[]);
        let truths = self.ir.raw(Head::Call(Function::Truths), &[map, none]);
        let (name, depth) = (self.named(truths), self.depth_for(truths));
        self.body.scopes[depth].tested.entry(truths).or_default().insert(key.clone());
        Some(key.split('.').fold(name, |map, step| map.select(step)))
    }

    /// A value that is compared with `other`. A missing key stands for the empty value of that one's kind.
    pub(super) fn compared_with(&mut self, value: Id, other: Id) -> Expr {
        let empty = match self.ir.kinds(other) {
            _ if !self.ir.is_constant(other) || self.ir.is_empty(other) => None,
            Kinds::STRING => Some(Expr::string("")),
            Kinds::BOOL if self.ir.as_bool(other) == Some(true) => Some(Expr::bool(false)),
            _ => None,
        };
        match empty.filter(|_| *self.ir.head(value) == Head::Get) {
            Some(empty) => match self.path(value) {
                (path, true) => path,
                (path, false) => Expr::binary(BinaryOp::Disjoin, Expr::unary(UnaryOp::Default, path), empty),
            },
            None => self.expression(value),
        }
    }
}

/// Puts the `keys` that a scope has tested into its call of `helm.Truths`.
pub(super) fn list_keys(call: &mut Expr, keys: BTreeSet<String>) {
    match &mut call.kind {
        ExprKind::Select(inner, _) | ExprKind::Paren(inner) | ExprKind::Binary(_, _, inner) => {
            list_keys(inner, keys)
        }
        ExprKind::Struct(arguments) => {
            if let Some(DeclKind::Field(field)) = arguments.last_mut().map(|last| &mut last.kind) {
                field.value = tidy::list(keys.into_iter().map(|key| Expr::string(key).into()).collect());
            }
        }
        _ => {}
    }
}
