//! Defaults that a null has deleted. The types say that a key with a default is always there, which for a map of
//! the values matters where it is laid over another that has the same key.

use cuechart_data::Kinds;
use cuechart_term::{Head, Id, Monoid};

use super::Evaluator;

impl Evaluator<'_> {
    /// `map`, whose pieces hide an `earlier` key only if they still have it. Its own fixed keys are added to those.
    pub(super) fn minding_deletions(&mut self, map: Id, earlier: &mut Vec<Id>) -> Id {
        let (head, mut args) = (self.terms.head(map).clone(), self.terms.args(map).to_vec());
        let pieces = match head {
            Head::Join(Monoid::Map) | Head::As(Monoid::Map) => 0..args.len(),
            Head::If => 1..args.len(),
            Head::Entry if self.terms.is_constant(args[0]) && !earlier.contains(&args[0]) => {
                earlier.push(args[0]);
                return map;
            }
            _ => return self.with_optional_keys(map, earlier),
        };
        pieces.for_each(|position| args[position] = self.minding_deletions(args[position], earlier));
        if args[..] == self.terms.args(map)[..] { map } else { self.terms.build(head, &args) }
    }

    fn with_optional_keys(&mut self, map: Id, keys: &[Id]) -> Id {
        let Some(declared) = self.declarations.of(&self.terms, map) else { return map };
        let terms = &mut self.terms;
        let is_deletable = |key: &Id| {
            let field = terms.as_str(*key).and_then(|key| declared.fields.get(key));
            field.is_some_and(|field| field.default.is_some() && field.kinds.may_be(Kinds::NULL))
        };
        let keys: Vec<Id> = keys.iter().copied().filter(is_deletable).collect();
        if keys.is_empty() {
            return map;
        }
        let mut pieces = vec![terms.restrict(map, &keys, false)];
        for key in keys {
            let value = terms.get(map, key);
            let (is_there, entry) = (terms.is_set(value), terms.entry(key, value));
            pieces.push(terms.when(Monoid::Map, is_there, entry));
        }
        terms.join(Monoid::Map, &pieces)
    }
}
