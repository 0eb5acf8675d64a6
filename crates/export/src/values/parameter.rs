//! What is known of the arguments and the result of every call of a function.

use std::rc::Rc;

use cuechart_cue::syntax::Presence;
use cuechart_data::{Kinds, Node, Str};
use cuechart_term::{Head, Id, Ir};
use rustc_hash::FxHashSet;

use super::Declared;
use super::limits::Limits;
use crate::eval::{Evaluator, Vertex};

/// Deeper fields are taken to be anything.
const DEEPEST: usize = 4;

/// The caller has unified the argument with the type, so a regular field is there.
pub fn declared(eval: &mut Evaluator<'_>, parameter: Vertex, depth: usize) -> Declared {
    let mut declared = Declared { kinds: Limits::of_vertex(eval, parameter).kinds, ..Declared::default() };
    if declared.kinds != Kinds::MAP || depth == DEEPEST || !eval.is_certain_struct(parameter) {
        return declared;
    }
    for field in eval.declarations(parameter).into_iter().filter(|field| field.label.is_regular()) {
        let child = eval.child(parameter, &field.label);
        if field.presence == Presence::Regular && eval.terms.as_bool(eval.exists(child)) == Some(true) {
            let own = Declared { default: Some(Node::default()), ..self::declared(eval, child, depth + 1) };
            declared.fields.insert(field.label.name().clone(), Rc::new(own));
        }
    }
    declared
}

/// What every call of a function gives: its kinds, and the only keys that it may have.
pub fn result(terms: &Ir, body: Id) -> Declared {
    let mut keys = Vec::new();
    let is_closed = add_keys(terms, body, &mut keys, &mut FxHashSet::default());
    let field = |key: Str| (key, Rc::new(Declared { kinds: Kinds::ANY, ..Declared::default() }));
    Declared {
        kinds: terms.kinds(body),
        is_closed,
        fields: keys.into_iter().map(field).collect(),
        ..Declared::default()
    }
}

/// False if the value may have other keys too.
fn add_keys(terms: &Ir, value: Id, keys: &mut Vec<Str>, seen: &mut FxHashSet<Id>) -> bool {
    let args = terms.args(value);
    let parts = match terms.head(value) {
        _ if !seen.insert(value) || !terms.kinds(value).may_be(Kinds::MAP) => return true,
        Head::Entry => return terms.as_str(args[0]).map(|key| keys.push(key.clone())).is_some(),
        Head::If => &args[1..],
        Head::Join(_) | Head::As(_) => &args[..],
        _ => return false,
    };
    parts.iter().all(|&part| cuechart_cue::with_stack(|| add_keys(terms, part, keys, seen)))
}
